"""The rows of many samples in one table, and their coefficients in Gaffke's test. Proof: docs/proofs/weighted.md.

A tested mean is held as its shift from the sample's own mean, so a large offset costs no precision.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats
from ..comparison.pooled.residuals import Residuals
from ..summaries.bins import Indices


class Clips(NamedTuple):
    """For each sample: the level at which it is clipped, the bias that this costs, and the shift of its floor."""

    levels: Floats
    biases: Floats
    floors: Floats


class Coefficients(NamedTuple):
    """Groups of r(x; m). Those that are not `moving` are clipped. `depths` is for each sample."""

    means: Floats
    spreads: Floats
    reaches: Floats
    moving: NDArray[np.bool_]
    depths: Floats


class Groups(NamedTuple):
    """One run of groups for each sample. `owners` gives each group's sample, and `starts` each sample's first group."""

    owners: Indices
    starts: Indices
    counts: Floats
    means: Floats
    spreads: Floats
    reaches: Floats

    @classmethod
    def of(cls, samples: Sequence[Residuals]) -> Self:
        lengths = np.array([len(rows.counts) for rows in samples])
        joined = Residuals(0.0, 1.0, *np.concatenate([rows[2:] for rows in samples], axis=1))
        means = joined.means(np.array(1.0), np.array(0.0))
        owners = np.arange(len(samples)).repeat(lengths)
        return cls(owners, lengths.cumsum() - lengths, joined.counts, means, joined.own, joined.e_reaches)

    def chosen(self, samples: NDArray[np.bool_]) -> Self:
        kept = samples[self.owners]
        owners = (samples.cumsum() - 1)[self.owners[kept]]
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        return type(self)(owners, starts, self.counts[kept], self.means[kept], self.spreads[kept], self.reaches[kept])

    def totals(self, of_groups: Floats) -> Floats:
        """The sum over each sample's groups."""
        return np.add.reduceat(of_groups, self.starts, axis=-1)

    def coefficients(self, clips: Clips, lows: Floats, highs: Floats) -> Coefficients:
        """At most r(x; m) for every shift from `lows` to `highs`, and affine in it. `means` has a row for each end."""
        # A range that crosses the switch takes the clipped form, which is the lower one on both sides of it.
        floored = highs - clips.floors <= clips.levels + clips.biases
        levels, biases = np.where(floored, np.inf, clips.levels), np.where(floored, 0.0, clips.biases)
        depths = np.where(floored, highs - clips.floors, levels + biases)
        levels, biases = levels[self.owners], biases[self.owners]
        distances = self.means - np.array([lows, highs])[:, self.owners]
        # Either branch of max(x − m, −level) is a lower bound on it.
        moving = distances.sum(axis=0) >= -2 * levels
        means = np.where(moving, distances, -levels) - biases
        spreads, reaches = np.where(moving, [self.spreads, self.reaches], 0.0)
        return Coefficients(means, spreads, reaches, moving, depths)
