"""An assumption on the noise together with a known floor or ceiling."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..core import checks
from ..core.arrays import Floats
from ..core.text import exact
from .base import Tail


@dataclass(frozen=True, repr=False)
class Within(Tail):
    """`noise` holds, and low ≤ X ≤ high, where an end may be infinite. Made by `Tail.within`."""

    noise: Tail
    low: float
    high: float
    kind = "within"

    @classmethod
    def around(cls, tail: Tail, low: float, high: float) -> "Within":
        if high <= low:
            checks.refuse("high", high, f"above low ({exact(low)})")
        checks.at_least("high - low", min(high - low, 1), 1 / checks.LARGEST)
        noise = tail.noise if isinstance(tail, Within) else tail
        return cls(noise, low + 0.0, high + 0.0, estimated=tail.estimated)

    @property
    def support(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def noise_radius(self) -> float:
        return min(self.high - self.low, self.noise.noise_radius)

    @property
    def _range_variance(self) -> float:
        return (self.high - self.low) * (self.high - self.low) / 4

    @property
    def variance_bound(self) -> float:
        return min(self._range_variance, self.noise.variance_bound)

    @property
    def variance_proxy(self) -> float | None:
        proxy = min(self._range_variance, self.noise.variance_proxy or math.inf)
        return proxy if math.isfinite(proxy) else None

    @property
    def sub_gamma(self) -> tuple[float, float] | None:
        return self.noise.sub_gamma or super().sub_gamma

    @property
    def sub_weibull(self) -> tuple[float, float, float] | None:
        return self.noise.sub_weibull or super().sub_weibull

    @property
    def noise_scale(self) -> float:
        return min(self.noise.noise_scale, (self.high - self.low) / 2)

    def _log_survival(self, t: Floats) -> Floats:
        return self.noise.log_survival(t)

    def _inverse_log_survival(self, log_p: Floats) -> Floats:
        return self.noise.inverse_log_survival(log_p)

    def _log_overshoot(self, y: Floats) -> Floats:
        return self.noise.log_overshoot(y)

    def _excess(self, y: Floats) -> Floats:
        return self.noise.excess(y)

    def _log_survival_below(self, t: Floats) -> Floats:
        return self.noise.log_survival_below(t)

    def _distance_below(self, log_p: Floats) -> Floats:
        return self.noise.distance_below(log_p)

    def _shortfall(self, y: Floats) -> Floats:
        # One end alone says nothing of the noise, since the mean may be at any distance from it.
        by_noise = self.noise.shortfall(y)
        return by_noise if math.isinf(self.high - self.low) else np.minimum(by_noise, self.excess(y))

    def _log_mgf(self, lam: Floats) -> Floats:
        return self.noise.log_mgf(lam)

    def _scaled(self, factor: float) -> Self:
        low, high = sorted((factor * self.low + 0.0, factor * self.high + 0.0))
        return replace(self, noise=self.noise.scaled(factor), low=low, high=high)

    def as_estimate(self) -> Self:
        return replace(self, noise=self.noise.as_estimate(), estimated=True)

    def _ends(self) -> dict[str, float]:
        return {name: end for name, end in (("low", self.low), ("high", self.high)) if math.isfinite(end)}

    def to_dict(self) -> dict[str, Any]:
        return self.noise.to_dict() | self._ends()

    @property
    def flags(self) -> str:
        return " ".join([self.noise.flags, *(f"--{name} {exact(end)}" for name, end in self._ends().items())])

    def __repr__(self) -> str:
        return f"{self.noise!r}.within({', '.join(f'{name}={end!r}' for name, end in self._ends().items())})"

    def describe(self) -> str:
        ends = [f"{'below' if name == 'low' else 'above'} {exact(end)}" for name, end in self._ends().items()]
        return f"{self.noise.describe()}, with no value {' or '.join(ends)}"
