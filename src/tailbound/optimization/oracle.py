"""What is assumed of a convex function and of its noisy gradients."""

import math
from dataclasses import dataclass
from functools import cached_property

from ..assumptions import Tail, require_tail
from ..core import checks
from ..core.errors import TailboundError
from ..core.text import exact


@dataclass(frozen=True)
class Oracle:
    """‖∇f‖ ≤ lipschitz, and the noise at x obeys `tail` with its scale σ₀ raised to √(σ₀² + growth²·‖∇f(x)‖²)."""

    tail: Tail
    lipschitz: float = math.inf
    growth: float = 0.0
    smoothness: float | None = None
    interior: bool = False

    @classmethod
    def checked(
        cls, tail: Tail, lipschitz: float | None, growth: float, smoothness: float | None = None, interior: bool = False
    ) -> "Oracle":
        if not require_tail(tail).bounds_norm:
            raise TailboundError(
                f"tail must bound the norm of the gradient's noise, but {tail!r:.80} is about single numbers. "
                "Use BoundedNoise(radius) or SubWeibull(gamma=, sigma=)."
            )
        if checks.at_least("growth", growth, 0) and lipschitz is None:
            raise TailboundError("growth makes the noise depend on the gradient's norm. Bound that with lipschitz=.")
        if not isinstance(interior, bool):
            checks.refuse("interior", interior, "True or False")
        if interior and smoothness is None:
            raise TailboundError("interior=True only helps a smooth function. Give smoothness= too, or leave it out.")
        return cls(
            tail,
            math.inf if lipschitz is None else checks.scale("lipschitz", lipschitz),
            float(growth),
            None if smoothness is None else checks.at_least("smoothness", smoothness, 0),
            interior,
        )

    @property
    def relative_growth(self) -> float:
        """σ₁/σ₀, where σ₀ is the tail's sure radius or else its sub-Weibull σ."""
        if self.growth == 0:
            return 0.0
        if math.isfinite(self.tail.noise_radius):
            return self.growth / self.tail.noise_radius
        if self.tail.sub_weibull is None:
            raise TailboundError("growth needs a tail with a scale. Use BoundedNoise or SubWeibull.")
        return self.growth / self.tail.sub_weibull[1]

    @cached_property
    def worst_tail(self) -> Tail:
        """An assumption on the noise that holds at every point."""
        return self.tail.scaled(math.hypot(1, self.relative_growth * self.lipschitz)) if self.growth else self.tail

    def premise(self) -> str:
        text = "f is convex"
        if math.isfinite(self.lipschitz):
            text += f" with gradients of norm at most {exact(self.lipschitz)}"
        if self.smoothness is not None:
            text += f" and {exact(self.smoothness)}-smooth"
        if self.interior:
            text += " on the whole space, with an unconstrained minimiser in the domain"
        text += ", that each noisy gradient is unbiased given the past"
        if self.growth:
            text += f", that the noise's scale s grows to sqrt(s^2 + ({exact(self.growth)} * gradient norm)^2)"
        return text
