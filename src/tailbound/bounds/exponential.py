"""Markov's inequality, Chernoff's bound and the convex conjugate. Proofs: docs/proofs/classical.md."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core import checks
from ..core.arrays import Floats
from ..core.checks import Side
from ..core.errors import TailboundError
from ..numerics.margins import nudged_up
from ..numerics.psi import HalfPsi
from .inequality import DoesNotApply, Inequality, log_sides
from .search import least_value
from .terms import Terms

_SIGNS: dict[Side, tuple[int, ...]] = {"upper": (1,), "lower": (-1,), "two-sided": (1, -1)}
_WEIGHTS_PER_BLOCK = 2048


def markov(mean: float, t: float) -> float:
    """Markov's inequality, for X ≥ 0 (Proposition 6.1).

    Parameters
    ----------
    mean : float
        The mean of X.
    t : float
        Above 0.

    Returns
    -------
    float
        At least P(X ≥ t). A value of 1 says nothing.

    Raises
    ------
    TailboundError
        If the mean is negative, or t is not above 0.

    Examples
    --------
    >>> markov(1, 10)
    0.1
    """
    return min(1.0, checks.at_least("mean", mean, 0) / checks.positive("t", t))


@dataclass(frozen=True, repr=False)
class Conjugate:
    """ψ*(x) = sup over λ ≥ 0 of λx − ψ(λ), as `conjugate` returns it. Call it at x, or use `inverse`.

    Values err low and the inverse errs high, so both give valid bounds.

    Examples
    --------
    >>> round(conjugate(lambda lam: lam**2 / 2)(2), 9)
    2.0
    """

    _psi: Callable[[Floats], Floats]
    _typical_lam: float

    def __call__(self, x: float) -> float:
        x = checks.finite("x", x)
        return max(0.0, -least_value(lambda lam: nudged_up(self._psi(lam)) - lam * x, self._typical_lam))

    def inverse(self, y: float) -> float:
        """The inf over λ > 0 of (y + ψ(λ))/λ, which exists even where ψ* jumps over y."""
        y = checks.at_least("y", y, 0)
        return least_value(lambda lam: (y + nudged_up(self._psi(lam))) / lam, self._typical_lam)

    def __repr__(self) -> str:
        return "The convex conjugate ψ*: call it at x, or use .inverse(y)."


def conjugate(psi: Callable[[float], float]) -> Conjugate:
    """The convex conjugate of a bound on a log-MGF.

    Parameters
    ----------
    psi : callable
        `psi(lam)` is at least log E exp(lam·(X − E[X])), for lam ≥ 0.

    Returns
    -------
    Conjugate
        A function, with an `inverse`.

    Raises
    ------
    TailboundError
        If psi does not tend to 0 at 0, or is negative or infinite just above 0.

    Examples
    --------
    >>> star = conjugate(lambda lam: lam**2 / 2)
    >>> round(star(3), 9), round(star.inverse(4.5), 9)
    (4.5, 3.0)
    """
    half = _checked_half(psi)
    return Conjugate(half, float(half.lams[np.argmax(half.lams / (1 + half.values))]))


def chernoff(psi: Callable[[float], float], t: float, lam: float | None = None) -> float:
    """Chernoff's bound on the upper tail (Propositions 6.2 and 6.3).

    For the lower tail pass `lambda lam: psi(-lam)`. For both tails and for averages, use
    `mean_of(LogMGF(psi), n, method="chernoff")`.

    Parameters
    ----------
    psi : callable
        `psi(lam)` is at least log E exp(lam·(X − E[X])), for lam ≥ 0.
    t : float
        The deviation.
    lam : float, optional
        The λ to use; by default the best.

    Returns
    -------
    float
        At least P(X − E[X] ≥ t). A value of 1 says nothing.

    Raises
    ------
    TailboundError
        If psi does not tend to 0 at 0, or is negative or infinite just above 0.

    Examples
    --------
    >>> round(chernoff(lambda lam: lam**2 / 2, 3), 6)
    0.011109
    """
    t = checks.finite("t", t)
    if lam is None:
        return probability_from_log(-conjugate(psi)(t))
    lam = checks.at_least("lam", lam, 0)
    return probability_from_log(nudged_up(float(_checked_half(psi)(np.array(lam)))) - lam * t)


def probability_from_log(log_p: float) -> float:
    """Never above 1, and 0 only for an impossible event."""
    return 0.0 if log_p == -math.inf else max(math.exp(min(0.0, log_p)), math.ulp(0))


def _checked_half(psi: Callable[[float], float]) -> HalfPsi:
    if not callable(psi):
        checks.refuse("psi", psi, "a function of one number")
    half = HalfPsi(psi)
    if not len(half.lams):
        raise TailboundError(
            "psi must tend to 0 at 0, and be finite and not negative just above 0. "
            "It bounds the log-MGF of X − E[X], so subtract λ·E[X] from the log-MGF of X."
        )
    return half


class Chernoff(Inequality):
    """The best Chernoff bound for a sum, whose log-MGF is at most the sum of its terms' (Lemma 6.4)."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        spread = math.hypot(*(math.sqrt(group.sum_of_squares) * group.tail.noise_scale for group in terms.groups))
        self._conjugates = {
            1: Conjugate(self._log_mgf, 1 / spread),
            -1: Conjugate(lambda lam: self._log_mgf(-lam), 1 / spread),
        }
        if np.isinf(self._log_mgf(np.array([-1e-30, 1e-30]) / spread)).all():
            raise DoesNotApply("a finite moment generating function")

    @np.errstate(all="ignore")
    def _log_mgf(self, lam: Floats) -> Floats:
        total = np.zeros_like(lam)
        for group in self._terms.groups:
            for start in range(0, len(group.weights), _WEIGHTS_PER_BLOCK):
                block = slice(start, start + _WEIGHTS_PER_BLOCK)
                total += group.tail.log_mgf(lam[:, None] * group.weights[block]) @ group.counts[block]
        return total

    def radius(self, log_delta: float, side: Side) -> float:
        return max(self._conjugates[sign].inverse(log_sides(side) - log_delta) for sign in _SIGNS[side])

    def log_probability(self, t: float, side: Side) -> float:
        return log_sides(side) - min(self._conjugates[sign](t) for sign in _SIGNS[side])
