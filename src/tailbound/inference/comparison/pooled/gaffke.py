"""Gaffke's test on two samples at once, inverted over a box of their own limits. Proof: docs/proofs/pooled.md.

Everything here is a lower limit. `first` holds b's rows and `second` holds a's negated, or the other way round, so the
p-value rises with the value tested for either.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ....core.arrays import Floats
from ....core.checks import LARGEST
from ....numerics.exponential_hull import bound_over_hulls
from ...summaries.bins import Bins
from .region import Range, negated
from .terms import SampleTerms, expected_gap, last_rejected, log_chance_negative, pooled

# Width and speed only. Cells are split while their size costs more than this share of the p-value.
_SLACK = 0.02
_MOST_CELLS = 96
# The search of a ratio starts from a's estimate, or from this share of a's upper limit if that is more.
_LEAST_BASELINE = 1 / 16

#: For places from 0 to 1 along a line, the values tested for the first sample and for the second.
Line = Callable[[Floats], tuple[Floats, Floats]]


class PooledTest(NamedTuple):
    """Two samples, and the range of the share of the weight that the second one has: a half, for means."""

    first: SampleTerms
    second: SampleTerms
    log_alpha: float
    shares: tuple[float, float] = (0.5, 0.5)

    @property
    def box(self) -> tuple[Range, Range]:
        """The ranges of a's mean and of b's."""
        return negated((self.second.low, self.second.high)), (self.first.low, self.first.high)

    def swapped(self) -> "PooledTest":
        return PooledTest(self.second, self.first, self.log_alpha, (1 - self.shares[1], 1 - self.shares[0]))

    def least_sum(self) -> float:
        """Every pair (u, v) in the box with a smaller u + v is rejected."""
        first, second = self.first, self.second
        corner = math.nextafter(first.low + second.low, -math.inf)
        if not math.isfinite(corner):
            return -math.inf
        cells = _Cells(self)

        def log_p(total: float) -> float:
            start = max(first.low, _down(total - second.high))
            end = min(first.high, _up(total - second.low))

            def line(places: Floats) -> tuple[Floats, Floats]:
                u = _along(start, end, places)
                return u, np.maximum(np.nextafter(total - u, np.inf), second.low)

            return cells.log_p(line, 1.0)

        estimate = first.estimate + second.estimate
        gap, error = self._expected_gap(1.0)
        return last_rejected(log_p, self.log_alpha, (corner, estimate), estimate - gap, error)

    def least_ratio(self, second_numerators: Bins) -> float:
        """Every pair in the box with u > 0 > v and a smaller u/|v| is rejected. The bins hold the second sample's N."""
        first, second = self.first, self.second
        least, greatest_baseline = max(first.low, 0.0), -second.low
        corner = max(_down(least / greatest_baseline), 0.0)
        baseline = max(-second.estimate, _LEAST_BASELINE * greatest_baseline)
        if not 0 < first.estimate < baseline * LARGEST or math.isinf(greatest_baseline):
            return corner
        # The p-value rises with the ratio wherever this sum of a's rows is not negative.
        rises = np.minimum(-second_numerators.highs, max(second.clip.base_level, 0.0))
        log_exception = log_chance_negative(second_numerators.counts, rises, 0 * rises, 0 * rises, 0.0)
        if log_exception >= self.log_alpha:
            return corner
        cells = _Cells(self)

        def log_p(ratio: float) -> float:
            end = min(first.high, _up(ratio * greatest_baseline))

            def line(places: Floats) -> tuple[Floats, Floats]:
                u = _along(least, end, places)
                return u, np.nextafter(-u / ratio, np.inf)

            return float(np.logaddexp(cells.log_p(line, ratio), log_exception))

        estimate = first.estimate / baseline
        gap, error = self._expected_gap(estimate)
        shrink = math.exp(-gap / first.estimate)
        return last_rejected(log_p, self.log_alpha, (corner, estimate), estimate * shrink, error * shrink / baseline)

    def _expected_gap(self, ratio: float) -> tuple[float, float]:
        (depth, bias), (other_depth, other_bias) = self.first.expected_margin(), self.second.expected_margin()
        error = math.hypot(self.first.rows.standard_error, ratio * self.second.rows.standard_error)
        return expected_gap(error, max(depth, ratio * other_depth), bias + ratio * other_bias, self.log_alpha)


class _Cells:
    """Rectangles that cover every place along a line and every share, and are split where that lowers the bound."""

    def __init__(self, test: PooledTest) -> None:
        self._test, self._sizes = test, (test.first.n, test.second.n)
        self._has_shares = test.shares[0] < test.shares[1]
        # A cell's cost in p falls like 1/n, and like the square of its size.
        edges = np.linspace(0, 1, 1 + min(math.ceil(50 / math.sqrt(max(self._sizes))), 8))
        self._places = np.column_stack([edges[:-1], edges[1:]])
        self._shares = np.tile(test.shares, (len(self._places), 1))

    def log_p(self, line: Line, ratio: float) -> float:
        """A bound over the whole line, with the second sample's weight multiplied by `ratio`."""
        log_alpha = self._test.log_alpha
        whole, corners = self._bounds(line, ratio, slice(None))
        while True:
            coarse = whole > max(corners.max(), log_alpha - 1) + _SLACK
            if not coarse.any() or corners.max() > log_alpha + 1 or len(whole) >= _MOST_CELLS:
                return float(whole.max())
            self._split(coarse)
            finer = self._bounds(line, ratio, slice(int((~coarse).sum()), None))
            whole, corners = np.append(whole[~coarse], finer[0]), np.append(corners[~coarse], finer[1])

    @np.errstate(all="ignore")
    def _bounds(self, line: Line, ratio: float, which: slice) -> tuple[Floats, Floats]:
        places, shares = self._places[which], self._shares[which]
        if self._has_shares:
            places, shares = places[:, [0, 0, 1, 1]], shares[:, [0, 1, 0, 1]]
        u, v = line(places)
        first = self._test.first.hulls(u, (1 - shares) / self._sizes[0])
        second = self._test.second.hulls(v, ratio * shares / self._sizes[1])
        return bound_over_hulls(pooled([first, second]), self._test.log_alpha)

    def _split(self, coarse: np.ndarray) -> None:
        """Halves the coarse cells each way, and puts their parts last."""
        places, shares = _halves(self._places[coarse]), np.tile(self._shares[coarse], (2, 1))
        if self._has_shares:
            places, shares = np.tile(places, (2, 1)), _halves(shares)
        self._places = np.concatenate([self._places[~coarse], places])
        self._shares = np.concatenate([self._shares[~coarse], shares])


def _halves(ranges: Floats) -> Floats:
    starts, ends, middles = ranges[:, 0], ranges[:, 1], ranges.mean(axis=1)
    return np.column_stack([np.append(starts, middles), np.append(middles, ends)])


def _along(start: float, end: float, places: Floats) -> Floats:
    """Points from `start` to `end`, with both ends exact."""
    return np.where(places == 1, end, start + places * (end - start))


def _up(value: float) -> float:
    return math.nextafter(value, math.inf)


def _down(value: float) -> float:
    return math.nextafter(value, -math.inf)
