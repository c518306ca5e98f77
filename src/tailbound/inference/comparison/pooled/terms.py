"""One sample's terms in Gaffke's test, over cells of tested values. Proof: docs/proofs/pooled.md."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from ....core.arrays import Floats
from ....numerics.exponential_hull import Hulls, bound_over_hulls
from ....numerics.roots import last_negative
from .clipping import ClipRule
from .residuals import Residuals

# Width and speed only: a limit is sought to within this many standard errors.
TOLERANCE = 0.01


class SampleTerms(NamedTuple):
    """The evidence that a sample's mean, or ratio, is not low. Only values from `low` to `high` are tested."""

    rows: Residuals
    clip: ClipRule
    low: float = -math.inf
    high: float = math.inf

    @property
    def n(self) -> float:
        return float(self.rows.counts.sum())

    @property
    def estimate(self) -> float:
        """The sample's own value, moved into the box. It only guides searches."""
        return min(max(self.rows.origin, self.low), self.high)

    def clipped_groups(self, tested: Floats) -> np.ndarray:
        """For each cell, the groups that take the clipped branch throughout it. Either branch is a lower bound."""
        level, _ = self.clip.at(tested, self.low)
        shifts = (tested - self.rows.origin).sum(axis=1, keepdims=True)
        return tested.shape[1] * self.rows.e - shifts * self.rows.d < -level.sum(axis=1, keepdims=True)

    def hulls(self, tested: Floats, weights: Floats) -> Hulls:
        """weight·(max(N − tested·D, −level) − bias), or less, for each corner of each cell."""
        level, bias = self.clip.at(tested, self.low)
        x, y = weights[:, :, None], (weights * (tested - self.rows.origin))[:, :, None]
        clipped, corners = self.clipped_groups(tested)[:, None], tested.shape[1]
        x_moves, y_moves = (each - each.sum(axis=1, keepdims=True) / corners for each in (x, y))
        return Hulls(
            counts=self.rows.counts,
            means=np.where(clipped, -x * level[:, :, None], self.rows.means(x, y)) - x * bias[:, :, None],
            spreads=np.where(clipped, 0.0, self.rows.spreads(x, y)),
            reaches=np.where(clipped, 0.0, self.rows.reaches(x, y)),
            twists=np.where(clipped, 0.0, self.rows.spreads(x_moves, y_moves)),
            depths=weights * (level + bias),
        )

    def expected_margin(self) -> tuple[float, float]:
        """About the depth of E₀, and the bias, in the units of the tested value. They only guide searches."""
        level, bias = (float(each[0, 0]) for each in self.clip.at(np.array([[self.estimate]]), self.low))
        return (level + bias) / self.rows.total, bias * self.n / self.rows.total


def pooled(parts: Sequence[Hulls]) -> Hulls:
    """The terms of several samples in one test, which share the deepest E₀."""
    *by_group, depths = zip(*parts, strict=True)
    counts, means, spreads, reaches, twists = (np.concatenate(each, axis=-1) for each in by_group)
    return Hulls(counts, means, spreads, reaches, twists, np.maximum.reduce(depths))


def log_chance_negative(counts: Floats, means: Floats, spreads: Floats, reaches: Floats, depth: float) -> float:
    """At least log P(Σ aᵢEᵢ < depth·E₀), for one set of groups. It is tight where that is about 10⁻⁵ or more."""
    depth = max(depth, float((reaches - means).max()))
    if depth <= 0:
        return -math.inf
    means, spreads, reaches = (each[None, None] for each in (means, spreads, reaches))
    hull = Hulls(counts, means, spreads, reaches, np.zeros_like(means), np.array([[depth]]))
    return float(bound_over_hulls(hull, math.log(1e-5)).whole[0])


def last_rejected(
    log_p: Callable[[float], float], log_alpha: float, bracket: tuple[float, float], guess: float, error: float
) -> float:
    """A point of the bracket at which log_p was seen to be at most log_alpha, or else the bracket's lower end.

    `guess` and the standard `error` only guide the search.
    """
    target = float(special.ndtri_exp(log_alpha))
    seen: list[tuple[float, float]] = []

    def distance(point: float) -> tuple[float, float]:
        z = float(special.ndtri_exp(min(log_p(point), 0.0))) - target
        if not math.isfinite(z):
            return z, 0.0
        slope = (z - seen[-1][1]) / (point - seen[-1][0]) if seen else 1 / error if error > 0 else 0.0
        seen.append((point, z))
        return z, slope

    return last_negative(distance, guess, bracket, error, TOLERANCE)


def expected_gap(error: float, depth: float, bias: float, log_alpha: float) -> tuple[float, float]:
    """About how far a limit lies from the estimate, and the standard error that the test sees."""
    z = max(-float(special.ndtri_exp(log_alpha)), 0.1)
    spread = math.hypot(error, depth)
    skew = (depth / spread) ** 3 if spread > 0 else 0.0
    return bias + depth + spread * (z + skew * min(z * z - 1, 9) / 4), spread * (1 + skew * z / 2)
