"""The survival curve that `SubWeibull` and each side of `TwoSided` state. Proof: docs/proofs/assumptions.md."""

import math
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from ..numerics.special import log_upper_gamma


class WeibullCurve(NamedTuple):
    """Bounds for a distance D ≥ 0 with P(D ≥ t) ≤ c·exp(−(t/sigma)^gamma) at every t > 0. c may be below 1."""

    gamma: float
    sigma: float
    log_c: float

    def log_survival(self, t: Floats) -> Floats:
        return np.where(t > 0, self.log_c - (t / self.sigma) ** self.gamma, max(self.log_c, 0.0))

    def distance(self, log_p: Floats) -> Floats:
        """The t at which `log_survival` is log_p."""
        return np.asarray(self.sigma * np.maximum(self.log_c - log_p, 0) ** (1 / self.gamma))

    def log_overshoot(self, y: Floats) -> Floats:
        """At least log E(D − y)₊."""
        # The survival bound is 1 up to the knee, and the integral beyond it is an incomplete gamma function.
        knee = self.distance(np.zeros(()))
        exponent = np.maximum((y / self.sigma) ** self.gamma, self.log_c)
        log_factor = self.log_c + math.log(self.sigma / self.gamma)
        return np.logaddexp(log_factor + log_upper_gamma(1 / self.gamma, exponent), np.log(np.maximum(knee - y, 0)))

    def mean_square(self) -> float:
        """At least E D²."""
        log_moment = self.log_c + log_upper_gamma(1 + 2 / self.gamma, max(self.log_c, 0.0))
        with np.errstate(over="ignore"):
            return float(np.exp(2 * math.log(self.sigma) + log_moment))
