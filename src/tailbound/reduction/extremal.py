"""The heaviest law that a sub-Weibull tail allows, and the floor that it proves. Proof: docs/proofs/reduction.md."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..assumptions import SubWeibull, Tail, require_tail
from ..bounds.reduction import METHODS
from ..core import checks
from ..core.arrays import Floats, as_floats
from ..core.errors import TailboundError
from ..numerics.margins import nudged_down


@dataclass(frozen=True)
class ExtremalLaw:
    """The symmetric distribution with P(|X| ≥ t) = min(1, c·exp(−(t/sigma)^gamma)). At c = 1 it is Lemma 3's.

    Its methods have SciPy's names, so it can stand wherever tailbound takes a SciPy distribution.

    Parameters
    ----------
    gamma, sigma, c : float
        As in `SubWeibull`.

    Raises
    ------
    TailboundError
        If gamma or sigma is not above 0, or c is below 1.

    Examples
    --------
    >>> law = ExtremalLaw(1, 2)
    >>> law.sample(3, rng=0).shape, round(law.var(), 9)
    ((3,), 8.0)
    """

    gamma: float
    sigma: float
    c: float = 1.0

    def __post_init__(self) -> None:
        tail = self.tail
        for name in ("gamma", "sigma", "c"):
            object.__setattr__(self, name, getattr(tail, name))

    @property
    def tail(self) -> SubWeibull:
        """The assumption that this law meets with equality."""
        return SubWeibull(gamma=self.gamma, sigma=self.sigma, c=self.c)

    def sample(self, size: int | tuple[int, ...] | None = None, rng: Any = None) -> Floats:
        """Independent draws, of the shape `size`."""
        generator = checks.generator(rng)
        shape = size if isinstance(size, tuple) else () if size is None else (size,)
        shape = tuple(checks.count("size", length, least=0) for length in shape)
        return generator.choice([-1.0, 1.0], shape) * self._size_at(generator.standard_exponential(shape))

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Floats:
        """`sample`, under SciPy's names."""
        return self.sample(size, random_state)

    def mean(self) -> float:
        """The mean, which is 0."""
        return 0.0

    def var(self) -> float:
        """The variance."""
        return self.tail.variance_bound

    def support(self) -> tuple[float, float]:
        """The ends of the range, which is the whole line."""
        return -math.inf, math.inf

    @np.errstate(all="ignore")
    def pdf(self, x: ArrayLike) -> Floats:
        """The density at x."""
        size = np.abs(as_floats(x, "x")) / self.sigma
        beyond = self.c * np.exp(-(size**self.gamma))
        density = self.gamma / (2 * self.sigma) * size ** (self.gamma - 1) * beyond
        return np.where((beyond > 1) | (beyond == 0), 0.0, density)[()]

    def sf(self, x: ArrayLike) -> Floats:
        """P(X > x)."""
        x = as_floats(x, "x")
        half = self._beyond(np.abs(x)) / 2
        return np.where(x >= 0, half, 1 - half)[()]

    def cdf(self, x: ArrayLike) -> Floats:
        """P(X ≤ x)."""
        return self.sf(-as_floats(x, "x"))

    @np.errstate(all="ignore")
    def isf(self, q: ArrayLike) -> Floats:
        """The x with P(X > x) = q."""
        q = as_floats(q, "q")
        return np.where(q <= 0.5, 1, -1) * self._size_at(-np.log(2 * np.minimum(q, 1 - q)))

    def ppf(self, q: ArrayLike) -> Floats:
        """The x with P(X ≤ x) = q."""
        return -self.isf(q)

    def max_exceedance(self, t: float, n: int) -> float:
        """The exact probability that some one of n independent draws has |X| > t."""
        one, n = float(self._beyond(np.asarray(checks.at_least("t", t, 0)))), checks.count("n", n)
        return 1.0 if one == 1 else -math.expm1(n * math.log1p(-one))

    @np.errstate(all="ignore")
    def _beyond(self, size: Floats) -> Floats:
        return np.minimum(1, self.c * np.exp(-((size / self.sigma) ** self.gamma)))

    @np.errstate(all="ignore")
    def _size_at(self, depth: ArrayLike) -> Floats:
        """The distance that is exceeded with probability exp(−depth)."""
        return self.sigma * np.add(math.log(self.c), depth) ** (1 / self.gamma)


def reduction_floor(tail: Tail, n: int, delta: float = 0.05, method: str = "best") -> float:
    """A B below which no reduction can go. Proof: docs/proofs/reduction.md.

    Parameters
    ----------
    tail : SubWeibull
        The assumption.
    n : int
        The number of oracle calls.
    delta : float
        The most probability with which any answer may change.
    method : {"best", "attia-koren"}
        The first is exact: the 1 − delta quantile of the largest |X| among n draws of the `ExtremalLaw`. The second is
        Lemma 3's threshold for one call, σ·log(1/(2·delta))^(1/γ), and needs n = 1 and delta ≤ 1/2.

    Returns
    -------
    float
        The floor.

    Raises
    ------
    TailboundError
        If the assumption is not a plain `SubWeibull`.

    Examples
    --------
    >>> round(reduction_floor(SubWeibull(gamma=2, sigma=1), 1000), 2)
    3.25
    """
    law = extremal_law_of(require_tail(tail))
    if law is None:
        raise TailboundError(
            f"No distribution is known to attain {tail!r}, so it has no floor. State a plain SubWeibull tail."
        )
    n, delta = checks.count("n", n), checks.probability("delta", delta)
    if checks.one_of("method", method, METHODS) == "attia-koren":
        if n > 1 or delta > 0.5:
            raise TailboundError(f'Lemma 3 needs n = 1 and delta ≤ 0.5, not {n} and {delta}. Use method="best".')
        return nudged_down(float(ExtremalLaw(law.gamma, law.sigma).isf(delta)))
    # Each call may fail with probability p = 1 − exp(−rate), which is the rate itself where that would underflow.
    log_rate = math.log(-math.log1p(-delta)) - math.log(n)
    log_p = log_rate if log_rate < -40 else math.log(-math.expm1(-math.exp(log_rate)))
    return min(nudged_down(float(law._size_at(-log_p))), np.finfo(float).max.item())


def extremal_law_of(tail: Tail) -> ExtremalLaw | None:
    """The extremal law of the tail's sub-Weibull bound, if the assumption says nothing more than that bound."""
    if tail.sub_weibull is None or not checks.LARGEST**-1 <= tail.sub_weibull[1] <= checks.LARGEST:
        return None
    law = ExtremalLaw(*tail.sub_weibull)
    return law if law.tail.as_estimate() == tail.as_estimate() else None
