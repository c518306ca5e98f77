"""The power of a comparison, and the size or the effect that gives a wanted power. Method: docs/proofs/planning.md."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from ...core.arrays import Floats
from ...core.errors import TailboundError
from ...core.text import counted
from ..comparison.two_sample import Comparison
from .margin import MOST_ROWS, least_n, least_number
from .typical_arms import Arm, Population

# Pairs of offsets for the two arms' samples. They decide which of the history's rarest values an arm gets to see.
_OFFSETS = (np.array([(0, 4), (1, 1), (2, 6), (3, 3), (4, 0), (5, 5), (6, 2), (7, 7)]) + 0.5) / 8
# An analysis that needs every unit's row is run on at most this many, and its margin is extrapolated from there.
_MOST_HELD = 100_000
_TOLERANCE = 0.01
_MOST_ROUNDS = 25


class Limit(NamedTuple):
    """What a change must be above (`sign` is 1) or below (−1): a difference, or a fraction of the baseline."""

    sign: float
    value: float = 0.0
    relative: bool = False


class Prospect(NamedTuple):
    """How far the truth is past a limit; and for each typical pair of samples, the margin and the standard error."""

    distance: float
    margins: Floats
    errors: Floats

    @np.errstate(all="ignore")
    def chance(self, distance: float) -> float:
        return float(special.ndtr((distance - self.margins) / self.errors).mean())

    def distance_needed(self, power: float) -> float:
        return least_number(lambda distance: self.chance(distance) >= power)


@dataclass(frozen=True)
class Design:
    """One variant against the baseline. A size n stands for `allocation` times n units in these two arms."""

    baseline: Population
    support: tuple[float, float]
    #: The analysis, on two samples, with a limit on the side of the sign at least. None if it gives no result.
    analyse: Callable[[Population, Population, float], Comparison | None]
    limits: Sequence[Limit]
    #: The one-sided level at which it tests each limit.
    alpha: float
    allocation: tuple[float, float]
    by_factor: bool
    power: float

    def variant(self, change: float) -> Population | None:
        return self.baseline.moved(change, self.support, by_factor=self.by_factor)

    def distance(self, limit: Limit, change: float) -> float:
        return limit.sign * (change - limit.value * (abs(self.baseline.level) if limit.relative else 1))

    def arms(self, limit: Limit, variant: Population) -> tuple[Arm, Arm]:
        """A relative limit is passed if the variant's level, less a factor times the baseline's, passes 0."""
        factor = 1 + limit.value * math.copysign(1, self.baseline.level) if limit.relative else 1.0
        slope = (self.baseline.slope + variant.slope) / 2
        return Arm.of(self.baseline, factor, slope), Arm.of(variant, 1.0, slope)

    def error_of_one(self, arms: tuple[Arm, Arm]) -> float:
        """The standard error at a size of 1."""
        return math.sqrt(sum(arm.variance / share for arm, share in zip(arms, self.allocation, strict=True)))

    def prospect(self, n: int, limit: Limit, change: float, arms: tuple[Arm, Arm]) -> Prospect:
        run = n if self.baseline.is_plain else min(n, math.ceil(_MOST_HELD / min(self.allocation) / 2))
        sizes = [max(round(share * run), 2) for share in self.allocation]
        # The margin is taken where an experiment just fails, since the luck that lowers the estimate also moves it.
        error = self.error_of_one(arms) / math.sqrt(run)
        luck = limit.sign * float(special.ndtri(self.power)) / error
        a, b = (
            arm.with_luck(way * luck * arm.variance / size) for arm, size, way in zip(arms, sizes, (1, -1), strict=True)
        )
        margins = np.array([self._margin(a.sample(sizes[0], u), b.sample(sizes[1], v), limit) for u, v in _OFFSETS])
        errors = np.array([_error(arms, sizes, offsets) for offsets in _OFFSETS])
        # What the guarantee costs beyond the normal margin falls like 1/n.
        normal = -float(special.ndtri(self.alpha)) * errors
        margins = normal * math.sqrt(run / n) + (margins - normal) * run / n
        return Prospect(self.distance(limit, change), margins, errors * math.sqrt(run / n))

    def _margin(self, a: Population, b: Population, limit: Limit) -> float:
        """How far the deciding limit is from the estimate, as a difference."""
        if (found := self.analyse(a, b, limit.sign)) is None:
            return math.inf
        interval, unit = (found.relative, abs(found.estimate_a)) if limit.relative else (found, 1.0)
        margin = unit * (interval.estimate - interval.low if limit.sign > 0 else interval.high - interval.estimate)
        return math.inf if math.isnan(margin) else margin


def _error(arms: Sequence[Arm], sizes: Sequence[int], offsets: Floats) -> float:
    variance = math.ulp(0)
    for arm, size, offset in zip(arms, sizes, offsets, strict=True):
        sample = Population(arm.influence, arm.population.weights).sample(size, offset)
        variance += sample.mean_of(sample.influence() ** 2) / size
    return math.sqrt(variance)


def _chance_of_all(prospects: Sequence[Prospect], stretch: float = 1.0) -> float:
    """An experiment seldom fails on both sides of a gate, so the chances of failing add up."""
    return max(1 - sum(1 - each.chance(stretch * each.distance) for each in prospects), 0.0)


def _prospects(design: Design, change: float) -> tuple[Callable[[int], list[Prospect]], float]:
    """Those of each limit, by size; and the size that the usual normal approximation would ask for."""
    if (variant := design.variant(change)) is None:
        raise TailboundError(
            f"Values like the history's cannot have a mean of {design.baseline.level + change:.4g}. "
            "Ask for a smaller effect."
        )
    arms = {limit: design.arms(limit, variant) for limit in design.limits}
    reach = float(special.ndtri(design.power) - special.ndtri(design.alpha))
    root = max(reach * design.error_of_one(arms[limit]) / design.distance(limit, change) for limit in arms)
    usual = min(root, math.sqrt(MOST_ROWS)) ** 2
    return lambda n: [design.prospect(n, limit, change, arms[limit]) for limit in arms], usual


def power_of(design: Design, n: int, change: float) -> float:
    return _chance_of_all(_prospects(design, change)[0](n))


def units_needed(design: Design, change: float) -> int:
    """`change` must be past every limit."""
    prospects_at, usual = _prospects(design, change)

    def stretch_needed(n: int) -> float:
        prospects = prospects_at(n)
        return least_number(lambda stretch: _chance_of_all(prospects, stretch) >= design.power)

    found = least_n(stretch_needed, 1.0, start=max(math.ceil(usual), 2), tolerance=_TOLERANCE)
    if found is None:
        raise TailboundError(f"So small an effect needs more than {MOST_ROWS:.0e} units. Ask for a larger one.")
    return max(found, 2)


def least_change(design: Design, n: int) -> float:
    """For one limit. The variant's spread depends on the change, so that is fed back until it shows itself."""
    (limit,) = design.limits
    at_limit, distance = -limit.sign * design.distance(limit, 0), 0.0
    for _ in range(_MOST_ROUNDS):
        change = at_limit + limit.sign * distance
        if not math.isfinite(change) or (variant := design.variant(change)) is None:
            break
        needed = design.prospect(n, limit, change, design.arms(limit, variant)).distance_needed(design.power)
        if needed <= distance * (1 + _TOLERANCE / 2):
            return at_limit + limit.sign * needed
        distance = needed
    raise TailboundError(
        f"{counted(n, 'unit')} in each arm are too few to show an effect with this power. Plan for more."
    )
