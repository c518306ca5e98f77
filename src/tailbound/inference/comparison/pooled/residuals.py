"""The rows of one sample as a few groups, which give N − r·D for any r. For a mean, N is the value and D is 1."""

import math
from typing import NamedTuple, Self

import numpy as np

from ....core.arrays import Floats
from ...fixed.coarse import coarsened, expandable
from ...summaries.bins import Bins

# Validity: room for the rounding of N − r·D, as a share of the terms that cancel in it.
_ROUNDING = 1e-15

# Width and speed only.
_KEPT_WHOLE = 32
_GROUPS_PER_E_FOLD, _SINGLE_BINS_AT_EACH_END = 3, 4
# Keeping this many bits of a float's fraction cuts each octave into four.
_FRACTION_BITS = 2


class Residuals(NamedTuple):
    """Groups of rows, each row known by e = N − origin·D and by D.

    A group keeps its count, the means of e and D, and how far either can be from its mean. Its scatter is kept as
    roots, which cannot underflow: the distances of x·e − y·D from their mean have the squared sum
    (x·shared − y·d_spreads)² + (x·own)². `sizes` bounds the terms that cancelled in e.
    """

    origin: float
    least_d: float
    counts: Floats
    e: Floats
    d: Floats
    e_reaches: Floats
    d_reaches: Floats
    own: Floats
    shared: Floats
    d_spreads: Floats
    sizes: Floats

    @classmethod
    def of_values(cls, bins: Bins, mean: float) -> Self:
        if len(bins.counts) > _KEPT_WHOLE:
            bins = coarsened(bins, _GROUPS_PER_E_FOLD, _SINGLE_BINS_AT_EACH_END)
        e, scatters, reaches = expandable(bins, mean)
        # A bin that was too narrow to expand is lowered by its whole width, which also serves its negation.
        sizes = np.abs(e) + np.where(reaches > 0, reaches, (bins.highs - bins.lows) / _ROUNDING)
        none = np.zeros_like(e)
        return cls(mean, 1.0, bins.counts, e, none + 1, reaches, none, np.sqrt(scatters), none, none, sizes)

    @classmethod
    def of_columns(cls, e: Floats, d: Floats, origin: float) -> Self:
        """From every row's e and D."""
        least_d = float(d.min())
        e_unit, d_unit = float(np.abs(e).mean()) or 1.0, float(np.abs(d).mean()) or 1.0
        e, d = e / e_unit, d / d_unit
        starts = np.arange(len(e))
        if len(e) > _KEPT_WHOLE:
            # In these units nothing exceeds the number of rows, so there are at most 64 octaves on each side of 0.
            labels = (_octaves(e, _FRACTION_BITS) * 128 + _octaves(d, 0)).astype(np.int16)
            order = labels.argsort(kind="stable")
            e, d, labels = e[order], d[order], labels[order]
            starts = np.append(0, np.flatnonzero(labels[1:] != labels[:-1]) + 1)
        counts = np.diff(starts, append=len(e))
        (e_means, e_reaches), (d_means, d_reaches) = _centre(e, starts, counts), _centre(d, starts, counts)
        d_spreads = np.sqrt(np.add.reduceat(d * d, starts))
        shared = np.add.reduceat(e * d, starts) / np.where(d_spreads > 0, d_spreads, 1)
        own = np.sqrt(np.maximum(np.add.reduceat(e * e, starts) - shared * shared, 0))
        e_means, e_reaches, own, shared = e_unit * np.array([e_means, e_reaches, own, shared])
        d_means, d_reaches, d_spreads = d_unit * np.array([d_means, d_reaches, d_spreads])
        sizes = np.abs(e_means) + e_reaches + abs(origin) * (np.abs(d_means) + d_reaches)
        return cls(
            origin, least_d, counts.astype(float), e_means, d_means, e_reaches, d_reaches, own, shared, d_spreads, sizes
        )

    def negated(self) -> Self:
        """The same rows with −N in place of N."""
        return self._replace(origin=-self.origin, e=-self.e, shared=-self.shared)

    @property
    def total(self) -> float:
        """The size of the sum of D, or 1 in place of 0. It only guides searches."""
        return abs(float(self.counts @ self.d)) or 1.0

    @property
    def standard_error(self) -> float:
        """The usual one of the ratio. It only guides searches."""
        return math.hypot(*(np.sqrt(self.counts) * self.e), *self.own, *self.shared) / self.total

    def means(self, x: Floats, y: Floats) -> Floats:
        """At most each group's mean of x·e − y·D, for x ≥ 0."""
        return x * (self.e - _ROUNDING * self.sizes) - y * self.d - _ROUNDING * np.abs(y * self.d)

    def spreads(self, x: Floats, y: Floats) -> Floats:
        return np.hypot(x * self.shared - y * self.d_spreads, x * self.own)

    def reaches(self, x: Floats, y: Floats) -> Floats:
        return x * self.e_reaches + np.abs(y) * self.d_reaches


def _octaves(values: Floats, fraction_bits: int) -> np.ndarray:
    """About log₂(1 + |value|) with the value's sign, in whole steps of 2^−fraction_bits."""
    # The offset keeps values on a regular grid off the groups' edges, where rounding would decide their group.
    steps = ((np.abs(values) + 1.037).view(np.int64) >> (52 - fraction_bits)) - (1023 << fraction_bits)
    return np.where(values < 0, ~steps, steps)


def _centre(values: Floats, starts: np.ndarray, counts: np.ndarray) -> tuple[Floats, Floats]:
    """Takes each group's mean from its values, in place. Returns the means, and the greatest distances from them."""
    means = np.add.reduceat(values, starts) / counts
    values -= means.repeat(counts)
    return means, np.maximum(np.maximum.reduceat(values, starts), -np.minimum.reduceat(values, starts))
