"""The settings of a TOML file, or of a dict like it, as the library's objects. Format: docs/report.md."""

import difflib
import inspect
import os
import tomllib
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from ...core import checks
from ...core.errors import TailboundError
from ...tables.table import Table, read
from ..analyze import analyze
from ..metrics import Mean, Metric, Quantile, Rate, Ratio
from ..metrics.assumed import assumption_of
from ..metrics.shift import Shift

Settings = dict[str, Any]

_OF_THE_TAIL = ("low", "high", "cap", "history")
_OTHER_TAILS = ("covariate_tail", "denominator_tail", "difference_tail", "size_tail")


def parameters_of(function: Callable[..., Any]) -> set[str]:
    return set(inspect.signature(function).parameters)


#: A file may come from anyone, so it cannot name a scheduler to connect to.
READING = parameters_of(read) - {"scheduler"}
DESIGN = parameters_of(analyze) - {"table", "metrics", "progress"}


class SettingsFile:
    """The settings at the top, and the folder that their paths are relative to."""

    def __init__(self, source: str | os.PathLike[str] | Mapping[str, Any]) -> None:
        if isinstance(source, Mapping):
            self.settings, self.name, self._folder = dict(source), "The experiment", Path()
            self.title = str(source.get("title", "Experiment"))
        elif isinstance(source, str | os.PathLike):
            self.settings, self.name, self._folder = _load(Path(source)), str(source), Path(source).parent
            self.title = str(self.settings.get("title", Path(source).stem))
        else:
            checks.refuse("path", type(source).__name__, "the path of a TOML file, or a dict of its settings")

    @property
    def design(self) -> Settings:
        """The arguments of `analyze`."""
        return {key: value for key, value in self.settings.items() if key in DESIGN}

    def table(self, section: Mapping[str, Any], source: Any = None) -> Table:
        """The rows that a section names; or `source`, read with its options."""
        options = {key: value for key, value in section.items() if key in READING}
        sources = {key: options.pop(key) for key in ("source", "groups") if key in options}
        if source is not None:
            return read(source, **options)
        if not sources:
            raise TailboundError('It names no data. Add source = "FILE" to it.')
        if isinstance(groups := sources.get("groups"), Mapping):
            sources["groups"] = {name: self.beside(each) for name, each in groups.items()}
        return read(self.beside(sources.get("source")), groups=sources.get("groups"), **options)

    def beside(self, source: Any) -> Any:
        """A path from the file's folder. A table in memory stays as it is."""
        if isinstance(source, list):
            return [self.beside(each) for each in source]
        return self._folder / source if isinstance(source, str) else source

    def each(self, kind: str, build: Callable[[Settings], Any]) -> dict[str, Any]:
        """What `build` makes of each section [kind.NAME]."""
        if not isinstance(sections := self.settings.get(kind), Mapping) or not sections:
            example = {"metrics": "[metrics.revenue], with its column", "events": "[events.orders], with its source"}
            raise TailboundError(f"{self.name} has no {kind}. Add a section such as {example[kind]}.")
        return {name: self.section(f"{kind}.{name}", section, build) for name, section in sections.items()}

    def section(self, heading: str, section: Any, build: Callable[[Settings], Any]) -> Any:
        try:
            if not isinstance(section, Mapping):
                checks.refuse("it", section, "a section with settings")
            return build(dict(section))
        except TailboundError as error:
            raise error.about(f"[{heading}]") from None

    def metrics(self) -> dict[str, Metric]:
        """Those of a file with one source, whose options a history is read with."""
        return self.each("metrics", lambda each: metric_of(each, lambda history: self.history(self.settings, history)))

    def history(self, section: Mapping[str, Any], source: Any) -> Table:
        return self.table(section, self.beside(source))


def _load(path: Path) -> Settings:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise TailboundError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise TailboundError(f"{path} is not TOML in UTF-8: {error}.") from error


def refuse_unknown(settings: Mapping[str, Any], known: Collection[str], where: str) -> None:
    for key in settings:
        if key == "scheduler":
            raise TailboundError(f"{where} names a scheduler, which only the command line or Python may do.")
        if key not in known:
            nearest = difflib.get_close_matches(str(key), known, n=1)
            hint = f"Is it {nearest[0]!r}?" if nearest else f"It takes {', '.join(sorted(known))}."
            raise TailboundError(f"{where} has no setting {key!r}. {hint}")


def require(settings: Mapping[str, Any], *names: str) -> None:
    if absent := [name for name in names if name not in settings]:
        raise TailboundError(f"It needs {'an' if absent[0][0] in 'aeio' else 'a'} {absent[0]}.")


def kind_of(settings: Mapping[str, Any]) -> type[Metric]:
    """The first kind of metric that has one of the settings that only it takes."""
    if settings.get("shift", False) not in (True, False):
        checks.refuse("shift", settings["shift"], "true or false")
    if settings.get("shift"):
        return Shift
    marks: dict[type[Metric], set[str]] = {
        Quantile: {"q"},
        Ratio: {"numerator", "denominator"},
        Rate: {"successes", "trials"},
    }
    return next((kind for kind, keys in marks.items() if keys & settings.keys()), Mean)


def metric_of(section: Mapping[str, Any], read_history: Callable[[Any], Table], also: Collection[str] = ()) -> Metric:
    """The metric that a section describes. The settings in `also` are the caller's, and are passed over."""
    settings, kind = {key: value for key, value in section.items() if key not in (*also, "shift")}, kind_of(section)
    parameters = inspect.signature(kind).parameters
    takes_tail = "tail" in parameters
    refuse_unknown(
        settings, {*parameters, *also, "shift", *(_OF_THE_TAIL if takes_tail else ())}, f"A {kind.__name__.lower()}"
    )
    required = (name for name, each in parameters.items() if each.default is each.empty)
    require(settings, *required)
    history = read_history(settings.pop("history")) if "history" in settings else None
    for key in _OTHER_TAILS:
        if isinstance(spec := settings.get(key), str):
            settings[key] = assumption_of(
                spec, 0 if key == "size_tail" else None, history=history if spec == "fit" else None
            )
    if takes_tail:
        ends = settings.pop("low", None), settings.pop("high", None)
        settings["tail"] = assumption_of(settings.get("tail"), *ends, history, cap=settings.pop("cap", None))
    pairs: Settings = {key: tuple(value) for key, value in settings.items() if isinstance(value, list)}
    return kind(**settings | pairs)
