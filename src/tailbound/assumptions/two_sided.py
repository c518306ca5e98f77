"""An assumption that describes the two sides of the mean separately. Proof: docs/proofs/assumptions.md."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..core import checks
from ..core.arrays import Floats
from ..numerics.margins import nudged_up
from ..numerics.roots import SLACK
from .base import Tail
from .rarity import rarity
from .sub_weibull import SubWeibull
from .weibull_curve import WeibullCurve

# The formulas subtract two numbers of the size of log c, so past this one rounding would swamp them.
_GREATEST_LOG_C = 1e9
_SIDES = ("below", "above")


@dataclass(frozen=True, repr=False, kw_only=True)
class TwoSided(Tail):
    """A sub-Weibull tail for each side of the mean, so that the light side does not pay for the heavy one.

    P(X − E[X] ≥ t) ≤ above_share·exp((above/above_scale)^gamma − (t/above_scale)^gamma) for every t > 0, and the same
    for E[X] − X with the parameters of `below`. `fit_tail` returns one.

    Parameters
    ----------
    below, above : float
        The distance from the mean, on that side, up to which nothing is claimed. At least 0.
    below_scale, above_scale : float
        How slowly values thin out beyond it: the `sigma` of `SubWeibull`. Above 0.
    below_share, above_share : float, default 1
        The most share of all values that are past that distance, such as 0.02 where few users buy.
    gamma : float, default 0.5
        The shape of both tails: 2 is Gaussian, 1 exponential, and 0.5 suits most latencies and costs.
    estimated : bool, default False
        Whether the numbers come from data, so that no result is a guarantee.

    Raises
    ------
    TailboundError
        If a parameter is out of range.

    Examples
    --------
    >>> import tailbound as tb
    >>> tail = tb.TwoSided(below=20, below_scale=0.01, above=30, above_scale=5)
    >>> tail.survival_below(30) < 1e-4 < tail.survival_above(300)
    np.True_
    >>> tail.flags
    '--tail twosided:below=20,below_scale=0.01,above=30,above_scale=5,gamma=0.5'
    """

    below: float
    below_scale: float
    above: float
    above_scale: float
    below_share: float = 1.0
    above_share: float = 1.0
    gamma: float = 0.5
    kind = "twosided"

    def __post_init__(self) -> None:
        self._store(
            below=checks.at_least("below", self.below, 0),
            below_scale=checks.scale("below_scale", self.below_scale),
            above=checks.at_least("above", self.above, 0),
            above_scale=checks.scale("above_scale", self.above_scale),
            below_share=_checked_share("below_share", self.below_share),
            above_share=_checked_share("above_share", self.above_share),
            gamma=checks.scale("gamma", self.gamma),
        )
        for side, curve in (("below", self._lower), ("above", self._upper)):
            if not curve.log_c <= _GREATEST_LOG_C:
                rule = f"large enough that ({side}/{side}_scale)^gamma is at most {_GREATEST_LOG_C:g}"
                checks.refuse(f"{side}_scale", curve.sigma, rule)

    def _curve(self, start: float, scale: float, share: float) -> WeibullCurve:
        with np.errstate(over="ignore"):
            log_c = nudged_up(float(np.float64(start / scale) ** self.gamma)) + math.log(share) * (1 - SLACK)
        return WeibullCurve(self.gamma, scale, log_c)

    @cached_property
    def _lower(self) -> WeibullCurve:
        return self._curve(self.below, self.below_scale, self.below_share)

    @cached_property
    def _upper(self) -> WeibullCurve:
        return self._curve(self.above, self.above_scale, self.above_share)

    @cached_property
    def _envelope(self) -> SubWeibull | None:
        """One tail that lies above the sum of the two, for the formulas that know no sides."""
        sigma = max(self.below, self.below_scale, self.above, self.above_scale)
        if sigma > checks.LARGEST:
            return None
        c = sum(math.exp((start / sigma) ** self.gamma) for start in (self.below, self.above))
        return SubWeibull(gamma=self.gamma, sigma=sigma, c=nudged_up(c))

    @cached_property
    def variance_bound(self) -> float:
        return self._lower.mean_square() + self._upper.mean_square()

    @property
    def variance_proxy(self) -> float | None:
        return None if self._envelope is None else self._envelope.variance_proxy

    @property
    def sub_gamma(self) -> tuple[float, float] | None:
        return None if self._envelope is None else self._envelope.sub_gamma

    @property
    def sub_weibull(self) -> tuple[float, float, float] | None:
        return None if self._envelope is None else self._envelope.sub_weibull

    def _log_survival(self, t: Floats) -> Floats:
        return np.logaddexp(self._lower.log_survival(t), self._upper.log_survival(t))

    def _inverse_log_survival(self, log_p: Floats) -> Floats:
        # Half of p for each side always serves. Where one side is far lighter, the other can have nearly all of it.
        distances = [
            np.maximum(self._lower.distance(log_p + math.log(share)), self._upper.distance(log_p + math.log1p(-share)))
            for share in (1e-3, 0.1, 0.5, 0.9, 1 - 1e-3)
        ]
        return np.asarray(np.min(distances, axis=0))

    def _log_survival_below(self, t: Floats) -> Floats:
        return self._lower.log_survival(t)

    def _distance_below(self, log_p: Floats) -> Floats:
        return self._lower.distance(log_p)

    def _log_overshoot(self, y: Floats) -> Floats:
        return np.logaddexp(self._lower.log_overshoot(y), self._upper.log_overshoot(y))

    def _excess(self, y: Floats) -> Floats:
        return np.exp(np.maximum(self._lower.log_overshoot(y), self._upper.log_overshoot(y)))

    def _shortfall(self, y: Floats) -> Floats:
        return nudged_up(np.fmin(np.exp(self._lower.log_overshoot(y)), self._excess_by_variance(y)))

    def _scaled(self, factor: float) -> Self:
        scaled: dict[str, Any] = {}
        for side, source in zip(_SIDES, _SIDES if factor > 0 else _SIDES[::-1], strict=True):
            scaled[side] = abs(factor) * getattr(self, source)
            scaled[f"{side}_scale"] = abs(factor) * getattr(self, f"{source}_scale")
            scaled[f"{side}_share"] = getattr(self, f"{source}_share")
        return replace(self, **scaled)

    def _parameters(self) -> dict[str, Any]:
        # A share of 1 is left out, so that such a tail is written as it was before there were shares.
        return {name: each for name, each in super()._parameters().items() if each != 1 or "share" not in name}

    def describe(self) -> str:
        return f"neither tail is heavier than {'estimated' if self.estimated else 'stated'} ({rarity(self)})"


def _checked_share(name: str, share: float) -> float:
    if not 0 < (checked := checks.number(name, share)) <= 1:
        checks.refuse(name, share, "above 0 and at most 1")
    return checked
