"""The order of growth of a lifted guarantee, for delta ≤ 1/2. Proof: docs/proofs/reduction.md."""

from typing import Any

import sympy

from .constants import is_number
from .guarantee import Guarantee
from .noise import SureNoise


def order_of_bound(guarantee: Guarantee) -> Any:
    """B, up to factors that depend on gamma and c alone."""
    if isinstance(noise := guarantee.noise, SureNoise):
        return sympy.S.One
    depth = sympy.log((1 if guarantee.calls.is_number else guarantee.calls) / guarantee.delta)
    return _without_numbers(noise.sigma) * depth ** (1 / noise.gamma)


def order_of(part: Any, guarantee: Guarantee, inner_delta: Any) -> Any:
    """A part of the formula once it is lifted, up to such factors. What no rule covers stays exact, in terms of B."""

    def is_nonnegative(term: Any) -> bool:
        return bool(guarantee.in_range(term, sympy.S.Half).is_nonnegative)

    if part == guarantee.bound:
        return order_of_bound(guarantee)
    if part == guarantee.delta and not guarantee.endless:
        return part
    if is_number(part) and part.is_positive:
        return sympy.S.One
    if part.is_Mul or (isinstance(part, sympy.Add | sympy.Max | sympy.Min) and all(map(is_nonnegative, part.args))):
        return part.func(*(order_of(each, guarantee, inner_delta) for each in part.args))
    if part.is_Pow and part.exp.is_Rational:
        return order_of(part.base, guarantee, inner_delta) ** part.exp
    if isinstance(part, sympy.log) and (order := _order_of_log(part.args[0], guarantee)) is not None:
        return order
    return part.subs(guarantee.delta, inner_delta)


def _order_of_log(argument: Any, guarantee: Guarantee) -> Any:
    """Of log(k·nᵃ/δᵇ) with k ≥ 1, a ≥ 0 and b > 0, whose three terms are nonnegative; otherwise None."""
    calls, delta = guarantee.calls, guarantee.delta
    rest, delta_power = argument.as_coeff_exponent(delta)
    factor, calls_power = rest.as_coeff_exponent(calls) if calls.is_Symbol else (rest, sympy.S.Zero)
    if not all(each.is_number for each in (factor, calls_power, delta_power)):
        return None
    if not (factor >= 1 and calls_power >= 0 and delta_power < 0):
        return None
    return sympy.log(calls / delta if calls_power > 0 or guarantee.endless else 1 / delta)


def _without_numbers(product: Any) -> Any:
    return sympy.Mul(*(factor for factor in sympy.Mul.make_args(product) if not is_number(factor)))
