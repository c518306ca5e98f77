"""How large sums of gradient noise can be. None of these bounds depends on data, so all are cached."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..assumptions import FiniteVariance, Tail
from ..bounds import sum_of
from ..numerics.roots import SLACK

_EPOCH_RATIO = math.sqrt(2)
# Epoch k may spend a / ((k + a)(k + a + 1)) of delta. These shares sum to 1, and half goes to the first a epochs.
_HALF_SPENT_AFTER = 6


@lru_cache(maxsize=1024)
def drift(tail: Tail, n: int, delta: float) -> float:
    """A bound on every partial sum of ⟨noiseᵢ, uᵢ⟩ up to n, for uᵢ of norm at most 1 that the past fixes."""
    return float(sum_of(tail, n).radius(delta, side="upper"))


@lru_cache(maxsize=256)
def energy(tail: Tail, n: int, delta: float) -> float:
    """A bound on the sum of n squared norms of noise. Proof: docs/proofs/sgd-bound.md."""
    level = float(tail.inverse_log_survival(math.log(delta) - math.log(2 * n)))
    by_markov = n * tail.variance_bound / delta
    if not math.isfinite(level * level):
        return by_markov
    # In units of level², a clipped square lies in [0, 1]. Its second moment is below this upper Riemann sum.
    grid = np.append(0, np.geomspace(1e-12, 1, 4000))
    second_moment = float(tail.survival(level * grid[:-1]) @ np.diff(grid**4)) * (1 + SLACK)
    clipped = FiniteVariance(second_moment).within(low=0, high=1)
    deviation = sum_of(clipped, n, method="bennett").radius(delta / 2, side="upper")
    return min(by_markov, n * tail.variance_bound + level * level * deviation, n * level * level)


@dataclass(frozen=True)
class Epochs:
    """Spreads delta over time. If `endless`, later epochs follow the first; otherwise the first has all of delta."""

    first: int
    endless: bool

    def drift(self, tail: Tail, t: int, delta: float) -> float:
        """A bound on the t-th partial sum of ⟨noiseᵢ, uᵢ⟩ that holds for every t at once."""
        if not self.endless:
            return drift(tail, self.first, delta)
        end, rank = self.first, _HALF_SPENT_AFTER
        while end < t:
            end, rank = math.ceil(end * _EPOCH_RATIO), rank + 1
        return drift(tail, end, delta * _HALF_SPENT_AFTER / (rank * (rank + 1)))
