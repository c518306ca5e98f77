"""Attia and Koren's (γ, σ, c)-tailed noise."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..core import checks
from ..core.arrays import Floats
from ..core.text import exact
from .base import Tail
from .rarity import rarity
from .weibull_curve import WeibullCurve


@dataclass(frozen=True, repr=False, kw_only=True)
class SubWeibull(Tail):
    """P(|X − E[X]| ≥ t) ≤ c·exp(−(t/sigma)^gamma); for vectors, the norm.

    Parameters
    ----------
    gamma : float
        The shape: 2 is a Gaussian tail, 1 an exponential one, and 0.5 suits most latencies and costs.
    sigma : float
        The scale, in the data's units.
    c : float, default 2
        The factor in front, at least 1.
    estimated : bool, default False
        Whether the numbers come from data, so that no result is a guarantee.

    Raises
    ------
    TailboundError
        If a parameter is out of range.

    Examples
    --------
    >>> import tailbound as tb
    >>> round(float(tb.SubWeibull(gamma=0.5, sigma=10).inverse_survival(1e-4)))
    981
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

        Parameters
        ----------
        distance : float
            A distance from the mean, in the data's units.
        one_in : float
            At most one value in this many is further out. At least 2.
        gamma, c, estimated
            As for `SubWeibull`.

        Returns
        -------
        SubWeibull

        Examples
        --------
        >>> round(SubWeibull.from_rarity(distance=950, one_in=10_000).sigma, 2)
        9.69
        """
        unit = cls(gamma=gamma, sigma=1, c=c, estimated=estimated)
        with np.errstate(all="ignore"):
            reach = unit._inverse_log_survival(-np.log(checks.at_least("one_in", one_in, 2)))
            return replace(unit, sigma=float(checks.positive("distance", distance) / reach))

    @cached_property
    def _curve(self) -> WeibullCurve:
        return WeibullCurve(self.gamma, self.sigma, math.log(self.c))

    @cached_property
    def variance_bound(self) -> float:
        return self._curve.mean_square()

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
        return self._curve.log_survival(t)

    def _inverse_log_survival(self, log_p: Floats) -> Floats:
        return self._curve.distance(log_p)

    def _log_overshoot(self, y: Floats) -> Floats:
        return self._curve.log_overshoot(y)

    def _scaled(self, factor: float) -> Self:
        return replace(self, sigma=abs(factor) * self.sigma)

    def describe(self) -> str:
        parameters = f"gamma {exact(self.gamma)}, sigma {exact(self.sigma)} and c {exact(self.c)}"
        return f"the noise is sub-Weibull with {parameters} ({rarity(self)})"
