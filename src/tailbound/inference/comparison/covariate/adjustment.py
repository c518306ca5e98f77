"""The function of a covariate that is subtracted from a metric. Any fixed one is valid; a good one is narrow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....assumptions import Bounded, Difference, Tail
from ....core.arrays import Floats
from ....core.checks import LARGEST
from ....numerics.margins import nudged_up
from ...summaries.bins import CHUNK

# Width only: the range leaves out one value in this many at each end, so that an outlier in a long history is clipped.
_TRIMMED_ONE_IN = 1000


class CovariateRows(NamedTuple):
    """The metric and the covariate of each row, as finite float64 values."""

    y: Floats
    x: Floats

    def centred(self) -> "CovariateRows":
        return CovariateRows(self.y - total(self.y) / len(self.y), self.x - total(self.x) / len(self.x))


class Adjustment(NamedTuple):
    """slope·(X − low), with the covariate X clipped to lie between `low` and `high`."""

    slope: float = 0.0
    low: float = 0.0
    high: float = 0.0

    @classmethod
    def learned_from(cls, samples: Sequence[CovariateRows], slope: float | None = None) -> "Adjustment":
        """The range of these rows' covariate, and their slope unless one is given. It is for use on other rows."""
        x = np.sort(np.concatenate([rows.x for rows in samples]))
        if not len(x):
            return cls()
        trimmed = len(x) // _TRIMMED_ONE_IN
        low, high = float(x[trimmed]), float(x[-1 - trimmed])
        if slope is None:
            slope = _shrunk_slope([CovariateRows(rows.y, rows.x.clip(low, high)) for rows in samples])
        return cls.within(slope, low, high)

    @classmethod
    def within(cls, slope: float, low: float, high: float) -> "Adjustment":
        """No adjustment at all where it would be 0, or too small or large to compute with."""
        return cls(slope, low, high) if 1 / LARGEST < abs(slope) * (high - low) < LARGEST else cls()

    def of(self, x: Floats) -> Floats:
        return self.slope * (x.clip(self.low, self.high) - self.low)

    def tail_after(self, tail: Tail) -> Tail:
        """The assumption on Y less the adjustment, from that on Y alone."""
        if self.slope == 0:
            return tail
        return _LessBounded(Bounded(*sorted((0.0, self.slope * (self.high - self.low)))), tail)


class _LessBounded(Difference):
    """B − A for a bounded A. Clipping B − A further out by A's whole range costs no more than clipping B."""

    def _shortfall(self, y: Floats) -> Floats:
        left = y - nudged_up(self.a.noise_radius)
        return np.minimum(super()._shortfall(y), np.where(left >= 0, self.b.shortfall(np.maximum(left, 0)), np.inf))


def total(values: Floats) -> float:
    """The sum. Where a `Summary` is the same to the last bit in any order of the rows, so is this."""
    return float((np.sort(values) if len(values) <= CHUNK else values).sum())


def least_squares_slope(samples: Sequence[CovariateRows]) -> float:
    """One slope for all the samples, each about its own means."""
    centred = [rows.centred() for rows in samples if len(rows.y)]
    # Equal values have no spread, whatever the rounding of their mean leaves.
    if not any(np.ptp(rows.x) > 1 / LARGEST for rows in centred):
        return 0.0
    return sum(total(x * y) for y, x in centred) / sum(total(x * x) for _, x in centred)


def _shrunk_slope(samples: Sequence[CovariateRows]) -> float:
    """A slope that is no larger than its standard error counts as 0, so that a useless covariate costs little."""
    if (slope := least_squares_slope(samples)) == 0:
        return 0.0
    y, x = np.concatenate([rows.centred() for rows in samples if len(rows.y)], axis=1)
    with np.errstate(over="ignore"):
        relative_variance = total((x / total(x * x) * (y / slope - x)) ** 2)
    return slope * (1 - relative_variance) if relative_variance < 1 else 0.0
