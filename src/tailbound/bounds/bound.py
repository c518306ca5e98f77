"""The result that `sum_of`, `mean_of`, `max_of` and `mcdiarmid` return."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from ..core import checks
from ..core.checks import Side
from ..core.errors import TailboundError
from ..core.result import Result, jsonable
from ..core.text import confidence, round_up
from ..numerics.margins import nudged_down, nudged_up
from ..numerics.roots import SLACK
from ..reports.document import Document
from ..reports.theory import bound_document
from .exponential import probability_from_log
from .inequality import DoesNotApply, Inequality
from .terms import Terms

_RELATIONS = {"two-sided": "within {} of", "upper": "at most {} above", "lower": "at most {} below"}
_ONLY_ROUNDING = 1e-9


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Bound(Result):
    """How far a quantity can be from its mean. It prints at `delta` and `side`, but answers for any.

    Attributes
    ----------
    quantity : str
        What is bounded, in words.
    n : int or None
        The number of terms or inputs.
    side : {"two-sided", "upper", "lower"}
        The side that is printed.
    variance_proxy : float or None
        An s² with log E exp(λ·deviation) ≤ λ²s²/2 for every λ, as in Lemma 6.10 and Theorem 6.11. It is None for a
        maximum, and if a term is not sub-Gaussian.

    Examples
    --------
    >>> import tailbound as tb
    >>> bound = tb.sum_of(tb.SubGaussian(2), 100, method="azuma")
    >>> round(bound.variance_proxy, 6), round(bound.radius(0.05, side="upper"), 1)
    (400.0, 49.0)
    """

    quantity: str
    n: int | None
    side: Side = "two-sided"
    variance_proxy: float | None = None
    _premise: str
    _inequalities: Mapping[str, Inequality]
    #: The quantity is this multiple of the one that the inequalities bound.
    _unit: float = 1.0
    _is_noiseless: bool = False
    #: Finds a deviation that may be reached but never exceeded. `radius` stays above it, so `probability` inverts it.
    _find_sure: Callable[[], float] | None = None

    def radius(self, delta: float = 0.05, side: Side = "two-sided") -> float:
        """The deviation from the mean that is exceeded with probability at most delta."""
        return min(self.radii(delta, side).values())

    def radii(self, delta: float = 0.05, side: Side = "two-sided") -> dict[str, float]:
        """The radius by each method in use. Taking their least costs nothing, because none depends on data."""
        log_delta = math.log(checks.probability("delta", delta))
        side = checks.one_of("side", side, checks.SIDES)
        if self._is_noiseless:
            return dict.fromkeys(self._inequalities, 0.0)
        return {
            name: nudged_up(inequality.radius(log_delta, side) * self._unit, 4 * SLACK) + math.ulp(0)
            for name, inequality in self._inequalities.items()
        }

    def log_probability(self, t: float, side: Side = "two-sided") -> float:
        """At least the log of the probability of a deviation of t or more; never above 0."""
        side = checks.one_of("side", side, checks.SIDES)
        if (t := checks.number("t", t)) == math.inf or (t > 0 and self._is_noiseless):
            return -math.inf
        t = min(nudged_down(t / self._unit), 1e308)
        return min(0.0, *(each.log_probability(t, side) for each in self._inequalities.values())) if t > 0 else 0.0

    def probability(self, t: float, side: Side = "two-sided") -> float:
        """At least the probability of a deviation of t or more; the inverse of `radius`."""
        return probability_from_log(self.log_probability(t, side))

    def at(self, delta: float = 0.05, side: Side = "two-sided") -> Self:
        """The same bound, set to print and serialise at another delta and side."""
        return replace(self, delta=checks.probability("delta", delta), side=checks.one_of("side", side, checks.SIDES))

    @cached_property
    def _sure(self) -> float:
        return math.inf if self._find_sure is None else self._find_sure()

    def shown_radii(self) -> dict[str, float]:
        """`radii` for printing: one that is only rounding above the sure bound is shown as that bound."""
        radii = self.radii(self.delta, self.side)
        return {name: self._sure if self._is_sure(radius) else radius for name, radius in radii.items()}

    def _is_sure(self, radius: float) -> bool:
        return self._sure <= radius <= nudged_up(self._sure, _ONLY_ROUNDING)

    def claim(self) -> str:
        """The radius as a sentence, which says so if it is no better than a bound that always holds."""
        radius = min(self.shown_radii().values())
        if math.isinf(radius):
            return f"No finite bound on {self.quantity} follows at {confidence(self.delta)}."
        relation = _RELATIONS[self.side].format(round_up(radius))
        text = f"With probability at least {confidence(self.delta)}, {self.quantity} is {relation} its expectation."
        if radius >= self._sure:
            text += f" That says no more than the sure bound of {round_up(self._sure)}."
        return text

    def premise(self) -> str:
        """What is assumed of the terms besides their tail."""
        return self._premise

    def to_document(self) -> Document:
        """The statement, the radius by each method, and the assumptions."""
        return bound_document(self.to_dict(), self.shown_radii())

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, with the radius by each method."""
        radii = self.radii(self.delta, self.side)
        return {"radius": jsonable(min(radii.values())), "radii": jsonable(radii), **super().to_dict()}


def chosen(methods: Mapping[str, Callable[[Terms], Inequality]], method: str, terms: Terms) -> dict[str, Inequality]:
    """The named inequality; for "best", every one that applies."""
    checks.one_of("method", method, ["best", *methods])
    found = {}
    for name in methods if method == "best" else [method]:
        try:
            found[name] = methods[name](terms)
        except DoesNotApply as need:
            if method != "best":
                options = ", ".join(map(repr, ["best", *chosen(methods, "best", terms)]))
                raise TailboundError(
                    f"method {method!r} needs {need}, which the assumption does not give. These apply: {options}."
                ) from None
    return found
