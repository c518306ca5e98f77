"""One comparison's record as cells and as a sentence."""

import math

from .document import Record
from .numbers import limits, shown, span


def is_comparison(result: Record) -> bool:
    return "labels" in result


def in_percent(result: Record) -> bool:
    """Whether to show the relative change and not the difference: as the gate asks, or else if it says as much."""
    low, estimate, high = limits(result["relative"])
    if required := result.get("required"):
        return "%" in required and (low > -1 or math.isfinite(high))
    bounded = (math.isfinite(low) or result["low"] is None) and (math.isfinite(high) or result["high"] is None)
    agrees = {"higher": low > 0, "lower": high < 0}.get(result["verdict"], True)
    return math.isfinite(estimate) and bounded and agrees


def change_limits(result: Record, percent: bool) -> tuple[float, float, float]:
    return limits(result["relative"], 100) if percent else limits(result)


def change_cells(result: Record, percent: bool) -> tuple[str, str]:
    """The estimate and the interval, with signs."""
    low, estimate, high = shown(*change_limits(result, percent), unit="%" if percent else "", sign=True)
    return estimate or "", span(low, high)


def own_values(result: Record, *, rates: bool = True) -> list[str]:
    """Each group's estimate, to the precision of the difference."""
    factor, unit = (100, "%") if rates and in_percent(result) and _is_rate(result) else (1, "")
    low, estimate, high = limits(result, factor)
    values = [math.nan if result[key] is None else factor * result[key] for key in ("estimate_a", "estimate_b")]
    half = min((gap for gap in (estimate - low, high - estimate) if gap > 0), default=math.inf)
    # A wide interval should not cost the values their leading digits.
    half = min(half, max((abs(value) for value in values if abs(value) > 0), default=math.inf) / 40)
    return [shown(value - half, value, value + half, unit=unit)[1] or "" for value in values]


def _is_rate(result: Record) -> bool:
    """Whether each group's mean is a whole count out of its size, as that of zeros and ones is."""
    tails = result["tail"] if isinstance(result["tail"], list) else [result["tail"] or {}]
    counts = [(result[f"estimate_{group}"] or 0) * result[f"n_{group}"] for group in "ab"]
    in_unit_range = all((tail.get("low"), tail.get("high")) == (0, 1) for tail in tails[:2])
    return in_unit_range and all(abs(count - round(count)) < 1e-6 for count in counts)


def change_sentence(result: Record, subject: str, *, causal: bool = False) -> str:
    """What is shown of `subject`. Only groups that were assigned at random allow the `causal` wording."""
    (a, b), percent, verdict = result["labels"], in_percent(result), result["verdict"]
    low, estimate, high = change_limits(result, percent)
    unit = "%" if percent else ""
    if verdict == "undecided":
        least, middle, greatest = shown(low, estimate, high, unit=unit, sign=True)
        asked = {"lower": "higher", "upper": "lower"}.get(result["side"], "higher or lower")
        noun = "change" if percent else "difference"
        where = f"is {span(least, greatest, 'between {} and {}')}" if least or greatest else "has no limits yet"
        return (
            f"Not enough data to tell whether {subject} is {asked} for {b} than for {a}: the {noun} {where}"
            f"{f' (estimate {middle})' if middle else ''}."
        )
    if verdict == "lower":
        low, estimate, high = -high, -estimate, -low
    least, size, greatest = shown(low, estimate, high, unit=unit)
    where = span(least, greatest)
    # An estimate may be missing, or lie on the other side of zero from its interval.
    amount, aside = (size, f" ({where})") if size and estimate > 0 else (where, "")
    if causal:
        return f"{b} {'raises' if verdict == 'higher' else 'lowers'} {subject} by {amount}{aside}."
    return f"{sentence_case(subject)} is {amount} {verdict} for {b} than for {a}{aside}."


def sentence_case(subject: str) -> str:
    """A metric's own name keeps its spelling."""
    return f"The {subject.removeprefix('the ')}" if subject.startswith("the ") else subject
