"""Gaffke's test of a mean, extended to unbounded data by clipping. Proof: docs/proofs/mean-interval.md."""

import math
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from ...assumptions import Tail
from ...numerics.exponential_sum import Coefficients, Probability, probability_not_positive
from ...numerics.roots import in_leading_bits, last_negative
from ..summaries.bins import Bins
from .coarse import coarsened, expandable, lowered

# Validity: larger coefficients are lowered to this, so that their squares do not overflow.
_LARGEST_COEFFICIENT = 1e100

# Width and speed only: any values are valid.
# What a unit of clipping level adds to a limit at α = 0.025, times n.
_PRICE_OF_LEVEL = 2.6
# Sizes that agree in this many bits share a clipping level, which is slow to find.
_SIZE_BITS = 8
# The most bins that are used as they are; then the groups for each e-fold, and the single bins at each end.
_FINE_WHOLE, _FINE_GROUPS = 200, (10, 16)
_ROUGH_WHOLE, _ROUGH_GROUPS = 30, (3, 4)
_ROUGH_TOLERANCE = 2e-3
# A finer table is tried where the error bound is above this many tolerances.
_TOLERANCES_ACCEPTED = 5


class Clipping(NamedTuple):
    """Values are clipped `level` below the tested mean, which biases them by at most `bias`.

    A floor within `reach` of the tested mean takes the place of clipping.
    """

    level: float
    bias: float
    reach: float


def clipping_for(tail: Tail, n: float, log_alpha: float) -> Clipping:
    """Chosen without the data, which would void the test."""
    return _clipping_for(tail, in_leading_bits(n, _SIZE_BITS, round), log_alpha)


@lru_cache(maxsize=256)
def _clipping_for(tail: Tail, n: float, log_alpha: float) -> Clipping:
    level = tail.clip_level(_PRICE_OF_LEVEL * math.sqrt(max(log_alpha / math.log(0.025), 0.25)) / n)
    bias = float(tail.shortfall(level))
    return Clipping(level, bias, level + bias)


class DirichletTest:
    """The evidence that the mean is above m, for any m."""

    def __init__(self, bins: Bins, floor: float, clipping: Clipping) -> None:
        self._bins = bins
        self._floor, self._clipping = floor, clipping
        self._greatest = float(bins.highs[-1])
        self._n, self._mean, self._scatter = bins.moments()
        # In standard errors: under 1e-6 of the range, and under 0.01% of the width.
        self._tolerance = 2e-8 if len(bins.counts) <= 8 else min(4e-7 * math.sqrt(self._n), 2e-4)

    def log_p(self, m: float) -> float:
        """At least the log of the p-value of "the mean is at most m". The p-value rises with m."""
        return self._probability(m, _ROUGH_TOLERANCE).log

    @cached_property
    def _rough(self) -> Bins:
        return coarsened(self._bins, *_ROUGH_GROUPS)

    @cached_property
    def _fine(self) -> Bins:
        return coarsened(self._bins, *_FINE_GROUPS)

    def _tables(self, tolerance: float) -> Iterator[Bins]:
        """Coarse groups answer quickly, and finer ones take over wherever those leave too much doubt."""
        if len(self._bins.counts) > _ROUGH_WHOLE and tolerance >= _ROUGH_TOLERANCE:
            yield self._rough
        if len(self._bins.counts) > _FINE_WHOLE:
            yield self._fine
        yield self._bins

    def limit(self, log_alpha: float, tolerance: float = 0.0) -> float:
        """A value at and below which every mean is rejected; `tolerance` loosens it by that many standard errors."""
        target, tolerance = float(special.ndtri_exp(log_alpha)), max(tolerance, self._tolerance)

        def distance(m: float) -> tuple[float, float]:
            log_p, _, slope = self._probability(m, tolerance)
            z = float(special.ndtri_exp(log_p))
            return z - target, slope * math.sqrt(2 * math.pi) * math.exp(log_p + z * z / 2) if abs(z) < 1e3 else 0.0

        guess, step = self._guess(target, next(self._tables(tolerance)))
        return last_negative(distance, guess, (self._floor, self._greatest), step, tolerance)

    def _guess(self, z: float, table: Bins) -> tuple[float, float]:
        """A Cornish-Fisher estimate of the limit, and the standard error."""
        n, mean = self._n, self._mean
        level, bias, reach = self._clipping
        if mean - self._floor <= reach:
            level, bias = mean - self._floor, 0.0
        spread = math.hypot(math.sqrt(self._scatter), level)
        if spread == 0:
            return mean, 0.0
        standard = ((table.lows - mean) + table.sums / table.counts) / spread
        skew = 2 * (float(table.counts @ standard**3) - (level / spread) ** 3)
        guess = mean - bias - level / (n + 1) + spread / (n + 1) * (z + min(z * z - 1, 9) * skew / 6)
        return (guess if math.isinf(self._floor) else max(guess, self._floor + (mean - self._floor) / 16)), spread / n

    def _probability(self, m: float, tolerance: float) -> Probability:
        if m >= self._greatest:
            return Probability(0.0, 0.0, 0.0)
        if m <= self._floor:
            return Probability(-math.inf, 0.0, 0.0)
        for table in self._tables(tolerance):
            if (found := self._from_table(table, m, tolerance)).error <= _TOLERANCES_ACCEPTED * tolerance:
                return found
        return min(found, self._from_table(lowered(table), m, tolerance))

    def _from_table(self, table: Bins, m: float, tolerance: float) -> Probability:
        terms, unit = self._coefficients(table, m)
        found = probability_not_positive(terms, tolerance)
        return found._replace(slope=found.slope / unit)

    def _coefficients(self, bins: Bins, m: float) -> tuple[Coefficients, float]:
        """The coefficients at m, in the unit that makes the least of them −1. Where in doubt, they are lowered."""
        level, bias, reach = self._clipping
        floored = m - self._floor <= reach
        if floored:
            level, bias = m - self._floor, 0.0
        means, scatters, reaches = expandable(bins, m)
        lows = bins.lows - m

        # max(x − m, −level) is at least either of its branches, so a bin that straddles the level may take just one.
        clipped = means < -level
        means[clipped], scatters[clipped], reaches[clipped] = -level, 0, 0
        unit = bias - float(lows.min(initial=-level, where=~clipped))

        if self._greatest - m > _LARGEST_COEFFICIENT * unit:
            huge = bins.highs - m > _LARGEST_COEFFICIENT * unit
            means[huge], scatters[huge], reaches[huge] = np.clip(lows[huge], -level, _LARGEST_COEFFICIENT * unit), 0, 0

        # The first group is a₀, which moves with m only where it is the distance to the floor.
        terms = Coefficients(
            counts=np.concatenate(([1.0], bins.counts)),
            means=(np.concatenate(([-level], means)) - bias) / unit,
            scatters=np.concatenate(([0.0], scatters)) / unit / unit,
            reaches=np.concatenate(([0.0], reaches)) / unit,
            moving=np.concatenate(([1.0 if floored else 0.0], np.where(clipped, 0.0, bins.counts))),
        )
        return terms, unit
