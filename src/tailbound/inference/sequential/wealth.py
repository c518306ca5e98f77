"""A mixture of bets against a mean, whose wealth is a supermartingale. Proof: docs/proofs/sequence.md."""

import math
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...assumptions import Tail
from ...core.arrays import Floats
from ...numerics.roots import last_negative
from ..summaries.bins import Bins

_BETS = 80
_RATIO = 1.5
# The share of its wealth that a bet loses on a row at its clipping level.
BOLDNESS = 0.9
_FIRST_PRICE = 0.12
TOLERANCE = 0.01


class Prior(NamedTuple):
    """Bet j starts with wealth in proportion to (1 + head/2ʲ) / (1 + (j/knee)⁴). Later bets suit longer streams."""

    head: float
    knee: float


GENERAL = Prior(head=1.6, knee=10)


def has_two_atoms(bins: Bins) -> NDArray[np.bool_]:
    return bins.squares > 1e-300


class Atoms(NamedTuple):
    """Weighted points that never flatter a bet. Each stands for values that are at least its `lows` entry."""

    points: Floats
    weights: Floats
    lows: Floats
    greatest: float

    @classmethod
    def of(cls, bins: Bins) -> Self:
        """Two points for each bin, one at its least value, that match its count and both of its moments."""
        wide = has_two_atoms(bins)
        sums, lows = bins.sums[wide], bins.lows[wide]
        offsets = bins.squares[wide] / sums
        upper_weights = np.minimum(sums / offsets, bins.counts[wide])
        lower_weights = bins.counts.copy()
        lower_weights[wide] -= upper_weights
        return cls(
            np.concatenate([bins.lows, np.nextafter(lows + offsets, lows)]),
            np.concatenate([lower_weights, upper_weights]),
            np.concatenate([bins.lows, lows]),
            float(bins.highs[-1]) if len(bins.highs) else -math.inf,
        )

    def moments(self) -> tuple[float, float, float]:
        """The count, the mean, and the sum of squared distances from the mean."""
        n, origin = float(self.weights.sum()), float(self.points[len(self.points) // 4])
        distances = self.points - origin
        shift = float(self.weights @ distances) / n
        distances -= shift
        return n, origin + shift, float(self.weights @ (distances * distances))

    def joined(self, values: Floats) -> Self:
        if not len(values):
            return self
        return type(self)(
            np.concatenate([self.points, values]),
            np.concatenate([self.weights, np.ones(len(values))]),
            np.concatenate([self.lows, values]),
            max(self.greatest, float(values.max())),
        )


class Ladder(NamedTuple):
    """Bet j clips at levels[j], pays biases[j] for that, and can lose at most depths[j] on one row."""

    levels: Floats
    biases: Floats
    depths: Floats
    log_weights: Floats
    floor: float


def first_level(tail: Tail, price: float) -> float:
    """Where the boldest bet clips: a share `price` of the values that can be below the mean at all lie beyond it.

    As a share of all values, it would be 0 for a side that is mostly empty, and no multiple of that is of any use.
    """
    return tail.clip_level(price * float(tail.survival_below(tail.noise_scale * 1e-150)))


@lru_cache(maxsize=256)
def ladder(tail: Tail, prior: Prior = GENERAL) -> Ladder:
    """The bets, which depend on the assumption alone."""
    rungs = np.arange(_BETS)
    levels = first_level(tail, _FIRST_PRICE) * _RATIO**rungs
    biases = tail.shortfall(levels)
    weights = (1 + prior.head / 2.0**rungs) / (1 + (rungs / prior.knee) ** 4)
    depths = np.maximum.accumulate(levels + biases)
    return Ladder(levels, biases, depths, np.log(weights / weights.sum()), tail.support[0])


def less_rounding(log_wealth: Any, n: Any) -> Any:
    """A computed log-wealth of n rows, lowered to cover rounding. Both may be arrays."""
    return log_wealth - 1e-9 - 1e-13 * n**0.5


class Wealth:
    """The wealth from betting that the mean is above m. It falls as m grows."""

    def __init__(self, atoms: Atoms, tail: Tail, prior: Prior = GENERAL) -> None:
        self._atoms, self._tail, self._ladder = atoms, tail, ladder(tail, prior)
        self._n, self.mean, self._scatter = atoms.moments()
        # Timid bets add next to nothing, and leaving bets out is safe.
        shallowest = float(self._ladder.depths[0])
        self._near = min(shallowest, self.mean - self._ladder.floor)
        timid = 3 * shallowest * (2 + math.sqrt(self._scatter) / self._near) if self._near > 0 else 0.0
        self._bets = int(self._ladder.depths.searchsorted(timid)) + 1

    def log_wealth(self, m: float) -> float:
        """At most the log of the wealth at m."""
        if m <= self._ladder.floor:
            return math.inf if self._atoms.greatest > m else -math.inf
        with np.errstate(all="ignore"):
            return self._evaluate(m, (-math.inf, math.inf))[0]

    def limit(self, log_alpha: float, tolerance: float = TOLERANCE) -> float:
        """A value at and below which the wealth is at least 1/α for every mean."""
        greatest = self._atoms.greatest
        sure = self._tail.least_mean(greatest)
        if not (self._near > 0 and math.isfinite(self._ladder.depths[0])):
            return sure

        def shortage(m: float) -> tuple[float, float]:
            log_wealth, slope = self._evaluate(m, (-log_alpha, tolerance - log_alpha))
            # The log-wealth is about a parabola that starts 2.5 below 0, and its chord aims better than its tangent.
            bend = math.sqrt((2.5 - log_alpha) / (2.5 + log_wealth)) if log_wealth > -1 else 1.0
            return -log_alpha - log_wealth, slope * (1 + bend) / 2

        with np.errstate(all="ignore"):
            guess = self._guess(log_alpha)
            return last_negative(shortage, guess, (sure, greatest), abs(self.mean - guess) / 8, tolerance)

    def _guess(self, log_alpha: float) -> float:
        """Where the best single bet, expanded to second order, has won enough."""
        _, biases, depths, log_weights, floor = self._ladder
        bets, n = slice(self._bets), self._n
        stakes = (BOLDNESS * depths[0] / self._near) / depths[bets]
        needed = np.expm1((-log_alpha - 0.8 - log_weights[bets]) / n)
        margins = needed / stakes + stakes * (self._scatter / (2 * n))
        if self._near < depths[0]:
            return floor + self._near / (1 + float(margins.min()) / self._near)
        return self.mean - float(np.where(depths[bets] < self.mean - floor, margins + biases[bets], margins).min())

    def _evaluate(self, m: float, enough: tuple[float, float]) -> tuple[float, float]:
        """The log-wealth at m; and about how fast it falls, unless it is in the range that is good `enough`."""
        points, weights, lows, _ = self._atoms
        levels, biases, depths, log_weights, floor = self._ladder
        bets, height, shallowest = self._bets, m - floor, float(depths[0])
        stakes = (BOLDNESS * max(1, shallowest / height)) / depths[:bets]
        returns = np.multiply.outer(stakes, points - m)
        # Bets that are deep enough to reach the floor need no clipping.
        clipping = bets if math.isinf(height) else min(bets, int(depths.searchsorted(height)))
        if clipping:
            clipped = returns[:clipping]
            clipped -= (stakes[:clipping] * biases[:clipping])[:, None]
            np.copyto(clipped, -BOLDNESS, where=lows - m < -levels[:clipping, None])
        logs = np.log1p(returns) @ weights + log_weights[:bets]
        top = float(logs.max())
        shares = np.exp(logs - top)
        total = float(shares.sum())
        log_wealth = less_rounding(top + math.log(total), self._n)
        if not math.isfinite(log_wealth):
            return -math.inf, 0.0
        if enough[0] <= log_wealth <= enough[1]:
            return log_wealth, 0.0
        returns += 1
        falls = np.reciprocal(returns, out=returns) @ weights
        falls = stakes * falls if height >= shallowest else (self._n - (1 - stakes * height) * falls) / height
        return log_wealth, float(shares @ falls) / total
