"""Gaffke's test of a mean, extended to unbounded data by clipping. Proof: docs/proofs/mean-interval.md."""

import math
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from ...assumptions import Tail
from ...numerics.exponential_sum import Coefficients, Probability, probability_not_positive
from ...numerics.roots import last_negative
from ..summaries.bins import Bins

_KEPT_WHOLE = 200
_ROUGH = 2e-3
_CAP = 1e100


class Clipping(NamedTuple):
    """Values are clipped `level` below the tested mean, which biases them by at most `bias`.

    A floor within `reach` of the tested mean takes the place of clipping.
    """

    level: float
    bias: float
    reach: float


@lru_cache(maxsize=256)
def clipping_for(tail: Tail, n: int, log_alpha: float) -> Clipping:
    """Chosen without the data, which would void the test."""
    level = tail.clip_level(2.6 * math.sqrt(max(log_alpha / math.log(0.025), 0.25)) / n)
    bias = float(tail.shortfall(level))
    return Clipping(level, bias, level + bias)


class DirichletTest:
    """The evidence that the mean is above m, for any m."""

    def __init__(self, bins: Bins, floor: float, clipping: Clipping) -> None:
        self._floor, self._clipping = floor, clipping
        self._greatest = float(bins.highs[-1])
        self._n, self._mean, self._scatter = bins.moments()
        # The coarse groups answer quickly, and the bins take over wherever those leave too much doubt.
        self._tables = [bins] if len(bins.counts) <= _KEPT_WHOLE else [_coarsened(bins, 10, 16), bins]
        # In standard errors: under 1e-6 of the range, and under 0.01% of the width.
        self._tolerance = 2e-8 if len(bins.counts) <= 8 else min(4e-7 * math.sqrt(self._n), 2e-4)

    def log_p(self, m: float) -> float:
        """At least the log of the p-value of "the mean is at most m". The p-value rises with m."""
        return self._probability(m, _ROUGH, self._rough_tables).log

    @cached_property
    def _rough_tables(self) -> list[Bins]:
        bins = self._tables[-1]
        return self._tables if len(bins.counts) <= 30 else [_coarsened(bins, 3, 4), *self._tables]

    def limit(self, log_alpha: float, tolerance: float = 0.0) -> float:
        """A value at and below which every mean is rejected; `tolerance` loosens it by that many standard errors."""
        target, tolerance = float(special.ndtri_exp(log_alpha)), max(tolerance, self._tolerance)

        def distance(m: float) -> tuple[float, float]:
            log_p, _, slope = self._probability(m, tolerance, self._tables)
            z = float(special.ndtri_exp(log_p))
            return z - target, slope * math.sqrt(2 * math.pi) * math.exp(log_p + z * z / 2) if abs(z) < 1e3 else 0.0

        guess, step = self._guess(target)
        return last_negative(distance, guess, (self._floor, self._greatest), step, tolerance)

    def _guess(self, z: float) -> tuple[float, float]:
        """A Cornish-Fisher estimate of the limit, and the standard error."""
        n, mean, table = self._n, self._mean, self._tables[0]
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

    def _probability(self, m: float, tolerance: float, tables: list[Bins]) -> Probability:
        if m >= self._greatest:
            return Probability(0.0, 0.0, 0.0)
        if m <= self._floor:
            return Probability(-math.inf, 0.0, 0.0)
        for table in tables:
            if (found := self._from_table(table, m, tolerance)).error <= 5 * tolerance:
                return found
        return min(found, self._from_table(_lowered(table), m, tolerance))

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
        table = np.zeros((5, len(bins.counts) + 1))
        counts, means, scatters, reaches, moving = table[:, 1:]
        offsets, lows = bins.sums / bins.counts, bins.lows - m
        counts[:], means[:], moving[:], scatters[:] = bins.counts, lows + offsets, bins.counts, bins.scatters
        np.maximum(offsets, (bins.highs - bins.lows) - offsets, out=reaches)
        # Squares of a very narrow bin underflow, so it is moved down to its least value.
        if (narrow := (reaches < 1e-150) & (reaches > 0)).any():
            means[narrow], scatters[narrow], reaches[narrow] = lows[narrow], 0, 0
        depth = level
        if lows[0] < -level:
            clipped = int(means.searchsorted(-level))
            means[:clipped], table[2:, 1 : clipped + 1] = -level, 0
            depth = max(level, -float(lows[min(clipped, len(lows) - 1)])) if clipped < len(lows) else level
        table[:, 0] = 1, -level, 0, 0, floored
        unit = depth + bias
        if self._greatest - m > _CAP * unit:
            huge = bins.highs - m > _CAP * unit
            means[huge], scatters[huge], reaches[huge] = np.minimum(np.maximum(lows[huge], -level), _CAP * unit), 0, 0
        return Coefficients(table[0], (table[1] - bias) / unit, table[2] / unit / unit, table[3] / unit, table[4]), unit


def _lowered(bins: Bins) -> Bins:
    """For bins too wide to expand: each keeps its greatest value, and the rest move down to its least."""
    counts = np.column_stack([bins.counts - 1, np.ones_like(bins.counts)]).ravel()
    points = np.column_stack([bins.lows, bins.highs]).ravel()[counts > 0]
    return Bins.of_points(points, counts[counts > 0])


def _coarsened(bins: Bins, per_e_fold: int, outer: int) -> Bins:
    """Groups that are narrow near the median and wider further out. The `outer` bins at each end stay as they are."""
    distances = bins.lows - bins.middle()
    typical = np.partition(np.abs(distances), len(distances) // 2)[len(distances) // 2]
    with np.errstate(over="ignore"):
        # The offset keeps values on a regular grid off the groups' edges, where rounding would decide their group.
        labels = np.floor(per_e_fold * np.arcsinh(distances / typical) + 0.37)
    is_start = np.ones(len(labels), dtype=bool)
    is_start[outer + 1 : -outer] = (labels[1:] != labels[:-1])[outer:-outer]
    return bins.grouped(is_start.nonzero()[0])
