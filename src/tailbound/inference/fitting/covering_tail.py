"""An estimated assumption that lies above the observed tails of some samples. Method: docs/assumptions.md."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...assumptions import TwoSided
from ...core.arrays import Floats
from ...core.checks import LARGEST
from ...core.text import round_up
from ..summaries.bins import Bins

# With this shape a tail is a line: √distance = intercept + slope·log(1/share).
GAMMA = 0.5

# None of these constants has a proof behind it. Raising any one makes a fit more cautious, and wider.
#: One value in n may be this many times as far out as the farthest that was seen, and a little more if n is small.
BEYOND_FARTHEST, _SMALL_SAMPLE = 1.4, 20
#: The same for a stream, which may run to hundreds of times the history's length, and would refute a closer fit.
BEYOND_FOR_A_STREAM = 2.2
#: The line allows this many times the observed share at each distance.
_SHARE_FACTOR = 2
#: The mean may move as far as the nearer end of the sample, but by no more than this many standard deviations.
_MOST_MOVE = 2
#: A side with this many equal values at its end has shown a floor or a ceiling.
_PILE = 10


class _Side(NamedTuple):
    """One side of one sample: points that the line must cover, and the distance that one value in n may reach."""

    distances: Floats
    shares: Floats
    reach: float


def covering_tail(*samples: Bins, beyond: float = BEYOND_FARTHEST) -> TwoSided | None:
    """One tail for the noise of all the samples, rounded up for pasting; None if they show no spread to describe."""
    one_value = 1 / sum(float(bins.counts.sum()) for bins in samples)
    sides = [_sides(bins, beyond + _SMALL_SAMPLE * one_value) for bins in samples]
    below, above = (_steepest_line(side, one_value) for side in zip(*sides, strict=True))
    if below is None or above is None:
        return None
    return TwoSided(
        below=below.start,
        below_scale=below.scale,
        below_share=below.share,
        above=above.start,
        above_scale=above.scale,
        above_share=above.share,
        gamma=GAMMA,
        estimated=True,
    )


def _sides(bins: Bins, beyond: float) -> tuple[_Side, _Side]:
    n, mean, scatter = bins.moments()
    sd, farthest = math.sqrt(scatter / n), (mean - float(bins.lows[0]), float(bins.highs[-1]) - mean)
    move = max(min(*farthest, _MOST_MOVE * sd), 0.0)

    def side(end: int, distances: Floats, counts: Floats) -> _Side:
        reach = beyond * farthest[end] + move
        ends_in_pile = counts[0] >= _PILE and bins.lows[end] == bins.highs[end]
        if farthest[end] == max(farthest) and not ends_in_pile:
            reach = max(reach, _unseen_reach(n, sd, _quartile_gap(bins)))
        return _Side(distances + move, np.minimum(counts.cumsum() * (_SHARE_FACTOR / n), 1), reach)

    return side(0, mean - bins.lows, bins.counts), side(-1, bins.highs[::-1] - mean, bins.counts[::-1])


def _unseen_reach(n: float, sd: float, quartile_gap: float) -> float:
    """A small sample may hold none of a slow path, and a large one none of the outliers that later rows will have."""
    slow_path = 26 * n**0.05 / (1 + n / 20_000) * quartile_gap
    return float(max(slow_path, min(0.9 * math.cbrt(n), 20) * sd))


def _quartile_gap(bins: Bins) -> float:
    """From the median to the nearer quartile. It measures the bulk alone, and is small beside a tail that is seen."""
    running = bins.counts.cumsum()
    first, median, third = bins.lows[running.searchsorted(running[-1] * np.array([0.25, 0.5, 0.75]))]
    return float(min(median - first, third - median))


class _Line(NamedTuple):
    """One side's parameters in `TwoSided`."""

    start: float
    scale: float
    share: float


def _steepest_line(sides: Sequence[_Side], one_value: float) -> _Line | None:
    """Of the lines through the greatest reach at the share `one_value`, the steepest that covers every point."""
    root = math.sqrt(max(max(side.reach for side in sides), 0))
    distances, shares = np.concatenate([side[:2] for side in sides], axis=1)
    # Rarer points are covered by any such line, since none is as far out as the reach.
    kept = (distances > 0) & (shares > one_value)
    slope = float(np.min((root - np.sqrt(distances[kept])) / np.log(shares[kept] / one_value), initial=root))
    if not 1 / LARGEST < slope * slope < LARGEST / 2:
        return None
    intercept = root + slope * math.log(one_value)
    # A line that would start below 0 starts from a share below 1, as for a column that is mostly zeros.
    start, share = (intercept * intercept, 1.0) if intercept > 0 else (0.0, math.exp(intercept / slope))
    return _Line(*(float(round_up(value, 3)) for value in (start, slope * slope, share)))
