"""Floats in a formula: exact for computing, or short for printing. Proof: docs/proofs/reduction.md."""

import math
from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from typing import Any

import sympy

from ...numerics.margins import nudged_up

_DIGITS = 4
_MOST_DIGITS_KEPT = 6
# Inside anything else a constant may make the formula jump, which its derivative does not show.
_CONTINUOUS = (sympy.Add, sympy.Mul, sympy.Pow, sympy.exp, sympy.log, sympy.Max, sympy.Min)


class Digits(sympy.Symbol):  # type: ignore[misc]
    """A positive decimal, named by its digits. As a symbol it survives the root that would give a float 15 digits."""


def is_number(formula: Any) -> bool:
    return all(isinstance(symbol, Digits) for symbol in formula.free_symbols)


def exact(value: Any) -> Any:
    """A float as a fraction or √2 times one, if that is short. A sub-Gaussian sigma is scaled by √2."""
    if isinstance(value, sympy.Expr):
        return value
    for factor, rest in _readings(value):
        numerator, denominator = Decimal(repr(rest)).as_integer_ratio()
        if denominator <= 1000:
            return factor * sympy.Rational(numerator, denominator)
    return sympy.Float(value, 17)


def shortened(formula: Any, slack_of: Callable[[Any], Any]) -> Any:
    """The formula with short constants, each moved so that its slack does not fall. If that is in doubt, it stays."""
    floats = formula.atoms(sympy.Float)
    movable = {each for each in floats - _may_jump(formula) if _short(abs(float(each))) is None}
    # All of them vary at once, so that the direction for one holds wherever the others have moved.
    sizes = {number: sympy.Dummy(positive=True) for number in movable}
    varying = slack_of(_replaced(formula, {number: sympy.sign(number) * size for number, size in sizes.items()}))

    def replacement(number: Any) -> Any:
        size = abs(float(number))
        if number not in sizes:
            return _digits(Decimal(repr(size))) if (short := _short(size)) is None else short
        slope = varying.diff(sizes[number])
        if slope.is_nonnegative:
            return _digits(_rounded(size, _DIGITS, ROUND_CEILING))
        return _digits(_rounded(size, _DIGITS, ROUND_FLOOR) if slope.is_nonpositive else Decimal(repr(size)))

    return _replaced(formula, {number: sympy.sign(number) * replacement(number) for number in floats})


def rounded_up(value: Any) -> Any:
    """A float or an expression that is no smaller, with short constants."""
    formula = value if isinstance(value, sympy.Expr) else sympy.Float(value)
    return shortened(formula, lambda itself: itself)


def weaker_weibull(gamma: Any, sigma: Any, c: Any) -> tuple[Any, Any, Any]:
    """Short parameters of a tail bound that is nowhere below the given one."""
    if isinstance(gamma, float | sympy.Float):
        stated, gamma = float(gamma), _fraction(float(gamma))
        if gamma is None:
            gamma = sympy.Rational(*_rounded(stated, 3, ROUND_FLOOR).as_integer_ratio())
        if float(gamma) < stated:
            # With r = gamma/stated, z^r ≤ z + 1 − r for every z ≥ 0.
            c = nudged_up(c * math.exp(1 - float(gamma) / stated))
    return gamma, rounded_up(sigma), rounded_up(c)


def _may_jump(formula: Any) -> set[Any]:
    """The floats in which the formula is not known to be continuous."""
    if formula.is_Atom or formula.is_Relational or isinstance(formula, _CONTINUOUS):
        return set().union(*map(_may_jump, formula.args))
    return set(formula.atoms(sympy.Float))


def _replaced(formula: Any, replacements: dict[Any, Any]) -> Any:
    if formula.is_Relational:
        return formula.func(*(side.xreplace(replacements) for side in formula.args), evaluate=False)
    return formula.xreplace(replacements)


def _readings(value: float) -> list[tuple[Any, float]]:
    """Pairs of an exact factor and a float, whose product is the value."""
    rest = float(f"{value / math.sqrt(2):.{_MOST_DIGITS_KEPT}g}")
    has_root_two = math.isclose(math.sqrt(2) * rest, value, rel_tol=1e-15)
    return [(sympy.sqrt(2), rest), (1, value)] if has_root_two else [(1, value)]


def _short(value: float) -> Any:
    """The short form that the float stands for, such as 2/3, 1.7 or 3√2; or None."""
    for factor, rest in _readings(value):
        if (fraction := _fraction(rest)) is not None:
            return factor * fraction
        if len((decimal := Decimal(repr(rest)).normalize()).as_tuple().digits) <= _MOST_DIGITS_KEPT:
            return factor * _digits(decimal)
    return None


def _fraction(value: float) -> Any:
    near = Fraction(value).limit_denominator(9)
    return sympy.Rational(near) if float(near) == value and near.numerator < 10**_MOST_DIGITS_KEPT else None


def _rounded(value: float, digits: int, rounding: str) -> Decimal:
    return Context(prec=digits, rounding=rounding).create_decimal(repr(value))


def _digits(decimal: Decimal) -> Any:
    return Digits(str(decimal.normalize()), positive=True)
