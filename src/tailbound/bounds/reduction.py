"""The bound B at which light-tailed noise can be replaced by bounded noise. Proofs: docs/proofs/reduction.md."""

import math

import numpy as np

from ..assumptions import Tail, require_tail
from ..assumptions.bounded import is_noiseless
from ..core import checks
from ..core.arrays import Floats
from ..core.errors import TailboundError
from ..numerics.margins import nudged_up
from ..numerics.roots import last_negative
from .classical import ask_each
from .inequality import Symmetric
from .search import least_value
from .terms import Terms

METHODS = ("best", "attia-koren")
Weibull = tuple[float, float, float]


def reduction_bound(tail: Tail, n: int, delta: float = 0.05, method: str = "best") -> float:
    """The B at which n adaptive oracle calls can be swapped for calls with the same means and noise at most B.

    Proof: docs/proofs/reduction.md.

    Parameters
    ----------
    tail : Tail
        The assumption on each call's noise, given the past. For vectors, it and B describe any one norm. If it
        depends on the query, so does B: call this with each query's assumption and the same n and delta.
    n : int
        The number of calls.
    delta : float
        The most probability with which any answer changes.
    method : {"best", "attia-koren"}
        The first is the average of the top delta/n of the tail. The second is Theorem 1, and Lemma 1 at n = 1.

    Returns
    -------
    float
        B, which may be infinite.

    Raises
    ------
    TailboundError
        If "attia-koren" is asked of a tail that is not sub-Weibull.

    Examples
    --------
    >>> import tailbound as tb
    >>> tail = tb.SubWeibull(gamma=2, sigma=1)
    >>> round(tb.reduction_bound(tail, 1000), 2), round(tb.reduction_bound(tail, 1000, method="attia-koren"), 2)
    (3.4, 13.44)
    """
    require_tail(tail)
    log_p = math.log(checks.probability("delta", delta)) - math.log(checks.count("n", n))
    checks.one_of("method", method, METHODS)
    if is_noiseless(tail):
        return 0.0
    if method == "best":
        return _average_of_top(tail, log_p)
    return nudged_up(published_bound(require_weibull(tail), log_p))


def require_weibull(tail: Tail) -> Weibull:
    if tail.sub_weibull is None:
        raise TailboundError(
            f'method "attia-koren" needs a sub-Weibull tail, which {tail!r} does not give. Use method="best".'
        )
    return tail.sub_weibull


def published_bound(weibull: Weibull, log_p: float) -> float:
    """Lemma 1's B at failure probability p. A quarter of it is the radius of its rejection sampler."""
    gamma, sigma, c = weibull
    log_bound = math.log(4 * sigma) + math.log(max(math.log(2) + math.log(c) - log_p, 2 / gamma)) / gamma
    return math.exp(log_bound) if log_bound < 709 else math.inf


def _average_of_top(tail: Tail, log_p: float) -> float:
    def through(level: Floats) -> Floats:
        return level + np.exp(tail.log_overshoot(level) - log_p)

    quantile = float(tail.inverse_log_survival(log_p))
    return min(nudged_up(least_value(through, quantile)), tail.noise_radius)


class ReducedAzuma(Symmetric):
    """Theorem 3: Theorem 1 and then Azuma's inequality, each with half of the failure probability."""

    def __init__(self, terms: Terms) -> None:
        self._weibulls = ask_each(terms, lambda tail: tail.sub_weibull, "a sub-Weibull tail")
        self._log_n = math.log(terms.n)

    def deviation(self, exponent: float) -> float:
        each = exponent + math.log(2)
        bounds = [
            math.sqrt(group.sum_of_squares) * published_bound(weibull, -each - self._log_n)
            for group, weibull in self._weibulls
        ]
        return math.hypot(*bounds) * math.sqrt(2 * each)

    def exponent(self, t: float) -> float:
        if self.deviation(0) >= t:
            return 0.0

        def log_ratio(log_exponent: float) -> tuple[float, float]:
            here, ahead = (math.log(self.deviation(math.exp(log_exponent + step))) for step in (0, 1e-6))
            return here - math.log(t), (ahead - here) / 1e-6

        return math.exp(last_negative(log_ratio, guess=1, bracket=(-math.inf, 700), step=1, tolerance=1e-13))
