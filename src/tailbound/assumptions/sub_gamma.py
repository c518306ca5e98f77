"""Assumptions whose log-MGF bound has a closed-form conjugate."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..core import checks
from ..core.arrays import Floats
from ..core.text import exact
from .base import Tail
from .rarity import rarity


class _GammaLike(Tail):
    """log E exp(λY) ≤ λ²v / (2(1 − c|λ|)), with c = 0 for sub-Gaussian noise."""

    @property
    @abstractmethod
    def sub_gamma(self) -> tuple[float, float]: ...

    @property
    def variance_bound(self) -> float:
        return self.sub_gamma[0]

    def _standardised(self, t: Floats) -> tuple[Floats, Floats]:
        """t in standard deviations, and 1/(1 − cλ) at the λ that is best for it."""
        sd = math.sqrt(self.variance_bound)
        return t / sd, np.sqrt(1 + 2 * (self.sub_gamma[1] / sd) * (t / sd))

    def _log_survival(self, t: Floats) -> Floats:
        z, stretch = self._standardised(t)
        return math.log(2) - 2 * (z / (1 + stretch)) ** 2

    def _inverse_log_survival(self, log_p: Floats) -> Floats:
        variance, scale = self.sub_gamma
        exponent = math.log(2) - log_p
        return np.sqrt(2 * variance * exponent) + scale * exponent

    def _log_excess(self, y: Floats) -> Floats:
        # Any λ is valid. The best solves ψ'(λ) = y + 1/λ, which a few rounds approach; tilt is λ times sd.
        sd = math.sqrt(self.variance_bound)
        tilt = np.ones_like(y)
        for _ in range(3):
            z, stretch = self._standardised(y + sd / tilt)
            tilt = 2 * z / (stretch * (1 + stretch))
        return tilt * (tilt * stretch / 2 - y / sd) - 1 + np.log(sd / tilt)

    def _excess(self, y: Floats) -> Floats:
        return np.exp(self._log_excess(y))

    def _log_overshoot(self, y: Floats) -> Floats:
        return math.log(2) + self._log_excess(y)


@dataclass(frozen=True, repr=False)
class SubGaussian(_GammaLike):
    """log E exp(λ(X − E[X])) ≤ λ²σ²/2.

    Parameters
    ----------
    sigma : float
        The scale. For normal data it is the standard deviation; for other data it is larger.
    estimated : bool, default False
        Whether the numbers come from data, so that no result is a guarantee.

    Raises
    ------
    TailboundError
        If a parameter is out of range.

    Examples
    --------
    >>> import tailbound as tb
    >>> round(float(tb.SubGaussian(1).inverse_survival(0.05)), 2)
    2.72
    """

    sigma: float
    kind = "subgaussian"

    def __post_init__(self) -> None:
        self._store(sigma=checks.scale("sigma", self.sigma))

    @property
    def variance_proxy(self) -> float:
        return self.sigma**2

    @property
    def sub_gamma(self) -> tuple[float, float]:
        return self.sigma**2, 0.0

    def _scaled(self, factor: float) -> Self:
        return replace(self, sigma=abs(factor) * self.sigma)

    def describe(self) -> str:
        return f"the noise is sub-Gaussian with sigma {exact(self.sigma)} ({rarity(self)})"


@dataclass(frozen=True, repr=False, kw_only=True)
class SubGamma(_GammaLike):
    """log E exp(λ(X − E[X])) ≤ λ²·variance / (2(1 − scale·|λ|)) for |λ| < 1/scale.

    Parameters
    ----------
    variance : float
        A bound on the variance, which governs small deviations.
    scale : float
        The scale of the exponential tail, which governs large ones. 0 is sub-Gaussian.
    estimated : bool, default False
        Whether the numbers come from data, so that no result is a guarantee.

    Raises
    ------
    TailboundError
        If a parameter is out of range.

    Examples
    --------
    >>> import tailbound as tb
    >>> tb.SubGamma(variance=4, scale=2).scaled(10)
    SubGamma(variance=400.0, scale=20.0)
    """

    variance: float
    scale: float
    kind = "subgamma"

    def __post_init__(self) -> None:
        self._store(variance=checks.scale("variance", self.variance, 2), scale=checks.at_least("scale", self.scale, 0))

    @property
    def variance_proxy(self) -> float | None:
        return self.variance if self.scale == 0 else None

    @property
    def sub_gamma(self) -> tuple[float, float]:
        return self.variance, self.scale

    @property
    def sub_weibull(self) -> tuple[float, float, float]:
        return super().sub_weibull or (1.0, math.sqrt(self.variance) + self.scale, 2 * math.exp(0.5))

    def _scaled(self, factor: float) -> Self:
        return replace(self, variance=factor * factor * self.variance, scale=abs(factor) * self.scale)

    def describe(self) -> str:
        parameters = f"variance {exact(self.variance)} and scale {exact(self.scale)}"
        return f"the noise is sub-gamma with {parameters} ({rarity(self)})"
