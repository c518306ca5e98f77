"""`Wealth.limit` at many checkpoints at once. Proof: docs/proofs/sequence.md.

On one checkpoint, NumPy's overhead is most of the cost. This takes the same steps with one row for each checkpoint, so
the limits are a monitor's up to rounding.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...assumptions import Tail
from ...core.arrays import Floats
from .atom_table import AtomTable, atom_table
from .tally import Tally
from .wealth import BOLDNESS, TOLERANCE, ladder, less_rounding

Places = NDArray[np.intp]
# The returns of this many checkpoints fit in the processor's cache.
_BLOCK = 32
_MOST_STEPS = 6


class ManyWealths:
    """Each method is that of `Wealth`, for every row of the table."""

    def __init__(self, atoms: AtomTable, tail: Tail) -> None:
        self._atoms, self._tail, self._ladder = atoms, tail, ladder(tail)
        points, weights, _, _ = atoms
        self._n = weights.sum(axis=1)
        origin = np.take_along_axis(points, weights.argmax(axis=1)[:, None], axis=1)
        distances = points - origin
        shift = _dot(weights, distances) / self._n
        distances -= shift[:, None]
        self.means, self._scatter = origin[:, 0] + shift, _dot(weights, distances * distances)
        shallowest = self._ladder.depths[0]
        self._near = np.minimum(shallowest, self.means - self._ladder.floor)
        with np.errstate(all="ignore"):
            timid = np.where(self._near > 0, 3 * shallowest * (2 + np.sqrt(self._scatter) / self._near), 0)
        self._bets = np.minimum(self._ladder.depths.searchsorted(timid) + 1, len(self._ladder.depths))

    @np.errstate(all="ignore")
    def limits(self, log_alpha: float) -> Floats:
        """NaN where Newton's steps alone do not find the limit, and the search would fall back on bisection."""
        limits, unsafe = np.full(len(self._n), np.nan), self._atoms.greatest
        sure = {greatest: self._tail.least_mean(greatest) for greatest in set(unsafe.tolist())}
        safe = np.array([sure[greatest] for greatest in unsafe.tolist()])
        rows, m, previous = np.arange(len(limits)), self._guess(log_alpha), np.full(len(limits), np.inf)
        goes_on = (self._near > 0) & math.isfinite(self._ladder.depths[0])
        for _ in range(_MOST_STEPS):
            goes_on &= (safe < m) & (m < unsafe)
            rows, m, safe, unsafe, previous = (each[goes_on] for each in (rows, m, safe, unsafe, previous))
            if not len(rows):
                break
            blocks = [slice(start, start + _BLOCK) for start in range(0, len(rows), _BLOCK)]
            log_wealth, slope = np.hstack([self._evaluate(rows[block], m[block], log_alpha) for block in blocks])
            shortage = -log_alpha - log_wealth
            found = (shortage >= -TOLERANCE) & (shortage <= 0)
            limits[rows[found]] = m[found]
            safe, unsafe = np.where(shortage <= 0, m, safe), np.where(shortage <= 0, unsafe, m)
            slope *= (1 + np.where(log_wealth > -1, np.sqrt((2.5 - log_alpha) / (2.5 + log_wealth)), 1)) / 2
            goes_on = ~found & ((unsafe - safe) * slope > TOLERANCE / 4) & (np.abs(shortage) < 0.6 * previous)
            m, previous = m - (shortage + TOLERANCE / 2) / slope, np.abs(shortage)
        return limits

    def _guess(self, log_alpha: float) -> Floats:
        bets = int(self._bets.max())
        biases, depths, log_weights = (each[:bets] for each in self._ladder[1:4])
        floor, near, n = self._ladder.floor, self._near, self._n[:, None]
        stakes = (BOLDNESS * depths[0] / near)[:, None] / depths
        margins = np.expm1((-log_alpha - 0.8 - log_weights) / n) / stakes + stakes * (self._scatter[:, None] / (2 * n))
        margins[np.arange(bets) >= self._bets[:, None]] = np.inf
        charged = np.where(depths < (self.means - floor)[:, None], margins + biases, margins)
        above_the_floor = floor + near / (1 + margins.min(axis=1) / near)
        return np.where(near < depths[0], above_the_floor, self.means - charged.min(axis=1))

    def _evaluate(self, rows: Places, m: Floats, log_alpha: float) -> tuple[Floats, Floats]:
        """The axes of `returns` are the checkpoint, the bet and the atom."""
        weights, n, bets = self._atoms.weights[rows], self._n[rows], int(self._bets[rows].max())
        used = weights.any(axis=0)
        weights, gaps = weights.compress(used, axis=1)[:, :, None], self._atoms.points[rows].compress(used, axis=1)
        levels, biases, depths, log_weights = (each[:bets] for each in self._ladder[:4])
        height = (m - self._ladder.floor)[:, None]
        stakes = (BOLDNESS * np.maximum(1, depths[0] / height)) / depths
        returns = np.einsum("rb,ra->rba", stakes, gaps - m[:, None])
        if (clips := (depths < height) | np.isinf(height)).any():
            returns -= np.where(clips, stakes * biases, 0)[:, :, None]
            lows = self._atoms.lows[rows].compress(used, axis=1) - m[:, None]
            np.copyto(returns, -BOLDNESS, where=lows[:, None, :] < np.where(clips, -levels, -np.inf)[:, :, None])
        logs = (np.log1p(returns) @ weights)[:, :, 0] + log_weights
        logs[np.arange(bets) >= self._bets[rows, None]] = -np.inf
        top = logs.max(axis=1)
        shares = np.exp(logs - top[:, None])
        total = shares.sum(axis=1)
        log_wealth = less_rounding(top + np.log(total), n)
        if np.all((-log_alpha <= log_wealth) & (log_wealth <= TOLERANCE - log_alpha)):
            return log_wealth, np.zeros(len(rows))
        returns += 1
        falls = (np.reciprocal(returns, out=returns) @ weights)[:, :, 0]
        falls = np.where(height >= depths[0], stakes * falls, (n[:, None] - (1 - stakes * height) * falls) / height)
        return log_wealth, _dot(shares, falls) / total


def _dot(left: Floats, right: Floats) -> Floats:
    """Of each row with the same row of the other."""
    return np.asarray(np.einsum("ij,ij->i", left, right))


def lower_limits(tallies: Sequence[Tally], sign: int, tail: Tail, log_alpha: float) -> tuple[Floats, Floats]:
    """For each tally, the lower limit and the mean of sign·rows, which `tail` describes."""
    wealths = ManyWealths(atom_table(tallies, sign), tail)
    limits = wealths.limits(log_alpha)
    for place in np.flatnonzero(np.isnan(limits)).tolist():
        wealth = tallies[place].wealth_above(tail) if sign > 0 else tallies[place].wealth_below(tail)
        limits[place] = wealth.limit(log_alpha)
    return limits, wealths.means
