"""The least difference and relative change over the pairs that a test leaves standing. Proof: docs/proofs/pooled.md."""

import math
from collections.abc import Callable
from typing import NamedTuple

from ....numerics.roots import SLACK

Range = tuple[float, float]


class Boundary(NamedTuple):
    """The pairs that survive have b ≥ ratio·a + offset. By default, all do."""

    ratio: float = 1.0
    offset: float = -math.inf


class Least(NamedTuple):
    """Lower limits for b − a and for (b − a)/|a|."""

    difference: float = -math.inf
    change: float = -math.inf


def negated(ends: Range) -> Range:
    return -ends[1], -ends[0]


def least_above(a: Range, b: Range, offset: float) -> Least:
    """The limits over the pairs in a box with b − a ≥ offset."""
    least = least_over(a, b, lambda a_sign, b_sign: Boundary(offset=offset))
    return least._replace(difference=max(least.difference, offset))


def least_over(a: Range, b: Range, boundary: Callable[[int, int], Boundary]) -> Least:
    """The limits over a box, whose part with each pair of signs is cut by `boundary(sign of a, sign of b)`."""
    found = [
        least
        for a_sign, a_part in _by_sign(a)
        for b_sign, b_part in _by_sign(b)
        for least in _at_corners(a_part, b_part, a_sign, boundary(a_sign, b_sign))
    ]
    difference = _lowered(min((each.difference for each in found), default=-math.inf))
    change = _lowered(min((each.change for each in found), default=-math.inf))
    # What is not negative cannot fall by more than all of itself.
    return Least(max(difference, b[0] - a[1]), max(change, -1.0) if min(a[0], b[0]) >= 0 else change)


def _by_sign(ends: Range) -> list[tuple[int, Range]]:
    """The negative part, zero and the positive part, each closed, as far as the range has them."""
    low, high = ends
    parts = {-1: (low, min(high, 0.0)), 0: (0.0, 0.0), 1: (max(low, 0.0), high)}
    present = {-1: low < 0, 0: low <= 0 <= high, 1: high > 0}
    return [(sign, part) for sign, part in parts.items() if present[sign]]


def _at_corners(a: Range, b: Range, a_sign: int, boundary: Boundary) -> list[Least]:
    """Both quantities are monotone along each straight piece of the region's lower edge, so its corners decide."""
    ratio, offset = boundary
    (start, end), (b_low, b_high) = a, b
    kink = math.nan
    if math.isfinite(offset) and ratio > 0:
        end, kink = min(end, -_lowered((offset - b_high) / ratio)), (b_low - offset) / ratio
    found = []
    for place in (start, end, kink):
        if not start <= place <= end:
            continue
        by_box = b_low - place if math.isfinite(b_low) else -math.inf
        by_boundary = offset + (ratio - 1) * place if ratio != 1 else offset
        # At the kink the two differ only by rounding.
        difference = min(by_box, by_boundary) if place == kink else max(by_box, by_boundary)
        if math.isinf(place):
            by_box = -a_sign if math.isfinite(b_low) else -math.inf
            change = max(by_box, (ratio - 1) * a_sign if math.isfinite(offset) else -math.inf)
        elif place == 0:
            # With a difference of 0 there, the change is constant along this piece, and its other end gives it.
            change = -math.inf if difference < 0 else math.inf
        else:
            change = difference / abs(place)
        found.append(Least(difference, change))
    return found


def _lowered(value: float) -> float:
    return value * (1 - math.copysign(SLACK, value))
