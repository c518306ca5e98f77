"""How far below a tested value rows are clipped, and the bias that this costs. Proof: docs/proofs/pooled.md.

Every level here comes from the assumptions, the sample sizes and α. One that came from the data would void the test.
"""

import math
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from ....assumptions import Tail
from ....core.arrays import Floats
from ...fixed.dirichlet import Clipping, clipping_for


class ClipRule(Protocol):
    @property
    def base_level(self) -> float:
        """The part of the level that does not move with the tested value."""

    def at(self, tested: Floats, least: float) -> tuple[Floats, Floats]:
        """A level and a bias for each corner of each cell, which serve for any true value from `least` up to it."""


class MeanClip(NamedTuple):
    """The rule of the interval for one mean: clip at a fixed level, unless a floor is within reach."""

    clipping: Clipping
    floor: float

    @property
    def base_level(self) -> float:
        return self.clipping.level

    def at(self, tested: Floats, least: float) -> tuple[Floats, Floats]:
        level, bias, reach = self.clipping
        # A cell that crosses the switch takes the clipped form, which is the lower one on both sides of it.
        floored = np.broadcast_to(tested.max(axis=1, keepdims=True) - self.floor <= reach, tested.shape)
        return np.where(floored, tested - self.floor, level), np.where(floored, 0.0, bias)


class Hinge(NamedTuple):
    """base + slope·r, with one slope for each sign of r. It is convex, since negative ≤ positive."""

    base: float
    negative: float = 0.0
    positive: float = 0.0

    def greatest(self, least: float, r: Floats) -> Floats:
        """Its greatest value on [least, r], or its value at r if `least` is infinite; and at least 0."""
        moving = np.maximum(self.negative * r, self.positive * r)
        if math.isfinite(least):
            moving = np.maximum(moving, max(self.negative * least, self.positive * least))
        return np.maximum(self.base + moving, 0)


class RatioClip(NamedTuple):
    """The rule for N − r·D: each column is clipped at its own level, and D counts |r| times."""

    level: Hinge
    bias: Hinge

    @property
    def base_level(self) -> float:
        return self.level.base

    def at(self, tested: Floats, least: float) -> tuple[Floats, Floats]:
        return self.level.greatest(least, tested), self.bias.greatest(least, tested)


class RatioTails(NamedTuple):
    """The assumptions on N and on D, and perhaps a closer one on N − r·D at the true r."""

    numerator: Tail
    denominator: Tail
    residual: Tail | None = None

    def negated(self) -> "RatioTails":
        return RatioTails(self.numerator.mirrored, self.denominator, self.residual and self.residual.mirrored)

    @property
    def floor(self) -> float:
        """What the known ends alone say of EN/ED, given that ED is positive."""
        least, (d_low, d_high) = self.numerator.support[0], self.denominator.support
        divisor = d_high if least >= 0 else d_low
        if divisor <= 0:
            return -math.inf
        return math.nextafter(least / divisor, -math.inf) if least / divisor else 0.0


@lru_cache(maxsize=256)
def ratio_clip(tails: RatioTails, n: float, log_alpha: float) -> RatioClip:
    if tails.residual is not None:
        level, bias, reach = clipping_for(tails.residual, n, log_alpha)
        depth_of_floor = -tails.residual.support[0]
        if depth_of_floor <= reach:
            level, bias = depth_of_floor, 0.0
        return RatioClip(Hinge(level), Hinge(bias))
    sides = tails.numerator, tails.denominator, tails.denominator.mirrored
    if all(needs_no_clipping(tail, n, log_alpha) for tail in sides):
        # The known ends give N − r·D a floor.
        return RatioClip(Hinge(-tails.numerator.support[0], *tails.denominator.support), Hinge(0.0))
    numerator, below, above = (clipping_for(tail, n, log_alpha) for tail in sides)
    return RatioClip(Hinge(numerator.level, -below.level, above.level), Hinge(numerator.bias, -below.bias, above.bias))


def needs_no_clipping(tail: Tail, n: float, log_alpha: float) -> bool:
    """Whether the assumption has two known ends, and nothing would be gained by clipping between them."""
    return clipping_for(tail, n, log_alpha).level >= tail.support[1] - tail.support[0]


def mean_clips(tails: tuple[Tail, Tail], sizes: tuple[int, int], log_alpha: float) -> list[MeanClip]:
    """A rule for each of two pooled samples."""
    # A sample with a floor usually uses that, and then pays no part of the other's price.
    levels = [
        0.0 if math.isfinite(tail.support[0]) else clipping_for(tail, n, log_alpha).level
        for tail, n in zip(tails, sizes, strict=True)
    ]
    return [
        MeanClip(clipping_for(tail, n, log_alpha), tail.support[0])
        for tail, n in zip(tails, _priced_sizes(sizes, levels), strict=True)
    ]


def ratio_clips(tails: tuple[RatioTails, RatioTails], sizes: tuple[int, int], log_alpha: float) -> list[RatioClip]:
    """A rule for each of two pooled samples."""
    levels = [abs(ratio_clip(each, n, log_alpha).base_level) for each, n in zip(tails, sizes, strict=True)]
    return [ratio_clip(each, n, log_alpha) for each, n in zip(tails, _priced_sizes(sizes, levels), strict=True)]


def _priced_sizes(sizes: tuple[int, int], levels: list[float]) -> list[float]:
    """The n to choose each level for. Two samples share one E₀, so two of equal depth each pay half of its price."""
    depths = [level / n for level, n in zip(levels, sizes, strict=True)]
    ratios = [other / max(depth, other) if other else 0.0 for depth, other in zip(depths, depths[::-1], strict=True)]
    return [n * (1 + ratio) for n, ratio in zip(sizes, ratios, strict=True)]
