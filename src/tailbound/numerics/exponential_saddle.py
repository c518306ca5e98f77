"""P(Σ aᵢEᵢ ≤ c·E₀), bounded from above in closed form at the saddle point. Proof: docs/proofs/contour.md.

It takes a few passes over unsorted coefficients, and is within a few percent where many of them share the variance.
"""

import math
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from .exponential_hull import ROUNDING, ROUNDING_OF_TERMS
from .margins import nudged_down

# Speed only: any τ in (0, 1/c) is valid.
_NEAREST_TO_POLE = 0.9
_MOST_STEPS, _SMALL_LOSS = 4, 0.1


class RoughBound(NamedTuple):
    """The log of an upper bound, and about the most by which that may be too high. The excess is not a bound."""

    log: float
    excess: float


@np.errstate(all="ignore")
def bound_at_saddle(coefficients: Floats) -> RoughBound:
    """For c = 1, and coefficients that are at least −1."""
    total, energy = float(coefficients.sum()), float(coefficients @ coefficients)
    if not (total > 0 and 0 < energy < math.inf):
        return RoughBound(0.0, math.inf)
    moved = min(total / energy + 1 / total, _NEAREST_TO_POLE)
    for _ in range(_MOST_STEPS):
        tau = moved
        factors = 1 + tau * coefficients
        pulls = coefficients / factors
        variance = float(pulls @ pulls)
        gradient, curvature = float(pulls.sum()) + 1 / tau - 1 / (1 - tau), variance + 1 / (1 - tau) ** 2
        moved, loss = min(max(tau + gradient / curvature, tau / 2), _NEAREST_TO_POLE), gradient * gradient / curvature
        if loss < _SMALL_LOSS or moved == tau:
            break
    greatest = max(float(pulls.max()), -float(pulls.min()))
    rounding = ROUNDING + ROUNDING_OF_TERMS * len(coefficients) * (1 + tau * math.sqrt(energy))
    log_m = rounding - float(np.log(factors).sum())
    spread = nudged_down(variance, ROUNDING) - 2 * greatest * greatest
    if not spread > 0:
        return RoughBound(min(log_m, 0.0), math.inf)
    log_p = log_m - math.log(max(tau * (1 - tau) * math.sqrt(2 * math.pi * spread), 1))
    return RoughBound(min(log_p, 0.0), loss + (2 * greatest * greatest + tau**-2 + (1 - tau) ** -2) * 2 / spread)
