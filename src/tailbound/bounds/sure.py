"""The most that bounded terms can stray, worked out in the decimals that the user wrote, so that 1 prints as 1."""

import math
from collections import Counter
from fractions import Fraction

from ..assumptions import Tail
from ..assumptions.bounded import sure_radius
from ..core.arrays import Floats


def sure_total(stated: Tail | tuple[Tail, ...], n: int, weights: Floats | None, averaged: bool) -> float:
    """Σ |weight|·radius, divided by Σ |weight| if `averaged`; infinite if a term that counts is not bounded."""
    if isinstance(stated, Tail):
        sizes = {1.0: n} if weights is None else Counter(abs(weights).tolist())
        terms = {(stated, size): count for size, count in sizes.items()}
    else:
        terms = Counter(zip(stated, [1.0] * n if weights is None else abs(weights).tolist(), strict=True))
    total = weight = Fraction(0)
    for (tail, size), count in terms.items():
        if size > 0:
            if math.isinf(tail.noise_radius):
                return math.inf
            total += count * _written(size) * _radius(tail)
            weight += count * _written(size)
    return _not_below(total / weight if averaged else total)


def sure_sum(sizes: Floats) -> float:
    return _not_below(sum((count * _written(size) for size, count in Counter(sizes.tolist()).items()), Fraction(0)))


def _radius(tail: Tail) -> Fraction:
    low, high = tail.support
    return _written(high) - _written(low) if tail.noise_radius == high - low else _written(sure_radius(tail))


def _written(value: float) -> Fraction:
    return Fraction(repr(float(value)))


def _not_below(value: Fraction) -> float:
    """The least float that prints as `value` or more."""
    if value > 1e308:
        return math.inf
    nearest = float(value)
    return nearest if _written(nearest) >= value else math.nextafter(nearest, math.inf)
