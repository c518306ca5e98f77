"""P(Σ aᵢEᵢ ≤ c·E₀), bounded from above for every (a, c) in a convex hull at once. Proof: docs/proofs/hull.md.

The trapezoid rule on a vertical line can only overstate this probability, so a few nodes serve. Where E₀ dwarfs the
other terms the rule converges slowly, and Chernoff's bound at E₀'s own pole is nearly exact instead.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats

# Validity: generous room for floating-point error, in all and for each unit of the terms that cancel in a logarithm.
ROUNDING = 1e-9
ROUNDING_OF_TERMS = 4e-15

# Width and speed only: any values are valid.
_TOLERANCE = 2e-3
_NODE_COUNTS = np.array([4, 6, 9, 14, 21, 32, 48, 80, 128, 256])
_NEGLIGIBLE_DEVIATIONS = 3.5
_SADDLE_STEPS = 40


class Hulls(NamedTuple):
    """Several convex hulls, each given by its corners. Arrays are indexed by hull, corner and group, in that order.

    At a corner, the `counts` coefficients of a group lie within `reaches` of their mean, and `spreads` is the root of
    their summed squared distances from it. `twists` is the same for their moves from the hull's centre to that corner.
    `depths` holds c.
    """

    counts: Floats
    means: Floats
    spreads: Floats
    reaches: Floats
    twists: Floats
    depths: Floats

    def chosen(self, which: NDArray[np.bool_]) -> "Hulls":
        return Hulls(self.counts, *(array[which] for array in self[1:]))


class HullBounds(NamedTuple):
    """The log of a bound for each whole hull, and of what that bound would be if it had to cover only the corners."""

    whole: Floats
    corners: Floats


@np.errstate(all="ignore")
def bound_over_hulls(hulls: Hulls, log_target: float) -> HullBounds:
    """Bounds that are always valid, and tight where the probability is near exp(log_target)."""
    whole, is_tight = _at_the_pole(hulls)
    corners = whole.copy()
    if not is_tight.all():
        loose = ~is_tight
        found = _by_trapezoids(_with_last_term(hulls.chosen(loose) if is_tight.any() else hulls), log_target)
        whole[loose], corners[loose] = np.fmin(whole[loose], found.whole), np.fmin(whole[loose], found.corners)
    return HullBounds(whole, corners)


def _at_the_pole(hulls: Hulls) -> tuple[Floats, NDArray[np.bool_]]:
    """log E exp(−Σ aᵢEᵢ/c) at the worst corner, and whether Σ aᵢEᵢ is so rarely negative that this loses little."""
    depths = hulls.depths[:, :, None]
    means = hulls.means / depths
    logs, room = np.log1p(means), np.maximum(1 + means - hulls.reaches / depths, 0)
    within_groups = (hulls.spreads / depths / room) ** 2
    bounds = (within_groups.sum(axis=2) / 2 + (ROUNDING_OF_TERMS * np.abs(logs) - logs) @ hulls.counts).max(axis=1)
    pulls = means / (1 + means)
    deviations = np.sqrt((pulls * pulls) @ hulls.counts + within_groups.sum(axis=2))
    return np.fmin(bounds + ROUNDING, 0), (pulls @ hulls.counts > _NEGLIGIBLE_DEVIATIONS * deviations).all(axis=1)


def _with_last_term(hulls: Hulls) -> Hulls:
    """The same hulls with −c as one more group, each in the unit that makes its least coefficient −1."""
    table = np.zeros((4, *hulls.depths.shape, len(hulls.counts) + 1))
    table[..., :-1] = hulls.means, hulls.spreads, hulls.reaches, hulls.twists
    table[0, ..., -1] = -hulls.depths
    units = np.maximum((table[2] - table[0]).max(axis=(1, 2)), 0)
    means, spreads, reaches, twists = table / units[:, None, None]
    return Hulls(np.append(hulls.counts, 1.0), means, spreads, reaches, twists, hulls.depths)


def _by_trapezoids(hulls: Hulls, log_target: float) -> HullBounds:
    counts, means = hulls.counts, hulls.means
    centres = means.sum(axis=1) / means.shape[1]
    tau, step, nodes = _path(counts, centres, log_target)
    heights = step * np.arange(nodes + 1)
    z = tau + 1j * heights
    log_f, rounding = _log_integrand(hulls, tau, z)

    # The largest |z/(1 + z·a)|² of any member of a group, anywhere in the hull.
    lows, highs = (means - hulls.reaches).min(axis=1), (means + hulls.reaches).max(axis=1)
    inverse = (1 / z)[:, :, None]
    nearest = np.maximum(np.maximum(inverse.real + lows[:, None], -inverse.real - highs[:, None]), 0)
    gains = 1 / (nearest * nearest + inverse.imag**2)
    cubes = (hulls.spreads**2 * hulls.reaches).max(axis=1)
    of_groups = _weighted(gains * np.sqrt(gains), cubes) / 3 + rounding
    moves = (counts * (means - centres[:, None]) ** 2 + hulls.twists**2).max(axis=1)
    of_hull = _weighted(gains, moves) / 2
    of_turning = (np.abs(log_f - log_f.sum(axis=1, keepdims=True) / means.shape[1]) ** 2).max(axis=1) / 2

    # Above each node, |M| falls at least like this power of the height.
    least = np.maximum(lows, np.minimum(highs, 0))
    slants = (heights[:, :, None] * (least / (1 + tau * least))[:, None]) ** 2
    powers = (slants / (1 + slants)) @ counts

    log_unit = log_f[:, :, 0].real.max(axis=1, keepdims=True)
    f = np.exp(log_f - log_unit[:, None])
    weights = np.where(heights == 0, step / 2, step)
    sums, sizes = (f.real * weights[:, None]).cumsum(axis=2).max(axis=1), np.abs(f).max(axis=1)

    def total(log_doubt: Floats, doubt: Floats | float) -> Floats:
        """The best of stopping at each node."""
        errors = (sizes * weights * (np.expm1(log_doubt) + doubt)).cumsum(axis=1)
        beyond = sizes * np.exp(log_doubt) * np.abs(z) / powers
        return np.log(np.fmin.reduce(sums + errors + beyond, axis=1) / math.pi) + log_unit[:, 0] + ROUNDING

    return HullBounds(total(of_groups + of_hull, of_turning), total(of_groups, 0.0))


def _weighted(by_node: Floats, by_group: Floats) -> Floats:
    return (by_node @ by_group[:, :, None])[:, :, 0]


def _log_integrand(hulls: Hulls, tau: Floats, z: NDArray[np.complex128]) -> tuple[NDArray[np.complex128], Floats]:
    """log(M(z)/z) by hull, corner and node, with groups expanded to second order; and room for its rounding."""
    counts, stretched = hulls.counts, tau[:, :, None] * hulls.means
    pulls, logs = hulls.means / (1 + stretched), np.log1p(stretched)
    # 1 + z·a = (1 + τ·a)·(1 + i·slant), in real arithmetic, where NumPy's logarithm and arctangent are vectorised.
    slants = z.imag[:, None, :, None] * pulls[:, :, None]
    squares = slants * slants
    log_m = -(logs @ counts)[:, :, None] - np.log1p(squares) @ counts / 2 - 1j * (np.arctan(slants) @ counts)
    if hulls.spreads.any():
        scatters = (hulls.spreads / (1 + stretched))[:, :, None] ** 2 / (1 + squares) ** 2
        second_order = (scatters * (1 - squares)).sum(axis=3) / 2 - 1j * (scatters * slants).sum(axis=3)
        log_m += (z * z)[:, None] * second_order
    terms = (np.abs(logs) @ counts).max(axis=1)[:, None] + z.imag * (np.abs(pulls) @ counts).max(axis=1)[:, None]
    return log_m - np.log(z)[:, None], ROUNDING_OF_TERMS * terms + ROUNDING


def _path(counts: Floats, centres: Floats, log_target: float) -> tuple[Floats, Floats, int]:
    """Columns of τ in (0, 1) and of the step between nodes, and the number of nodes. Any such choice is valid."""
    tau, pulls = _saddles(counts, centres, highest=1 - 1 / (3 - log_target))
    deviation = np.sqrt((pulls * pulls) @ counts)
    step = step_between_nodes(tau, deviation, log_target)
    slants = (step[:, None] * pulls)[:, None] ** 2 * _NODE_COUNTS[:, None] ** 2
    beyond = np.exp(-np.log1p(slants) @ counts / 2) / ((slants / (1 + slants)) @ counts)
    too_few = (beyond * np.hypot(tau * deviation, 1)[:, None] > _TOLERANCE).any(axis=0)
    return tau[:, None], step[:, None], int(_NODE_COUNTS[min(too_few.sum(), len(_NODE_COUNTS) - 1)])


def step_between_nodes(tau: Floats, deviation: Floats, log_target: float) -> Floats:
    """The rule adds the probabilities of being a whole number of periods away, on either side, which must be small."""
    digits = -math.log(_TOLERANCE)
    below = np.hypot(_NEGLIGIBLE_DEVIATIONS * deviation, digits / (1 - tau))
    return 2 * math.pi / np.maximum((digits - log_target) / tau, below)


def _saddles(counts: Floats, centres: Floats, highest: float) -> tuple[Floats, Floats]:
    """Near the least value of M(τ)/τ on (0, highest], which keeps the integrand from oscillating; and a/(1 + τ·a)."""
    capped = np.minimum(centres, 1e3)
    drift, energy = capped @ counts, (capped * capped) @ counts
    tau = np.fmin(2 / np.maximum(np.sqrt(drift * drift + 4 * energy) - drift, 0), 0.8 * highest)
    for _ in range(_SADDLE_STEPS):
        pulls = centres / (1 + tau[:, None] * centres)
        curvature = (pulls * pulls) @ counts + tau**-2
        moved = np.minimum(np.fmax(tau + (pulls @ counts + 1 / tau) / curvature, tau / 4), highest)
        if not ((moved - tau) ** 2 * curvature > 0.04).any():
            break
        tau = moved
    return tau, pulls
