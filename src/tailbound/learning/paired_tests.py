"""Tests that one model is better than another, on their differences. Proof: docs/proofs/selection.md."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from ..assumptions import Difference, Tail
from ..core.arrays import Floats
from ..core.checks import Goal
from ..inference.fixed.mean_above import MeanAbove
from ..inference.summaries.summary import Summary

# A pair whose z-score is below this share of the critical one is not tested. Any share is valid.
_WORTH_TESTING = 0.7


def lead_tail(better: Tail, worse: Tail, goal: Goal) -> Tail:
    """The assumption on how far one model's value is ahead of another's."""
    return Difference(worse, better) if goal == "max" else Difference(better, worse)


class PairedTests:
    """Models are named by their places. The tests are tuned for `log_alpha`, which must not depend on the data."""

    def __init__(self, values: Floats, tails: Mapping[int, Tail], goal: Goal, log_alpha: float) -> None:
        self._tails, self._goal, self._log_alpha = tails, goal, log_alpha
        self._merits = values if goal == "max" else -values
        self._means = self._merits.mean(axis=1)
        self._centred = self._merits - self._means[:, None]
        self._scatters = np.einsum("ij,ij->i", self._centred, self._centred)

    def best_first(self, models: Sequence[int]) -> list[int]:
        return sorted(models, key=lambda model: -self._means[model])

    def log_p(self, better: int, worse: int) -> float:
        """A valid log p-value of "`better` is no better than `worse`"."""
        return self._test(better, worse)[0].log_p(0.0)

    def lead_beyond(self, better: int, worse: int, enough: float) -> tuple[bool, float]:
        """Whether `better` is shown to be ahead, and a lower limit for its lead that is at most `enough` <= 0.

        One p-value settles most pairs, where the limit itself takes several.
        """
        test, lead = self._test(better, worse)
        is_promising = self.z_scores([better], [worse]).item() > least_promising_z(self._log_alpha)
        if is_promising and test.log_p(0.0) <= self._log_alpha:
            return True, enough
        if enough < 0 and test.log_p(enough) <= self._log_alpha:
            return False, enough
        limit = min(test.limit(), lead.mean)
        return limit > 0, min(limit, enough)

    def _test(self, better: int, worse: int) -> tuple[MeanAbove, Summary]:
        lead = Summary.of_checked(self._merits[better] - self._merits[worse])
        tail = lead_tail(self._tails[better], self._tails[worse], self._goal)
        return MeanAbove(lead.bins, tail, self._log_alpha), lead

    def z_scores(self, better: Sequence[int], worse: Sequence[int]) -> Floats:
        """Each lead in standard errors. They only say which tests to run, and never decide one."""
        rows, columns = list(better), list(worse)
        products = self._centred[rows] @ self._centred[columns].T
        scatters = np.maximum(self._scatters[rows, None] + self._scatters[columns] - 2 * products, 0)
        with np.errstate(all="ignore"):
            leads = self._means[rows, None] - self._means[columns]
            return np.nan_to_num(leads * self._centred.shape[1] / np.sqrt(scatters), copy=False)


def least_promising_z(log_alpha: float) -> float:
    """The z-score at or below which a test at this level has next to no chance."""
    return max(-_WORTH_TESTING * float(special.ndtri_exp(log_alpha)), 0.0)
