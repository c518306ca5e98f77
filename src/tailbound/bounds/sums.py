"""Bounds on sums and means, before there is data."""

import math
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..assumptions import Tail
from ..core.arrays import Floats, as_column
from ..core.errors import TailboundError
from ..core.text import counted
from ..numerics.margins import nudged_up
from .bentkus import Bentkus
from .bound import Bound, chosen
from .classical import Bennett, Cantelli, Chebyshev, Union, bernstein, hoeffding, total_proxy
from .exponential import Chernoff
from .inequality import DoesNotApply, Inequality
from .reduction import ReducedAzuma
from .sure import sure_total
from .terms import Terms, collect_terms

METHODS: dict[str, Callable[[Terms], Inequality]] = {
    "bentkus": Bentkus,
    "union": Union,
    "chebyshev": Chebyshev,
    "cantelli": Cantelli,
    "chernoff": Chernoff,
    "hoeffding": hoeffding,
    # Azuma's lemma is Hoeffding's inequality for martingale differences, which is the form used here.
    "azuma": hoeffding,
    "bennett": Bennett,
    "bernstein": bernstein,
    "attia-koren": ReducedAzuma,
}
_PREMISE = (
    "each term keeps its mean and meets the assumption given the earlier ones, as independent terms and "
    "martingale differences do, that {} fixed in advance"
)


def sum_of(
    tail: Tail | Iterable[Tail], n: int | None = None, method: str = "best", *, weights: ArrayLike | None = None
) -> Bound:
    """How far the sum of n terms, each times its weight, can be from its expectation.

    Every method is a maximal inequality: with the same probability, the radius bounds every earlier partial sum too.
    Proofs: docs/proofs/bentkus.md, docs/proofs/classical.md and docs/proofs/reduction.md.

    Parameters
    ----------
    tail : Tail or list of Tail
        One assumption, or one for each term. It must hold given the earlier terms, on which the mean may not depend.
    n : int, optional
        The number of terms. A list of assumptions or of weights gives it too.
    method : str
        "best" is the least of "bentkus", "union", "chebyshev", "cantelli", "chernoff", "hoeffding" (also called
        "azuma"), "bennett", "bernstein" and "attia-koren" (Theorem 3).
    weights : array_like, optional
        Fixed in advance, and of either sign.

    Returns
    -------
    Bound
        Ask it for a `radius` or a `probability`.

    Raises
    ------
    TailboundError
        If the lengths disagree, or the method needs more than the assumption gives.

    Examples
    --------
    >>> import tailbound as tb
    >>> tail = tb.SubWeibull(gamma=1, sigma=1)
    >>> round(tb.sum_of(tail, 10_000).radius(0.05, side="upper"), -1)
    430.0
    >>> round(tb.sum_of(tail, 10_000, "attia-koren").radius(0.05, side="upper"), -1)
    15520.0
    """
    terms = collect_terms(tail, n, weights)
    return _bound("sum", terms, method, None if weights is None else as_column(weights, "weights"))


def mean_of(
    tail: Tail | Iterable[Tail], n: int | None = None, method: str = "best", *, weights: ArrayLike | None = None
) -> Bound:
    """How far the mean of n terms can be from its expectation: `sum_of`, divided by n or by the sum of the weights.

    Parameters
    ----------
    tail, n, method
        As in `sum_of`.
    weights : array_like, optional
        Fixed in advance, and not negative.

    Returns
    -------
    Bound
        Ask it for a `radius` or a `probability`.

    Raises
    ------
    TailboundError
        As `sum_of` does, and if a weight is negative.

    Examples
    --------
    >>> import tailbound as tb
    >>> round(tb.mean_of(tb.Bounded(0, 1), 100, method="hoeffding").radius(0.05), 4)
    0.1358
    """
    terms = collect_terms(tail, n, weights)
    if weights is None:
        return _bound("mean", terms, method, None)
    column = as_column(weights, "weights")
    if column.min() < 0:
        row = int(np.argmax(column < 0))
        raise TailboundError(f"weights[{row}] is {column[row]}, but a mean has no negative weights. Use sum_of.")
    return _bound("mean", terms, method, column)


def _bound(noun: str, terms: Terms, method: str, weights: Floats | None) -> Bound:
    averaged, unit = noun == "mean", terms.unit
    if averaged:
        unit /= terms.n if weights is None else math.fsum(weights)
    return Bound(
        delta=0.05,
        tail=terms.stated,
        method=method,
        quantity=f"the {'' if weights is None else 'weighted '}{noun} of {counted(terms.n, 'term')}",
        n=terms.n,
        variance_proxy=_variance_proxy(terms, unit),
        _premise=_PREMISE.format("their number was" if weights is None else "their number and weights were"),
        _inequalities=chosen(METHODS, method, terms),
        _unit=unit,
        _is_noiseless=terms.is_noiseless,
        _find_sure=partial(sure_total, terms.stated, terms.n, None if weights is None else weights.copy(), averaged),
    )


def _variance_proxy(terms: Terms, unit: float) -> float | None:
    """Lemma 6.10: proxies add along a martingale."""
    if terms.is_noiseless:
        return 0.0
    try:
        return nudged_up(total_proxy(terms) * unit * unit) + math.ulp(0)
    except DoesNotApply:
        return None
