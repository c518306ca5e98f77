"""The weakest assumption that still gives an interval."""

from dataclasses import dataclass, replace
from typing import Self

from ..core import checks
from ..core.text import exact
from .base import Tail


@dataclass(frozen=True, repr=False)
class FiniteVariance(Tail):
    """Var X ≤ variance, and nothing more."""

    variance: float
    kind = "finitevariance"

    def __post_init__(self) -> None:
        self._store(variance=checks.scale("variance", self.variance, power=2))

    @property
    def variance_bound(self) -> float:
        return self.variance

    def _scaled(self, factor: float) -> Self:
        return replace(self, variance=factor * factor * self.variance)

    def describe(self) -> str:
        return f"the variance is at most {exact(self.variance)}"
