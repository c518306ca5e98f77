"""Searches that return the safe side of a root."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats

# Relative room for the rounding of a short formula: thousands of ulps, yet invisible in any result.
SLACK = 1e-12
_INFINITY_BITS = np.float64(np.inf).view(np.int64)


def in_leading_bits(value: float, bits: int, whole: Callable[[float], int]) -> float:
    """The value with only so many significant bits, rounded by `whole`, so that near values share a cached result."""
    fraction, exponent = math.frexp(value)
    return math.ldexp(whole(math.ldexp(fraction, bits)), exponent - bits)


def least_where(holds: Callable[[Floats], NDArray[np.bool_]], shape: tuple[int, ...] = ()) -> Floats:
    """For each element, the least t >= 0 at which a monotone condition holds, or infinity.

    Bisects the floats' bit patterns, so it needs no bracket and is exact at every scale.
    """
    fails = np.full(shape, -1, dtype=np.int64)
    passes = np.full(shape, _INFINITY_BITS)
    if not np.any(holds(np.full(shape, np.finfo(np.float64).max))):
        return passes.view(np.float64)
    for _ in range(63):
        middle = np.asarray(fails + (passes - fails + 1) // 2)
        ok = holds(middle.view(np.float64))
        fails, passes = np.where(ok, fails, middle), np.where(ok, middle, passes)
    return passes.view(np.float64)


def last_negative(
    function: Callable[[float], tuple[float, float]],
    guess: float,
    bracket: tuple[float, float],
    step: float,
    tolerance: float,
) -> float:
    """A point at which a rising function was seen to be at most 0, as near its root as `tolerance` in value.

    `function` returns its value and slope; the slope only guides the search. The bracket's lower end, which may be
    infinite, counts as safe without a look, and is the answer when no other point is.
    """
    start, unsafe = bracket
    safe = start
    point = guess if safe < guess < unsafe else _between(start, safe, unsafe, step)
    previous = math.inf
    for _ in range(300):
        if not safe < point < unsafe:
            break
        value, slope = function(point)
        if value <= 0:
            safe = point
            if value >= -tolerance:
                break
        else:
            unsafe = point
        if slope > 0 and (unsafe - safe) * slope <= tolerance / 4:
            break  # the function jumps across 0 here
        newton = point - (value + tolerance / 2) / slope if slope > 0 else math.nan
        if newton == point:
            newton = math.nextafter(point, math.inf if value <= 0 else -math.inf)
        if safe < newton < unsafe and abs(value) < 0.6 * previous:
            point, previous = newton, abs(value)
        else:
            step = max(step, abs(point - guess)) * 4
            point, previous = _between(start, safe, unsafe, step), math.inf
    return safe


def _between(start: float, safe: float, unsafe: float, step: float) -> float:
    if math.isinf(safe):
        return unsafe - max(step, 4 * math.ulp(unsafe))
    if safe == start:
        # Roots crowd against a floor, so approach it geometrically.
        return max(safe + (unsafe - safe) / 8, unsafe - step)
    return safe + (unsafe - safe) / 2
