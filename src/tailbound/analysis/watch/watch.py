"""A stream and its metrics to one readout, which is valid whenever the stream stops. Proof: docs/proofs/watching.md."""

import os
from collections.abc import Callable, Mapping
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core import checks
from ...core.checks import Side
from ...core.errors import Remedy, TailboundError
from ...core.text import counted
from ...storage.envelope import checked_path, held
from ...tables.table import as_table
from ..analyze import Metrics, named_metrics
from ..design import Names
from .path import PathRecorder
from .progress import Progress
from .question import question_of
from .reader import Reader
from .result import Watched
from .run import Callbacks, Run
from .state_file import StateFile
from .stopping import StoppingRule


def watch(
    table: Any,
    metrics: Metrics,
    *,
    by: Names = None,
    baseline: Any = None,
    split: Mapping[Any, float] | None = None,
    drift: bool = False,
    independent: bool = False,
    ignore: Names = None,
    delta: float = 0.05,
    side: Side = "two-sided",
    margin: float | None = None,
    horizon: int | None = None,
    time: str | None = None,
    settle: Any = None,
    state: str | os.PathLike[str] | None = None,
    replay: bool | None = None,
    keep_path: bool = False,
    on_update: Callable[[Watched], None] | None = None,
    on_note: Callable[..., None] | None = None,
    stop: Callable[[], bool] | None = None,
) -> Watched:
    """Follows a table's rows in the order of their arrival, until its gates are decided or another reason to stop.

    A mean, and a quantile of one group, have a confidence sequence. Any other metric is analysed at planned looks, each
    time that the count has grown by half (docs/watch.md).

    Parameters
    ----------
    table : Table, or any source that `read` takes
        The rows; "-" is standard input. They may be in blocks, but not in units.
    metrics : metric, or a list or dict of them
        As for `analyze`. An assumption must be stated, or fitted on a history.
    by : str, optional
        The column of each row's arm in an experiment. It needs `split`.
    baseline : label, optional
        The arm to compare with. By default it is the one named baseline, control or A.
    split : dict, optional
        The chances with which each row got its arm. The results are then about the period observed.
    drift, independent, ignore, delta, side
        As for `analyze`. `delta` covers all the metrics at all the looks. `independent` does not allow sorted rows.
    margin : float, optional
        Stops once every interval's half-width is at most this.
    horizon : int, optional
        Stops after this many rows, with a last look that is planned to be the narrowest.
    time : str, optional
        Counts the rows in the order of this column, which tells when each began. Numbers in it are seconds.
    settle : float, str or timedelta, optional
        With `time`, the longest that a row can take to be logged: seconds, or text such as "60s". A row counts once
        it is that much older than the newest.
    state : str or path, optional
        A file to save the progress in, and to resume from.
    replay : bool, optional
        Whether the input starts again with the rows in `state`, or has only new ones. A pipe's are new by default.
    keep_path : bool
        Keeps the limits after every row, for a lone mean with no drift or horizon.
    on_update : callable, optional
        Is given the results so far, after each batch of rows. Not all the checks have run on them.
    on_note : callable, optional
        Is given each note as it arises, and any remedies. Without it, they are in the result's `notes`.
    stop : callable, optional
        Is asked several times a second whether to end the run.

    Returns
    -------
    Watched
        A `Readout` that also says how the run ended.

    Raises
    ------
    AssumptionViolated
        If the rows refute an assumption, their order or the split, or one is logged too late.
    TailboundError
        If the table or the state cannot be read, the state is of another question, or the arguments do not go together.

    Examples
    --------
    >>> import numpy as np, tailbound as tb
    >>> rng = np.random.default_rng(0)
    >>> arm = rng.choice(["baseline", "canary"], 50_000)
    >>> log = {"arm": arm, "ms": rng.exponential(np.where(arm == "canary", 30, 10))}
    >>> p99 = tb.Quantile("ms", 0.99, require_below="20%")
    >>> watched = tb.watch(log, p99, by="arm", split={"baseline": 50, "canary": 50})
    >>> watched.passed, watched.n < 50_000
    (False, True)
    """
    table, path = as_table(table), None if state is None else checked_path(state)
    options = {"by": by, "baseline": baseline, "split": split, "drift": drift, "independent": independent}
    options |= {"ignore": ignore, "delta": delta, "side": side, "horizon": horizon, "time": time, "settle": settle}
    question = question_of(table, named_metrics(metrics), **options)
    if replay not in (True, False, None):
        checks.refuse("replay", replay, "true or false")
    if margin is not None and side != "two-sided":
        raise TailboundError("A margin is half the width of a two-sided interval.", Remedy("Leave out the side"))
    rule = StoppingRule(has_gates=any(each.gate.is_set for each in question.measures), margin=margin)
    notes: list[str] = []
    note = on_note or (lambda text, *remedies: notes.append(" ".join([text, *(each.worded() for each in remedies)])))
    with nullcontext() if path is None else held(path):
        progress = Progress(question, path, is_replay=bool(replay))
        estimates = progress.estimates
        if progress.is_resumed:
            note(_on_resuming(path, progress, replay, table.is_pipe))
        recorder = PathRecorder(estimates, is_wanted=keep_path, has_all_rows=bool(replay) or not estimates.n)
        callbacks = Callbacks(note, on_update, stop or (lambda: False), recorder.add)
        # A file that is still being written may end in the middle of a number, and a saved row cannot be taken back.
        with closing(Reader(table, question, hold_last_line=path is not None and not table.is_pipe)) as reader:
            watched = Run(
                question, reader, progress, StateFile(path, progress, note), rule, callbacks, replay
            ).to_the_end()
    notes += [*watched.notes, *(estimates.planned.notes if estimates.planned else ())]
    return replace(watched, notes=list(dict.fromkeys(notes)), path=recorder.path())


def _on_resuming(path: Path | None, progress: Progress, replay: bool | None, is_pipe: bool) -> str:
    holds = f"{path} holds {counted(progress.estimates.n, 'row')}."
    if replay is None and not is_pipe:
        raise TailboundError(
            holds,
            Remedy("If the input starts again with those rows", replay=True),
            Remedy("If it has none of them", replay=False),
        )
    use = "The input's first rows are taken for those." if replay else "The input adds to them."
    return " ".join([holds, use, *progress.notes])
