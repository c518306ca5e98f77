"""One sample's rows of a ratio EN/ED, and its own limits. Proof: docs/proofs/ratio.md."""

import math
from typing import NamedTuple, Self

import numpy as np

from ....numerics.exponential_hull import bound_over_hulls
from ..pooled.clipping import RatioClip, RatioTails, ratio_clip
from ..pooled.region import Range
from ..pooled.residuals import Residuals
from ..pooled.terms import SampleTerms, expected_gap, last_rejected, log_chance_negative


class RatioRows(NamedTuple):
    """Rows whose denominators have a positive mean, with what is assumed of them."""

    rows: Residuals
    tails: RatioTails

    def negated(self) -> Self:
        """The same with −N in place of N, so that a lower limit becomes an upper one."""
        return type(self)(self.rows.negated(), self.tails.negated())

    def box(self, log_edge: float) -> Range:
        """Limits that hold the estimate, each wrong with probability at most exp(log_edge)."""
        return self.lower_limit(log_edge), 0.0 - self.negated().lower_limit(log_edge)

    @np.errstate(all="ignore")
    def lower_limit(self, log_alpha: float) -> float:
        rows, floor = self.rows, self.tails.floor
        clip = ratio_clip(self.tails, float(rows.counts.sum()), log_alpha)
        sample = SampleTerms(rows, clip)

        def log_p(r: float) -> float:
            """At least the log of the p-value of every ratio from the floor up to r."""
            tested = np.array([[r]])
            at_r = bound_over_hulls(sample.hulls(tested, np.ones((1, 1))), log_alpha).whole[0]
            return float(np.logaddexp(at_r, self._log_chance_of_a_fall(clip, sample.clipped_groups(tested)[0])))

        gap, error = expected_gap(rows.standard_error, *sample.expected_margin(), log_alpha)
        none_clipped = np.zeros(len(rows.counts), dtype=bool)
        if not gap < math.inf or self._log_chance_of_a_fall(clip, none_clipped) >= log_alpha:
            return min(floor, rows.origin)
        return min(last_rejected(log_p, log_alpha, (floor, rows.origin), rows.origin - gap, error), rows.origin)

    def _log_chance_of_a_fall(self, clip: RatioClip, clipped: np.ndarray) -> float:
        """The chance, over the exponentials, that the test's sum falls as the tested ratio falls."""
        rows = self.rows
        # Levels grow again only where the ratio is negative.
        level, bias = (0.0 if self.tails.floor >= 0 else max(-hinge.negative, 0.0) for hinge in clip)
        means = np.where(clipped, -level, rows.d) - bias
        spreads, reaches = np.where(clipped, 0.0, [rows.d_spreads, rows.d_reaches])
        if level + bias == 0 and rows.least_d >= 0:
            return -math.inf
        return log_chance_negative(rows.counts, means, spreads, reaches, level + bias)
