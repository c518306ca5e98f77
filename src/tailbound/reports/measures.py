"""A benchmark's values and changes as text: 65.5 ns, +30% (+27% to +33%), slower."""

import math
from collections.abc import Callable

from ..core.checks import LARGEST
from .document import Record
from .numbers import limits, span

_TIME_UNITS = (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))


def value_text(value: float | None, unit: str) -> str:
    """To three digits. The unit "s" is scaled to suit."""
    if value is None:
        return ""
    value = float(f"{value:.3g}") if unit == "s" else value
    if unit == "s" and value:
        unit, size = next((each for each in _TIME_UNITS if abs(value) >= each[1]), _TIME_UNITS[-1])
        value /= size
    is_whole = abs(value) >= 99.95 or (not unit.endswith("s") and float(value).is_integer())
    return f"{f'{value:,.0f}' if is_whole else f'{value:#.3g}'} {unit}".strip()


def percent_limits(result: Record) -> tuple[float, float, float]:
    """A rise from zero is infinite, which JSON has as null."""
    low, estimate, high = (round(value, 9) for value in limits(result["relative"], 100))
    if result["estimate_a"] == 0:
        estimate = math.inf if result["estimate_b"] else 0.0
    return low, estimate, high


def has_limits(result: Record) -> bool:
    """A fall of at most everything is no limit."""
    low, _, high = percent_limits(result)
    return low > -100 or high < math.inf


def percent_cells(result: Record) -> tuple[str, str]:
    """The change, and its interval rounded outward."""
    low, estimate, high = percent_limits(result)
    change = _percent(estimate, round) or "up from 0"
    if low >= LARGEST:
        return change, "infinite"
    return change, span(_percent(low, math.floor), _percent(high, math.ceil)) if has_limits(result) else "no limits"


def _percent(value: float, rounding: Callable[[float], int]) -> str | None:
    if not math.isfinite(value):
        return None
    if abs(value) >= 100:
        return f"{rounding(value):+,}%"
    tenths = rounding(round(10 * value, 8))
    return f"{tenths / 10:+.1f}%" if tenths else "0.0%"


def worsening(result: Record) -> float:
    """The estimated change in percent, with the sign that makes worse positive where the direction is known."""
    estimate = percent_limits(result)[1]
    if result["better"] != "higher":
        return estimate
    return math.inf if estimate <= -100 else 100 * (100 / (100 + estimate) - 1)


def change_word(result: Record) -> str:
    """Empty if no change is shown."""
    verdict, better = result["verdict"], result["better"]
    if verdict == "undecided" or better is None:
        return "" if verdict == "undecided" else verdict
    good, bad = ("faster", "slower") if result["unit"] in ("s", "ops/s") else ("better", "worse")
    return good if verdict == better else bad
