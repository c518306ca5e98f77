"""Assumptions of a sure range."""

import math
from dataclasses import dataclass, replace
from typing import Self

from ..core import checks
from ..core.errors import TailboundError
from ..core.text import exact
from .base import Tail


@dataclass(frozen=True, repr=False)
class Bounded(Tail):
    """Every value lies between two ends.

    An end that you do not know may be infinite, for a mean or a comparison at one look. A floor alone gives a mean its
    lower limit, and the result's `ceilings` say what follows from each possible ceiling.

    Parameters
    ----------
    low, high : float
        With low < high.
    estimated : bool
        Whether the ends were read off data, so that results are not guaranteed.

    Raises
    ------
    TailboundError
        If high is not above low, or an estimated range has an infinite end.

    Examples
    --------
    >>> Bounded(0, 1).scaled(-100)
    Bounded(low=-100.0, high=0.0)
    """

    low: float
    high: float
    kind = "bounded"

    def __post_init__(self) -> None:
        self._store(low=checks.number("low", self.low) + 0.0, high=checks.number("high", self.high) + 0.0)
        if self.high <= self.low:
            checks.refuse("high", self.high, f"above low ({exact(self.low)})")
        if not self.is_open:
            checks.scale("high - low", self.high - self.low)
        elif self.estimated:
            raise TailboundError("An estimated range needs both ends. With one end alone, that end must be known.")

    @property
    def is_open(self) -> bool:
        return math.isinf(self.low) or math.isinf(self.high)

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
        if math.isinf(self.high):
            return "the mean exists" if math.isinf(self.low) else f"no value is below {exact(self.low)}"
        if math.isinf(self.low):
            return f"no value is above {exact(self.high)}"
        return f"every value lies between {exact(self.low)} and {exact(self.high)}"


@dataclass(frozen=True, repr=False)
class BoundedNoise(Tail):
    """No value is farther than `radius` from the mean; for vectors, in norm.

    Parameters
    ----------
    radius : float
        At least 0. A radius of 0 says that there is no noise, as for exact gradients.
    estimated : bool
        Whether the radius was read off data, so that results are not guaranteed.

    Raises
    ------
    TailboundError
        If the radius is negative or not finite.

    Examples
    --------
    >>> BoundedNoise(2).variance_bound
    4.0
    >>> BoundedNoise(0).describe()
    'there is no noise'
    """

    radius: float
    kind = "boundednoise"
    bounds_norm = True

    def __post_init__(self) -> None:
        is_exact = checks.at_least("radius", self.radius, 0) == 0
        self._store(radius=0.0 if is_exact else checks.scale("radius", self.radius))

    @property
    def noise_radius(self) -> float:
        # Methods divide by the noise's size. The least size that they take is a true bound on no noise, too.
        return max(self.radius, 1 / checks.LARGEST)

    @property
    def variance_bound(self) -> float:
        return self.noise_radius**2

    def _scaled(self, factor: float) -> Self:
        return replace(self, radius=abs(factor) * self.radius)

    def describe(self) -> str:
        if self.radius == 0:
            return "there is no noise"
        return f"no value is more than {exact(self.radius)} from the mean"


def is_noiseless(tail: object) -> bool:
    """Whether `tail` is `BoundedNoise(0)`, whose `noise_radius` is kept above 0 for methods that divide by it."""
    return isinstance(tail, BoundedNoise) and tail.radius == 0


def sure_radius(tail: Tail) -> float:
    """`noise_radius` as a user should see it."""
    return 0.0 if is_noiseless(tail) else tail.noise_radius
