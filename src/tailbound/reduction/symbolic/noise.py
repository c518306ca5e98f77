"""The assumption on the noise, and the B that follows, as formulas. Proof: docs/proofs/reduction.md."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import sympy

from ...assumptions import Tail, require_tail
from ...assumptions.bounded import sure_radius
from ...core import checks
from ...core.errors import TailboundError
from .constants import exact, rounded_up, weaker_weibull


class SureNoise(NamedTuple):
    """Noise that never exceeds `radius`, and so needs no coupling."""

    radius: Any

    def exact(self) -> "SureNoise":
        return SureNoise(exact(self.radius))

    def shortened(self) -> "SureNoise":
        return SureNoise(rounded_up(self.radius))

    def bound(self, p: Any, method: str) -> Any:
        return self.radius


class WeibullNoise(NamedTuple):
    """Noise with P(‖Y‖ ≥ u) ≤ c·exp(−(u/σ)^γ)."""

    gamma: Any
    sigma: Any
    c: Any

    def exact(self) -> "WeibullNoise":
        return WeibullNoise(*map(exact, self))

    def shortened(self) -> "WeibullNoise":
        return WeibullNoise(*weaker_weibull(*self))

    @property
    def has_polynomial_bound(self) -> bool:
        """Whether the exact B is a short polynomial in log(c/p)."""
        power = 1 / self.gamma
        return bool(power.is_Integer and power <= 4)

    def bound(self, p: Any, method: str) -> Any:
        """The B of a call that may be changed with probability p."""
        gamma, sigma, c = self
        if method == "attia-koren":
            return 4 * sigma * sympy.Max(sympy.log(2 * c / p), 2 / gamma) ** (1 / gamma)
        depth, power = sympy.log(c / p), 1 / gamma
        if self.has_polynomial_bound:
            return sigma * sum(sympy.ff(power, k) * depth ** (power - k) for k in range(power + 1))
        if method == "exact":
            return sigma * c / p * sympy.uppergamma(1 + power, depth, evaluate=False)
        return sigma * (depth + sympy.Max(1, (1 + power) / 2)) ** power


Noise = SureNoise | WeibullNoise


def stated_noise(tail: Tail | Mapping[str, Any], method: str) -> Noise:
    """The checked parameters, as floats or expressions. Take `exact` or `shortened` of it before use."""
    if isinstance(tail, Mapping):
        if set(tail) != set(WeibullNoise._fields):
            checks.refuse("tail", tail, 'an assumption, or a dictionary with the keys "gamma", "sigma" and "c"')
        return WeibullNoise(*(_parameter(name, tail[name]) for name in WeibullNoise._fields))
    if (weibull := require_tail(tail).sub_weibull) is None:
        raise TailboundError(f"A formula needs a sub-Weibull tail, which {tail!r} does not give. Use lift for numbers.")
    radius = sure_radius(tail)
    if radius == 0 or (method != "attia-koren" and math.isfinite(radius)):
        return SureNoise(float(radius))
    return WeibullNoise(*map(float, weibull))


def symbols_of(noise: Noise) -> set[Any]:
    return {symbol for value in noise.exact() for symbol in value.free_symbols}


def _parameter(name: str, value: Any) -> Any:
    is_formula = isinstance(value, sympy.Expr)
    if is_formula and not value.is_number:
        return value
    number = float(value) if is_formula and value.is_real else value
    number = checks.at_least(name, number, 1) if name == "c" else checks.positive(name, number)
    return value if is_formula else number
