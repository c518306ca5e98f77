"""Numbers in sentences, rounded toward the safe side."""

import decimal
import math
from collections.abc import Iterable, Sequence
from decimal import Decimal

ESTIMATED = "estimated, not guaranteed"
PERIOD = "over the period observed"
_EXACT = decimal.Context(prec=800)


def _rounded(value: float, unit: float, digits: int, rounding: str) -> str:
    """`value` to the decimal place of the `digits`-th significant digit of `unit`."""
    if not math.isfinite(value):
        return str(value)
    if value == 0:
        return "0"
    if not 0 < unit < math.inf:
        unit = abs(value)
    place = math.floor(math.log10(unit)) - digits + 1
    plain = 1e-6 <= abs(value) < 1e15
    quantum = Decimal(1).scaleb(min(place, 0) if plain else place)
    shown = Decimal(repr(float(value))).quantize(quantum, rounding, _EXACT).normalize(_EXACT)
    return "0" if shown == 0 else f"{shown:f}" if plain else f"{shown:e}"


def round_up(value: float, digits: int = 4) -> str:
    return _rounded(value, abs(value), digits, decimal.ROUND_CEILING)


def round_down(value: float, digits: int = 4) -> str:
    return _rounded(value, abs(value), digits, decimal.ROUND_FLOOR)


def round_outward(low: float, estimate: float, high: float) -> tuple[str, str, str]:
    """An interval and its estimate, to three digits of the width, never narrower than it is."""
    gaps = [gap for gap in (high - low, estimate - low, high - estimate, abs(estimate)) if 0 < gap < math.inf]
    unit = gaps[0] if gaps else 1.0
    return (
        _rounded(low, min(unit, abs(low)), 3, decimal.ROUND_FLOOR),
        _rounded(estimate, min(unit, abs(estimate)), 3, decimal.ROUND_HALF_EVEN),
        _rounded(high, min(unit, abs(high)), 3, decimal.ROUND_CEILING),
    )


def exact(value: float) -> str:
    """The shortest text that reads back as the same float."""
    return repr(float(value) + 0.0).removesuffix(".0")


def with_commas(value: float) -> str:
    """Up to six digits, with commas between the thousands."""
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.6g}" if value else "0"


def confidence(delta: float) -> str:
    """1 - delta as a percentage, never rounded up."""
    if delta < 1e-8:
        return f"1 - {round_up(delta)}"
    percent = (1 - Decimal(repr(float(delta)))) * 100
    place = Decimal(1).scaleb(math.floor(math.log10(delta)) - 1)
    return f"{percent.quantize(place, decimal.ROUND_FLOOR).normalize():f}%"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(parts: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def that_clauses(clauses: Iterable[str]) -> str:
    """To follow "Assumes that": "a, that b, and that c"."""
    *others, last = clauses
    return ", and that ".join(filter(None, [", that ".join(others), last]))


def printable(label: object) -> str:
    """A user's label with control characters spelled out, so that it cannot steer a terminal."""
    return "".join(char if char.isprintable() or char == "\xa0" else ascii(char)[1:-1] for char in str(label))
