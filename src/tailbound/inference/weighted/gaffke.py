"""Gaffke's test on many samples at once, inverted over a box of their own limits. Proof: docs/proofs/weighted.md.

Everything here is a lower limit. A *gap* is how far a tested sum lies below the estimate.
"""

import math

import numpy as np

from ...core.arrays import Floats
from ...numerics.exponential_box import CutBox, bound_over_box
from ...numerics.margins import nudged_down, nudged_up
from ...numerics.roots import SLACK
from ..comparison.pooled.terms import expected_gap, last_rejected
from .box import Box
from .groups import Clips
from .plan import pooled_clipping_levels, worth_pooling

# Validity: room for the rounding of the estimate, as a share of the terms that cancel in it.
_ROUNDING = 1e-15


class SumTest:
    """The evidence that Σ weight·mean is not low. The weights are positive, and must not depend on the data."""

    @np.errstate(all="ignore")
    def __init__(self, box: Box, weights: Floats, log_edge: float, log_alpha: float) -> None:
        self._log_alpha, self._unit = log_alpha, float(weights.max())
        weights = weights / self._unit
        levels, biases = pooled_clipping_levels(box.tails, box.sizes, weights, log_alpha)
        pooled = worth_pooling(box.tails, box.sizes, weights, levels, log_edge, log_alpha)
        # What the sum would be if each pooled mean were its estimate, and each other one its lower edge.
        parts = np.append(weights * box.origins, (weights * box.lows)[~pooled])
        self._start = math.fsum(parts) - _ROUNDING * float(np.abs(parts).sum())
        self._groups = box.groups.chosen(pooled)
        self._clips = Clips(levels[pooled], biases[pooled], box.floors[pooled])
        self._weights, self._sizes = weights[pooled], box.sizes[pooled]
        self._lows, self._highs = box.lows[pooled], box.highs[pooled]
        self._widest_gap = -float(self._weights @ self._lows)

    @np.errstate(all="ignore")
    def limit(self) -> float:
        """Every point of the box with a smaller sum is rejected."""
        gap = self._widest_gap
        if 0 < gap < math.inf:
            guess, error = self._expected_gap()
            gap = -last_rejected(lambda shift: self._log_p(-shift), self._log_alpha, (-gap, 0.0), -guess, error)
        return self._unit * (self._start - nudged_up(gap))

    def log_p(self, total: float) -> float:
        """At least the log of the p-value of every point of the box whose sum is at most `total`."""
        gap = nudged_down(self._start - total / self._unit)
        if not (gap > 0 and self._widest_gap < math.inf):
            return 0.0
        return -math.inf if gap > self._widest_gap else self._log_p(gap)

    @np.errstate(all="ignore")
    def _log_p(self, gap: float) -> float:
        groups, weights = self._groups, self._weights
        # A point can be raised to the plane of this gap, where the others' edges leave each mean only so much room.
        room = SLACK * self._widest_gap
        highs = np.minimum(self._highs, self._lows + (self._widest_gap - gap + room) / weights)
        lows = np.maximum(self._lows, highs - (nudged_up(max(float(weights @ highs) + gap, 0.0)) + room) / weights)
        means, spreads, reaches, moving, depths = groups.coefficients(self._clips, lows, highs)
        factors = weights / self._sizes
        of_groups = factors[groups.owners]
        box = CutBox(
            starts=groups.starts,
            counts=groups.counts,
            means=of_groups * means,
            spreads=of_groups * spreads,
            reaches=of_groups * reaches,
            moving=moving,
            spans=weights * (highs - lows),
            budget=room - gap - float(weights @ lows),
            depth=float((factors * depths).max()),
        )
        return bound_over_box(box, self._log_alpha)

    def _expected_gap(self) -> tuple[float, float]:
        """About where the limit lies, and the standard error that the test sees. They only guide the search."""
        groups, factors, centre = self._groups, self._weights / self._sizes, np.zeros_like(self._lows)
        (means, _), spreads, _, _, depths = groups.coefficients(self._clips, centre, centre)
        scaled = factors[groups.owners] * np.hypot(np.sqrt(groups.counts) * means, spreads)
        bias = -float(factors @ groups.totals(groups.counts * means))
        return expected_gap(float(np.hypot.reduce(scaled)), float((factors * depths).max()), bias, self._log_alpha)
