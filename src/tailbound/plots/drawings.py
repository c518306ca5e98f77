"""One drawing for each kind of result. Each returns its title."""

import math
from collections.abc import Iterable, Mapping
from functools import singledispatch
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..bandits.simulation import BanditSimulation
from ..bounds import Bound
from ..core.errors import TailboundError
from ..core.result import Result
from ..core.text import confidence, counted, exact, printable, round_outward, round_up
from ..inference.comparison.two_sample import Comparison
from ..inference.diagnostics.fitting import TailReport
from ..inference.fixed.quantile import QuantileInterval
from ..inference.interval import Interval
from ..inference.sequential.sequence import MeanSequence
from ..learning.selection import Selection
from ..optimization import SGDResult

MAIN, MUTED, ACCENT = "#1f62a8", "#9aa3ad", "#c8501e"
MOST_ROWS = 60
_MOST_POINTS = 3000


def literal(label: object) -> str:
    """A user's text, safe from Matplotlib's formula parser."""
    return printable(label).replace("$", r"\$")


def _label_rows(ax: Axes, labels: Iterable[object]) -> None:
    texts = [str(label) for label in labels]
    ax.set_yticks(range(len(texts)), [literal(text if len(text) <= 40 else text[:39] + "…") for text in texts])
    ax.set_ylim(len(texts) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


@singledispatch
def draw(result: Result, ax: Axes) -> str:
    raise TailboundError(f"There is no plot for a {type(result).__name__}; print it instead.")


def draw_groups(results: Mapping[Any, Any], ax: Axes) -> str:
    if not all(isinstance(each, Interval) for each in results.values()):
        raise TailboundError("Only intervals can be drawn side by side. Draw the other results one at a time.")
    shown = dict(list(results.items())[:MOST_ROWS])
    ends = np.array([[each.low, each.estimate, each.high] for each in shown.values()])
    first = next(iter(shown.values()))
    finite = np.append(ends[np.isfinite(ends)], [0.0] * isinstance(first, Comparison))
    left, right = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    pad = 0.08 * (right - left) or 0.1 * abs(left) or 1.0
    for row, (low, estimate, high) in enumerate(ends):
        reach = [max(low, left - pad), min(high, right + pad)]
        ax.plot(reach, [row, row], color=MAIN, linewidth=2)
        # An arrow marks an end with no limit.
        for end, place, arrow in zip((low, high), reach, "<>", strict=True):
            ax.plot(place, row, marker="|" if math.isfinite(end) else arrow, color=MAIN, markersize=8)
        ax.plot(estimate, row, "o", color=MAIN)
    subject = f"{exact(first.q)} quantile" if isinstance(first, QuantileInterval) else "mean"
    if isinstance(first, Comparison):
        ax.axvline(0, color=MUTED, linewidth=1, zorder=0)
        subject = "difference of means from the baseline"
    ax.set_xlabel(subject)
    _label_rows(ax, shown)
    total = sum(each.delta for each in results.values())
    level = f", all at once with {confidence(float(f'{total:.12g}'))} confidence" if total < 1 else ""
    return f"Intervals{level}" + (f" (the first {MOST_ROWS} of {len(results):,})" if len(results) > MOST_ROWS else "")


@draw.register
def _interval(result: Interval, ax: Axes) -> str:
    draw_groups({"": result}, ax)
    low, estimate, high = round_outward(result.low, result.estimate, result.high)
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
def _tail(result: TailReport, ax: Axes) -> str:
    reach = max(float(result.tail.inverse_survival(0.3 / result.n)), result.distances[-1])
    distances = np.linspace(0, 1.05 * min(reach, 4 * result.distances[-1] or reach), 400)
    ax.plot(distances, result.tail.survival(distances), color=ACCENT, label="allowed by the assumption")
    ax.plot(result.distances, result.observed, "o-", color=MAIN, markersize=4, label="observed")
    ax.set(yscale="log", ylim=(0.3 / result.n, 1.5), xlabel="distance from the mean")
    ax.set_ylabel("share of values at least that far")
    ax.legend(frameon=False, loc="upper right")
    return f"The tail of {counted(result.n, 'row')}; {result.meaning}"


@draw.register
def _methods(result: Bound, ax: Axes) -> str:
    radii = {name: radius for name, radius in result.radii(result.delta, result.side).items() if 0 < radius < math.inf}
    if not radii:
        raise TailboundError("No method gives a finite radius here, so there is nothing to draw.")
    names, values = zip(*sorted(radii.items(), key=lambda row: row[1]), strict=True)
    ax.scatter(values, range(len(values)), color=[ACCENT] + [MAIN] * (len(values) - 1), zorder=2)
    for row, value in enumerate(values):
        ax.annotate(round_up(value), (value, row), xytext=(7, 0), textcoords="offset points", va="center")
    ax.set(xscale="log", xlabel="radius (smaller is better)", xlim=(values[0] / 1.5, values[-1] * 2.5))
    _label_rows(ax, names)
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
    _label_rows(ax, (name for name, _ in ranked))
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
