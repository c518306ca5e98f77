"""Formulas in LaTeX as a paper would set them: one root to a product, and exp and log by name."""

import math
import re
import unicodedata
from decimal import Decimal
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter

from .constants import Digits


def latex(formula: Any) -> str:
    return str(_Printer().doprint(formula))


class _Root(sympy.Function):  # type: ignore[misc]
    """A square root that SymPy does not split into the roots of its factors."""


class _Exp(sympy.Function):  # type: ignore[misc]
    """An exponential that stays in the numerator. SymPy would move it, and fails if its exponent holds a maximum."""


class _Printer(LatexPrinter):  # type: ignore[misc]
    # SymPy finds these methods by the names of the classes that they print.
    def _print_Mul(self, product: Any) -> str:
        tidied = _tidied(product)
        return str(super()._print_Mul(tidied) if tidied is product or tidied.is_Mul else self._print(tidied))

    def _print__Root(self, root: Any) -> str:
        return rf"\sqrt{{{self._print(root.args[0])}}}"

    def _print_log(self, log: Any, exp: str | None = None) -> str:
        power = "" if exp is None else f"^{{{exp}}}"
        return rf"\log{power}\left({self._print(log.args[0])}\right)"

    def _print_ExpBase(self, power: Any, exp: str | None = None) -> str:
        return str(self._do_exponent(rf"\exp\left({self._print(power.args[0])}\right)", exp))

    _print__Exp = _print_ExpBase

    def _print_Digits(self, digits: Any) -> str:
        decimal = Decimal(digits.name)
        if -5 < decimal.adjusted() < 6:
            return f"{decimal:f}"
        return rf"\left({decimal.scaleb(-decimal.adjusted()):f} \cdot 10^{{{decimal.adjusted()}}}\right)"

    def _print_Symbol(self, symbol: Any, style: str = "plain") -> str:
        name = re.sub("[Α-Ωα-ω]", lambda letter: _spelled(letter[0]), symbol.name)
        return str(super()._print_Symbol(sympy.Symbol(name), style))


def _spelled(greek: str) -> str:
    """pdfLaTeX cannot read a Greek letter, but SymPy knows its name."""
    name = unicodedata.name(greek).split()[-1].lower().replace("lamda", "lambda")
    return name.capitalize() if greek.isupper() else name


def _tidied(product: Any) -> Any:
    """The same product, with its square roots merged, and a whole coefficient taken into a decimal."""
    coefficient, factors = product.as_coeff_mul()
    roots = [each for each in factors if each.is_Pow and abs(each.exp) == sympy.S.Half]
    rest = [_Exp(*each.args) if isinstance(each, sympy.exp) else each for each in factors if each not in roots]
    if len(roots) > 1:
        number = math.prod(int(root.base) for root in roots if root.base.is_Integer)
        # SymPy writes 1/√2 as √2/2.
        common = math.gcd(number, coefficient.q)
        radicand = sympy.Mul(*(root.base ** (2 * root.exp) for root in roots), sympy.Rational(1, common**2))
        coefficient, roots = coefficient * common, [_Root(radicand)]
    decimals = [each for each in rest if isinstance(each, Digits)]
    if decimals and abs(coefficient.p) > 1:
        rest.remove(decimals[0])
        rest.append(Digits(str((Decimal(decimals[0].name) * abs(coefficient.p)).normalize()), positive=True))
        coefficient /= abs(coefficient.p)
    tidied = [*rest, *roots]
    return product if set(tidied) == set(factors) else coefficient * sympy.Mul(*tidied)
