"""The largest of n deviations. Proof: docs/proofs/classical.md."""

import math
from collections.abc import Callable
from functools import partial

from ..assumptions import Tail, require_tail
from ..core.checks import Side
from ..core.text import counted
from .bound import Bound, chosen
from .classical import Bennett, Cantelli, Chebyshev, Union, ask_each, bernstein, hoeffding
from .exponential import Chernoff
from .inequality import Inequality
from .reduction import published_bound
from .sure import sure_total
from .terms import Terms, collect_terms


class _AnyOf(Inequality):
    """A union bound over n values, from an inequality for one."""

    def __init__(self, one: Inequality, n: int) -> None:
        self._one, self._log_n = one, math.log(n)

    def radius(self, log_delta: float, side: Side) -> float:
        return self._one.radius(log_delta - self._log_n, side)

    def log_probability(self, t: float, side: Side) -> float:
        return self._one.log_probability(t, side) + self._log_n


class _Lemma1(Inequality):
    """One value equals a B-bounded one, except with the probability at which Lemma 1 gives that B."""

    def __init__(self, terms: Terms) -> None:
        ((_, self._weibull),) = ask_each(terms, lambda tail: tail.sub_weibull, "a sub-Weibull tail")

    def radius(self, log_delta: float, side: Side) -> float:
        return published_bound(self._weibull, log_delta)

    def log_probability(self, t: float, side: Side) -> float:
        gamma, sigma, c = self._weibull
        depth = math.exp(min(gamma * (math.log(t) - math.log(4 * sigma)), 709))
        return math.log(2) + math.log(c) - depth if depth >= 2 / gamma else math.inf


def _for_each(build: Callable[[Terms], Inequality]) -> Callable[[Terms], Inequality]:
    return lambda terms: _AnyOf(build(collect_terms(terms.stated, 1, None)), terms.n)


METHODS = {
    "union": _for_each(Union),
    "chebyshev": _for_each(Chebyshev),
    "cantelli": _for_each(Cantelli),
    "chernoff": _for_each(Chernoff),
    "hoeffding": _for_each(hoeffding),
    "bennett": _for_each(Bennett),
    "bernstein": _for_each(bernstein),
    "attia-koren": _for_each(_Lemma1),
}


def max_of(tail: Tail, n: int, method: str = "best") -> Bound:
    """How far the farthest of n values can be from its own mean. The values may depend on each other in any way.

    Proof: docs/proofs/classical.md.

    Parameters
    ----------
    tail : Tail
        The assumption on each value.
    n : int
        The number of values.
    method : str
        "attia-koren" is the paper's example in section 3.4. The other methods of `sum_of` are applied to one value at
        delta/n, and "best" is their least.

    Returns
    -------
    Bound
        Its side "upper" bounds the largest deviation, and "lower" the most negative.

    Raises
    ------
    TailboundError
        If the method needs more than the assumption gives.

    Examples
    --------
    >>> import tailbound as tb
    >>> round(tb.max_of(tb.SubWeibull(gamma=2, sigma=1), 100).radius(0.05), 3)
    2.88
    """
    terms = collect_terms(require_tail(tail), n, None)
    return Bound(
        delta=0.05,
        tail=tail,
        method=method,
        quantity=f"each of {counted(terms.n, 'value')}",
        n=terms.n,
        _premise="the number of values was fixed in advance, that each meets the assumption, independent or not",
        _inequalities=chosen(METHODS, method, terms),
        _is_noiseless=terms.is_noiseless,
        _find_sure=partial(sure_total, tail, 1, None, False),
    )
