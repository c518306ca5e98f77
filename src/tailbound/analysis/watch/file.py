"""A watch that is written down in a report's TOML file. Format: docs/watch.md."""

from dataclasses import replace
from typing import Any

from ...core.errors import Remedy, TailboundError
from ...core.text import listed
from ..experiment.file import Source
from ..experiment.settings import DESIGN, READING, SettingsFile, parameters_of, refuse_unknown
from .question import AT_ONE_LOOK
from .result import Watched
from .watch import watch

#: A file may come from anyone, so it cannot name a state to write to.
_OF_A_WATCH = parameters_of(watch) & DESIGN | {"margin", "horizon", "settle"}
#: These decide no gate.
_OF_A_REPORT = {"starts", "ends", "explore", "explore_delta", "rng"}
_OF_LOGS = {"assignments", "events", "phases"}


def watch_file(path: Source, source: Any = None, **options: Any) -> Watched:
    """`watch`, with the metrics, gates and design of a TOML file in the format of `report`.

    Parameters
    ----------
    path : str, path or dict
        The file, or a dict of its settings. It may also have `time`, `settle`, `margin` and `horizon`.
    source : any source that `read` takes, optional
        The rows. By default they are the file's `source`, or standard input if it has none.
    **options
        Keywords of `watch` or `read`, which take the place of the file's settings.

    Returns
    -------
    Watched

    Raises
    ------
    TailboundError
        If the file is not valid, or has units, segments, strata or pairs by a key; or as `watch` does.

    Examples
    --------
    >>> import tailbound as tb
    >>> tb.watch_file({"metrics": {"won": {"column": "won", "low": 0, "high": 1}}}, {"won": [0, 1, 1, 1]}).n
    4
    """
    file = SettingsFile(path)
    refuse_unknown(
        file.settings, {"title", "metrics", *READING, *DESIGN, *_OF_A_WATCH, *_OF_A_REPORT, *_OF_LOGS}, file.name
    )
    if refused := sorted(file.settings.keys() & (DESIGN | _OF_LOGS) - _OF_A_WATCH - _OF_A_REPORT):
        raise TailboundError(
            f"{file.name} has {listed(refused)}, which a stream cannot be watched with.",
            Remedy(f"Leave that out, with one row for each unit, or {AT_ONE_LOOK}"),
        )
    file.settings |= {key: options.pop(key) for key in READING & options.keys()}
    has_own_source = source is None and bool({"source", "groups"} & file.settings.keys())
    table = file.table(file.settings, source if has_own_source or source is not None else "-")
    settings = {key: value for key, value in file.settings.items() if key in _OF_A_WATCH}
    notes = []
    if has_own_source:
        notes.append(
            f"The rows are those of {table.name}, which {file.name} names. For standard input, give - as the source."
        )
    if unused := sorted(file.settings.keys() & _OF_A_REPORT):
        notes.append(f"A watch makes no use of {listed(unused)}.")
    watched = watch(table, file.metrics(), **settings | options)
    return replace(watched, title=file.title, notes=[*notes, *watched.notes])
