"""An analysis that is written down in a TOML file. Format: docs/report.md."""

import difflib
import inspect
import os
import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core import checks
from ...core.errors import TailboundError
from ...tables.table import Table, read
from ..analyze import analyze
from ..metrics import Mean, Metric, Quantile, Ratio
from ..metrics.assumed import assumption_of
from ..readout import Readout

Settings = dict[str, Any]


def report(
    path: str | os.PathLike[str], source: Any = None, *, progress: Callable[[str], None] | None = None
) -> Readout:
    """The readout that a TOML file describes. The file holds the arguments of `read`, `analyze` and the metrics.

    Parameters
    ----------
    path : str or path
        The file. Paths inside it are relative to its folder.
    source : any source that `read` takes, optional
        The rows, in place of the file's own `source`.
    progress : callable, optional
        As in `analyze`.

    Returns
    -------
    Readout
        Its `to_html` and `to_markdown` give the page.

    Raises
    ------
    TailboundError
        If the file is not valid, or as `analyze` does.

    Examples
    --------
    >>> import pathlib, tempfile, tailbound as tb
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "experiment.toml")
    ...     _ = file.write_text('metrics.won = {column = "won", low = 0, high = 1}')
    ...     tb.report(file, {"won": [0, 1, 1, 1]}).get().estimate
    0.75
    """
    settings, folder = _load(Path(path)), Path(path).parent
    reading, analysing = _parameters(read), _parameters(analyze) - {"table", "progress"}
    _refuse_unknown(settings, {"title", *reading, *analysing}, str(path))
    options = {key: settings[key] for key in reading - {"source", "groups"} if key in settings}
    if source is not None:
        table = read(source, **options)
    elif "source" in settings or "groups" in settings:
        table = read(
            **{key: _beside(folder, settings[key]) for key in ("source", "groups") if key in settings}, **options
        )
    else:
        raise TailboundError(f'{path} names no data. Add source = "FILE" to it, or give the data beside it.')
    if not isinstance(described := settings.pop("metrics", None), Mapping) or not described:
        raise TailboundError(f"{path} has no metric. Add a section such as [metrics.revenue], with its column.")
    metrics = {}
    for name, each in described.items():
        try:
            metrics[name] = _metric(each, lambda history: read(_beside(folder, history), **options))
        except TailboundError as error:
            raise error.about(f"the metric {name!r} of {path}") from None
    readout = analyze(table, metrics, **{key: settings[key] for key in analysing if key in settings}, progress=progress)
    return replace(readout, title=str(settings.get("title", Path(path).stem)))


def _load(path: Path) -> Settings:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise TailboundError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise TailboundError(f"{path} is not TOML in UTF-8: {error}.") from error


def _parameters(function: Callable[..., Any]) -> set[str]:
    return set(inspect.signature(function).parameters)


def _refuse_unknown(settings: Settings, known: Collection[str], where: str) -> None:
    for key in settings:
        if key not in known:
            nearest = difflib.get_close_matches(key, known, n=1)
            hint = f"Is it {nearest[0]!r}?" if nearest else f"It takes {', '.join(sorted(known))}."
            raise TailboundError(f"{where} has no setting {key!r}. {hint}")


def _beside(folder: Path, source: Any) -> Any:
    if isinstance(source, Mapping):
        return {name: _beside(folder, each) for name, each in source.items()}
    return [_beside(folder, each) for each in source] if isinstance(source, list) else folder / str(source)


def _metric(described: Any, read_history: Callable[[Any], Table]) -> Metric:
    if not isinstance(described, Mapping):
        checks.refuse("it", described, "a section with the metric's settings")
    settings = dict(described)
    kind: type[Metric] = (
        Quantile if "q" in settings else Ratio if {"numerator", "denominator"} & settings.keys() else Mean
    )
    parameters = inspect.signature(kind).parameters
    takes_tail = "tail" in parameters
    _refuse_unknown(settings, {*parameters, *(("low", "high", "history") if takes_tail else ())}, f"a {kind.__name__}")
    if absent := [name for name, each in parameters.items() if each.default is each.empty and name not in settings]:
        raise TailboundError(f"It needs a {absent[0]}.")
    history = read_history(settings.pop("history")) if "history" in settings else None
    for key in ("covariate_tail", "denominator_tail", "difference_tail"):
        if key in settings:
            settings[key] = assumption_of(settings[key], history=history if settings[key] == "fit" else None)
    if takes_tail:
        settings["tail"] = assumption_of(
            settings.get("tail"), settings.pop("low", None), settings.pop("high", None), history
        )
    return kind(**settings)
