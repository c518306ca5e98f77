"""Bins in the form that the tests of a mean expand: fewer, and as means with a scatter and a reach."""

import numpy as np

from ...core.arrays import Floats
from ..summaries.bins import Bins

# Validity: the squares of a bin that is narrower than this may have underflowed.
_NARROWEST = 1e-150


def expandable(bins: Bins, origin: float) -> tuple[Floats, Floats, Floats]:
    """Each bin's mean less `origin`, its scatter, and how far a member can be from that mean.

    A bin that is too narrow to square is moved down to its least value, which can only raise a p-value.
    """
    offsets, scatters = bins.sums / bins.counts, bins.scatters
    reaches = np.maximum(offsets, (bins.highs - bins.lows) - offsets)
    narrow = reaches < _NARROWEST
    offsets[narrow] = scatters[narrow] = reaches[narrow] = 0
    return (bins.lows - origin) + offsets, scatters, reaches


def lowered(bins: Bins) -> Bins:
    """For bins too wide to expand: each keeps its greatest value, and the rest move down to its least."""
    counts = np.column_stack([bins.counts - 1, np.ones_like(bins.counts)]).ravel()
    points = np.column_stack([bins.lows, bins.highs]).ravel()[counts > 0]
    return Bins.of_points(points, counts[counts > 0])


def coarsened(bins: Bins, per_e_fold: int, outer: int) -> Bins:
    """Groups that are narrow near the median and wider further out. The `outer` bins at each end stay as they are."""
    distances = bins.lows - bins.middle()
    typical = np.partition(np.abs(distances), len(distances) // 2)[len(distances) // 2]
    with np.errstate(over="ignore"):
        # The offset keeps values on a regular grid off the groups' edges, where rounding would decide their group.
        labels = np.floor(per_e_fold * np.arcsinh(distances / typical) + 0.37)
    is_start = np.ones(len(labels), dtype=bool)
    is_start[outer + 1 : -outer] = (labels[1:] != labels[:-1])[outer:-outer]
    return bins.grouped(is_start.nonzero()[0])
