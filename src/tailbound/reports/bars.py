"""Intervals as small SVG drawings, one to a row of a table."""

import math
from collections import defaultdict
from collections.abc import Sequence

from .document import Bar

_WIDTH, _HEIGHT, _MARGIN = 160, 22, 8


def drawn_bars(bars: Sequence[Bar | None]) -> list[str]:
    """An `<svg>` for each bar, and an empty string where there is nothing to draw."""
    points: dict[str, list[float]] = defaultdict(list)
    for bar in filter(None, bars):
        ends = bar.low, bar.estimate, bar.high, bar.zero, *bar.marks
        points[bar.axis] += [end for end in ends if end is not None and math.isfinite(end)]
    spans = {axis: (min(values), max(values)) for axis, values in points.items() if values}
    return [_drawn(bar, *spans[bar.axis]) if bar and bar.axis in spans else "" for bar in bars]


def _drawn(bar: Bar, least: float, greatest: float) -> str:
    def x(value: float) -> str:
        if math.isinf(value):
            return str(0 if value < 0 else _WIDTH)
        # Halving keeps the differences of the largest floats finite.
        span = greatest / 2 - least / 2
        share = (value / 2 - least / 2) / span if span else 0.5
        return f"{_MARGIN + share * (_WIDTH - 2 * _MARGIN):.1f}"

    middle = _HEIGHT // 2
    shapes = [f'<path class="mark" d="M{x(mark)} 0v{_HEIGHT}"/>' for mark in bar.marks]
    if bar.zero is not None:
        shapes.append(f'<path class="zero" d="M{x(bar.zero)} 0v{_HEIGHT}"/>')
    shapes.append(f'<path class="range" d="M{x(bar.low)} {middle}H{x(bar.high)}"/>')
    if bar.low == -math.inf:
        shapes.append(f'<path class="open" d="M7 {middle - 6}l-6 6l6 6"/>')
    if bar.high == math.inf:
        shapes.append(f'<path class="open" d="M{_WIDTH - 7} {middle - 6}l6 6l-6 6"/>')
    if math.isfinite(bar.estimate):
        shapes.append(f'<circle cx="{x(bar.estimate)}" cy="{middle}" r="3.5"/>')
    return f'<svg width="{_WIDTH}" height="{_HEIGHT}" aria-hidden="true">{"".join(shapes)}</svg>'
