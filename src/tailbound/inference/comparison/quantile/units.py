"""The difference of two quantiles of rows that come in units, or have weights. Proof: docs/proofs/quantile.md."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from ....assumptions import shown_tails
from ....core import checks
from ....core.checks import Side
from ...fixed.quantile import rows_for_a_limit
from ...fixed.share_test import QuantileAbove, Weighing
from ...fixed.unit_quantile import size_name
from ...fixed.unit_rows import UnitRows
from ..pooled.few_rows import joint_radius
from ..pooled.frontier import Frontier, ScoreCurve
from ..pooled.region import Least
from ..two_sample import Tails, pair_of_tails
from .difference import QuantileComparison, fields_of_comparison, least_changes


@dataclass(frozen=True, kw_only=True, repr=False)
class _UnitQuantileComparison(QuantileComparison):
    _has_weights: bool
    _units_for_limits: float

    def _rows_for_finite_limits(self) -> float:
        return self._units_for_limits

    def _tail_clauses(self) -> list[str]:
        return [f"regarding {size_name(self.row, self._has_weights)}, {clause}" for clause in super()._tail_clauses()]


def compare_unit_quantiles(
    a: UnitRows, b: UnitRows, q: float, delta: float, *, side: Side = "two-sided", size_tail: Tails | None = None
) -> QuantileComparison:
    """An interval for b's q-quantile minus a's, and for the relative change, from two samples of independent units.

    `size_tail` is as for `unit_quantile_interval`, and may be a pair: one for a and one for b.
    """
    tails = None if size_tail is None else pair_of_tails(size_tail, "size_tail")
    tail_a, tail_b = tails or (None, None)
    first, second = Weighing.of(a, tail_a, delta, " in a"), Weighing.of(b, tail_b, delta, " in b")
    radius = joint_radius(checks.log_level(delta - first.spent - second.spent, side))
    log_edge = float(special.log_ndtr(-radius))
    estimate_a, estimate_b = first.estimate(q), second.estimate(q)

    def curve(weighing: Weighing, estimate: float, *, negated: bool, wanted: bool) -> ScoreCurve:
        if not wanted:
            return ScoreCurve.flat(-math.inf, -estimate if negated else estimate)
        return _ValueCurve(QuantileAbove(weighing, q, estimate, log_edge, negated=negated))

    b_above = curve(second, estimate_b, negated=False, wanted=side != "upper")
    a_below = curve(first, estimate_a, negated=True, wanted=side != "upper")
    b_below = curve(second, estimate_b, negated=True, wanted=side != "lower")
    a_above = curve(first, estimate_a, negated=False, wanted=side != "lower")
    lower = _least(Frontier(b_above, a_below, radius * radius), a_above.limit)
    negated_upper = _least(Frontier(b_below, a_above, radius * radius), a_below.limit)
    return _UnitQuantileComparison(
        **fields_of_comparison(q, (estimate_a, estimate_b), lower, negated_upper),
        n_a=a.n,
        n_b=b.n,
        row="unit",
        side=side,
        delta=float(delta),
        tail=None if tails is None else shown_tails(tails),
        method="unit-shares",
        _has_weights=a.weights is not None,
        _units_for_limits=rows_for_a_limit(min(q, 1 - q), log_edge, min(first.fullness, second.fullness)),
    )


class _ValueCurve(ScoreCurve):
    """The scores at a sample's own values. A point's score holds for every quantile strictly below it."""

    def __init__(self, test: QuantileAbove) -> None:
        super().__init__(test.score, test.limit, test.estimate)
        self._candidates = test.candidates
        self.scores[1] = test.score(test.estimate)

    def _between(self, cell: int) -> range:
        low, high = self._candidates.searchsorted(self.points[cell : cell + 2])
        return range(low + 1, high)

    def gap(self, cell: int) -> float:
        if cell + 1 == len(self.points) or not self._between(cell):
            return 0.0
        return self.points[cell + 1] - self.points[cell]

    def split(self, cell: int) -> None:
        if not (between := self._between(cell)):
            return
        point = float(self._candidates[between[len(between) // 2]])
        self.points.insert(cell + 1, point)
        self.scores.insert(cell + 1, self._score(point))


def _least(frontier: Frontier, a_low: float) -> Least:
    """The lower limits from a frontier of b and negated a, where a's quantile is at least `a_low`."""
    if math.isinf(frontier.first.limit + frontier.second.limit):
        corner = np.array([frontier.first.limit]), np.array([-frontier.second.limit])
        return Least(-math.inf, float(least_changes(*corner, a_low)[0]))
    b, a = frontier.first.estimate, -frontier.second.estimate
    at_estimates = float(least_changes(np.array([b]), np.array([a]), a_low)[0])
    return Least(
        frontier.least(np.add, b - a),
        frontier.least(lambda b_lows, negated_a: least_changes(b_lows, -negated_a, a_low), at_estimates),
    )
