"""Intervals as small SVG drawings, one to a row of a table."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeGuard

from .document import Bar

_WIDTH, _HEIGHT, _MARGIN = 220, 22, 12
_WIDTHS_OF_REACH = 2


def drawn_bars(bars: Sequence[Bar | None]) -> list[str]:
    """An `<svg>` for each bar, and an empty string where there is nothing to draw."""
    by_axis: dict[str, list[Bar]] = defaultdict(list)
    for bar in filter(None, bars):
        by_axis[bar.axis].append(bar)
    spans = {axis: _span(own) for axis, own in by_axis.items()}
    return [_drawn(bar, *span) if bar and (span := spans[bar.axis]) else "" for bar in bars]


def _span(bars: Sequence[Bar]) -> tuple[float, float] | None:
    """An axis's ends. One very wide interval runs off them, so that it does not squeeze all the others."""
    widths = [width for bar in bars if math.isfinite(width := bar.high - bar.low)]
    reach = _WIDTHS_OF_REACH * statistics.median_low(widths) if len(widths) > 2 and any(widths) else math.inf
    points = [point for bar in bars for point in (bar.estimate, bar.zero, *bar.marks) if _is_finite(point)]
    least, greatest = min(points, default=-math.inf) - reach, max(points, default=math.inf) + reach
    points += [end for bar in bars for end in (bar.low, bar.high) if math.isfinite(end) and least <= end <= greatest]
    return (min(points), max(points)) if points else None


def _is_finite(point: float | None) -> TypeGuard[float]:
    return point is not None and math.isfinite(point)


def _drawn(bar: Bar, least: float, greatest: float) -> str:
    def x(value: float) -> str:
        if not least <= value <= greatest:
            return str(2 if value < least else _WIDTH - 2)
        # Halving keeps the differences of the largest floats finite.
        span = greatest / 2 - least / 2
        share = (value / 2 - least / 2) / span if span else 0.5
        return f"{_MARGIN + share * (_WIDTH - 2 * _MARGIN):.1f}"

    middle = _HEIGHT // 2
    shapes = [f'<path class="mark" d="M{x(mark)} 0v{_HEIGHT}"/>' for mark in bar.marks]
    if bar.zero is not None:
        shapes.append(f'<path class="zero" d="M{x(bar.zero)} 0v{_HEIGHT}"/>')
    shapes.append(f'<path class="range" d="M{x(bar.low)} {middle}H{x(bar.high)}"/>')
    if bar.low < least:
        shapes.append(f'<path class="open" d="M7 {middle - 6}l-6 6l6 6"/>')
    if bar.high > greatest:
        shapes.append(f'<path class="open" d="M{_WIDTH - 7} {middle - 6}l6 6l-6 6"/>')
    if math.isfinite(bar.estimate):
        shapes.append(f'<circle cx="{x(bar.estimate)}" cy="{middle}" r="3.5"/>')
    return f'<svg width="{_WIDTH}" height="{_HEIGHT}" aria-hidden="true">{"".join(shapes)}</svg>'
