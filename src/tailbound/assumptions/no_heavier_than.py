"""An assumption given by comparison with a SciPy distribution."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from ..core import checks
from ..core.arrays import Floats
from ..core.errors import TailboundError
from ..core.text import exact
from .base import Tail
from .rarity import rarity

_STEPS_PER_OCTAVE = 512


class _Staircase(NamedTuple):
    """P(|D − ED| ≥ t) ≤ survival[k] for t ≥ points[k], and integral[k] bounds its integral from there on."""

    points: Floats
    survival: Floats
    integral: Floats
    variance: float
    radius: float


@dataclass(frozen=True, repr=False)
class NoHeavierThan(Tail):
    """|X − E[X]| is stochastically below |D − E[D]|, for a SciPy distribution D of finite variance.

    Only the size of D's noise counts, not its sign or its support: add a floor with `within`.
    """

    distribution: Any
    _factor: float = field(default=1.0, kw_only=True)
    kind = "noheavierthan"

    def __post_init__(self) -> None:
        self._store()
        if not all(hasattr(self.distribution, name) for name in ("cdf", "mean", "support")):
            checks.refuse("distribution", self.distribution, "a SciPy distribution, such as scipy.stats.expon(scale=2)")
        checks.scale("the distribution's variance", self.variance_bound, power=2)

    @cached_property
    def _stairs(self) -> _Staircase:
        points, survival, integral, variance, radius = _tabulate(self.distribution)
        k = self._factor
        return _Staircase(points * k, survival, integral * k, variance * k * k, radius * k)

    @property
    def variance_bound(self) -> float:
        return self._stairs.variance

    @property
    def noise_radius(self) -> float:
        return self._stairs.radius

    def _step_below(self, t: Floats) -> Any:
        return np.searchsorted(self._stairs.points, t, side="right") - 1

    def _log_survival(self, t: Floats) -> Floats:
        return np.asarray(np.log(self._stairs.survival[self._step_below(t)]))

    def _inverse_log_survival(self, log_p: Floats) -> Floats:
        step = np.searchsorted(-self._stairs.survival, -np.exp(log_p))
        return np.asarray(np.append(self._stairs.points, np.inf)[step])

    def _log_overshoot(self, y: Floats) -> Floats:
        return np.asarray(np.log(self._stairs.integral[self._step_below(y)]))

    def _scaled(self, factor: float) -> Self:
        return replace(self, _factor=abs(factor) * self._factor)

    def _parameters(self) -> dict[str, Any]:
        family = getattr(self.distribution, "dist", None)
        factor = {} if self._factor == 1 else {"factor": self._factor}
        if family is None or type(family).__name__ != f"{family.name}_gen":
            return {"distribution": f"<{type(family or self.distribution).__name__}>", **factor}
        names = [*(family.shapes or "").replace(",", " ").split(), "loc", "scale"]
        given = dict(zip(names, self.distribution.args, strict=False)) | self.distribution.kwds
        numbers = {name: np.asarray(value, dtype=float).tolist() for name, value in given.items()}
        return {"distribution": family.name, **numbers, **factor}

    def describe(self) -> str:
        (_, name), *numbers = self._parameters().items()
        arguments = ", ".join(f"{key}={exact(value) if isinstance(value, float) else value}" for key, value in numbers)
        return f"the noise is no heavier than that of {name}({arguments}) ({rarity(self)})"


@lru_cache(maxsize=16)
@np.errstate(all="ignore")
def _tabulate(law: Any) -> _Staircase:
    try:
        mean, variance = float(law.mean()), float(law.var() if hasattr(law, "var") else law.variance())
    except (TypeError, ValueError) as error:
        raise TailboundError("distribution must be one distribution with all of its parameters given.") from error
    if not (math.isfinite(mean) and 0 < variance < math.inf):
        checks.refuse("the distribution's variance", variance, "finite and above 0")
    low, high = map(float, law.support())
    radius = max(mean - low, high - mean) * (1 + 1e-12)
    above = law.sf if hasattr(law, "sf") else law.ccdf
    # Some discrete laws sum their mass point by point, so they are not asked about huge values.
    last_octave = 12 if hasattr(getattr(law, "dist", None), "pmf") else 40
    points, survival = [np.zeros(1)], [np.ones(1)]
    for octave in range(-8, last_octave):
        t = math.sqrt(variance) * 2 ** (octave + np.arange(_STEPS_PER_OCTAVE) / _STEPS_PER_OCTAVE)
        # Looking slightly inward counts the atoms at distance t.
        inward = t * (1 - 1e-9) - 4 * math.ulp(mean)
        mass = above(mean + inward) + law.cdf(mean - inward)
        # A zero may be underflow or cancellation, so the last positive value stands from there on.
        known = np.logical_and.accumulate(mass > 0)
        points.append(t[known])
        survival.append(mass[known] * (1 + 1e-9))
        if not known.all():
            break
    grid, steps = np.concatenate(points), np.minimum.accumulate(np.concatenate(survival))
    beyond = min(math.sqrt(variance * steps[-1]), steps[-1] * (radius - grid[-1]))
    areas = np.append(steps[:-1] * np.diff(grid), max(beyond, 0))
    return _Staircase(grid, steps, np.cumsum(areas[::-1])[::-1], variance * (1 + 1e-9), radius)
