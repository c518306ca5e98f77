"""Each side of an observed tail, beside what an assumption allows."""

import math
import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..core.text import counted
from ..inference.fitting.report import TailReport
from .drawings import draw
from .style import ACCENT, MAIN, caption, literal

_MOST_PANELS = 12


@draw.register
def draw_tail(result: TailReport, ax: Axes) -> str:
    rarest = 0.3 / result.n
    for sign, side, tail in ((-1, result.below, result.tail), (1, result.above, result.tail.mirrored)):
        farthest = side.distances[-1] if len(side.distances) else 0.0
        reach = max(float(tail.distance_below(math.log(rarest))), farthest)
        distances = np.linspace(0, 1.05 * min(reach, 3 * farthest or reach), 200)
        ax.plot(sign * distances, tail.survival_below(distances), color=ACCENT, label="allowed" if sign > 0 else None)
        ax.plot(
            sign * side.distances, side.observed, "o-", color=MAIN, markersize=3, label="seen" if sign > 0 else None
        )
    ax.set(yscale="log", ylim=(rarest, 1.5), xlabel="distance from the mean", ylabel="share at least that far out")
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="upper right")
    return f"The tail of {counted(result.n, 'row')}; {result.meaning}"


def draw_tails(reports: Mapping[Any, TailReport], figure: Figure) -> Axes:
    """A panel for each."""
    shown = list(reports.items())[:_MOST_PANELS]
    columns = min(len(shown), 2)
    rows = math.ceil(len(shown) / columns)
    figure.set_size_inches(4.2 * columns, 0.6 + 3 * rows)
    for place, (label, report) in enumerate(shown):
        ax = figure.add_subplot(rows, columns, place + 1)
        draw_tail(report, ax)
        ax.set_title(caption(f"{label} (n = {report.n:,})", report.guaranteed, 40), fontsize="medium")
    if len(reports) > len(shown):
        figure.supxlabel(textwrap.fill(literal(f"The first {len(shown)} of {len(reports):,}"), 64))
    return figure.axes[0]
