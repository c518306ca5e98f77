"""A record's numbers as cells and phrases, with intervals rounded outward."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal

from ..core.text import round_outward
from .document import Record

# Outside this range, numbers get an exponent.
_FINEST, _LARGEST = 1e-6, 1e15
# An interval this narrow for its size is an exact value with room for rounding, and a few digits show it.
_ONLY_ROUNDING, _SHOWN_AS = 1e-13, 1e-2


def limits(record: Record, factor: float = 1) -> tuple[float, float, float]:
    """Low, estimate and high, with JSON's nulls as the infinities that they stand for."""
    absent = {"low": -math.inf, "estimate": math.nan, "high": math.inf}
    low, estimate, high = (absent[key] if record[key] is None else factor * record[key] for key in absent)
    return low, estimate, high


def signed(number: str) -> str:
    return number if number[0] == "-" or number == "0" else f"+{number}"


def shown(
    low: float, estimate: float, high: float, *, unit: str = "", sign: bool = False
) -> tuple[str | None, str | None, str | None]:
    """All to one decimal place, with a unit such as "%" or " ms"; None for one that is not finite."""
    values = low, estimate, high
    # An interval may be lopsided, and its nearer limit sets the precision.
    width = 2 * min((gap for gap in (estimate - low, high - estimate) if gap > 0), default=math.inf)
    size = max((abs(value) for value in values if math.isfinite(value)), default=0.0)
    if 0 < high - low < _ONLY_ROUNDING * size:
        width = _SHOWN_AS * size
    texts = list(round_outward(*values))
    if _FINEST < width < math.inf and size < _LARGEST:
        place = min(math.floor(math.log10(width)) - 1, -1 if width < 50 else 0)
        roundings = ROUND_FLOOR, ROUND_HALF_EVEN, ROUND_CEILING
        texts = [_at_place(value, place, rounding) for value, rounding in zip(values, roundings, strict=True)]
    least, middle, greatest = (
        (signed(text) if sign else text) + unit if math.isfinite(value) else None
        for text, value in zip(texts, values, strict=True)
    )
    return least, middle, greatest


def _at_place(value: float, place: int, rounding: str) -> str:
    if value == 0 or not math.isfinite(value):
        return "0"
    number = Decimal(repr(float(value)))
    # A limit that is clear of zero must not be shown as zero.
    if not (rounded := number.quantize(Decimal(1).scaleb(place), rounding)):
        rounded = number.quantize(Decimal(1).scaleb(number.adjusted()), rounding)
    return f"{rounded:,f}" if abs(rounded) >= _FINEST else f"{rounded:e}"


def span(low: str | None, high: str | None, form: str = "{} to {}") -> str:
    """Such as "+1.2% to +3.4%" or "at least 5", from the limits that `shown` gives."""
    if low and high:
        return form.format(low, high)
    return f"at least {low}" if low else f"at most {high}" if high else "unbounded"
