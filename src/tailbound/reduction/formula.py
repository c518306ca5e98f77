"""The reduction applied to a SymPy expression. Proof: docs/proofs/reduction.md."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from types import ModuleType
from typing import Any

from ..assumptions import Tail, require_tail
from ..assumptions.bounded import sure_radius
from ..bounds.reduction import METHODS
from ..core import checks
from ..core.errors import TailboundError
from ..core.result import Result
from ..core.text import ESTIMATED
from .kept import lifting_premise

_PARAMETERS = ("gamma", "sigma", "c")


@dataclass(frozen=True, kw_only=True, repr=False)
class LiftedFormula(Result):
    """A formula that fails with probability at most `delta`, which here is a symbol.

    Attributes
    ----------
    expression : sympy.Expr
        The lifted guarantee.
    noise_bound : sympy.Expr
        The B in it.
    latex : str
        The expression alone, for a paper.

    Examples
    --------
    >>> import sympy
    >>> B, d, n, g = sympy.symbols("B delta n gamma", positive=True)
    >>> lift_formula(B, bound=B, delta=d, n=n, tail={"gamma": g, "sigma": 1, "c": 1}).noise_bound
    (log(2*n/delta) + Max(1, 1/2 + 1/(2*gamma)))**(1/gamma)
    """

    expression: Any
    noise_bound: Any
    latex: str
    _premise: str

    def claim(self) -> str:
        """The lifted formula, as a sentence."""
        return f"With probability at least 1 - {self.delta}, the guarantee holds at {self.expression}."

    def premise(self) -> str:
        """For which noise the guarantee must be true, which is all that the coupling keeps."""
        return self._premise

    def _repr_latex_(self) -> str:
        caveat = "" if self.guaranteed else rf" \quad \text{{({ESTIMATED})}}"
        return f"$${self.latex}{caveat}$$"


def lift_formula(
    expression: Any, *, bound: Any, delta: Any, n: Any, tail: Tail | Mapping[str, Any], method: str = "best"
) -> LiftedFormula:
    """Lifts a SymPy expression that holds with probability 1 − delta when the noise is at most `bound`.

    Half of delta goes to the reduction. Proof: docs/proofs/reduction.md.

    Parameters
    ----------
    expression : sympy.Expr
        The guarantee for bounded noise. Text is refused, never evaluated.
    bound, delta : sympy.Symbol
        The symbols that stand for the noise bound and the failure probability.
    n : int or sympy.Expr
        The number of oracle calls.
    tail : Tail or dict
        An assumption, or the sub-Weibull "gamma", "sigma" and "c", which may be expressions; c is at least 1.
    method : {"best", "exact", "attia-koren"}
        The first writes the sharper B in logs and powers. The second is a little smaller, but may need the incomplete
        gamma function. The third is Theorem 1.

    Returns
    -------
    LiftedFormula
        Its `.expression` and `.latex`.

    Raises
    ------
    TailboundError
        If SymPy is missing, `bound` is not in the expression, or the tail is not sub-Weibull.

    Examples
    --------
    >>> import sympy
    >>> import tailbound as tb
    >>> B, d, n = sympy.symbols("B delta n", positive=True)
    >>> tb.lift_formula(B / sympy.sqrt(n), bound=B, delta=d, n=n, tail=tb.SubWeibull(gamma=2, sigma=1)).expression
    sqrt(log(4*n/delta) + 1)/sqrt(n)
    """
    sympy = _import_sympy()
    checks.one_of("method", method, (*METHODS, "exact"))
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
    premise = lifting_premise(method, f"at most {calls} oracle calls")

    if isinstance(tail, Mapping):
        assumption, weibull = None, _stated_parameters(sympy, tail)
        premise += ", and that the noise is sub-Weibull with gamma {}, sigma {} and c {}".format(*weibull)
    elif (assumption := require_tail(tail)).sub_weibull is None:
        raise TailboundError(f"A formula needs a sub-Weibull tail, which {tail!r} does not give. Use lift for numbers.")
    else:
        weibull = [_exact_or_root_two(sympy, value) for value in assumption.sub_weibull]

    radius = math.inf if assumption is None else sure_radius(assumption)
    if radius == 0 or (method != "attia-koren" and math.isfinite(radius)):
        noise_bound, rest = _exact(sympy, radius), delta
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
        # Here the exact bound is itself a short polynomial.
        return sigma * sum(sympy.ff(power, k) * depth ** (power - k) for k in range(power + 1))
    if method == "exact":
        return sigma * c / p * sympy.uppergamma(1 + power, depth, evaluate=False)
    return sigma * (depth + sympy.Max(1, (1 + power) / 2)) ** power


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


def _exact_or_root_two(sympy: ModuleType, value: float) -> Any:
    """A sub-Gaussian sigma is a sub-Weibull one of √2 times as much."""
    factor = float(f"{value / math.sqrt(2):.6g}")
    is_root_two = math.isclose(math.sqrt(2) * factor, value, rel_tol=1e-15)
    return sympy.sqrt(2) * _exact(sympy, factor) if is_root_two else _exact(sympy, value)


def _import_sympy() -> ModuleType:
    try:
        import sympy
    except ImportError:
        raise TailboundError("lift_formula needs SymPy. Install it with: pip install sympy") from None
    return sympy
