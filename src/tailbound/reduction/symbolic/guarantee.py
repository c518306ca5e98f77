"""A guarantee for bounded noise, checked, and the substitution that lifts it. Proof: docs/proofs/reduction.md."""

from dataclasses import dataclass, replace
from typing import Any, Self

import sympy
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import BooleanFunction
from sympy.stats import Expectation, Probability

from ...core import checks
from ...core.errors import Remedy, TailboundError
from .constants import shortened
from .noise import Noise, SureNoise, symbols_of

FORMS = ("value", "probability")
_INEQUALITIES = (sympy.Le, sympy.Lt, sympy.Ge, sympy.Gt)
_USUAL_TIMES = {"n", "N", "t", "T"}
_NOT_ALONE = "The probability must stand alone on one side of the inequality, as in p <= exp(-t / B)."


@dataclass(frozen=True)
class Guarantee:
    """`formula` is an upper bound or an inequality. A probability in an inequality is its left side.

    `calls` is the horizon, or if `endless` the symbol for the calls so far. `form` is None if it cannot be told.
    """

    formula: Any
    bound: Any
    delta: Any
    calls: Any
    endless: bool
    form: str | None
    noise: Noise
    method: str

    @property
    def has_delta(self) -> bool:
        return self.delta in self.formula.free_symbols

    @property
    def is_coupled(self) -> bool:
        return not isinstance(self.noise, SureNoise)

    @property
    def share(self) -> Any:
        """The part of delta that the coupling spends, and so does a guarantee on a value."""
        return self.delta / 2 if self.is_coupled and self.form != "probability" else self.delta

    @property
    def call_delta(self) -> Any:
        """The probability with which call number `calls` may be changed. Over all calls these sum to `share`."""
        if self.endless:
            return self.share / (self.calls * sympy.log(2 * self.calls, 2) * sympy.log(4 * self.calls, 2))
        return self.share / self.calls

    def noise_bound(self, call_delta: Any) -> Any:
        return self.noise.bound(call_delta, self.method)

    def inner_delta(self, call_delta: Any) -> Any:
        """The delta at which the guarantee is used. With no horizon it is used after every call."""
        return call_delta if self.endless else self.share

    def lifted(self, call_delta: Any) -> Any:
        """`call_delta` is that property, or a symbol that stands for it."""
        values = {self.bound: self.noise_bound(call_delta), self.delta: self.inner_delta(call_delta)}
        added = self.share if self.form == "probability" and self.is_coupled else 0
        if not self.formula.is_Relational:
            return self.formula.subs(values, simultaneous=True) + added
        left, right = (side.subs(values, simultaneous=True) for side in self.formula.args)
        is_upper_bound = isinstance(self.formula, sympy.Le | sympy.Lt)
        return self.formula.func(left, right + added if is_upper_bound else right - added, evaluate=False)

    def in_range(self, formula: Any, most_delta: Any) -> Any:
        """The formula in symbols from which SymPy can tell that B > 0, calls ≥ 1 and 0 < delta < `most_delta`."""
        values = {self.bound: sympy.Dummy(positive=True), self.delta: 1 / (1 / most_delta + sympy.Dummy(positive=True))}
        if self.calls.is_Symbol:
            values[self.calls] = 1 + sympy.Dummy(nonnegative=True)
        return sympy.expand_log(formula.xreplace(values))

    def exact(self) -> Self:
        return replace(self, noise=self.noise.exact())

    def shortened(self) -> Self:
        """For printing: a weaker guarantee under a weaker assumption, with short constants."""
        return replace(self, formula=shortened(self.formula, self._slack), noise=self.noise.shortened())

    def _slack(self, formula: Any) -> Any:
        """What grows as the guarantee weakens."""
        return self.in_range(formula.gts - formula.lts if formula.is_Relational else formula, sympy.S.One)


def checked_guarantee(
    formula: Any, bound: Any, delta: Any, n: Any, time: Any, form: str | None, noise: Noise, method: str
) -> Guarantee:
    _check_symbols(formula, bound, delta)
    form = _form_of(formula, delta, form)
    if form == "probability" and formula.is_Relational:
        formula = _probability_first(formula, {bound, delta})
    if n is None and form == "probability":
        raise TailboundError("A bound on a probability needs a horizon.", Remedy("For a fixed number of calls", n=...))
    if n is None:
        calls = _time_of(formula, {bound, delta}, time)
    elif time is not None:
        checks.refuse("time", time, "None, unless n is None")
    else:
        calls = n if isinstance(n, sympy.Expr) and n.free_symbols else sympy.Integer(checks.count("n", n))
    if {bound, delta} & (calls.free_symbols | symbols_of(noise)):
        raise TailboundError(f"The number of calls and the tail cannot depend on {bound} or {delta}.")
    if n is None and calls in symbols_of(noise):
        raise TailboundError(f"With no horizon, the tail cannot depend on {calls}.")
    return Guarantee(formula, bound, delta, calls, n is None, form, noise, method)


def _check_symbols(formula: Any, bound: Any, delta: Any) -> None:
    if not isinstance(formula, (sympy.Expr, *_INEQUALITIES)):
        checks.refuse("expression", formula, "a SymPy expression or inequality (text is not parsed)")
    for name, symbol in (("bound", bound), ("delta", delta)):
        if not isinstance(symbol, sympy.Symbol):
            checks.refuse(name, symbol, "a SymPy symbol")
    if bound == delta or bound not in formula.free_symbols:
        checks.refuse("bound", bound, "a symbol of the expression, other than delta")
    for name, symbol in (("bound", bound), ("delta", delta)):
        if symbol.name in map(str, formula.free_symbols - {symbol}):
            raise TailboundError(
                f"The expression holds another symbol named {symbol}. Pass that same symbol as {name}."
            )
    if formula.has(Expectation):
        raise TailboundError("A bound on an expectation does not lift. Give one that holds with high probability.")
    if any(len(each.args) > 1 for each in formula.atoms(Probability, AppliedUndef) if _names_an_event(each)):
        raise TailboundError("A conditional probability does not lift. Bound that of both events, joined by And.")
    if not formula.is_Relational and _holds_an_event(formula):
        raise TailboundError(_NOT_ALONE)


def _names_an_event(side: Any) -> bool:
    """True of any `Probability`, and of `Function("P")` of an inequality or of several joined by "and" or "or"."""
    return isinstance(side, Probability) or any(
        part.is_Relational or isinstance(part, BooleanFunction) for part in side.args
    )


def _holds_an_event(formula: Any) -> bool:
    return any(isinstance(part, sympy.Expr) and _names_an_event(part) for part in sympy.preorder_traversal(formula))


def _form_of(formula: Any, delta: Any, form: str | None) -> str | None:
    if _holds_an_event(formula):
        return checks.one_of("form", form or "probability", ("probability",))
    if form is not None:
        return checks.one_of("form", form, FORMS)
    return "value" if delta in formula.free_symbols else None


def _probability_first(inequality: Any, reserved: set[Any]) -> Any:
    """Adding delta is right only if the probability stands alone on its side."""

    def is_a_name(side: Any) -> bool:
        return isinstance(side, sympy.Symbol | AppliedUndef) and side not in reserved

    for is_the_probability in (_names_an_event, is_a_name):
        for each in (inequality, inequality.reversed):
            if is_the_probability(each.lhs) and not _holds_an_event(each.rhs):
                return each
    raise TailboundError(_NOT_ALONE)


def _time_of(formula: Any, reserved: set[Any], time: Any) -> Any:
    if time is not None:
        return time if isinstance(time, sympy.Symbol) else checks.refuse("time", time, "a SymPy symbol")
    others = formula.free_symbols - reserved
    usual = [symbol for symbol in others if symbol.name in _USUAL_TIMES]
    if len(usual) == 1:
        return usual[0]
    if not others:
        return sympy.Symbol("n", positive=True)
    raise TailboundError(
        "With no horizon, it is not clear which symbol counts the calls so far.", Remedy("To name it", time=...)
    )
