"""Gaffke's test of a quantile, on each unit's weight beyond a value. Proof: docs/proofs/quantile.md."""

import bisect
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from ...assumptions import Tail, require_tail
from ...core.arrays import Floats
from ...numerics.margins import nudged_up
from ..fitting.contradiction import checked_summary
from ..summaries.bins import Bins
from ..summaries.summary import LAYOUT
from .dirichlet import Clipping, DirichletTest, clipping_for
from .mean_above import MeanAbove
from .unit_rows import UnitRows

#: The share of delta for the mean weight of a unit, where the weights are clipped. Width only.
MEAN_WEIGHT_SHARE = 0.01
# Speed only: the first search for a limit spans this many times √(number of units) units' worth of rows.
_FIRST_SPAN = 3


class WeightCap(NamedTuple):
    """A unit's weight T has E(T − level)₊ ≤ excess."""

    level: float
    excess: float


class Weighing(NamedTuple):
    """How a sample's units count: all the same if `size_tail` is None, and otherwise by their weights."""

    rows: UnitRows
    size_tail: Tail | None
    cap: WeightCap
    #: The chance that `cap` is wrong.
    spent: float

    @classmethod
    def of(cls, rows: UnitRows, size_tail: Tail | None, delta: float, owner: str = "") -> "Weighing":
        """Spends at most MEAN_WEIGHT_SHARE of `delta`. `owner` follows the weights' name in an error."""
        if size_tail is None:
            return cls(rows, None, WeightCap(1.0, 0.0), 0.0)
        name = f"the units' {'numbers of rows' if rows.weights is None else 'weights'}{owner}"
        totals = checked_summary(np.sort(rows.totals), require_tail(size_tail, "size_tail"), name)
        floor, ceiling = size_tail.support
        above_mean, excess, _ = clipping_for(size_tail.mirrored, rows.n, math.log(delta / 2))
        if not max(floor, 0) + above_mean + excess < ceiling:
            return cls(rows, size_tail, WeightCap(ceiling, 0.0), 0.0)
        spent = MEAN_WEIGHT_SHARE * delta
        greatest_mean = -MeanAbove(totals.bins.negated(), size_tail.mirrored, math.log(spent)).limit()
        return cls(
            rows, size_tail, WeightCap(min(max(greatest_mean, totals.mean) + above_mean, ceiling), excess), spent
        )

    def estimate(self, q: float) -> float:
        return self.rows.quantile_of_units(q) if self.size_tail is None else self.rows.quantile_of_rows(q)

    @property
    def fullness(self) -> float:
        """The mean weight of a unit over its cap, which says roughly what share of a full unit it is worth."""
        return 1.0 if self.size_tail is None else float(np.sort(self.rows.totals).mean()) / self.cap.level


class QuantileAbove:
    """The evidence that the q-quantile is not low; if `negated`, that the quantile of the negated values is not.

    `limit` is the lower limit at level exp(log_alpha). `log_p` answers for any x from there up to `estimate`.
    """

    def __init__(self, weighing: Weighing, q: float, estimate: float, log_alpha: float, *, negated: bool) -> None:
        rows = weighing.rows
        self._rows = rows.sorted.negated() if negated else rows.sorted
        self.estimate = -estimate if negated else estimate
        self._share_above = q if negated else 1 - q
        self._totals, self._cap = rows.totals, weighing.cap
        self._divisors = rows.divisors if weighing.size_tail is None else np.ones(rows.n)
        self._end = int(self._rows.values.searchsorted(self.estimate))
        self._above_estimate = np.bincount(self._rows.units[self._end :], self._rows.weights[self._end :], rows.n)

        span = math.ceil(_FIRST_SPAN * len(rows.values) / math.sqrt(rows.n))
        while True:
            self.candidates, self.log_p = self._test_from(float(self._rows.values[max(self._end - span, 0)]))
            if span >= self._end or self.log_p(self.candidates[0]) <= log_alpha:
                break
            span *= 4
        # Bisection returns just past a candidate at which it saw a rejection.
        rejected = bisect.bisect(self.candidates, log_alpha, key=self.log_p)
        self.limit = float(self.candidates[rejected - 1]) if rejected else -math.inf

    def score(self, x: float) -> float:
        return min(float(special.ndtri_exp(self.log_p(x))), 0.0) ** 2

    def _test_from(self, lowest: float) -> tuple[Floats, Callable[[float], float]]:
        """The distinct values from `lowest` to the estimate, and for those, log p of "the quantile is below x".

        Only the units with a row in that range change with x, so the others are summarised once.
        """
        window = slice(int(self._rows.values.searchsorted(lowest)), self._end)
        values, units, weights = self._rows.values[window], self._rows.units[window], self._rows.weights[window]
        moving, places = np.unique(units, return_inverse=True)
        surplus = self._above_estimate - self._share_above * self._totals
        still = _bins(np.delete(surplus / self._divisors, moving))
        surplus, divisors = surplus[moving], self._divisors[moving]

        def log_p(x: float) -> float:
            first = values.searchsorted(x)
            terms = (surplus + np.bincount(places[first:], weights[first:], len(moving))) / divisors
            return self._log_p_of(Bins.merge([still, _bins(terms)], LAYOUT))

        return np.append(np.unique(values), self.estimate), log_p

    def _log_p_of(self, terms: Bins) -> float:
        level, bias = (nudged_up(self._share_above * each) for each in self._cap)
        if math.isinf(level + bias):
            return 0.0
        return DirichletTest(terms, -math.inf, Clipping(level, bias, level + bias)).log_p(0.0)


def _bins(terms: Floats) -> Bins:
    # Sorted first, so that the bins' sums round alike in any order of the units.
    return Bins.of(np.sort(terms), LAYOUT)
