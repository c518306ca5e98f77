"""The running sums from which a gap is certified. Proof: docs/proofs/gap-certificate.md."""

import math
import sys

import numpy as np

from ..core.arrays import Floats
from ..core.errors import FALSE_ALARM, AssumptionViolated
from ..core.text import counted
from .domains import TOLERANCE, Domain
from .noise_sums import Epochs
from .oracle import Oracle
from .vectors import length


class Ledger:
    """Three sums over checked points and gradients, in memory that does not grow."""

    def __init__(self, domain: Domain, oracle: Oracle, delta: float, epochs: Epochs) -> None:
        self._domain, self._oracle, self._delta, self._epochs = domain, oracle, delta, epochs
        # Far from 0 the sums would cancel, so there points are measured from the centre.
        self._shifted = length(domain.center) > 100 * domain.diameter
        self._origin = domain.center if self._shifted else np.zeros(domain.dimension)
        self._points, self._gradients = np.zeros(domain.dimension), np.zeros(domain.dimension)
        self._products = self._squares = 0.0
        self.n = 0

    def add(self, x: Floats, gradient: Floats, squared_norm: float) -> None:
        if self._shifted:
            x = x - self._origin
        self._points += x
        self._gradients += gradient
        self._products += gradient.dot(x)
        self._squares += squared_norm
        self.n += 1

    def average(self) -> Floats:
        return self._origin + self._points / self.n

    def gap(self) -> float:
        regret = self._regret()
        total = regret + self.allowance(self.n, self._delta)
        if total < 0 and regret + self.allowance(self.n, min(FALSE_ALARM, self._delta)) < 0:
            raise AssumptionViolated(
                f"After {counted(self.n, 'step')} the gradients put the iterates below the minimum, by more than noise "
                "explains. Check that f is convex and that each gradient is drawn after its point is chosen, "
                "or widen tail."
            )
        return min(max(total / self.n, 0.0), self._oracle.lipschitz * self._domain.diameter)

    def allowance(self, n: int, delta: float) -> float:
        """What noise can hide of the sum of the first n gaps."""
        return self._domain.diameter * (1 + 2 * TOLERANCE) * self._epochs.drift(self._oracle.worst_tail, n, delta)

    def _regret(self) -> float:
        """At least the largest Σ⟨gᵢ, xᵢ − u⟩ over the points u of the domain."""
        domain, mean = self._domain, self._gradients / self.n
        center = domain.center - self._origin
        regret = self._products + self.n * (domain.steepest_drop(mean) - mean @ center)
        # Each term passes through at most n + dimension additions, and the average is rounded to where it lies.
        reach = (self.n + domain.dimension) * (domain.diameter + length(center)) + length(domain.center)
        return float(regret + 4 * sys.float_info.epsilon * reach * math.sqrt(self.n) * math.sqrt(self._squares))
