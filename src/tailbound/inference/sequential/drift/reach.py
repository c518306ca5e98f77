"""How far rows fall below a fixed centre, from an assumption's survival bound alone. Proof: docs/proofs/drift.md.

`Tail.shortfall` will not do: it may use that the noise has mean 0, and a centre is no row's mean.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ....assumptions import Tail
from ....core.arrays import Floats
from ....numerics.margins import nudged_up
from .difference import about_a_centre

_DISTANCES = np.append(0, 2.0 ** np.arange(-8, 50, 1 / 32))
# Tunes the width only: the boldest bet clips where a unit of depth saves this much bias.
_FIRST_PRICE = 0.12


class Reach:
    """Lengths are in units of the assumption's `noise_scale`, which the caller gives so that both sides share it."""

    def __init__(self, tail: Tail, unit: float) -> None:
        span = tail.support[1] - tail.support[0]
        distances = _DISTANCES * unit
        # Between two ends, the survival bound past half of their span may count on the centre being the mean.
        survival = np.where(distances < span, tail.survival_below(np.minimum(distances, span / 2)), 0)
        survival = np.maximum.accumulate(survival[::-1])[::-1]
        # Beyond the table the survival is at most both its last entry and variance/t².
        beyond = 2 * math.sqrt(survival[-1]) * math.sqrt(tail.variance_bound) / unit if survival[-1] else 0.0
        steps = np.append(survival[:-1] * np.diff(_DISTANCES), beyond)
        self._integrals = nudged_up(steps[::-1].cumsum()[::-1])
        #: At least how far a row's expected value is below the centre.
        self.of_means = float(self._integrals[0])
        self.first_level = float(_DISTANCES[np.argmin(self._integrals + _FIRST_PRICE * _DISTANCES)])

    def shortfall(self, depth: ArrayLike) -> Floats:
        """At least E(centre − depth − X)₊, for a depth of either sign. It is convex, and falls as the depth grows."""
        depth = np.asarray(depth, dtype=np.float64)
        return np.asarray(np.interp(depth, _DISTANCES, self._integrals) - np.minimum(depth, 0))


@lru_cache(maxsize=256)
def reaches(tail: Tail) -> dict[int, Reach]:
    """For a sign of 1, the reach of X below the centre; for −1, that of −X, which is X's above it."""
    centred = about_a_centre(tail)
    return {1: Reach(centred, tail.noise_scale), -1: Reach(centred.mirrored, tail.noise_scale)}
