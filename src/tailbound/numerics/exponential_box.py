"""P(Σ aᵢEᵢ ≤ c·E₀), bounded from above over a box of many dimensions at once. Proof: docs/proofs/weighted.md.

The box has too many corners to visit. The modulus of the integrand is a product over the samples, so it is bounded one
sample at a time, and near the saddle point the modulus loses almost nothing.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats
from .exponential_hull import ROUNDING, ROUNDING_OF_TERMS, step_between_nodes

# Width and speed only: ever finer grids on which τ is sought, and the nodes of the trapezoid rule.
_GRIDS = 4.0 ** np.arange(-11, 3), 2.0 ** np.linspace(-1.5, 1.5, 7), 2.0 ** np.linspace(-0.3, 0.3, 9)
_NODES = np.arange(49.0)


class CutBox(NamedTuple):
    """Groups of coefficients, in one run for each sample. `starts` holds each run's first group.

    Sample k has a place πₖ from 0 to 1, and Σ spans·π ≤ budget. As πₖ rises, the groups that are `moving` all fall by
    one amount, from the first row of `means` to the second, and the others stay. A group's `counts` members lie within
    `reaches` of their mean, and `spreads` is the root of their summed squared distances from it. `depth` is c.
    """

    starts: NDArray[np.intp]
    counts: Floats
    means: Floats
    spreads: Floats
    reaches: Floats
    moving: NDArray[np.bool_]
    spans: Floats
    budget: float
    depth: float


@np.errstate(all="ignore")
def bound_over_box(box: CutBox, log_target: float) -> float:
    """The log of a bound that is always valid, and tight where the probability is near exp(log_target)."""
    unit = max(box.depth, float((box.reaches - box.means[1]).max()))
    means, spreads, reaches = box.means / unit, box.spreads / unit, box.reaches / unit
    box = box._replace(means=means, spreads=spreads, reaches=reaches, depth=box.depth / unit)
    tau, log_m, chernoff = _saddle(box)
    by_trapezoids = log_m + np.log(_integral_of_decay(box, tau, log_target))
    # fmin passes over NaN, so where the arithmetic fails the bound is 1.
    return float(np.fmin(np.fmin(chernoff, by_trapezoids) + ROUNDING, 0.0))


def log_transforms(counts: Floats, means: Floats, spreads: Floats, reaches: Floats) -> Floats:
    """At least each group's sum of −log(1 + a). It is infinite or NaN if a member may be −1 or less."""
    logs = np.log1p(means)
    return counts * (ROUNDING_OF_TERMS * np.abs(logs) - logs) + (spreads / np.maximum(1 + means - reaches, 0)) ** 2 / 2


def _saddle(box: CutBox) -> tuple[float, float, float]:
    """A τ near the least M(τ)/(τ(1 − τc)), the bound on log M there, and the least such bound at any τ tried."""
    # 1/τ − 1 is about the sum's standard deviation over its z-score.
    odds = math.sqrt(1 + box.counts @ np.minimum(box.means[0], 1e6) ** 2 + box.spreads @ box.spreads)
    chernoff = 0.0
    for grid in _GRIDS:
        taus = 1 / (1 + odds * grid)
        log_m = _greatest_log_transforms(box, taus)
        best = int(np.argmin(log_m - np.log(taus) - np.log1p(-taus * box.depth)))
        odds, chernoff = odds * grid[best], min(chernoff, float(log_m.min()))
    return float(taus[best]), float(log_m[best]), chernoff


def _greatest_log_transforms(box: CutBox, taus: Floats) -> Floats:
    """At least log M(τ) anywhere in the cut box, for each τ. Each sample's part is convex, and so below its chord."""
    tau = taus[:, None, None]
    of_groups = log_transforms(box.counts, tau * box.means, tau * box.spreads, tau * box.reaches)
    at_start, at_end = np.add.reduceat(of_groups, box.starts, axis=2).swapaxes(0, 1)
    rises = at_end - at_start
    # Any price of the budget that is not negative gives a bound. The best is the slope at which the budget runs out.
    slopes = np.where(box.spans > 0, rises / box.spans, 0.0)
    order = np.argsort(-slopes, axis=1)
    last = (box.spans[order].cumsum(axis=1)[:, :-1] < box.budget).sum(axis=1)
    rows = np.arange(len(taus))
    prices = np.maximum(slopes[rows, order[rows, last]], 0)
    bounds = (at_start + np.maximum(rises - prices[:, None] * box.spans, 0)).sum(axis=1) + prices * box.budget
    rounding = ROUNDING_OF_TERMS * len(box.spans) * (np.abs(at_start) + np.abs(at_end)).sum(axis=1)
    return np.fmin(bounds + rounding, np.inf)


def _integral_of_decay(box: CutBox, tau: float, log_target: float) -> float:
    """At least the trapezoid rule's sum over every node, with M(z) replaced by |M(z)|/M(τ)."""
    lows, highs = box.means[1] - box.reaches, box.means[0] + box.reaches
    # For any member, anywhere in the box, t = a/(1 + τ·a) has a size from |a|·shrinks to `greatest`.
    shrinks = np.where(box.moving, 1 / (1 + tau * highs), 0.0)
    greatest = np.maximum(np.maximum(np.abs(lows / (1 + tau * lows)), np.abs(highs / (1 + tau * highs))), 1e-100)
    pulls = box.means[0] / (1 + tau * box.means[0])
    deviation = np.sqrt(box.counts @ pulls**2 + ((box.spreads * shrinks) ** 2).sum())
    step = float(step_between_nodes(np.array(tau), deviation, log_target))
    heights = step * _NODES

    # By concavity, log(1 + y²t²) ≥ gain·a². Their sum is least at the fall nearest to the weighted mean of a.
    gains = np.log1p((heights[1:, None] * greatest) ** 2) * (shrinks / greatest) ** 2
    masses = gains * box.counts
    totals = np.add.reduceat(masses, box.starts, axis=1)
    centres = np.add.reduceat(masses * box.means[0], box.starts, axis=1) / np.where(totals > 0, totals, 1)
    falls = centres.repeat(np.diff(box.starts, append=len(box.counts)), axis=1).clip(0, box.means[0] - box.means[1])
    distances = box.means[0] - falls
    decays = np.exp(-((masses * distances**2).sum(axis=1) + gains @ box.spreads**2) / 2)

    # The pole at 0, and E₀'s.
    poles = 1 / (np.hypot(tau, heights) * np.hypot(1 - tau * box.depth, heights * box.depth))
    sums = step * (poles[0] / 2 + (decays * poles[1:]).cumsum())
    beyond = decays / (box.depth * heights[1:])
    return float((sums + beyond).min() / math.pi)
