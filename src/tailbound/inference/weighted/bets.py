"""A test of a weighted sum that needs no box, for many small samples with known ends. Proof: docs/proofs/weighted.md.

A tested sum is held as its *share* of the way from its floor to its ceiling, and so is each row.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from ...core.arrays import Floats
from ...numerics.exponential_box import log_transforms
from ...numerics.exponential_hull import ROUNDING
from ..comparison.pooled.terms import last_rejected
from .box import Term
from .groups import Groups

# Width only: the stakes, as multiples of the best one for the greatest variance; their parts of the wealth, which add
# up to 1; and the most of its wealth that a bet may lose on one row.
_STAKES, _PARTS = np.array([1.15, 2.3, 5.0, 12.0]), np.array([0.42, 0.3, 0.17, 0.11])
_GREATEST_LOSS = 0.95
# Width only: a contrast is centred for values near their floors, middles and ceilings, with these parts of the wealth.
_TILTS, _PARTS_OF_TILTS = np.array([1.0, 0.0, -1.0]), np.array([0.3, 0.6, 0.1])
# Validity: room for rounding, as a share of the terms that cancel.
_ROUNDING = 2e-15


class BetTest:
    """The evidence that Σ weight·mean is not low. The weights are not 0, and must not depend on the data."""

    def __init__(self, terms: Sequence[Term], log_alpha: float) -> None:
        rows = [term.signed_rows() for term in terms]
        floors, ceilings = np.array([term.signed_tail.support for term in terms]).T
        weights, sizes = np.abs([term.weight for term in terms]), np.array([term.summary.n for term in terms])
        ranges, origins = ceilings - floors, np.array([each.origin for each in rows])
        self._floor, self._range = math.fsum(weights * floors), math.fsum(weights * ranges)
        self._rounding = _ROUNDING * (float(weights @ np.abs(floors)) + self._range)
        self._estimate = float(weights @ (origins - floors)) / self._range
        self._log_alpha = log_alpha

        # Each row as a share of its sample's range, and the part of the sum's range that it stands for.
        groups = Groups.of(rows)
        owners, parts = groups.owners, weights * ranges / self._range / sizes
        self._counts, self._parts = groups.counts, parts[owners]
        self._means = (groups.means + (origins - floors)[owners]) / ranges[owners] - _ROUNDING
        self._spreads, self._reaches = groups.spreads / ranges[owners], groups.reaches / ranges[owners]
        self._greatest_error = math.sqrt(sizes @ parts**2) / 2

        # Each sample is centred at the tested share plus an offset. The offsets cancel in the sum.
        negated = np.array([term.weight < 0 for term in terms])
        is_contrast = negated.any() and not negated.all()
        tilts, of_tilts = (_TILTS, _PARTS_OF_TILTS) if is_contrast else (np.zeros(1), np.ones(1))
        offsets = np.where(negated, 1.0, 0.0) - math.fsum((weights * ranges)[negated]) / self._range
        self._offsets, self._mixture = tilts[:, None] * offsets[owners], np.outer(_PARTS, of_tilts)

    def limit(self) -> float:
        """Every smaller sum is rejected."""
        guess = self._estimate - math.sqrt(-2 * self._log_alpha) * self._greatest_error
        share = last_rejected(self._log_p, self._log_alpha, (0.0, self._estimate), guess, self._greatest_error)
        return self._floor + share * self._range - self._rounding

    def log_p(self, total: float) -> float:
        """The log of a p-value of "the sum is at most `total`", which rises with it."""
        share = (total + self._rounding - self._floor) / self._range
        return -math.inf if share < 0 else self._log_p(share) if 0 < share < 1 else 0.0

    def _log_p(self, share: float) -> float:
        return min(ROUNDING - self._log_wealth(share), 0.0)

    @np.errstate(all="ignore")
    def _log_wealth(self, share: float) -> float:
        best = math.sqrt(2 - 2 * self._log_alpha) / self._greatest_error
        centres = share + self._offsets
        greatest = _GREATEST_LOSS / (centres.max(axis=1) * self._parts.max())
        stakes: Floats = np.minimum(_STAKES[:, None] * best, greatest)[:, :, None] * self._parts
        losses = log_transforms(
            self._counts, *(stakes * x for x in (self._means - centres, self._spreads, self._reaches))
        )
        log_wealths = np.fmax(-losses.sum(axis=2), -np.inf)
        return float(special.logsumexp(log_wealths, b=self._mixture))
