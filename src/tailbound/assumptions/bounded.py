"""Assumptions of a sure range."""

import math
from dataclasses import dataclass, replace
from typing import Self

from ..core import checks
from ..core.text import exact
from .base import Tail


@dataclass(frozen=True, repr=False)
class Bounded(Tail):
    """low ≤ X ≤ high.

    Parameters
    ----------
    low, high : float
        The least and the greatest value that is possible, and not merely seen.
    estimated : bool, default False
        Whether the numbers come from data, so that no result is a guarantee.

    Raises
    ------
    TailboundError
        If a parameter is out of range.

    Examples
    --------
    >>> import tailbound as tb
    >>> tb.Bounded(0, 1).scaled(-100)
    Bounded(low=-100.0, high=0.0)
    """

    low: float
    high: float
    kind = "bounded"

    def __post_init__(self) -> None:
        self._store(low=checks.finite("low", self.low) + 0.0, high=checks.finite("high", self.high) + 0.0)
        if self.high <= self.low:
            checks.refuse("high", self.high, f"above low ({exact(self.low)})")
        checks.scale("high - low", self.high - self.low)

    @property
    def support(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def variance_bound(self) -> float:
        return self.noise_radius**2 / 4

    @property
    def variance_proxy(self) -> float:
        return self.variance_bound

    def clip_level(self, price: float) -> float:
        # The range is all that is known, and it needs no clipping.
        return math.nextafter(self.noise_radius, math.inf)

    def within(self, low: float | None = None, high: float | None = None) -> "Bounded":
        floor, ceiling = super().within(low, high).support
        return replace(self, low=floor, high=ceiling)

    def _scaled(self, factor: float) -> Self:
        low, high = sorted((factor * self.low, factor * self.high))
        return replace(self, low=low, high=high)

    def describe(self) -> str:
        return f"every value lies between {exact(self.low)} and {exact(self.high)}"


@dataclass(frozen=True, repr=False)
class BoundedNoise(Tail):
    """|X − E[X]| ≤ radius; for vectors, the norm.

    Parameters
    ----------
    radius : float
        The greatest distance from the mean that is possible.
    estimated : bool, default False
        Whether the numbers come from data, so that no result is a guarantee.

    Raises
    ------
    TailboundError
        If a parameter is out of range.

    Examples
    --------
    >>> import tailbound as tb
    >>> tb.BoundedNoise(2).variance_bound
    4.0
    """

    radius: float
    kind = "boundednoise"
    bounds_norm = True

    def __post_init__(self) -> None:
        self._store(radius=checks.scale("radius", self.radius))

    @property
    def noise_radius(self) -> float:
        return self.radius

    @property
    def variance_bound(self) -> float:
        return self.radius**2

    def _scaled(self, factor: float) -> Self:
        return replace(self, radius=abs(factor) * self.radius)

    def describe(self) -> str:
        return f"no value is more than {exact(self.radius)} from the mean"
