"""The weakest assumption that still gives an interval."""

from dataclasses import dataclass, replace
from typing import Self

from ..core import checks
from ..core.text import exact
from .base import Tail


@dataclass(frozen=True, repr=False)
class FiniteVariance(Tail):
    """Var X ≤ variance, and nothing more. It allows heavy tails, at a cost in width that does not fade with n.

    Parameters
    ----------
    variance : float
        A bound on the variance, which is the square of the standard deviation.
    estimated : bool, default False
        Whether the numbers come from data, so that no result is a guarantee.

    Raises
    ------
    TailboundError
        If a parameter is out of range.

    Examples
    --------
    >>> import tailbound as tb
    >>> round(float(tb.FiniteVariance(4).survival(20)), 6)
    0.01
    """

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
