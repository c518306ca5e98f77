"""Estimated assumptions that lie above a sample's observed tail. Method: docs/assumptions.md."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...assumptions import SubWeibull, Tail, TwoSided
from ...core.arrays import Floats
from ...core.checks import LARGEST
from ...core.text import round_up
from ..summaries.bins import Bins

# With this shape a tail is a line: √distance = intercept + slope·log(1/share).
GAMMA = 0.5

# None of these constants has a proof behind it. Raising any one makes a fit more cautious, and wider.
_SUGGESTION_CAUTION = 1.5
#: Each distance is raised by this many standard errors, for the error of the sample mean.
_MEAN_ERRORS = 4
#: The slope comes from the √n outermost values of a side, and from at least this many.
_FEWEST_OUTERMOST = 10
#: The slope is raised by this many of its own standard errors.
_SLOPE_ERRORS = 1.5
#: The line allows this many times the observed share at each distance.
_SHARE_FACTOR = 2
#: Distances that are at least this common, and a pile of equal values at an end, are stretched. A floor moves away
#: from the mean when the mean rises, and a fit is reused on just such data.
_COMMON_SHARE, _STRETCH = 0.2, 2
#: A side with this share of the variance is long, and shows no floor or ceiling but by a pile.
_LONG_SIDE_SHARE = 0.7
#: The least slope, as a share of the root of the side's greatest distance, for a side that seems to end.
_LEAST_SLOPE = 0.005
#: The long side of skewed data has at least this slope, in roots of the standard deviation, if it holds all of the
#: variance, and none if it holds half. Its outliers may be too rare for the sample to show.
_LONG_SIDE_SLOPE = 0.45
#: A small sample may hold none of a slow path, and then looks light. So a side that is not plainly short has at least
#: this slope, in roots of the median distance from the median. At this many rows, it has fallen to half.
_UNSEEN_SLOPE, _ROWS_THAT_HALVE_IT = 1.03, 2000


class ObservedTail(NamedTuple):
    """Falling distances from the sample mean, each with about the share of all values that are at least that far."""

    distances: Floats
    shares: Floats


def observed_tail(bins: Bins) -> ObservedTail:
    """Both sides together."""
    n, mean, _ = bins.moments()
    distances = np.maximum(mean - bins.lows, bins.highs - mean)
    order = np.argsort(-distances, kind="stable")
    return ObservedTail(distances[order], bins.counts[order].cumsum() / n)


def observed_sides(bins: Bins) -> tuple[ObservedTail, ObservedTail]:
    """The side below the mean, and the side above it. Rounding may put the mean on an end, which then counts."""
    n, mean, _ = bins.moments()

    def side(distances: Floats, counts: Floats) -> ObservedTail:
        kept = max(int(np.sum(distances > 0)), 1)
        return ObservedTail(np.maximum(distances[:kept], 0), counts[:kept].cumsum() / n)

    return side(mean - bins.lows, bins.counts), side(bins.highs[::-1] - mean, bins.counts[::-1])


def two_sided_tail(bins: Bins) -> TwoSided | None:
    """A line for each side, rounded up for pasting; None if the spread is too small or too large to describe."""
    n, _, scatter = bins.moments()
    if (sd := math.sqrt(scatter / n)) == 0:
        return None
    unseen_slope = _UNSEEN_SLOPE * math.sqrt(_median_distance(bins)) / (1 + n / _ROWS_THAT_HALVE_IT)
    (below, below_scale), (above, above_scale) = (_fit_side(side, n, sd, unseen_slope) for side in observed_sides(bins))
    if not all(_can_be_a_scale(scale) for scale in (below_scale, above_scale)):
        return None
    return TwoSided(
        below=_rounded(below),
        below_scale=_rounded(below_scale),
        above=_rounded(above),
        above_scale=_rounded(above_scale),
        gamma=GAMMA,
        estimated=True,
    )


def _median_distance(bins: Bins) -> float:
    """From the median. It measures the bulk alone, so it is small beside a tail that the sample does show."""
    centres, running = bins.lows + bins.sums / bins.counts, bins.counts.cumsum()
    middles = [centres[running.searchsorted(running[-1] / 2, side)] for side in ("left", "right")]
    return float(np.quantile(np.abs(centres - sum(middles) / 2), 0.5, weights=bins.counts, method="inverted_cdf"))


def _fit_side(side: ObservedTail, n: float, sd: float, unseen_slope: float) -> tuple[float, float]:
    """The squares of the line's intercept and slope, which are the side's start and scale in `TwoSided`."""
    roots, ranks = np.sqrt(side.distances + _MEAN_ERRORS * sd / math.sqrt(n)), np.rint(side.shares * n)
    outermost, ends_in_pile = max(_FEWEST_OUTERMOST, math.sqrt(n)), ranks[0] >= _FEWEST_OUTERMOST
    share_of_variance = float(np.diff(side.shares, prepend=0) @ (side.distances / sd) ** 2)
    slope = max(
        _mean_excess(roots, ranks, outermost) * (1 + _SLOPE_ERRORS / math.sqrt(outermost)),
        _LEAST_SLOPE * float(roots[0]),
        0.0 if ends_in_pile else _LONG_SIDE_SLOPE * math.sqrt(sd) * (2 * share_of_variance - 1),
        0.0 if ends_in_pile else unseen_slope * min(1, 4 * share_of_variance - 1),
    )
    is_stretched = (side.shares >= _COMMON_SHARE) & (share_of_variance < _LONG_SIDE_SHARE)
    is_stretched[0] |= ends_in_pile
    covered = np.maximum(roots, np.sqrt(np.where(is_stretched, _STRETCH * side.distances, 0)))
    intercept = float(np.max(covered + slope * np.log(_SHARE_FACTOR * side.shares)))
    return max(intercept, 0.0) ** 2, slope**2


def _mean_excess(roots: Floats, ranks: Floats, most: float) -> float:
    """Of up to `most` of the greatest roots over the next one. Ties with that one would hide the slope, so stay out."""
    outer = min(int(ranks.searchsorted(most, "right")), len(roots) - 1)
    if outer == 0:
        return 0.0
    return float(np.diff(ranks[:outer], prepend=0) @ (roots[:outer] - roots[outer]) / ranks[outer - 1])


def covering_tail(bins: Bins) -> Tail | None:
    """A simple suggestion with one number in it, which is never refused; None if the sample showed no spread."""
    distances, shares = observed_tail(bins)
    sigma = _SUGGESTION_CAUTION * float(np.max(distances / np.log(2 / shares) ** (1 / GAMMA)))
    return SubWeibull(gamma=GAMMA, sigma=_rounded(sigma), estimated=True) if _can_be_a_scale(sigma) else None


def widest(suggestions: Sequence[Tail]) -> Tail:
    """Of suggestions from `covering_tail`, the one that covers the rest."""
    return max(suggestions, key=lambda tail: tail.noise_scale)


def _can_be_a_scale(scale: float) -> bool:
    return 1 / LARGEST < scale < LARGEST / 2


def _rounded(value: float) -> float:
    return float(round_up(value, 3))
