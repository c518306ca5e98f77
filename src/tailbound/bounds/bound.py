"""The result that `sum_of`, `mean_of`, `max_of` and `mcdiarmid` return."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from ..numerics import checks
from ..numerics.checks import Side
from ..numerics.errors import TailboundError
from ..numerics.result import Result, jsonable
from ..numerics.roots import SLACK
from ..numerics.text import confidence, round_up
from .exponential import probability_from_log
from .inequality import DoesNotApply, Inequality

Problem = TypeVar("Problem")
_RELATIONS = {"two-sided": "within {} of", "upper": "at most {} above", "lower": "at most {} below"}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Bound(Result):
    """How far a quantity can be from its mean. It prints the two-sided radius at `delta`, but answers for any."""

    quantity: str
    n: int | None
    _premise: str
    _inequality: Inequality
    #: The quantity is this multiple of the one that the inequality bounds.
    _unit: float = 1.0

    def radius(self, delta: float = 0.05, side: Side = "two-sided") -> float:
        """The deviation from the mean that is exceeded with probability at most delta."""
        log_delta = math.log(checks.probability("delta", delta))
        radius = self._inequality.radius(log_delta, checks.one_of("side", side, checks.SIDES))
        return max(radius, math.ulp(0)) * self._unit * (1 + 4 * SLACK)

    def log_probability(self, t: float, side: Side = "two-sided") -> float:
        """At least the log of the probability of a deviation of t or more; never above 0."""
        side = checks.one_of("side", side, checks.SIDES)
        if (t := checks.number("t", t)) == math.inf:
            return -math.inf
        t = min(t / self._unit * (1 - SLACK), 1e308)
        return min(0.0, self._inequality.log_probability(t, side)) if t > 0 else 0.0

    def probability(self, t: float, side: Side = "two-sided") -> float:
        """At least the probability of a deviation of t or more; the inverse of `radius`."""
        return probability_from_log(self.log_probability(t, side))

    def claim(self, delta: float, side: Side) -> str:
        """The sentence that `radius` supports."""
        relation = _RELATIONS[checks.one_of("side", side, checks.SIDES)].format(round_up(self.radius(delta, side)))
        return f"With probability at least {confidence(delta)}, {self.quantity} is {relation} its expectation."

    def statement(self) -> str:
        return self.claim(self.delta, "two-sided")

    def premise(self) -> str:
        return self._premise

    def to_dict(self) -> dict[str, Any]:
        return {"radius": jsonable(self.radius(self.delta)), "side": "two-sided", **super().to_dict()}


def applicable(methods: Mapping[str, Callable[[Problem], Inequality]], problem: Problem) -> dict[str, Inequality]:
    found = {}
    for name, build in methods.items():
        try:
            found[name] = build(problem)
        except DoesNotApply:
            continue
    return found


def named(methods: Mapping[str, Callable[[Problem], Inequality]], method: str, problem: Problem) -> Inequality:
    try:
        return methods[checks.one_of("method", method, methods)](problem)
    except DoesNotApply as need:
        options = ", ".join(map(repr, applicable(methods, problem)))
        raise TailboundError(
            f"method {method!r} needs {need}, which the assumption does not give. These methods apply: {options}."
        ) from None
