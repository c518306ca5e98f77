"""What the arms of a future experiment may look like, made from a history. Method: docs/proofs/planning.md."""

import math
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ..summaries.bins import Bins
from ..summaries.summary import Summary


class Population(NamedTuple):
    """Rising values, each with its share."""

    values: Floats
    shares: Floats

    @classmethod
    def of(cls, history: Summary) -> "Population":
        bins = history.bins
        return cls(np.minimum(bins.lows + bins.sums / bins.counts, bins.highs), bins.counts / history.n)

    @property
    def mean(self) -> float:
        return float(self.shares @ self.values)

    @property
    def variance(self) -> float:
        return max(float(self.shares @ (self.values - self.mean) ** 2), math.ulp(0))

    def moved(self, change: float, support: tuple[float, float], *, by_factor: bool) -> "Population | None":
        """With `change` added to the mean, by a factor or a shift where the values can move; None if it cannot be."""
        factor = 1 + change / self.mean if by_factor else 1.0
        values = factor * self.values if by_factor else self.values + change
        is_yes_or_no = len(self.values) == 2
        if not is_yes_or_no and factor > 0 and support[0] <= values[0] and values[-1] <= support[1]:
            return Population(values, self.shares)
        return self._reweighted(change)

    def _reweighted(self, change: float) -> "Population | None":
        """The same values, of which those above the mean become more or less common, as conversions do."""
        noise = self.values - self.mean
        is_above = noise > 0
        share_above, excess = float(self.shares @ is_above), float(self.shares @ np.maximum(noise, 0))
        if excess == 0:
            return None
        shares = self.shares * (1 + change / excess * (is_above - share_above))
        return Population(self.values, shares) if np.all(shares >= 0) else None

    def with_luck(self, shift: float) -> "Population":
        """What a sample most likely looks like if its mean is off by `shift`: far values account for most of that."""
        noise = self.values - self.mean
        return Population(self.values, self.shares * np.maximum(1 + shift / self.variance * noise, 0))

    def sample(self, n: int, offset: float) -> Summary:
        """The n evenly spaced quantiles that begin at (1 − offset)/n: a sample with no luck in it."""
        running = self.shares.cumsum()
        counts = np.diff(np.minimum(np.floor(n * running / running[-1] + offset), n), prepend=0)
        return Summary(Bins.of_points(self.values[counts > 0], counts[counts > 0]))
