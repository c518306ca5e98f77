"""Picks the drawing for a result, and adds the caption that every figure carries."""

import os
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..core.errors import TailboundError
from ..core.result import Result
from ..core.text import ESTIMATED
from .drawings import draw, draw_groups, literal

_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def plot(result: Result | Mapping[Any, Result], ax: Axes | None = None) -> Axes:
    """Draws a result, or a mapping from labels to intervals, and returns the axes.

    It draws intervals, sequences, tail reports, bounds by method, model selections, bandit simulations and SGD runs.
    """
    results = list(result.values()) if isinstance(result, Mapping) else [result]
    if not results or not all(isinstance(each, Result) for each in results):
        raise TailboundError(
            f"plot takes a result or a mapping from labels to intervals, not a {type(result).__name__}. "
            "For a monitor, pass its .interval, or draw the whole path with mean_sequence."
        )
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")
    title = draw_groups(result, ax) if isinstance(result, Mapping) else draw(result, ax)
    caveat = "" if all(each.guaranteed for each in results) else f"\n({ESTIMATED})"
    ax.set_title(textwrap.fill(literal(title), 64) + caveat, fontsize="medium")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def save_plot(result: Result | Mapping[Any, Result], path: str | os.PathLike[str], subject: str | None = None) -> None:
    """Draws to a file, with no window and no global state. `subject` says what the values are."""
    if Path(path).suffix.lower() not in _FORMATS:
        raise TailboundError(f"Cannot write the plot {path}: its name must end in one of {', '.join(_FORMATS)}.")
    figure = Figure(figsize=(7, 4.5), dpi=130, layout="constrained")
    ax = plot(result, figure.add_subplot())
    if subject:
        figure.suptitle(textwrap.fill(literal(subject), 64), fontweight="bold")
    if not ax.get_ylabel():
        figure.set_figheight(1.9 + 0.28 * max(len(ax.get_yticks()), 2))
    try:
        # Text stays text in an SVG, so the viewer's fonts supply any letters that Matplotlib's lack.
        with rc_context({"svg.fonttype": "none"}):
            figure.savefig(path)
    except OSError as error:
        raise TailboundError(f"Cannot write the plot {path}: {error.strerror}.") from error
