"""The moment bound of the lecture's section 6.2, with a constant. Proof: docs/proofs/moments.md."""

import math

import numpy as np

from ..assumptions import Tail, require_tail
from ..assumptions.bounded import is_noiseless
from ..core import checks
from ..core.arrays import Floats
from ..core.errors import TailboundError
from ..numerics.margins import nudged_up
from ..numerics.special import log_upper_gamma
from .search import least_value


def moment_bound(tail: Tail, n: int, p: float = 2) -> float:
    """Bounds a moment of the mean of n independent terms or martingale differences. Proof: docs/proofs/moments.md.

    Parameters
    ----------
    tail : Tail
        The assumption on each term, given the earlier ones.
    n : int
        The number of terms.
    p : float
        The order of the moment, at least 2.

    Returns
    -------
    float
        At least (E|mean − its expectation|^p)^(1/p). It is √((p − 1)/n) times a bound on one term's p-norm.

    Raises
    ------
    TailboundError
        If the assumption gives no finite moment of that order.

    Examples
    --------
    >>> import tailbound as tb
    >>> round(tb.moment_bound(tb.SubGaussian(1), 100), 9)
    0.1
    """
    tail, n, p = require_tail(tail), checks.count("n", n), checks.at_least("p", p, 2)
    if is_noiseless(tail):
        return 0.0
    norm = min(_norm_by_variance(tail, p), _norm_by_weibull(tail, p), _norm_by_mgf(tail, p))
    if math.isinf(norm):
        raise TailboundError(f"{tail!r} gives no finite bound on moment {p:g}. Lower p, or state a lighter tail.")
    return nudged_up(math.sqrt((p - 1) / n) * norm)


def _norm_by_variance(tail: Tail, p: float) -> float:
    if p > 2 and math.isinf(tail.noise_radius):
        return math.inf
    return tail.variance_bound ** (1 / p) * tail.noise_radius ** (1 - 2 / p)


def _norm_by_weibull(tail: Tail, p: float) -> float:
    if tail.sub_weibull is None:
        return math.inf
    gamma, sigma, c = tail.sub_weibull
    with np.errstate(over="ignore"):
        return sigma * float(np.exp((math.log(c) + log_upper_gamma(1 + p / gamma, math.log(c))) / p))


def _norm_by_mgf(tail: Tail, p: float) -> float:
    def through(lam: Floats) -> Floats:
        return p / (math.e * lam) * np.exp(np.logaddexp(tail.log_mgf(lam), tail.log_mgf(-lam)) / p)

    return least_value(through, 1 / tail.noise_scale)
