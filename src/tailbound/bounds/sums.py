"""Bounds on sums and means, before there is data."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from ..assumptions import Tail
from ..core.arrays import as_column
from ..core.checks import LARGEST
from ..core.errors import TailboundError
from ..core.text import counted
from .bentkus import Bentkus
from .bound import Bound, chosen
from .classical import Bennett, Cantelli, Chebyshev, Union, bernstein, hoeffding
from .exponential import Chernoff
from .inequality import Inequality
from .reduction import ReducedAzuma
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
_PREMISE = "the terms are independent, or martingale differences that meet the assumption given the past"


def sum_of(
    tail: Tail | Iterable[Tail], n: int | None = None, method: str = "best", *, weights: ArrayLike | None = None
) -> Bound:
    """How far the sum of n terms, each times its weight, can be from its expectation.

    `tail` is one assumption, or one for each term; it must hold conditionally on the earlier terms. A list of
    assumptions or of weights makes `n` optional. Weights are fixed in advance and may have either sign.

    "best" is the least of "bentkus", "union", "chebyshev", "cantelli", "chernoff", "hoeffding" (also called
    "azuma"), "bennett", "bernstein" and "attia-koren" (Theorem 3). Every one is a maximal inequality: with the
    same probability, the radius bounds every earlier partial sum too. Proofs: docs/proofs/bentkus.md,
    docs/proofs/classical.md and docs/proofs/reduction.md.

    >>> from tailbound import SubWeibull
    >>> tail = SubWeibull(gamma=1, sigma=1)
    >>> round(sum_of(tail, 10_000).radius(0.05, side="upper"), -1)
    430.0
    >>> round(sum_of(tail, 10_000, "attia-koren").radius(0.05, side="upper"), -1)
    15520.0
    """
    terms = collect_terms(tail, n, weights)
    return _bound("sum" if weights is None else "weighted sum", terms, method, divisor=1)


def mean_of(
    tail: Tail | Iterable[Tail], n: int | None = None, method: str = "best", *, weights: ArrayLike | None = None
) -> Bound:
    """`sum_of` divided by n, or by the sum of the weights, which here may not be negative.

    >>> from tailbound import Bounded
    >>> round(mean_of(Bounded(0, 1), 100, method="hoeffding").radius(0.05), 4)
    0.1358
    """
    terms = collect_terms(tail, n, weights)
    if weights is None:
        return _bound("mean", terms, method, divisor=terms.n)
    column = as_column(weights, "weights")
    if column.min() < 0:
        row = int(np.argmax(column < 0))
        raise TailboundError(f"weights[{row}] is {column[row]}, but a mean has no negative weights. Use sum_of.")
    return _bound("weighted mean", terms, method, divisor=math.fsum(column))


def _bound(noun: str, terms: Terms, method: str, divisor: float) -> Bound:
    return Bound(
        delta=0.05,
        tail=terms.stated,
        method=method,
        quantity=f"the {noun} of {counted(terms.n, 'term')}",
        n=terms.n,
        _premise=_PREMISE,
        _inequalities=chosen(METHODS, method, terms),
        _unit=terms.unit / divisor,
        _sure=_sure_bound(terms, divisor) if method in ("best", "union") else math.inf,
    )


def _sure_bound(terms: Terms, divisor: float) -> float:
    """The most that equally weighted terms can stray, where that is exactly a float; otherwise infinity."""
    if any(group.tail.noise_radius > LARGEST or group.weights.tolist() != [1] for group in terms.groups):
        return math.inf
    total = sum(int(group.counts[0]) * Fraction(group.tail.noise_radius) for group in terms.groups)
    sure = total * Fraction(terms.unit) / Fraction(divisor)
    return float(sure) if sure <= LARGEST and float(sure) == sure else math.inf
