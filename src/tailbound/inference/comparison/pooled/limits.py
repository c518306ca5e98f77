"""From the pooled test to limits for the difference and the relative change. Proof: docs/proofs/pooled.md."""

import math
from functools import cache
from typing import NamedTuple

from ....core import checks
from ....core.checks import Side
from ...summaries.bins import Bins
from ..two_sample import Scale
from .gaffke import PooledTest
from .region import Boundary, Least, least_above, least_over


class Levels(NamedTuple):
    """The log of the chance that each edge of the box may miss, and the same for each pooled test."""

    log_edge: float
    log_alpha: float


def divided(delta: float, side: Side, box_share: float, edges: int) -> Levels:
    """The edges take `box_share` of delta between them, and the one or two pooled tests take the rest."""
    log_alpha = checks.log_level(delta, side) + math.log1p(-box_share)
    return Levels(math.log(delta) + math.log(box_share / edges), log_alpha)


def share_for_box(n_a: int, n_b: int) -> float:
    """Any share is valid. With more rows, the box matters less to the width."""
    return min(max(0.9 * math.sqrt(n_a * n_b) ** -0.65, 0.01), 0.25)


def lower_limits(test: PooledTest, scale: Scale, numerators: tuple[Bins, Bins]) -> Least:
    """Both limits, from one region. The test's samples are b and negated a, and `numerators` holds the N of each."""
    a, b = test.box
    if scale == "absolute":
        return least_above(a, b, test.least_sum())
    least_sum = cache(test.least_sum)

    def boundary(a_sign: int, b_sign: int) -> Boundary:
        if a_sign == b_sign == 1:
            return Boundary(test.least_ratio(numerators[1]), 0.0)
        if a_sign == b_sign == -1:
            inverse = test.swapped().least_ratio(numerators[0])
            return Boundary(math.nextafter(1 / inverse, math.inf), 0.0) if inverse > 1e-300 else Boundary()
        return Boundary(offset=least_sum())

    return least_over(a, b, boundary)
