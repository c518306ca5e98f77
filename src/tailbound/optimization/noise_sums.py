"""How large sums of gradient noise can be. None of these bounds depends on data, so all are cached."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..assumptions import FiniteVariance, Tail
from ..bounds import reduction_bound, sum_of
from ..numerics.margins import nudged_up
from .oracle import Oracle

_EPOCH_RATIO = math.sqrt(2)
# Epoch k may spend a / ((k + a)(k + a + 1)) of delta. These shares sum to 1, and half goes to the first a epochs.
_HALF_SPENT_AFTER = 6
_COUPLING_SHARE = 0.2

# Building a bound costs far more than asking it at a second delta.
_sum_of = lru_cache(maxsize=8)(sum_of)


@lru_cache(maxsize=1024)
def drift(tail: Tail, n: int, delta: float) -> float:
    """A bound on every partial sum of ⟨noiseᵢ, uᵢ⟩ up to n, for uᵢ of norm at most 1 that the past fixes."""
    return float(_sum_of(tail, n).radius(delta, side="upper"))


@lru_cache(maxsize=256)
def swapped_bound(tail: Tail, n: int, delta: float) -> float:
    """The reduction's B. Noise that is already bounded needs none of delta."""
    return tail.noise_radius if math.isfinite(tail.noise_radius) else reduction_bound(tail, n, delta)


class Allowance(NamedTuple):
    """Σ⟨noiseᵢ, x* − xᵢ⟩ ≤ size + (μ − curvature)·Σ‖x* − xᵢ‖²/2, so `curvature` is what is left of μ."""

    size: float
    curvature: float


def stated_allowance(oracle: Oracle, reach: float, n: int, delta: float) -> Allowance:
    """What noise as heavy as stated can hide at any step up to n. Proof: docs/proofs/gap-certificate.md."""
    plain = Allowance(reach * drift(oracle.worst_tail, n, delta), oracle.strong_convexity)
    if oracle.strong_convexity == 0 or oracle.is_exact:
        return plain
    return min(plain, curved_allowance(oracle, reach, n, delta)[0])


def curved_allowance(oracle: Oracle, reach: float, n: int, delta: float) -> tuple[Allowance, float]:
    """An allowance that spends half of the strong convexity, and a bound on each noise that holds with it."""
    tail, curvature = oracle.worst_tail, oracle.strong_convexity
    coupling_delta = 0.0 if math.isfinite(tail.noise_radius) else delta * _COUPLING_SHARE
    bound = swapped_bound(tail, n, coupling_delta)
    size = -math.log(delta - coupling_delta) * (2 * tail.variance_bound / curvature + bound * reach / 3)
    return Allowance(nudged_up(size), curvature / 2), bound


@lru_cache(maxsize=256)
def energy(tail: Tail, n: int, delta: float) -> float:
    """A bound on the sum of n squared norms of noise. Proof: docs/proofs/sgd-bound.md."""
    level = float(tail.inverse_log_survival(math.log(delta) - math.log(2 * n)))
    by_markov = n * tail.variance_bound / delta
    if not math.isfinite(level * level):
        return by_markov
    # In units of level², a clipped square lies in [0, 1]. Its second moment is below this upper Riemann sum.
    grid = np.append(0, np.geomspace(1e-12, 1, 4000))
    second_moment = nudged_up(float(tail.survival(level * grid[:-1]) @ np.diff(grid**4)))
    clipped = FiniteVariance(second_moment).within(low=0, high=1)
    deviation = sum_of(clipped, n, method="bennett").radius(delta / 2, side="upper")
    return min(by_markov, n * tail.variance_bound + level * level * deviation, n * level * level)


@dataclass(frozen=True)
class Epochs:
    """Spreads delta over time. If `endless`, later epochs follow the first; otherwise the first has all of delta."""

    first: int
    endless: bool

    def at(self, t: int) -> tuple[int, float]:
        """The last step of the epoch that holds step t, and that epoch's share of delta."""
        if not self.endless:
            return self.first, 1.0
        end, rank = self.first, _HALF_SPENT_AFTER
        while end < t:
            end, rank = math.ceil(end * _EPOCH_RATIO), rank + 1
        return end, _HALF_SPENT_AFTER / (rank * (rank + 1))
