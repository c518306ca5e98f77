"""Tests that one model is better than another, on their differences. Proof: docs/proofs/selection.md."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from scipy import special

from ..assumptions import Difference, Tail
from ..core.arrays import Floats
from ..core.checks import Goal
from ..inference.fixed.dirichlet import clipping_for
from ..inference.fixed.mean_above import MeanAbove, clipping_is_narrowest
from ..inference.weighted.strata import terms_of
from ..inference.weighted.sums import SumAbove
from ..numerics.exponential_saddle import RoughBound, bound_at_saddle
from .scores import Scores

# A pair whose z-score is below this share of the critical one is not tested. Any share is valid.
_WORTH_TESTING = 0.97


def lead_tail(better: Tail, worse: Tail, goal: Goal) -> Tail:
    """The assumption on how far one model's value is ahead of another's."""
    return Difference(worse, better) if goal == "max" else Difference(better, worse)


class PairedTests:
    """Models are named by their places. The tests are tuned for `log_alpha`, which must not depend on the data."""

    def __init__(self, scores: Scores, tails: Mapping[int, Tail], goal: Goal, log_alpha: float) -> None:
        self._tails, self._goal, self._log_alpha = tails, goal, log_alpha
        self._bounds: dict[tuple[int, int], RoughBound] = {}
        self._merits, self._strata = scores.complete if goal == "max" else -scores.complete, scores.strata
        self._centred = self._strata.deviations(self._merits)
        # A power of 2 as the unit keeps cubes from overflowing, and rounds nothing.
        unit = math.ldexp(1, math.frexp(max(self._centred.max(), -self._centred.min()))[1])
        self._centred /= unit
        self._means = self._strata.means(self._merits) @ self._strata.weights / unit

    def best_first(self, models: Sequence[int]) -> list[int]:
        return sorted(models, key=lambda model: -self._means[model])

    def rejects(self, better: int, worse: int, log_level: float) -> bool:
        """Whether the p-value of "`better` is no better than `worse`" is at most this level.

        A rough bound on it settles all but the closest cases.
        """
        if (pair := (better, worse)) not in self._bounds:
            self._bounds[pair] = self._rough_bound(better, worse)
        log_p, excess = self._bounds[pair]
        if log_p - excess <= log_level < log_p:
            log_p = min(log_p, self._test(better, worse)[0].log_p(0.0))
            self._bounds[pair] = RoughBound(log_p, 0.0)
        return log_p <= log_level

    def _rough_bound(self, better: int, worse: int) -> RoughBound:
        rule = None
        if len(self._strata.places) == 1:
            leads = (self._merits[better] - self._merits[worse])[self._strata.places[0]]
            rule = _rule_at_zero(self._tails[better], self._tails[worse], self._goal, len(leads), self._log_alpha)
        if rule is None:
            return RoughBound(0.0, math.inf)
        level, bias = rule
        return bound_at_saddle((np.maximum(leads, -level) - bias) / (level + bias))

    def lead_beyond(self, better: int, worse: int, enough: float) -> tuple[bool, float]:
        """Whether `better` is shown to be ahead, and a lower limit for its lead that is at most `enough` <= 0.

        One p-value settles most pairs, where the limit itself takes several.
        """
        is_promising = self.z_scores([better], [worse]).item() > least_promising_z(self._log_alpha)
        if is_promising and self.rejects(better, worse, self._log_alpha):
            return True, enough
        test, lead = self._test(better, worse)
        if enough < 0 and test.log_p(enough) <= self._log_alpha:
            return False, enough
        limit = min(test.limit(), lead)
        return limit > 0, min(limit, enough)

    def _test(self, better: int, worse: int) -> tuple[MeanAbove | SumAbove, float]:
        """The test of the lead, and its estimate."""
        leads = self._strata.summaries(self._merits[better] - self._merits[worse])
        tail = lead_tail(self._tails[better], self._tails[worse], self._goal)
        if len(leads) == 1:
            return MeanAbove(leads[0].bins, tail, self._log_alpha), leads[0].mean
        terms = terms_of(leads, self._strata.weights, tail)
        return SumAbove(terms, self._log_alpha), self._strata.mean_and_count(leads)[0]

    @np.errstate(all="ignore")
    def z_scores(self, better: Sequence[int], worse: Sequence[int]) -> Floats:
        """Each lead in standard errors, with credit for skewness. They say which tests to run, and never decide one."""
        rows, columns = list(better), list(worse)
        a, b = self._centred[rows], self._centred[columns]
        a_squares, b_squares = a * a, b * b
        variances = np.maximum(a_squares.sum(axis=1)[:, None] + b_squares.sum(axis=1) - 2 * a @ b.T, 0)
        cubes = np.vecdot(a, a_squares)[:, None] - np.vecdot(b, b_squares) + 3 * (a @ b_squares.T - a_squares @ b.T)
        z = (self._means[rows, None] - self._means[columns]) / np.sqrt(variances)
        # Gaffke's test is stronger than a z-test only if the leads are skewed to the right (Cornish-Fisher).
        skews = np.fmin(np.fmax(cubes / variances**1.5, 0), 1)
        return np.nan_to_num(np.where((z > 0) & np.isfinite(z), z + skews * (2 * z * z + 1) / 6, z), copy=False)


@lru_cache(maxsize=256)
def _rule_at_zero(better: Tail, worse: Tail, goal: Goal, n: int, log_alpha: float) -> tuple[float, float] | None:
    """The level and the bias with which `MeanAbove` tests a mean lead of 0, or None if it uses another test."""
    tail = lead_tail(better, worse, goal)
    (level, bias, reach), depth_of_floor = clipping_for(tail, n, log_alpha), -tail.support[0]
    if depth_of_floor <= 0 or not clipping_is_narrowest(tail, n, log_alpha):
        return None
    return (depth_of_floor, 0.0) if depth_of_floor <= reach else (level, bias)


def least_promising_z(log_alpha: float) -> float:
    """The z-score at or below which a test at this level has next to no chance."""
    return max(-_WORTH_TESTING * float(special.ndtri_exp(log_alpha)), 0.0)
