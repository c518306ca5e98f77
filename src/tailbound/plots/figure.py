"""Picks the drawing for a result, and adds the caption that every figure carries."""

import os
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..core.errors import TailboundError
from ..core.files import write_whole
from ..core.result import Result
from ..inference.fitting.report import TailReport
from . import ranks  # noqa: F401 (registers its drawing)
from .drawings import draw
from .intervals import draw_groups
from .readouts import HasEntries, draw_readout
from .style import caption, literal, rendered
from .tails import draw_tails

_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")

Drawable = Result | Mapping[Any, Result] | HasEntries


def plot(result: Drawable, ax: Axes | None = None) -> Axes:
    """Draws a result with Matplotlib.

    Parameters
    ----------
    result : Result, Readout or dict
        A readout, ranking, interval, sequence, tail report, bound, selection, bandit simulation or SGD run; or a dict
        from labels to intervals, or to tail reports.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made, which a result with several panels needs.

    Returns
    -------
    matplotlib.axes.Axes
        The axes, or the first of them. Its `figure` can be saved.

    Raises
    ------
    TailboundError
        If there is no drawing for this kind of result.

    Examples
    --------
    >>> import tailbound as tb
    >>> from matplotlib.figure import Figure
    >>> tb.plot(tb.mean_interval([0, 1, 1, 0, 1], tb.Bounded(0, 1)), Figure().add_subplot()).get_xlabel()
    'mean'
    """
    _require_drawable(result)
    if ax is not None:
        return _draw_on(result, ax)
    from matplotlib import pyplot

    return _draw_on(result, pyplot.figure(layout="constrained"))


def _require_drawable(result: object) -> None:
    results = list(result.values()) if isinstance(result, Mapping) else [result]
    if not isinstance(result, HasEntries) and not (results and all(isinstance(each, Result) for each in results)):
        raise TailboundError(
            f"plot takes a result, a readout or a mapping from labels to intervals, not a {type(result).__name__}. "
            "For a monitor, pass its .interval, or draw the whole path with mean_sequence."
        )


def _draw_on(result: Any, target: Axes | Figure) -> Axes:
    if isinstance(result, HasEntries):
        return draw_readout(result, target)
    results = list(result.values()) if isinstance(result, Mapping) else [result]
    if isinstance(target, Figure) and isinstance(result, Mapping) and all(isinstance(r, TailReport) for r in results):
        return draw_tails(result, target)
    ax = target.add_subplot() if isinstance(target, Figure) else target
    title = draw_groups(result, ax) if isinstance(result, Mapping) else draw(result, ax)
    ax.set_title(caption(title, all(each.guaranteed for each in results)), fontsize="medium")
    ax.spines[["top", "right"]].set_visible(False)
    if isinstance(target, Figure) and not ax.get_ylabel():
        target.set_figheight(1.9 + 0.28 * max(len(ax.get_yticks()), 2))
    return ax


def save_plot(result: Drawable, path: str | os.PathLike[str], subject: str | None = None) -> None:
    """Draws to a file, with no window and no global state. `subject` says what the values are."""
    if (suffix := Path(path).suffix.lower()) not in _FORMATS:
        raise TailboundError(f"Cannot write the plot {path}: its name must end in one of {', '.join(_FORMATS)}.")
    _require_drawable(result)
    figure = Figure(figsize=(7, 4.5), dpi=130, layout="constrained")
    _draw_on(result, figure)
    if subject and not figure.get_suptitle():
        figure.suptitle(textwrap.fill(literal(subject), 64), fontweight="bold")
    write_whole(path, rendered(figure, suffix[1:]))
