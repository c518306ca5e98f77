"""The wealth of sequential/wealth.py on a few rows, in plain floats. Proof: docs/proofs/sequence.md.

On a dozen rows, NumPy's overhead is nine tenths of the cost of a limit, and a policy with many arms needs a limit in
most rounds. This is the same wealth with fewer bets, so its limits and a stream's hold together.
"""

import math
from functools import lru_cache

from ..assumptions import Tail
from ..inference.sequential.wealth import BOLDNESS, Prior, ladder
from ..numerics.roots import last_negative

# Tunes width alone: leaving bets out is safe, and later ones are too timid to win on so few rows.
_BETS = 7
# These protect validity: the first keeps an overflow from counting as a win, and the second covers rounding.
_MOST_WEALTH = 1e200
_ROUNDING = 1e-9


class ShortWealth:
    """The wealth from betting that the mean is above m, for at most a hundred rows."""

    def __init__(self, tail: Tail, prior: Prior) -> None:
        levels, biases, depths, log_weights, self._floor = ladder(tail, prior)
        self._tail, self._shallowest = tail, float(depths[0])
        self._bets = [
            (float(levels[j]), float(biases[j]), float(depths[j]), math.exp(log_weights[j])) for j in range(_BETS)
        ]

    def limit(self, rows: list[float], log_alpha: float, tolerance: float) -> float:
        """A value at and below which the wealth is at least 1/α for every mean."""
        greatest, mean = max(rows), math.fsum(rows) / len(rows)
        sure = self._tail.least_mean(greatest)
        if not (mean > self._floor and 0 < self._shallowest < math.inf):
            return sure

        def shortage(m: float) -> tuple[float, float]:
            log_wealth, slope = self.evaluate(rows, m)
            return -log_alpha - log_wealth, slope

        guess = self._guess(rows, mean, log_alpha)
        return last_negative(shortage, guess, (sure, greatest), abs(mean - guess) / 8, tolerance)

    def evaluate(self, rows: list[float], m: float) -> tuple[float, float]:
        """At most the log-wealth at an m above the floor; and about how fast it falls."""
        height, n = m - self._floor, len(rows)
        boldness = BOLDNESS * max(1, self._shallowest / height)
        gaps = [row - m for row in rows]
        wealth = fall = 0.0
        for level, bias, depth, weight in self._bets:
            stake = boldness / depth
            if height <= depth:
                product = math.prod([1 + stake * gap for gap in gaps])
            else:
                product = math.prod([1 - BOLDNESS if gap < -level else 1 + stake * (gap - bias) for gap in gaps])
            wealth += weight * product
            fall += weight * stake * product ** (1 - 1 / n)
        if not 0 < wealth < _MOST_WEALTH:
            return (math.log(_MOST_WEALTH) if wealth >= _MOST_WEALTH else -math.inf), 0.0
        slope = (
            n * fall / wealth if height >= self._shallowest else n * (1 - math.exp(-math.log(wealth) / n) / 3) / height
        )
        return math.log(wealth) - _ROUNDING, slope

    def _guess(self, rows: list[float], mean: float, log_alpha: float) -> float:
        """Where the boldest bet, expanded to second order, has won enough."""
        _, bias, depth, _ = self._bets[0]
        near = min(depth, mean - self._floor)
        stake, n = BOLDNESS / near, len(rows)
        growth = math.exp(min((1 - log_alpha) / n, 700))
        variance = sum([(row - mean) * (row - mean) for row in rows]) / n
        margin = (growth - 1) / stake + stake * variance / (2 * growth)
        return self._floor + near / (1 + margin / near) if near < depth else mean - margin - bias


@lru_cache(maxsize=1024)
def short_wealth(tail: Tail, prior: Prior) -> ShortWealth:
    return ShortWealth(tail, prior)
