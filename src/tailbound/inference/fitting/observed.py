"""How often a sample's values lie at each distance from its mean."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ..summaries.bins import Bins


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
