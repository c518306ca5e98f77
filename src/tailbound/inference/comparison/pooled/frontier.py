"""The pairs of means that two independent samples leave standing. Proof: docs/proofs/comparison.md."""

import bisect
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ....core.arrays import Floats

# Refinement stops when one more step could gain less than this share of the distance from the estimate.
_GAP = 0.008
_MOST_STEPS = 60


class ScoreCurve:
    """The evidence against low means of one sample, known at a growing set of points.

    `score(m)` is at least 0, and at most the true score, which falls as m grows. No mean at or below `limit`
    survives, whatever the other sample says; near `estimate` the score is about 0.
    """

    def __init__(self, score: Callable[[float], float], limit: float, estimate: float) -> None:
        self._score, self.limit, self.estimate = score, limit, estimate
        self.points, self.scores = [limit, max(estimate, limit)], [math.inf, 0.0]

    @classmethod
    def flat(cls, limit: float, estimate: float) -> "ScoreCurve":
        """No evidence beyond the limit itself."""
        return cls(lambda m: 0.0, limit, estimate)

    def gap(self, cell: int) -> float:
        """The length of the step that begins at points[cell], or 0 if it cannot be split."""
        if cell + 1 == len(self.points):
            return 0.0
        low, high = self.points[cell : cell + 2]
        return high - low if low < low + (high - low) / 2 < high else 0.0

    def split(self, cell: int) -> None:
        point = self.points[cell] + self.gap(cell) / 2
        place = bisect.bisect(self.points, point)
        self.points.insert(place, point)
        self.scores.insert(place, self._score(point))

    def falling_scores(self) -> Floats:
        return np.maximum.accumulate(self.scores[::-1])[::-1]


class Frontier(NamedTuple):
    """A pair of means is rejected when its two scores add up to more than `threshold`."""

    first: ScoreCurve
    second: ScoreCurve
    threshold: float

    def least(self, objective: Callable[[Floats, Floats], Floats], estimate: float) -> float:
        """A lower bound, over the pairs that survive, on an objective that does not fall in either mean."""
        first, second = self.first, self.second
        for _ in range(_MOST_STEPS):
            # Between two points, the first score is at least that at the upper one, which leaves less to the second.
            left = self.threshold - np.append(first.falling_scores()[1:], 0.0)
            partners = np.searchsorted(-second.falling_scores(), -left) - 1
            values = objective(np.array(first.points), np.array(second.points)[partners])
            cell = int(np.argmin(np.where(left < 0, np.inf, values)))
            partner, least = int(partners[cell]), float(values[cell])
            if not math.isfinite(least):
                break
            u, v = first.points[cell], second.points[partner]
            ahead = objective(np.array([u + first.gap(cell), u]), np.array([v, v + second.gap(partner)])) - least
            if ahead.max() <= _GAP * (estimate - least):
                break
            if ahead[0] >= ahead[1]:
                first.split(cell)
            else:
                second.split(partner)
        return least
