"""Continuous laws of vectors: the normal, and a radius times a direction. Proofs: docs/proofs/reduction.md.

A vector needs more randomness than one uniform number gives, so that number seeds a generator.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core import checks
from ..core.arrays import Floats, as_floats
from ..core.errors import TailboundError
from .laws import Answer, Law, Top, atoms_of, functions_of, partial_mean
from .normal_norm import NormalNorm

_UNIT_TOLERANCE = 1e-9
_remember = lru_cache(maxsize=64)


def _generator(u: float) -> np.random.Generator:
    return np.random.default_rng(int(u * 2**53))


def _checked_vector(name: str, data: ArrayLike, dimension: int | None = None) -> Floats:
    vector = np.array(as_floats(data, name), ndmin=1)
    if vector.ndim != 1 or not vector.size or not np.isfinite(vector).all() or dimension not in (None, len(vector)):
        checks.refuse(name, vector.tolist(), "a finite vector" + (f" of {dimension} coordinates" if dimension else ""))
    return vector


class Radial:
    """The distribution of center + radius·direction, where the direction is a unit vector independent of the radius.

    An oracle of `couple` may return it.

    Parameters
    ----------
    center : array_like
        It also sets the number of coordinates.
    radius : SciPy distribution
        It takes no negative values, and has a finite mean.
    direction : callable, optional
        Draws a vector of Euclidean norm 1, using only the `numpy.random.Generator` that it is given. By default the
        direction is uniform on the sphere.
    direction_mean : array_like, optional
        The mean of `direction`, which must be given with it. It is 0 if opposite directions are equally likely.

    Attributes
    ----------
    mean : ndarray
        The mean of the distribution.

    Raises
    ------
    TailboundError
        If the radius can be negative, or `direction` comes without its mean.

    Examples
    --------
    >>> from scipy import stats
    >>> Radial([1, 0], stats.expon(scale=2), direction=lambda rng: [0, 1], direction_mean=[0, 1]).mean
    array([1., 2.])
    """

    def __init__(
        self,
        center: ArrayLike,
        radius: Any,
        *,
        direction: Callable[[np.random.Generator], ArrayLike] | None = None,
        direction_mean: ArrayLike | None = None,
    ) -> None:
        if not hasattr(radius, "cdf"):
            checks.refuse("radius", radius, "a SciPy distribution")
        if direction is not None and not callable(direction):
            checks.refuse("direction", direction, "a function from a random generator to a unit vector")
        if (direction is None) != (direction_mean is None):
            raise TailboundError("Give direction and direction_mean together. A symmetric direction has the mean 0.")
        self.center, self.radius, self.direction = _checked_vector("center", center), radius, direction
        self.direction_mean = np.zeros_like(self.center)
        if direction_mean is not None and not np.array_equal(direction_mean, 0):
            self.direction_mean = _checked_vector("direction_mean", direction_mean, len(self.center))
        if np.linalg.norm(self.direction_mean) > 1 + _UNIT_TOLERANCE:
            checks.refuse("direction_mean", self.direction_mean.tolist(), "a vector of norm at most 1")
        self.mean = self.center + _read_radius(radius).mean * self.direction_mean


class _Radius:
    def __init__(self, distribution: Any) -> None:
        self.functions = functions_of(distribution)
        if self.functions.cdf(-math.ulp(0)) > 0:
            raise TailboundError("radius can be negative. Give a distribution of lengths, such as stats.expon().")
        self.mean = self.functions.mean
        self.reach = cache(lambda p: float(self.functions.isf(p)))
        self.top_excess, self._distribution = cache(self._top_excess), distribution

    def _top_excess(self, p: float) -> float:
        """How far the mean of the top p is above the mean."""
        reach = self.reach(p)
        if (atoms := atoms_of(self._distribution)) is None:
            return partial_mean(self.functions.isf, self.mean, p, p, reach)
        values, masses = atoms
        return reach + float(masses @ np.maximum(values - reach, 0)) / p - self.mean


_read_radius = _remember(_Radius)


class RadialLaw(Law):
    """Its top is where the radius is largest."""

    def __init__(self, stated: Radial) -> None:
        self._stated, self._radius, self.mean = stated, _read_radius(stated.radius), stated.mean
        self._offset = self._radius.mean * self.size(stated.direction_mean)
        self.top_slack = 2 * self._offset

    def at(self, u: float) -> Answer:
        rng, dimension = _generator(u), len(self._stated.center)
        radius = float(self._radius.functions.isf(1 - rng.random()))
        if self._stated.direction is None:
            direction = rng.normal(size=dimension)
            direction /= self.size(direction)
        else:
            direction = _checked_vector("the direction", self._stated.direction(rng), dimension)
            if abs(self.size(direction) - 1) > _UNIT_TOLERANCE:
                checks.refuse("the norm of the direction", self.size(direction), "1")
        # At the very end of its range, a discrete distribution's isf is one below its least value.
        return self._stated.center + max(radius, 0.0) * direction

    def top(self, p: float) -> Top:
        noise = self._stated.direction_mean * (self._radius.top_excess(p) if self._offset else 0.0)
        return Top(lambda u: 1 - _generator(u).random() <= p, noise, self._radius.reach(p) + self._offset)

    def share_beyond(self, radius: float) -> float:
        if self._offset:
            raise TailboundError('method "attia-koren" needs a direction of mean 0. Use method="best".')
        return float(self._radius.functions.sf(radius))


class _Covariance:
    def __init__(self, contents: bytes, dimension: int) -> None:
        variances, axes = np.linalg.eigh(np.frombuffer(contents).reshape(dimension, dimension))
        if not variances.max() > 0:
            raise TailboundError("The oracle's covariance is 0. For an exact answer, return an array of one row.")
        variances = np.maximum(variances, 0)
        self.root = axes * np.sqrt(variances)
        norm = NormalNorm(variances)
        self.reach, self.log_beyond = cache(norm.reach), cache(norm.log_beyond)


_read_covariance = _remember(_Covariance)


class NormalLaw(Law):
    """A SciPy multivariate normal. Its top is where the Euclidean norm of the noise is largest."""

    def __init__(self, distribution: Any) -> None:
        self.mean = _checked_vector("the mean of the oracle's distribution", distribution.mean)
        self._covariance = _read_covariance(np.asarray(distribution.cov, float).tobytes(), len(self.mean))

    def _noise(self, u: float) -> Floats:
        root = self._covariance.root
        return root @ _generator(u).normal(size=len(root))

    def at(self, u: float) -> Answer:
        return self.mean + self._noise(u)

    def top(self, p: float) -> Top:
        reach = self._covariance.reach(p)
        # The event is symmetric, so the noise has mean 0 on it.
        return Top(lambda u: self.size(self._noise(u)) > reach, 0 * self.mean, reach)

    def share_beyond(self, radius: float) -> float:
        return math.exp(self._covariance.log_beyond(radius))
