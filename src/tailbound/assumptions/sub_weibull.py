"""Attia and Koren's (γ, σ, c)-tailed noise."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..core import checks
from ..core.arrays import Floats
from ..core.text import exact
from ..numerics.special import log_upper_gamma
from .base import Tail
from .rarity import rarity


@dataclass(frozen=True, repr=False, kw_only=True)
class SubWeibull(Tail):
    """P(|X − E[X]| ≥ t) ≤ c·exp(−(t/sigma)^gamma); for vectors, the norm.

    gamma = 2 is a Gaussian tail, 1 an exponential one, and 0.5 suits most latencies and costs.
    """

    gamma: float
    sigma: float
    c: float = 2.0
    kind = "subweibull"
    bounds_norm = True

    def __post_init__(self) -> None:
        self._store(
            gamma=checks.scale("gamma", self.gamma),
            sigma=checks.scale("sigma", self.sigma),
            c=checks.at_least("c", self.c, 1),
        )

    @classmethod
    def from_rarity(
        cls, *, distance: float, one_in: float, gamma: float = 0.5, c: float = 2.0, estimated: bool = False
    ) -> Self:
        """The tail of shape gamma on which a value more than `distance` from the mean is at most 1 in `one_in`.

        It says more than that one fact: it fixes how rare every other distance is, too.

        >>> round(SubWeibull.from_rarity(distance=950, one_in=10_000).sigma, 2)
        9.69
        """
        unit = cls(gamma=gamma, sigma=1, c=c, estimated=estimated)
        with np.errstate(all="ignore"):
            reach = unit._inverse_log_survival(-np.log(checks.at_least("one_in", one_in, 2)))
            return replace(unit, sigma=float(checks.positive("distance", distance) / reach))

    @cached_property
    def variance_bound(self) -> float:
        log_moment = math.log(self.c) + log_upper_gamma(1 + 2 / self.gamma, math.log(self.c))
        with np.errstate(over="ignore"):
            return float(np.exp(2 * math.log(self.sigma) + log_moment))

    @property
    def variance_proxy(self) -> float | None:
        if self.gamma < 2:
            return None
        # Proposition 6.7, once the tail is written with gamma = 2 and c = 2.
        log_c = math.log(self.c) + (self.gamma > 2)
        return 4 * self.sigma**2 * max(1, log_c / math.log(2))

    @property
    def sub_gamma(self) -> tuple[float, float] | None:
        return (2 * self.c * self.sigma**2, self.sigma) if self.gamma >= 1 else None

    @property
    def sub_weibull(self) -> tuple[float, float, float]:
        return self.gamma, self.sigma, self.c

    def _log_survival(self, t: Floats) -> Floats:
        return math.log(self.c) - (t / self.sigma) ** self.gamma

    def _inverse_log_survival(self, log_p: Floats) -> Floats:
        return np.asarray(self.sigma * (math.log(self.c) - log_p) ** (1 / self.gamma))

    def _log_overshoot(self, y: Floats) -> Floats:
        # The survival bound is 1 up to the knee, and the integral beyond it is an incomplete gamma function.
        knee = self._inverse_log_survival(np.zeros(()))
        exponent = np.maximum((y / self.sigma) ** self.gamma, math.log(self.c))
        log_factor = math.log(self.c) + math.log(self.sigma / self.gamma)
        return np.logaddexp(log_factor + log_upper_gamma(1 / self.gamma, exponent), np.log(np.maximum(knee - y, 0)))

    def _scaled(self, factor: float) -> Self:
        return replace(self, sigma=abs(factor) * self.sigma)

    def describe(self) -> str:
        parameters = f"gamma {exact(self.gamma)}, sigma {exact(self.sigma)} and c {exact(self.c)}"
        return f"the noise is sub-Weibull with {parameters} ({rarity(self)})"
