"""An analysis that is written down in a TOML file. Format: docs/report.md."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from ...core import checks
from ...core.errors import Remedy, TailboundError
from ..metrics import Mean, Quantile, Ratio
from ..readout import Readout
from .experiment import Experiment
from .logs.sources import EACH_EVENT, Assignments, EventMetric, Events
from .schedule import Day, moment_of, moment_text
from .settings import DESIGN, READING, Settings, SettingsFile, kind_of, metric_of, refuse_unknown, require

Source = str | os.PathLike[str] | Mapping[str, Any]

_SCHEDULE = ("starts", "ends")
_OF_A_LOG = READING - {"block"} | {"time", "complete"}
_OF_EVENTS = ("events", "denominator_events", "window", "before", "per_unit")


def report(
    path: Source, source: Any = None, *, as_of: Day | None = None, progress: Callable[[str], None] | None = None
) -> Readout:
    """The readout of the experiment that a TOML file describes (docs/report.md).

    Parameters
    ----------
    path : str, path or dict
        The file, in which paths are relative to its folder. Or a dict of the same settings, whose sources may be
        tables in memory.
    source : any source that `read` takes, optional
        The rows, in place of the file's one `source`.
    as_of : date or str, optional
        For a file with `starts` and `ends`, the day at whose end to look. By default it is yesterday, in UTC. From the
        last look on, that look is repeated.
    progress : callable, optional
        As in `analyze`.

    Returns
    -------
    Readout
        Its `to_html` and `to_markdown` give the page. With `starts` and `ends`, it is as from `Experiment.report`.

    Raises
    ------
    TailboundError
        If the file is not valid, or as `Experiment.report` does.

    Examples
    --------
    >>> import tailbound as tb
    >>> tb.report({"metrics": {"won": {"column": "won", "low": 0, "high": 1}}}, {"won": [0, 1, 1, 1]}).get().estimate
    0.75
    """
    return read_experiment(path, source).report(as_of=as_of, progress=progress)


def read_experiment(path: Source, source: Any = None) -> Experiment:
    """The experiment that a TOML file describes, to plan it or to see its table of units.

    Parameters
    ----------
    path, source
        As for `report`.

    Returns
    -------
    Experiment

    Raises
    ------
    TailboundError
        If the file is not valid.

    Examples
    --------
    >>> import tailbound as tb
    >>> settings = {"title": "Coins", "source": {"won": [0, 1]}, "metrics": {"won": {"column": "won"}}}
    >>> tb.read_experiment(settings).title
    'Coins'
    """
    file = SettingsFile(path)
    settings = file.settings
    has_logs = bool({"assignments", "events"} & settings.keys())
    own = {"assignments", "events"} if has_logs else READING
    if has_logs and (source is not None or READING & settings.keys()):
        given = "Other data were given" if source is not None else f"{min(READING & settings.keys())} is at the top"
        raise TailboundError(f"{given}, but in {file.name} each log is named and read in its own section.")
    refuse_unknown(settings, {"title", "metrics", "phases", *_SCHEDULE, *DESIGN, *own}, file.name)
    design = file.design | {key: settings[key] for key in _SCHEDULE if key in settings}
    if "phases" in settings:
        design["phases"] = _phases(settings["phases"])
    if has_logs:
        return Experiment(*_logs(file), title=file.title, **design)
    if source is None and not {"source", "groups"} & settings.keys():
        raise TailboundError(f'{file.name} names no data. Add source = "FILE" to it, or give the data beside it.')
    return Experiment(file.table(settings, source), file.metrics(), title=file.title, **design)


def _phases(sections: Any) -> dict[Any, Any]:
    if not isinstance(sections, list) or not all(isinstance(each, Mapping) for each in sections):
        checks.refuse("phases", sections, "sections headed [[phases]]")
    if any(each.keys() != {"from", "split"} for each in sections):
        raise TailboundError(
            "Each [[phases]] section has `from` and `split`, and nothing else. Put the other settings above them."
        )
    phases = {moment_text(moment_of("from", each["from"])): each["split"] for each in sections}
    if len(phases) < len(sections):
        raise TailboundError("Two phases begin at one time.")
    return phases


def _logs(file: SettingsFile) -> tuple[Assignments, dict[str, EventMetric]]:
    def log_of(kind: Callable[..., Any], section: Settings, needed: tuple[str, ...], *others: str) -> Any:
        refuse_unknown(section, {*_OF_A_LOG, *others}, "It")
        require(section, *needed)
        own = {key: section.pop(key) for key in ("unit", "time", "complete", *others) if key in section}
        return kind(file.table(section), **own)

    def metric(section: Settings) -> EventMetric:
        name = _log_name(section, "events", events)
        reading = {key: value for key, value in file.settings["events"][name].items() if key != "unit"}
        options: Settings = {key: section[key] for key in ("window", "before", "per_unit") if key in section}
        if "denominator_events" in section:
            options["denominator_events"] = events[_log_name(section, "denominator_events", events)]
        inner = metric_of(_with_defaults(section), lambda history: file.history(reading, history), also=_OF_EVENTS)
        return EventMetric.of(inner, events[name], **options)

    if "assignments" not in file.settings:
        raise TailboundError(f"{file.name} has events, but no section [assignments] to join them to.")
    section = file.settings["assignments"]
    assignments = file.section("assignments", section, lambda each: log_of(Assignments, each, ("unit", "time"), "arm"))
    events = file.each("events", lambda each: log_of(Events, each, ("time",)))
    return assignments, file.each("metrics", metric)


def _log_name(section: Settings, key: str, events: Mapping[str, Events]) -> str:
    if key not in section and len(events) > 1:
        raise TailboundError("There are several logs of events.", Remedy("To name this metric's", events=...))
    return checks.one_of(key, section.get(key, next(iter(events))), events)


def _with_defaults(section: Settings) -> Settings:
    """A column that is left out counts the events, and the ends of a count or a conversion are known."""
    if "denominator_events" in section:
        section = {"denominator": EACH_EVENT} | section
    kind = kind_of(section)
    columns = ("numerator", "denominator") if kind is Ratio else ("column",)
    settings = dict.fromkeys(columns, EACH_EVENT) | {
        key: str(value) if key in columns else value for key, value in section.items()
    }
    if kind is Quantile:
        return settings
    per_unit, counts = section.get("per_unit", "sum"), settings[columns[0]] == EACH_EVENT
    is_conversion = per_unit == "any" or (counts and per_unit != "sum")
    defaults: Settings = {"low": 0} if counts or is_conversion else {}
    if is_conversion and "cap" not in section:
        defaults["high"] = 1
    if kind is Mean and "before" in section:
        defaults["covariate"] = "before"
    return defaults | settings
