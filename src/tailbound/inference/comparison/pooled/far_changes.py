"""A closer limit for a poorly known baseline, which bounds a large relative change. Proof: docs/proofs/pooled.md.

At a pair of means with a far rise, the lower test gives part of its level to a's own interval; at a far fall, the
upper test does. That costs the difference nothing unless such a change is shown.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Self

from ....assumptions import Tail
from .gaffke import PooledTest
from .region import Least, Range, least_above, negated

# Width only. A change is far if it is above this size, and a's mean is within this many assumed standard errors of 0.
_FAR_CHANGE, _NEAR_ZERO = 0.5, 8.0
# Width only: the part of its level that a test gives up at a far change.
_GIVEN_SHARE = 0.5


class Baseline(NamedTuple):
    """Only a mean of a whose size is under `reach` can have a far change. It must then lie within `closer_limits()`."""

    reach: float
    closer_limits: Callable[[], Range]

    @classmethod
    def of(cls, tail: Tail, n: int, closer_limits: Callable[[], Range]) -> Self:
        return cls(_NEAR_ZERO * tail.noise_scale / math.sqrt(n), closer_limits)

    def negated(self) -> "Baseline":
        return Baseline(self.reach, lambda: negated(self.closer_limits()))


def has_known_sign(tail: Tail) -> bool:
    """Of values that may have either sign, any change from a mean near 0 is far, and only the difference matters."""
    low, high = tail.support
    return not low < 0 < high


def log_level_of_closer_limit(log_alpha: float) -> float:
    """The mean's sign is known, so one limit keeps it from 0."""
    return log_alpha + math.log(_GIVEN_SHARE)


def lower_limits_with(baseline: Baseline, test: PooledTest) -> Least:
    """Both lower limits on the absolute scale, for a two-sided result. The test's samples are b and negated a."""
    a, b = test.box
    offset = test.least_sum()
    least = least_above(a, b, offset)
    if _least_size(a) >= baseline.reach:
        return least
    if least.change < -_FAR_CHANGE:
        of_falls = least_above(_after_far_falls(a, baseline), b, offset).change
        least = least._replace(change=max(least.change, min(of_falls, -_FAR_CHANGE)))
    if offset > _FAR_CHANGE * _least_size(a):
        least = Least(*map(min, least, _far_rises_below(offset, baseline, test)))
    return least


def _after_far_falls(a: Range, baseline: Baseline) -> Range:
    """The span of the means in the box that are within the closer limits, or beyond their reach."""
    (low, high), reach = baseline.closer_limits(), baseline.reach
    return (
        max(a[0], min(low, reach)) if a[0] > -reach else a[0],
        min(a[1], max(high, -reach)) if a[1] < reach else a[1],
    )


def _far_rises_below(offset: float, baseline: Baseline, test: PooledTest) -> Least:
    """The limits over the far rises with b − a < offset, which only the weakened test may reject."""
    (a, b), closer, size = test.box, baseline.closer_limits(), min(offset / _FAR_CHANGE, baseline.reach)
    low, high = max(a[0], closer[0], -size), min(a[1], closer[1], size)
    if low > high:
        return Least(math.inf, math.inf)
    weakened = test._replace(
        second=test.second._replace(low=-high, high=-low), log_alpha=test.log_alpha + math.log1p(-_GIVEN_SHARE)
    )
    least = least_above((low, high), b, weakened.least_sum())
    # A far rise is strictly above this, and so above 0, which keeps the verdict.
    least_rise = math.nextafter(_FAR_CHANGE * _least_size((low, high)), math.inf)
    return Least(max(least.difference, least_rise), max(least.change, _FAR_CHANGE))


def _least_size(ends: Range) -> float:
    return max(ends[0], -ends[1], 0.0)
