"""What every inequality answers."""

import math
from abc import ABC, abstractmethod

from ..core.checks import Side


class DoesNotApply(Exception):
    """An inequality needs something that the assumption does not give. The message names it."""


class Inequality(ABC):
    """A tail bound and its inverse. Either may be vacuous: a log-probability above 0, or an infinite radius."""

    @abstractmethod
    def radius(self, log_delta: float, side: Side) -> float: ...

    @abstractmethod
    def log_probability(self, t: float, side: Side) -> float:
        """For 0 < t < ∞."""


def log_sides(side: Side) -> float:
    """The log of the number of sides that a union bound must cover."""
    return math.log(2) if side == "two-sided" else 0.0


class Symmetric(Inequality):
    """P(deviation ≥ t) ≤ exp(−exponent(t)), on either side."""

    @abstractmethod
    def exponent(self, t: float) -> float: ...

    @abstractmethod
    def deviation(self, exponent: float) -> float: ...

    def radius(self, log_delta: float, side: Side) -> float:
        return self.deviation(log_sides(side) - log_delta)

    def log_probability(self, t: float, side: Side) -> float:
        return log_sides(side) - self.exponent(t)
