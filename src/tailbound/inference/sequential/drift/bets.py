"""A mixture of bets on clipped scores, solved for the sum of their expected values. Proof: docs/proofs/drift.md."""

import math
from functools import cache, lru_cache

import numpy as np

from ....core.arrays import Floats
from ..wealth import BOLDNESS
from .grid import FURTHEST, POINTS

#: Bet j clips scores at −LEVELS[j], which is a point of the grid, and stakes STAKES[j]. There are two to an octave.
LEVELS: Floats = POINTS[(POINTS > 2.0**-9) & (POINTS <= FURTHEST)][::2]
STAKES: Floats = BOLDNESS / LEVELS

# These tune the width only. Weight is nearly even over this many bets from the first, and then falls away.
_KNEE = 17
# A horizon moves this share of the weight to the levels around the one that suits it, within a factor of about two.
_PLANNED_SHARE = 2 / 3
_PLANNED_SPREAD = 0.7
_NEWTON_STEPS = 3

#: Room for the rounding of a sum, as a share of the sum of its terms' sizes.
ROUNDING = 1e-11


@cache
def _log_returns() -> Floats:
    return np.log1p(STAKES[:, None] * np.maximum(POINTS, -LEVELS[:, None]))


@lru_cache(maxsize=256)
def prior(first_level: float, planned_level: float | None) -> Floats:
    """The logs of the bets' weights, which add up to 1. Neither level may depend on the data."""
    first = min(int(LEVELS.searchsorted(first_level / 1.2)), len(LEVELS) - 1)
    places = np.arange(len(LEVELS)) - first
    weights = np.where(places >= 0, 1 / (1 + (places / _KNEE) ** 4), 0)
    weights /= weights.sum()
    if planned_level is not None:
        planned_level = float(np.clip(planned_level, LEVELS[first], LEVELS[-1]))
        bump = np.where(places >= 0, np.exp(-0.5 * (np.log(LEVELS / planned_level) / _PLANNED_SPREAD) ** 2), 0.0)
        weights = (1 - _PLANNED_SHARE) * weights + _PLANNED_SHARE * bump / bump.sum()
    with np.errstate(divide="ignore"):
        return np.log(weights)


class Bets:
    """The bets that have weight, up to the level `deepest`. Leaving bets out only lowers the wealth."""

    def __init__(self, scores: Floats, log_weights: Floats, deepest: float) -> None:
        first = int(np.isfinite(log_weights).argmax())
        bets = slice(first, max(first, int(LEVELS.searchsorted(deepest))) + 1)
        self.levels, self._stakes = LEVELS[bets], STAKES[bets]
        log_returns = _log_returns()[bets]
        self._log_wealths = log_weights[bets] + log_returns @ scores - ROUNDING * (1 + np.abs(log_returns) @ scores)

    def least_total(self, biases: Floats, log_alpha: float) -> float:
        """A T such that the wealth is at least 1/α if the scores' expected values add up to T or less.

        `biases[j]` is at least what clipping at level j added to that sum.
        """
        own_totals = (self._log_wealths + log_alpha) / self._stakes - biases * (1 + ROUNDING)
        start, gain = float(own_totals.max()), 0.0
        if not math.isfinite(start):
            return -math.inf
        # One bet alone has won at this start. The log of the wealth is convex, so Newton's steps never pass the root.
        for _ in range(_NEWTON_STEPS):
            wealths = np.exp(self._stakes * (own_totals - start - gain))
            wealth = float(wealths.sum())
            gain += math.log(wealth) * wealth / float(wealths @ self._stakes)
        return start + gain
