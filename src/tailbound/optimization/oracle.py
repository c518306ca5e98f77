"""What is assumed of a convex function and of its noisy gradients."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from ..assumptions import BoundedNoise, Tail, require_tail
from ..assumptions.bounded import is_noiseless
from ..core import checks
from ..core.errors import TailboundError
from ..core.text import exact

# Below this, a share of delta could underflow.
_LEAST_DELTA = 1e-300


def checked_delta(delta: float) -> float:
    return checks.at_least("delta", checks.probability("delta", delta), _LEAST_DELTA)


@dataclass(frozen=True)
class Oracle:
    """‖∇f‖ ≤ lipschitz, and the noise at x obeys `tail` with its scale σ₀ raised to √(σ₀² + growth²·‖∇f(x)‖²)."""

    tail: Tail
    lipschitz: float = math.inf
    growth: float = 0.0
    smoothness: float | None = None
    interior: bool = False
    strong_convexity: float = 0.0

    @classmethod
    def checked(
        cls,
        tail: Tail,
        lipschitz: float | None,
        growth: float,
        strong_convexity: float,
        smoothness: float | None = None,
        interior: bool = False,
    ) -> "Oracle":
        if not require_tail(tail).bounds_norm:
            raise TailboundError(
                f"tail must bound the norm of the gradient's noise, but a {type(tail).__name__} is about single "
                "numbers. Use BoundedNoise(radius) or SubWeibull(gamma=, sigma=)."
            )
        if checks.at_least("growth", growth, 0) and lipschitz is None:
            raise TailboundError("growth makes the noise depend on the gradient's norm. Bound that with lipschitz=.")
        if not isinstance(interior, bool):
            checks.refuse("interior", interior, "True or False")
        if interior and smoothness is None:
            raise TailboundError("interior=True only helps a smooth function. Give smoothness= too, or leave it out.")
        if checks.at_least("strong_convexity", strong_convexity, 0):
            checks.scale("strong_convexity", strong_convexity)
        if smoothness is not None and (smoothness := checks.at_least("smoothness", smoothness, 0)) < strong_convexity:
            checks.refuse("strong_convexity", strong_convexity, f"at most smoothness ({exact(smoothness)})")
        slope = math.inf if lipschitz is None else checks.scale("lipschitz", lipschitz)
        return cls(tail, slope, float(growth), smoothness, interior, float(strong_convexity))

    @property
    def is_exact(self) -> bool:
        return is_noiseless(self.tail) and self.growth == 0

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
        if self.growth == 0:
            return self.tail
        if isinstance(self.tail, BoundedNoise):
            # No multiple of a radius of 0 would do.
            return replace(self.tail, radius=math.hypot(self.tail.noise_radius, self.growth * self.lipschitz))
        return self.tail.scaled(math.hypot(1, self.relative_growth * self.lipschitz))

    def premise(self) -> str:
        text = f"f is {exact(self.strong_convexity)}-strongly convex" if self.strong_convexity else "f is convex"
        if math.isfinite(self.lipschitz):
            text += f" with gradients of norm at most {exact(self.lipschitz)} on the domain"
        if self.smoothness is not None:
            text += f" and {exact(self.smoothness)}-smooth"
        if self.interior:
            text += " on the whole space, with an unconstrained minimiser in the domain"
        if self.is_exact:
            return f"{text}, that each gradient is exact"
        text += (
            ", that given its point and all of the past each gradient is unbiased "
            "and the norm of its noise meets the assumption"
        )
        if self.growth:
            text += f", that the noise's scale s grows to sqrt(s^2 + ({exact(self.growth)} * gradient norm)^2)"
        return text
