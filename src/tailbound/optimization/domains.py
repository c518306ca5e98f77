"""The closed convex sets on which SGD runs. Distances are Euclidean."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core import checks
from ..core.arrays import Floats
from ..core.errors import AssumptionViolated, TailboundError
from ..core.text import exact
from .vectors import as_vector, frozen, length, squared_lengths

# How far outside, in diameters, a point may lie: room for an optimiser that works in float32.
TOLERANCE = 1e-6
_LARGEST_SIMPLEX = 10**8


class Domain(ABC):
    """A closed convex set, with a point `center` inside it and a bound `diameter` on its distances.

    Its arrays are read-only, because certificates stand on them. Start a loop from `center.copy()`.
    """

    center: Floats
    diameter: float

    @property
    def dimension(self) -> int:
        """The number of coordinates of a point."""
        return len(self.center)

    def project(self, x: ArrayLike) -> Floats:
        """The point of the set that is nearest to x."""
        return self.nearest(as_vector(x, "x", self.dimension).copy())

    def require_inside(self, x: ArrayLike, name: str) -> Floats:
        """x as a vector, or an error that calls it `name` if it is not in the set."""
        point = as_vector(x, name, self.dimension)
        distance = length(self.nearest(point.copy()) - point)
        if distance > TOLERANCE * self.diameter + 4 * math.ulp(length(self.center)):
            raise TailboundError(f"{name} lies {distance:.3g} outside the domain. Use domain.project to move it in.")
        return point

    def premises(self) -> list[str]:
        """What a certificate must take on trust about this set, as clauses."""
        return []

    @abstractmethod
    def nearest(self, x: Floats) -> Floats:
        """`project` for a checked vector, which it may overwrite."""

    @abstractmethod
    def farthest(self, x: Floats) -> Floats:
        """At least the distance from x, a point of the set, to any other; or that for each row of x."""

    @abstractmethod
    def steepest_drop(self, slope: Floats) -> float:
        """At least the largest ⟨slope, center − u⟩ over the points u of the set."""


class Ball(Domain):
    """The points within `radius` of the vector `center`.

    Parameters
    ----------
    center : array_like
        It also sets the number of coordinates.
    radius : float
        Above 0.

    Raises
    ------
    TailboundError
        If the centre is not a finite vector, or the radius is not above 0.

    Examples
    --------
    >>> Ball([0, 0], 5).project([6, 8])
    array([3., 4.])
    """

    def __init__(self, center: ArrayLike, radius: float) -> None:
        self.center = frozen(as_vector(center, "center"))
        self.radius = checks.scale("radius", radius)
        self.diameter = 2 * self.radius
        self._shifted = bool(self.center.any())

    def nearest(self, x: Floats) -> Floats:
        offset = x - self.center if self._shifted else x
        distance = length(offset)
        if distance <= self.radius:
            return x
        offset *= self.radius / distance
        return offset + self.center if self._shifted else offset

    def farthest(self, x: Floats) -> Floats:
        return np.sqrt(squared_lengths(x - self.center if self._shifted else x)) + self.radius

    def steepest_drop(self, slope: Floats) -> float:
        return self.radius * length(slope)

    def __repr__(self) -> str:
        return f"Ball(center={self.center}, radius={self.radius!r})"


class Box(Domain):
    """The points with low ≤ x ≤ high in every coordinate.

    Parameters
    ----------
    low, high : array_like
        Finite ends. One of the two may be a single number.

    Raises
    ------
    TailboundError
        If the ends cross, or differ in their number of coordinates.

    Examples
    --------
    >>> Box(0, [1, 2]).project([-1, 3])
    array([0., 2.])
    """

    def __init__(self, low: ArrayLike, high: ArrayLike) -> None:
        floor, ceiling = as_vector(low, "low"), as_vector(high, "high")
        if len(floor) != len(ceiling) and min(len(floor), len(ceiling)) > 1:
            raise TailboundError(
                f"low has {len(floor)} coordinates and high {len(ceiling)}. Give both the same number."
            )
        self.low, self.high = map(frozen, np.broadcast_arrays(floor, ceiling))
        if (crossed := self.low > self.high).any():
            raise TailboundError(f"low is above high in coordinate {crossed.argmax()} (counting from 0). Swap them.")
        self.center = frozen((self.low + self.high) / 2)
        self.diameter = checks.scale("the distance from low to high", length(self.high - self.low))

    def nearest(self, x: Floats) -> Floats:
        return np.minimum(np.maximum(x, self.low, out=x), self.high, out=x)

    def farthest(self, x: Floats) -> Floats:
        return np.sqrt(squared_lengths(np.maximum(x - self.low, self.high - x)))

    def steepest_drop(self, slope: Floats) -> float:
        return float(slope @ (self.center - np.where(slope > 0, self.low, self.high)))

    def __repr__(self) -> str:
        return f"Box(low={self.low}, high={self.high})"


class Simplex(Domain):
    """The vectors of weights that are not negative and sum to 1.

    Parameters
    ----------
    dimension : int
        The number of weights, from 2 to 100 million.

    Raises
    ------
    TailboundError
        If the dimension is out of that range.

    Examples
    --------
    >>> Simplex(3).project([1, 0.5, -2])
    array([0.75, 0.25, 0.  ])
    """

    def __init__(self, dimension: int) -> None:
        size = checks.count("dimension", dimension, least=2)
        if size > _LARGEST_SIMPLEX:
            checks.refuse("dimension", dimension, f"at most {_LARGEST_SIMPLEX:,}")
        self.center = frozen(np.full(size, 1 / size))
        self.diameter = math.sqrt(2)
        self._ranks = np.arange(1.0, size + 1)

    def nearest(self, x: Floats) -> Floats:
        descending = np.sort(x)[::-1]
        # A common shift changes nothing, and without it a huge coordinate would swallow the 1 below.
        top = descending[0]
        x -= top
        x -= ((np.cumsum(descending - top) - 1) / self._ranks).max()
        return np.maximum(x, 0, out=x)

    def farthest(self, x: Floats) -> Floats:
        return np.sqrt(squared_lengths(x) + 1 - 2 * x.min(axis=-1))

    def steepest_drop(self, slope: Floats) -> float:
        return float(slope @ self.center - slope.min())

    def __repr__(self) -> str:
        return f"Simplex({self.dimension})"


class ConvexSet(Domain):
    """Your own closed convex set.

    Parameters
    ----------
    project : callable
        The exact Euclidean projection onto the set.
    diameter : float
        A bound on the distance between any two of its points.
    center : array_like
        SGD starts at the projection of this point.

    Raises
    ------
    AssumptionViolated
        When `project` is seen to return points that are more than `diameter` apart.

    Examples
    --------
    >>> quarter_disc = ConvexSet(lambda x: Ball([0, 0], 1).project(np.maximum(x, 0)), diameter=2**0.5, center=[0, 0])
    >>> quarter_disc.project([-1, 3])
    array([0., 1.])
    """

    def __init__(self, project: Callable[[Floats], Any], *, diameter: float, center: ArrayLike) -> None:
        if not callable(project):
            checks.refuse("project", project, "a function from a point to the nearest point of the set")
        self._project = project
        self.diameter = checks.scale("diameter", diameter)
        self.center = frozen(self._projected(as_vector(center, "center").copy()))

    def _projected(self, x: Floats) -> Floats:
        return as_vector(self._project(x), "the result of project", len(x)).copy()

    def nearest(self, x: Floats) -> Floats:
        point = self._projected(x)
        if (distance := length(point - self.center)) > self.diameter * (1 + TOLERANCE):
            raise AssumptionViolated(
                f"project returned two points {distance:.4g} apart, but diameter is {self.diameter:g}. Raise diameter."
            )
        return point

    def farthest(self, x: Floats) -> Floats:
        return np.full(x.shape[:-1], self.diameter)

    def premises(self) -> list[str]:
        return [f"project is exact for a convex set of diameter at most {exact(self.diameter)}"]

    def steepest_drop(self, slope: Floats) -> float:
        # The projection of a far point is almost the lowest one. Proof: docs/proofs/gap-certificate.md.
        if (steepness := length(slope)) == 0:
            return 0.0
        diameters = 1000
        lowest = self.nearest(self.center - slope / steepness * (diameters * self.diameter))
        return float(slope @ (self.center - lowest)) + steepness * self.diameter / (4 * diameters)

    def __repr__(self) -> str:
        return f"ConvexSet({self._project!r}, diameter={self.diameter!r}, center={self.center})"


def require_domain(domain: object) -> Domain:
    if not isinstance(domain, Domain):
        checks.refuse("domain", domain, "a Ball, Box, Simplex or ConvexSet(project, diameter=, center=)")
    if 4 * math.ulp(offset := length(domain.center)) > TOLERANCE * domain.diameter:
        raise TailboundError(
            f"The domain is {domain.diameter:.3g} wide but {offset:.3g} from 0, where steps are lost to rounding. "
            "Shift the variables so that its center is near 0."
        )
    return domain
