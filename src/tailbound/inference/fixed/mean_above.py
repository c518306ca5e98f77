"""The fixed-n test of one side of a mean, chosen before the data are seen. Proof: docs/proofs/mean-interval.md."""

import math
from functools import lru_cache
from typing import TYPE_CHECKING

from ...assumptions import Tail
from ...numerics.roots import in_leading_bits
from ..summaries.bins import Bins
from .dirichlet import Clipping, DirichletTest, clipping_for

if TYPE_CHECKING:
    from ...bounds import Bound

# Width and speed only: with this many rows for each unit of log(1/α), the other bound is not even computed.
# A fitted tail allows so much variance that clipping wins sooner.
_ROWS_THAT_FAVOUR_CLIPPING, _ROWS_WITH_A_FIT = 16, 1.5
# Searches ask about the same few distances from the sample mean. Rounded down to this many bits, they can be cached.
_DISTANCE_BITS = 24


class MeanAbove:
    """Valid p-values of "the mean is at most m", rising with m. Negate the data and the tail for the other side."""

    def __init__(self, bins: Bins, tail: Tail, log_alpha: float) -> None:
        n, mean, _ = bins.moments()
        self._log_alpha, self._floor = log_alpha, tail.support[0]
        self._mean = mean - 4 * math.ulp(max(abs(bins.lows[0]), abs(bins.highs[-1])))
        self._sure = tail.least_mean(float(bins.highs[-1]))
        self._sample = tail, int(n)
        clipping, self._radius = _choose(*self._sample, log_alpha)
        self._switch = math.inf
        if self._radius is not None:
            self._switch = self._floor + clipping.reach
            clipping = clipping._replace(reach=math.inf)
        self._test = DirichletTest(bins, self._floor, clipping)

    def log_p(self, m: float) -> float:
        if m < self._sure:
            return -math.inf
        near_floor = self._test.log_p(min(m, self._switch))
        if m <= self._switch:
            return near_floor
        if m >= self._mean:
            return 0.0
        distance = in_leading_bits(self._mean - m, _DISTANCE_BITS, math.floor)
        return max(near_floor, _log_probability(*self._sample, distance))

    def limit(self, tolerance: float = 0.0) -> float:
        """The lower limit for the mean."""
        return max(self.tested_limit(tolerance), self._sure)

    def tested_limit(self, tolerance: float = 0.0) -> float:
        """The same, without what follows surely from the greatest value."""
        limit = -math.inf if self._switch == -math.inf else self._test.limit(self._log_alpha, tolerance)
        if self._radius is not None and limit >= self._switch:
            limit = max(self._switch, self._mean - self._radius)
        return limit


def clipping_is_narrowest(tail: Tail, n: int, log_alpha: float) -> bool:
    """False where there are so few rows that a bound on the sample mean does better than Gaffke's test."""
    return _choose(tail, n, log_alpha)[1] is None


@lru_cache(maxsize=4096)
def _log_probability(tail: Tail, n: int, distance: float) -> float:
    return float(_bound_on_mean(tail, n).log_probability(distance, side="upper"))


@lru_cache(maxsize=256)
def _bound_on_mean(tail: Tail, n: int) -> "Bound":
    """Slow to build, and the same at every level."""
    from ...bounds import mean_of

    return mean_of(tail, n)


@lru_cache(maxsize=256)
def _choose(tail: Tail, n: int, log_alpha: float) -> tuple[Clipping, float | None]:
    """How to clip, and the radius of the sample mean that replaces clipping where that is narrower."""
    clipping = clipping_for(tail, n, log_alpha)
    low, high = tail.support
    # Half-width of the Dirichlet interval on constant data, for each unit of the clipping level.
    leverage = math.expm1(min(-log_alpha / n, 700))
    enough_rows = -log_alpha * (_ROWS_WITH_A_FIT if tail.estimated else _ROWS_THAT_FAVOUR_CLIPPING)
    if math.isfinite(clipping.bias) and (clipping.level >= high - low or n > enough_rows):
        return clipping, None

    alpha = math.exp(log_alpha)
    radius = _bound_on_mean(tail, n).radius(alpha, side="upper") if alpha > 1e-307 else math.inf
    # Data at the stated limit are rare, so the comparison supposes half of the allowed variance.
    spread = math.sqrt(-log_alpha * tail.variance_bound / n) if math.isfinite(tail.variance_bound) else 0.0
    if clipping.bias + math.hypot(clipping.reach * leverage, spread) < radius:
        return clipping, None
    return clipping._replace(reach=min(clipping.reach, radius / leverage, 1e300)), radius
