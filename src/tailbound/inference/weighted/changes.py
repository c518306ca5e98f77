"""The difference and the relative change between two weighted sums, at once. Proof: docs/proofs/weighted.md."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...assumptions import Difference, Tail
from ...core.checks import Side
from ...numerics.margins import nudged_up
from ...numerics.roots import SLACK
from ..comparison.paired.means import BASELINE_SHARE, divided_by_baseline, with_difference
from ..comparison.pooled.region import Least, Range
from ..comparison.two_sample import Limits
from ..interval import Interval
from .box import Term
from .sums import Test, estimate_of, limits_of_sum

# Width and speed only. The ratios of b to a are cut into cells, 2% wide near 1, and each is tested with its middle.
_STEPS = np.exp(np.sinh(np.arange(-150, 151) / 50) / 2)
_MIDDLES, _EDGES = _STEPS[::2], _STEPS[1::2]
# On the relative scale, the share of delta for a rough limit of the difference, from which the search starts.
ROUGH_SHARE = 0.02

#: For a ratio ρ, a sign and the log of a delta: the test that sign·(b − ρ·a) is not low. Both signs share that delta.
TestAt = Callable[[float, int, float], Test]


class Contrast(NamedTuple):
    """The sums a, b and b − a. `tails` describe the values behind a and b.

    Without `baseline_independent`, only the rows of b − a are independent, and the relative change has no limits.
    """

    a: Sequence[Term]
    b: Sequence[Term]
    difference: Sequence[Term]
    tails: tuple[Tail, Tail]
    baseline_independent: bool = True

    @property
    def estimates(self) -> tuple[float, float, float]:
        """Those of a, b and b − a."""
        a, b = estimate_of(self.a, self.tails[0].support), estimate_of(self.b, self.tails[1].support)
        return a, b, estimate_of(self.difference, Difference(*self.tails).support)

    def limits(self, delta: float, side: Side, test_at: TestAt | None = None) -> Limits:
        """The difference is made narrowest; or, with `test_at`, the relative change."""
        a, _, difference = self.estimates
        share = 1 - BASELINE_SHARE if test_at is None else ROUGH_SHARE
        low, high = limits_of_sum(self.difference, Difference(*self.tails).support, delta * share, side)
        if not self.baseline_independent:
            return Limits.around(a, difference, Least(low), Least(-high))
        a_range = limits_of_sum(self.a, self.tails[0].support, delta * BASELINE_SHARE, "two-sided")
        interval = Interval(estimate=difference, low=low, high=high, side=side, delta=delta, tail=None, method="best")
        limits = divided_by_baseline(interval, a, a_range, self.tails[1].support)
        if test_at is None or a_range[0] < 0 < a_range[1]:
            return limits
        log_rest = math.log(delta) + math.log1p(-BASELINE_SHARE - ROUGH_SHARE)

        def sharpened(rough: Least, sign: int) -> Least:
            change = _least_change(lambda ratio: test_at(ratio, sign, log_rest), sign, rough.change, a_range)
            return Least(max(rough.difference, with_difference(change, a_range).difference), change)

        lower, upper = Least(limits.low, limits.relative.low), Least(-limits.high, -limits.relative.high)
        lower = lower if side == "upper" else sharpened(lower, 1)
        upper = upper if side == "lower" else sharpened(upper, -1)
        return Limits.around(a, difference, lower, upper)


def _least_change(test_at: Callable[[float], Test], sign: int, least: float, a_range: Range) -> float:
    """Raises a lower limit for c = sign·(b − a)/|a|, one cell at a time. All of `a_range` has one sign."""
    smallest, largest = sorted(map(abs, a_range))
    direction = sign if a_range[1] > 0 else -sign
    ratios, ends = _MIDDLES[::direction], np.append(direction * (_EDGES[::direction] - 1), math.inf)
    for cell in range(int(ends.searchsorted(least)), len(ends)):
        # sign·(b − ratio·a) = |a|·(c − middle)
        ratio, end = float(ratios[cell]), float(ends[cell])
        test, middle = test_at(ratio), direction * (ratio - 1)
        if not test.rejects(nudged_up((end - middle) * largest)):
            limit = test.limit()
            divisor = largest if limit >= 0 else smallest
            beyond = limit / divisor if divisor else -math.inf
            return max(least, min(middle + beyond - SLACK * (abs(middle) + abs(beyond)), end))
        least = end
    return least
