"""One drawing for each kind of result. Each returns its title."""

import math
from functools import singledispatch

import numpy as np
from matplotlib.axes import Axes

from ..bandits.simulation import BanditSimulation
from ..bounds import Bound
from ..core.errors import TailboundError
from ..core.result import Result
from ..core.text import confidence, counted, round_outward, round_up
from ..inference.interval import Interval
from ..inference.sequential.sequence import MeanSequence
from ..learning.selection import Selection
from ..optimization import SGDResult
from .intervals import draw_groups, is_open
from .style import ACCENT, MAIN, MOST_ROWS, MUTED, label_rows

_MOST_POINTS = 3000


@singledispatch
def draw(result: Result, ax: Axes) -> str:
    raise TailboundError(f"There is no plot for a {type(result).__name__}; print it instead.")


@draw.register
def _interval(result: Interval, ax: Axes) -> str:
    draw_groups({"": result}, ax)
    low, estimate, high = round_outward(result.low, result.estimate, result.high)
    if is_open(result):
        return f"Estimate {estimate}; limits under each ceiling, with {confidence(result.delta)} confidence"
    return f"Estimate {estimate}; from {low} to {high} with {confidence(result.delta)} confidence"


@draw.register
def _sequence(result: MeanSequence, ax: Axes) -> str:
    rows = np.unique(np.geomspace(1, len(result.low), _MOST_POINTS).round().astype(int))
    low, estimate, high = result.low[rows - 1], result.estimate[rows - 1], result.high[rows - 1]
    # The first limits are so wide that they would flatten the rest.
    settled = np.concatenate([each[rows >= rows[-1] ** 0.5] for each in (low, estimate, high)])
    bottom, top = settled[np.isfinite(settled)].min(), settled[np.isfinite(settled)].max()
    pad = 0.3 * (top - bottom) or 1.0
    view = max(bottom - pad, low.min() - pad / 10), min(top + pad, high.max() + pad / 10)
    band = np.clip(low, *view), np.clip(high, *view)
    ax.fill_between(rows, *band, step="post", color=MAIN, alpha=0.2, linewidth=0, label="interval")
    ax.plot(rows, estimate, color=MAIN, label="running mean")
    ax.set(xscale="log", xlabel="rows", ylabel="mean", ylim=view)
    ax.legend(frameon=False, loc="upper right")
    return f"The mean is inside the band at all times, with {confidence(result.delta)} confidence"


@draw.register
def _methods(result: Bound, ax: Axes) -> str:
    radii = {name: radius for name, radius in result.shown_radii().items() if 0 < radius < math.inf}
    if not radii:
        raise TailboundError("No method gives a finite radius here, so there is nothing to draw.")
    names, values = zip(*sorted(radii.items(), key=lambda row: row[1]), strict=True)
    ax.scatter(values, range(len(values)), color=[ACCENT] + [MAIN] * (len(values) - 1), zorder=2)
    for row, value in enumerate(values):
        ax.annotate(round_up(value), (value, row), xytext=(7, 0), textcoords="offset points", va="center")
    ax.set(xscale="log", xlabel="radius (smaller is better)", xlim=(values[0] / 1.5, values[-1] * 2.5))
    label_rows(ax, names)
    return f"How far {result.quantity} can stray with {confidence(result.delta)} confidence, by method"


@draw.register
def _selection(result: Selection, ax: Axes) -> str:
    ranked = sorted(result.means.items(), key=lambda row: row[1], reverse=result.goal == "max")[:MOST_ROWS]
    for standing, color, label in ((True, MAIN, "may be the best"), (False, MUTED, "ruled out")):
        rows = [row for row, (name, _) in enumerate(ranked) if (name in result.contenders) == standing]
        if rows:
            ax.scatter([ranked[row][1] for row in rows], rows, color=color, label=label)
    ax.set_xlabel("mean loss" if result.goal == "min" else "mean score")
    ax.legend(loc="upper right" if result.goal == "min" else "upper left")
    label_rows(ax, (name for name, _ in ranked))
    if result.unfitted:
        return "Some models have no assumption, and may be the best"
    claim = f"within {round_up(result.excess_risk, 3)} of the best" if result.excess_risk else "the best"
    return f"With {confidence(result.delta)} confidence, the first is {claim}"


@draw.register
def _regret(result: BanditSimulation, ax: Axes) -> str:
    low, high = np.quantile(result.path, [0.05, 0.95], axis=0)
    ax.fill_between(result.rounds, low, high, color=MAIN, alpha=0.2, linewidth=0, label="middle 90% of runs")
    ax.plot(result.rounds, result.path.mean(axis=0), color=MAIN, label="mean")
    ax.set(xlabel="rounds", ylabel="regret")
    ax.set_ylim(bottom=0)
    ax.legend(frameon=False, loc="lower right")
    return f"Regret in {counted(len(result.regret), 'simulated run')}"


@draw.register
def _gap(result: SGDResult, ax: Axes) -> str:
    ax.plot(result.steps, result.gaps, "o-", color=MAIN, markersize=3)
    ax.set(xscale="log", yscale="log" if result.gaps.min() > 0 else "linear", xlabel="steps")
    ax.set_ylabel("bound on f(x) − min f")
    return f"The optimality gap is at most {round_up(result.gap, 3)}, with {confidence(result.delta)} confidence"
