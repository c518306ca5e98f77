"""Intervals side by side, with their gates."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ..core.errors import TailboundError
from ..core.text import confidence, exact, with_commas
from ..inference.comparison.two_sample import Comparison
from ..inference.interval import Interval
from .style import ACCENT, MAIN, MOST_ROWS, MUTED, label_rows, literal


class Row(NamedTuple):
    label: object
    result: Any
    #: A gate's requirements, each with a `limit`, a `direction`, and whether it is `relative`.
    requirements: Sequence[Any] = ()
    #: What the result is about, where a readout says more than it does.
    quantity: str | None = None


def draw_rows(rows: Sequence[Row], ax: Axes, relative: bool = False) -> None:
    """With `relative`, the rows are comparisons and their relative changes are drawn."""
    rows, first = rows[:MOST_ROWS], rows[0].result
    intervals = [row.result.relative if relative else row.result for row in rows]
    ends = np.array([[each.low, each.estimate, each.high] for each in intervals])
    gates = [(place, each) for place, row in enumerate(rows) for each in row.requirements if each.relative == relative]
    marks = [each.limit for _, each in gates] + ([0.0] if isinstance(first, Comparison) else [])
    finite = np.append(ends[np.isfinite(ends)], marks)
    left, right = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    pad = 0.08 * (right - left) or 0.1 * abs(left) or 1.0
    for place, (low, estimate, high) in enumerate(ends):
        reach = [max(low, left - pad), min(high, right + pad)]
        ax.plot(reach, [place, place], color=MAIN, linewidth=2)
        # An arrow marks an end with no limit.
        for end, at, arrow in zip((low, high), reach, "<>", strict=True):
            ax.plot(at, place, marker="|" if math.isfinite(end) else arrow, color=MAIN, markersize=8)
        ax.plot(estimate, place, "o", color=MAIN)
    for place, gate in gates:
        ax.plot([gate.limit] * 2, [place - 0.42, place + 0.42], color=ACCENT, linewidth=1.5, gid="gate")
        # A caret points to the side on which the interval must lie.
        ax.plot(gate.limit, place - 0.32, marker=8 if gate.direction == "below" else 9, color=ACCENT, markersize=5)
    if isinstance(first, Comparison):
        ax.axvline(0, color=MUTED, linewidth=1, zorder=0)
    if relative:
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.locator_params(axis="x", nbins=6)
    legend = "; orange marks a gate" if gates else ""
    ax.set_xlabel(textwrap.fill(literal(_axis_name(rows[0], relative) + legend), 56))
    label_rows(ax, (row.label for row in rows))


def is_open(result: Any) -> bool:
    """Whether it has limits only under a ceiling."""
    return result.guaranteed and result.ceilings is not None


def by_ceiling(rows: Iterable[Row]) -> list[Row]:
    """The rows, with one for each ceiling of its table in place of a result that has no limits of its own."""
    expanded = []
    for row in rows:
        if not is_open(row.result):
            expanded.append(row)
            continue
        for ceiling, under in row.result.ceilings.shown():
            label = ", ".join(filter(None, [str(row.label), f"if the ceiling is {with_commas(ceiling)}"]))
            named = {name: getattr(row.result, name) for name in ("quantity", "labels") if hasattr(under, name)}
            expanded.append(row._replace(label=label, result=replace(under, **named)))
    return expanded


def _axis_name(row: Row, relative: bool) -> str:
    result, quantity = row.result, row.quantity or row.result.quantity
    if isinstance(result, Comparison):
        what = "change" if relative else f"difference in {quantity or 'the mean'}"
        return f"{what} from {result.labels[0]}"
    return quantity or (f"{exact(result.q)} quantile" if hasattr(result, "q") else "mean")


def title_of(delta: float, count: int) -> str:
    level = f", all at once with {confidence(float(f'{delta:.12g}'))} confidence" if delta < 1 else ""
    return f"Intervals{level}" + (f" (the first {MOST_ROWS} of {count:,})" if count > MOST_ROWS else "")


def draw_groups(results: Mapping[Any, Any], ax: Axes) -> str:
    if not all(isinstance(each, Interval) for each in results.values()):
        raise TailboundError("Only intervals can be drawn side by side. Draw the other results one at a time.")
    draw_rows(by_ceiling(Row(label, result) for label, result in results.items()), ax)
    return title_of(sum(each.delta for each in results.values()), len(results))
