"""The law of an oracle's answer, as a function of one uniform number, with its farthest part marked off."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..core import checks
from ..core.arrays import Floats, drop_missing
from ..core.errors import TailboundError

Norm = Callable[[Floats], float]
Answer = float | Floats
_NEGLIGIBLE_MASS = 1e-15
_MOST_ATOMS = 10**7


class Top(NamedTuple):
    """The event that `holds(u)`. The noise has mean `noise` on it, and is at most `reach` off it."""

    holds: Callable[[float], bool]
    noise: Answer
    reach: float


class Law(ABC):
    mean: Answer
    #: How far the noise bound from `top` may be above that of the event on which the noise is truly largest.
    top_slack = 0.0

    @abstractmethod
    def at(self, u: float) -> Answer:
        """A draw from the law, when u is uniform on (0, 1)."""

    @abstractmethod
    def top(self, p: float) -> Top:
        """An event of probability p > 0 on which the noise is largest."""

    @abstractmethod
    def share_beyond(self, radius: float) -> float: ...

    def size(self, noise: Answer) -> float:
        return float(np.hypot.reduce(np.ravel(noise), initial=0))


class Population(Law):
    """Finitely many scalars or vectors, ordered from the farthest to the nearest."""

    def __init__(self, values: Floats, weights: Floats, norm: Norm | None = None) -> None:
        self._norm = norm
        weights = weights / weights.sum()
        self.mean = np.tensordot(weights, values, axes=1)[()]
        noises = values - self.mean
        if norm is None:
            sizes = np.hypot.reduce(noises.reshape(len(values), -1), axis=1, initial=0)
        else:
            sizes = np.array([self.size(noise) for noise in noises])
        order = np.argsort(-sizes, kind="stable")
        self._values, self._sizes, self._weights = values[order], sizes[order], weights[order]
        self._starts = np.concatenate([[0], np.cumsum(self._weights[:-1])])

    def _row(self, u: float) -> int:
        return int(np.searchsorted(self._starts, u, side="right")) - 1

    def at(self, u: float) -> Answer:
        return self._values[self._row(u)]

    def top(self, p: float) -> Top:
        # The event may take only a part of its last member.
        shares = np.clip(p - self._starts, 0, self._weights) / p
        return Top(lambda u: u < p, np.tensordot(shares, self._values - self.mean, axes=1), self._sizes[self._row(p)])

    def share_beyond(self, radius: float) -> float:
        return float(np.append(self._starts, 1)[np.sum(self._sizes > radius)])

    def size(self, noise: Answer) -> float:
        if self._norm is None:
            return super().size(noise)
        return checks.at_least("the value of norm", self._norm(np.asarray(noise)), 0)


class _Functions(NamedTuple):
    """What both generations of SciPy's distributions offer, under one set of names."""

    mean: float
    cdf: Callable[[Any], Any]
    sf: Callable[[Any], Any]
    ppf: Callable[[Any], Any]
    isf: Callable[[Any], Any]


class Continuous(Law):
    def __init__(self, functions: _Functions) -> None:
        self._law, self.mean = functions, functions.mean

    def at(self, u: float) -> Answer:
        return float(self._law.ppf(u))

    def share_beyond(self, radius: float) -> float:
        return float(self._law.cdf(self.mean - radius) + self._law.sf(self.mean + radius))

    @np.errstate(all="ignore")
    def top(self, p: float) -> Top:
        # Any split of p between the two ends keeps the mean; the search only makes the reach least.
        start, end = 0.0, p
        for _ in range(8):
            belows = np.linspace(start, end, 65)
            reaches = np.maximum(self.mean - self._law.ppf(belows), self._law.isf(p - belows) - self.mean)
            index = int(np.argmin(np.fmin(reaches, np.inf)))
            start, end = belows[max(index - 1, 0)], belows[min(index + 1, 64)]
        below, reach = float(belows[index]), float(reaches[index])
        ends = (self._law.ppf, below), (self._law.isf, p - below)
        total = sum(partial_mean(quantile, self._law.mean, mass, p, reach) for quantile, mass in ends)
        return Top(lambda u: u < below or 1 - u < p - below, total, reach)


def partial_mean(quantile: Callable[[Any], Any], mean: float, mass: float, p: float, reach: float) -> float:
    """The part of a top event's mean noise that comes from `mass` at one end, where the event has probability p."""
    from scipy.integrate import tanhsinh

    if mass == 0:
        return 0.0
    found = tanhsinh(lambda s: (quantile(mass * s) - mean) * (mass / p), 0, 1, atol=1e-11 * reach)
    if not found.error <= 1e-6 * (reach + abs(found.integral)) < math.inf:
        raise TailboundError(
            "The tail of the oracle's distribution could not be integrated accurately. "
            "Return a finite population, such as a large sample of it, in its place."
        )
    return float(found.integral)


def from_population(values: Floats, norm: Norm | None) -> Population:
    if values.ndim == 0 or values.size == 0:
        checks.refuse("oracle(query)", values.tolist(), "a SciPy distribution, or an array with a row per member")
    return Population(drop_missing(values, "the oracle's population"), np.ones(len(values)), norm)


def from_distribution(law: Any) -> Law:
    functions, atoms = functions_of(law), atoms_of(law)
    return Continuous(functions) if atoms is None else Population(*atoms)


def atoms_of(law: Any) -> tuple[Floats, Floats] | None:
    """The values and masses of a distribution, if it is discrete."""
    if hasattr(law, "pmf"):
        unshifted, shift = _without_shift(law)
        if unshifted.pmf(functions_of(unshifted).ppf(0.5)) > 0:
            values, masses = _tabulated(unshifted)
            return values[masses > 0] + shift, masses[masses > 0]
    return None


def functions_of(law: Any) -> _Functions:
    names = ("cdf", "sf", "ppf", "isf") if hasattr(law, "ppf") else ("cdf", "ccdf", "icdf", "iccdf")
    try:
        functions = _Functions(float(law.mean()), *(getattr(law, name) for name in names))
    except (AttributeError, TypeError, ValueError) as error:
        raise TailboundError(
            "The oracle must return one scalar distribution with all of its parameters given. "
            "For vectors, return a multivariate_normal, a Radial, or a population: an array with a row per member."
        ) from error
    checks.finite("the mean of the oracle's distribution", functions.mean)
    return functions


def _without_shift(law: Any) -> tuple[Any, float]:
    """A discrete law at loc = 0, and its loc. SciPy's pmf misses an atom where taking loc away rounds."""
    if not hasattr(law, "dist"):
        return law, 0.0
    shapes, rest, named = law.args[: law.dist.numargs], law.args[law.dist.numargs :], dict(law.kwds)
    shift = rest[0] if rest else named.pop("loc", 0)
    return law.dist(*shapes, **named), float(shift)


def _tabulated(law: Any) -> tuple[Floats, Floats]:
    """A discrete law's values and their masses."""
    listed = getattr(law, "dist", law)
    if hasattr(listed, "xk"):
        return listed.xk, listed.pk
    functions = functions_of(law)
    median, span = float(functions.ppf(0.5)), 16
    while functions.cdf(median - span) + functions.sf(median + span) > _NEGLIGIBLE_MASS:
        if (span := 4 * span) > _MOST_ATOMS:
            raise TailboundError("The oracle's discrete distribution is too wide to list. Return a sample of it.")
    values = np.arange(-span, span + 1, dtype=np.float64) + np.float64(median)
    return values, law.pmf(values)
