"""Follows the rows of a table as they arrive, until there is a reason to stop. Manual: docs/watch.md."""

from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...core.arrays import Floats
from ...core.errors import TailboundError
from ...core.text import counted
from ...inference.interval import Interval
from ...storage.envelope import held
from ...tables.table import Table
from ..entries import Entry
from ..gates import Gate, Verdict
from ..readout import Readout
from .arrivals import Input
from .order_guard import Order
from .progress import Keeper, Progress, resumed_monitor
from .provenance import NEW_ROWS, SAME_ROWS
from .run import Onlooker, Run
from .stopping import StoppingRule
from .subjects import Subject


@dataclass(frozen=True, kw_only=True)
class Watched:
    """How a run ended."""

    #: By variant, as a subject gives them. Empty if the run was interrupted before there was any row.
    results: dict[str, Interval]
    #: What the values are called, if that is known.
    name: str | None
    verdict: Verdict
    remarks: list[str]
    was_interrupted: bool
    save_failed: bool
    #: What ended the reading early, if the fault was the machine's and not the input's.
    failure: OSError | MemoryError | None
    #: Every value that the monitor holds, if they were to be kept and all were read.
    values: Floats | None
    _gate: Gate

    def readout(self, subject: Subject) -> Readout:
        """An experiment's results, to be shown as a table."""
        name = self.name or "the value"
        mean, over_the_period = f"the mean of {name!r}", f"the mean of {name!r} over the period observed"
        entries = [
            Entry(name, (label,), (), replace(result, quantity=mean), self._gate, over_the_period)
            for label, result in self.results.items()
        ]
        return Readout(
            entries=entries,
            gaps=[],
            delta=subject.delta,
            by=subject.by,
            segment=(),
            remarks=[],
            suggestions=[],
            notes=[],
        )


def watch(
    table: Table,
    subject: Subject,
    rule: StoppingRule,
    onlooker: Onlooker,
    *,
    state: Path | None = None,
    replay: bool | None = None,
    independent: bool = False,
    keep_values: bool = False,
) -> Watched:
    """`replay` says whether the input starts again with the rows in `state`; with None, a pipe's are taken as new."""
    subject, gate = subject.for_gate(rule.gate)
    rule = replace(rule, gate=gate)
    with nullcontext() if state is None else held(state):
        monitor = resumed_monitor(state, subject, table)
        order = Order.VOUCHED_FOR if independent else subject.order
        progress = Progress.of(monitor, order, table.block or 1, is_replay=bool(replay))
        if monitor.n:
            holds = f"{state} holds {counted(monitor.n, 'row')}."
            if replay is None and not table.is_pipe:
                raise TailboundError(holds, SAME_ROWS, NEW_ROWS)
            if keep_values and not replay:
                raise TailboundError("A plot draws the whole sequence, so a resumed run needs all the rows.", SAME_ROWS)
            use = "The input's first rows are taken for those." if replay else "The input adds to them."
            onlooker.note(" ".join([holds, use, *subject.on_resuming(monitor)]))
        keeper = Keeper(state, progress, onlooker.note)
        # A file that is still being written may end in the middle of a number, and a saved row cannot be taken back.
        hold_last_line = state is not None and not table.is_pipe
        before = 0 if replay else monitor.n
        source = Input(table, subject, hold_last_line=hold_last_line, with_keys=not independent, blocks_before=before)
        with closing(source):
            run = Run(source, subject, rule, progress, keeper, onlooker, replay=replay, keep_values=keep_values)
            ending = run.to_the_end()
    for text in source.notes:
        onlooker.note(text)
    if not monitor.n and not ending.was_interrupted:
        raise TailboundError(" ".join(["The input has no rows to use.", *ending.remarks[1:]]))
    as_monitored: dict[str, Any] = subject.results(monitor, table) if monitor.n else {}
    omitted = progress.provenance.omitted
    results = {label: replace(each, omitted=each.omitted + omitted) for label, each in as_monitored.items()}
    verdict = rule.verdict(results.values())
    remarks = [*subject.remarks(), *ending.remarks, *rule.unmet_margin(results.values())]
    if rule.gate.is_set and verdict is not Verdict.UNDECIDED and ending.doubt:
        verdict = Verdict.UNDECIDED
        remarks.append(f"The gate stays undecided, because {ending.doubt}")
    return Watched(
        results=results,
        name=source.name or progress.provenance.column,
        verdict=verdict,
        remarks=remarks,
        was_interrupted=ending.was_interrupted,
        save_failed=keeper.has_failed,
        failure=source.failure,
        values=run.values(),
        _gate=Gate() if ending.doubt else rule.gate,
    )
