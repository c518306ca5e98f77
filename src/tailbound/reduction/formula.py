"""The reduction applied to a SymPy expression. Proof: docs/proofs/reduction.md."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from types import ModuleType
from typing import Any

from ..assumptions import Tail, require_tail
from ..bounds.reduction import METHODS
from ..core import checks
from ..core.errors import TailboundError
from ..core.result import Result
from .lifting import lifting_premise

_PARAMETERS = ("gamma", "sigma", "c")


@dataclass(frozen=True, kw_only=True, repr=False)
class LiftedFormula(Result):
    """`expression` fails with probability at most `delta`, which here is a symbol. `noise_bound` is the B in it."""

    expression: Any
    noise_bound: Any
    latex: str
    _premise: str

    def claim(self) -> str:
        return f"With probability at least 1 - {self.delta}, the guarantee holds at {self.expression}."

    def premise(self) -> str:
        return self._premise

    def _repr_latex_(self) -> str:
        return f"$${self.latex}$$"


def lift_formula(
    expression: Any, *, bound: Any, delta: Any, n: Any, tail: Tail | Mapping[str, Any], method: str = "best"
) -> LiftedFormula:
    """Lifts a SymPy expression that holds with probability 1 − delta when the noise is at most `bound`.

    `bound` and `delta` are symbols, and `n`, the number of oracle calls, is a number or an expression. `tail` is an
    assumption, or a dictionary of the sub-Weibull "gamma", "sigma" and "c", which may be expressions. Half of delta
    goes to the reduction. Text is refused, never evaluated. Proof: docs/proofs/reduction.md.

    >>> import sympy
    >>> from tailbound import SubWeibull
    >>> B, d, n = sympy.symbols("B delta n", positive=True)
    >>> lift_formula(B / sympy.sqrt(n), bound=B, delta=d, n=n, tail=SubWeibull(gamma=1, sigma=1)).expression
    (log(4*n/delta) + 1)/sqrt(n)
    """
    sympy = _import_sympy()
    checks.one_of("method", method, METHODS)
    if not isinstance(expression, sympy.Expr):
        checks.refuse("expression", expression, "a SymPy expression, built from sympy.symbols (text is not parsed)")
    for name, symbol in (("bound", bound), ("delta", delta)):
        if not isinstance(symbol, sympy.Symbol):
            checks.refuse(name, symbol, "a SymPy symbol")
    if bound == delta or bound not in expression.free_symbols:
        checks.refuse("bound", bound, "a symbol of the expression, other than delta")
    if delta.name in map(str, expression.free_symbols - {delta}):
        raise TailboundError(f"The expression holds another symbol named {delta}. Pass that same symbol as delta.")
    calls = n if isinstance(n, sympy.Expr) and n.free_symbols else sympy.Integer(checks.count("n", n))
    premise = lifting_premise(f"{calls} oracle calls")

    if isinstance(tail, Mapping):
        assumption, weibull = None, _stated_parameters(sympy, tail)
        premise += ", and that the noise is sub-Weibull with gamma {}, sigma {} and c {}".format(*weibull)
    elif (assumption := require_tail(tail)).sub_weibull is None:
        raise TailboundError(f"A formula needs a sub-Weibull tail, which {tail!r} does not give. Use lift for numbers.")
    else:
        weibull = [_exact(sympy, value) for value in assumption.sub_weibull]

    if method == "best" and assumption is not None and math.isfinite(assumption.noise_radius):
        noise_bound, rest = _exact(sympy, assumption.noise_radius), delta
    else:
        noise_bound, rest = _noise_bound(sympy, weibull, delta / (2 * calls), method), delta / 2
    lifted = expression.subs({bound: noise_bound, delta: rest}, simultaneous=True)
    return LiftedFormula(
        delta=delta,
        tail=assumption,
        method=method,
        expression=lifted,
        noise_bound=noise_bound,
        latex=sympy.latex(lifted),
        _premise=premise,
    )


def _noise_bound(sympy: ModuleType, weibull: list[Any], p: Any, method: str) -> Any:
    gamma, sigma, c = weibull
    if method == "attia-koren":
        return 4 * sigma * sympy.Max(sympy.log(2 * c / p), 2 / gamma) ** (1 / gamma)
    depth, power = sympy.log(c / p), 1 / gamma
    if power.is_Integer and power <= 4:
        # A short polynomial reads better than the incomplete gamma function that it equals.
        return sigma * sum(sympy.ff(power, k) * depth ** (power - k) for k in range(power + 1))
    return sigma * c / p * sympy.uppergamma(1 + power, depth, evaluate=False)


def _stated_parameters(sympy: ModuleType, tail: Mapping[str, Any]) -> list[Any]:
    if set(tail) != set(_PARAMETERS):
        checks.refuse("tail", tail, 'an assumption, or a dictionary with the keys "gamma", "sigma" and "c"')
    values = []
    for name in _PARAMETERS:
        value = tail[name]
        if not isinstance(value, sympy.Expr) or value.is_number:
            number = float(value) if isinstance(value, sympy.Expr) and value.is_real else value
            number = checks.at_least(name, number, 1) if name == "c" else checks.positive(name, number)
            value = value if isinstance(value, sympy.Expr) else _exact(sympy, number)
        values.append(value)
    return values


def _exact(sympy: ModuleType, value: float) -> Any:
    """A short decimal as a fraction, so that 0.5 prints as one half; anything longer stays a float."""
    numerator, denominator = Decimal(repr(value)).as_integer_ratio()
    return sympy.Rational(numerator, denominator) if denominator <= 1000 else sympy.Float(value, 17)


def _import_sympy() -> ModuleType:
    try:
        import sympy
    except ImportError:
        raise TailboundError("lift_formula needs SymPy. Install it with: pip install sympy") from None
    return sympy
