"""A record's numbers as cells and phrases, with intervals rounded outward."""

import math

from ..core.text import round_outward
from .document import Record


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
    """Each with its unit, such as "%" or " ms"; None for one that is not finite."""
    texts = round_outward(low, estimate, high, digits=2 if unit == "%" else 3)
    least, middle, greatest = (
        (signed(text) if sign else text) + unit if math.isfinite(value) else None
        for text, value in zip(texts, (low, estimate, high), strict=True)
    )
    return least, middle, greatest


def span(low: str | None, high: str | None, form: str = "{} to {}") -> str:
    """Such as "+1.2% to +3.4%" or "at least 5", from the limits that `shown` gives."""
    if low and high:
        return form.format(low, high)
    return f"at least {low}" if low else f"at most {high}" if high else "unbounded"
