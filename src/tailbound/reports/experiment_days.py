"""The intervals of all of an experiment's looks so far, as small inline drawings."""

import math
from collections.abc import Callable, Sequence

from .basis import grouped
from .changes import change_cells, change_limits, in_percent, is_comparison
from .document import Figure, Record
from .grids import gate_limits, tone
from .numbers import limits, signed
from .pages import html_text

_WIDTH, _HEIGHT = 340, 200
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 330, 32, 166
# The first intervals can be so wide that the last would not be seen. The axis spans at most this many of the last.
_MOST_SPANS = 6
_GREY, _GATE = "#48525d", "#b3261e"


def days_figure(days: Sequence[Record], experiment: Record) -> Figure:
    """`days` are the looks' results over all units, each with the number of its "day"."""
    names_groups = len({result["group"] for result in days}) > 1
    series = grouped(days, lambda result: result["metric"] + (f", {result['group']}" if names_groups else ""))
    drawings = "".join(_drawing(title, results, experiment["days"]) for title, results in series.items())
    key = (
        "Each bar is the interval of one day, and its dot the estimate. A dashed line is a gate, and an arrow means "
        "that the bar runs on. Until the last look the bars are wider, which is what makes it safe to look every day."
    )
    return Figure(
        "Day by day",
        f'<div style="display:flex;flex-wrap:wrap;gap:.5rem 1.5rem">{drawings}</div><p class="small">{key}</p>',
    )


def _drawing(title: str, results: Sequence[Record], last_day: int) -> str:
    latest = results[-1]
    percent = is_comparison(latest) and in_percent(latest)
    spans = [change_limits(result, percent) if is_comparison(result) else limits(result) for result in results]
    gates, zero = gate_limits(latest, percent), [0.0] if is_comparison(latest) else []
    bottom, top = _range(spans, [*gates, *zero])

    def x(day: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * (day - 0.5) / last_day

    def y(value: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * (min(max(value, bottom), top) - bottom) / (top - bottom)

    def rule(value: float, style: str) -> str:
        return f'<path d="M{_LEFT} {y(value):.1f}H{_RIGHT}" {style}/>'

    parts = [_text(0, 16, title if len(title) <= 40 else f"{title[:39]}…", "start", 'font-size="14" font-weight="600"')]
    for tick in _ticks(bottom, top):
        label = (signed(f"{tick:,.10g}") if zero else f"{tick:,.10g}") + ("%" if percent else "")
        parts += [rule(tick, 'stroke="#e6eaee"'), _text(_LEFT - 5, y(tick) + 4, label, "end")]
    parts += [rule(value, f'stroke="{_GREY}"') for value in zero]
    parts += [rule(value, f'stroke="{_GATE}" stroke-width="1.5" stroke-dasharray="5 4"') for value in gates]
    step = 7 * math.ceil(last_day / 42) if last_day > 10 else 1
    days = {1, last_day, *(day for day in range(step, last_day, step) if x(last_day) - x(day) > 20)}
    parts += [_text(x(day), _BOTTOM + 16, str(day), "middle") for day in sorted(days)]
    parts.append(_text((_LEFT + _RIGHT) / 2, _HEIGHT - 3, "day of the test", "middle"))
    thickness = min(0.6 * (_RIGHT - _LEFT) / last_day, 8)
    parts += [
        _bar(result, span, x(result["day"]), y, (bottom, top), thickness, percent)
        for result, span in zip(results, spans, strict=True)
    ]
    return (
        f'<svg width="{_WIDTH}" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" font-size="11" '
        f'aria-label="{html_text(title)}, day by day">{"".join(parts)}</svg>'
    )


def _bar(
    result: Record,
    span: tuple[float, float, float],
    x: float,
    y: Callable[[float], float],
    axis: tuple[float, float],
    thickness: float,
    percent: bool,
) -> str:
    (low, estimate, high), (bottom, top) = span, axis
    hint = f"Day {result['day']}" + (
        ": {} ({})".format(*change_cells(result, percent)) if is_comparison(result) else ""
    )
    parts = [
        f"<title>{html_text(hint)}</title>",
        f'<path d="M{x:.1f} {y(low):.1f}V{y(high):.1f}" stroke="var(--tone)" stroke-width="{thickness:.1f}" '
        'opacity=".45"/>',
    ]
    for runs_on, end, tip in ((high > top, top, -5), (low < bottom, bottom, 5)):
        if runs_on:
            half = thickness / 2
            parts.append(f'<path d="M{x - half:.1f} {y(end):.1f}l{half:.1f} {tip}l{half:.1f} {-tip}z" opacity=".45"/>')
    if bottom <= estimate <= top:
        parts.append(f'<circle cx="{x:.1f}" cy="{y(estimate):.1f}" r="{max(thickness / 2.5, 1.5):.1f}"/>')
    return f'<g class="{tone(result)}" fill="var(--tone)">{"".join(parts)}</g>'


def _range(spans: Sequence[tuple[float, float, float]], lines: Sequence[float]) -> tuple[float, float]:
    needed = [value for value in (*spans[-1], *lines) if math.isfinite(value)] or [0.0]
    size = (max(needed) - min(needed)) or abs(needed[0]) or 1.0
    seen = [*needed, *(value for span in spans for value in span if math.isfinite(value))]
    reach = (_MOST_SPANS - 1) / 2 * size
    return max(min(seen), min(needed) - reach) - size / 10, min(max(seen), max(needed) + reach) + size / 10


def _ticks(bottom: float, top: float) -> list[float]:
    power = 10.0 ** math.floor(math.log10((top - bottom) / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if (top - bottom) / (power * factor) <= 6)
    return [step * count for count in range(math.ceil(bottom / step), math.floor(top / step) + 1)]


def _text(x: float, y: float, text: str, anchor: str, style: str = f'fill="{_GREY}"') -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{html_text(text)}</text>'
