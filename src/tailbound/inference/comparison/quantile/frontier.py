"""The pairs of order statistics that bound two quantiles together. Proof: docs/proofs/quantile.md."""

import bisect
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ....core.arrays import Floats
from ....numerics.margins import nudged_down

Counts = NDArray[np.int64]

# Counts so low that they have this share of α are rejected outright. It only saves time.
_OUTRIGHT = 1e-6
# For validity: room for the rounding of a sum of binomial probabilities.
_MARGIN = 1e-9
_BISECTIONS = 40


class _Binomial(NamedTuple):
    """The counts from the lowest that may survive up to the median, which stands for all above it too."""

    counts: Counts
    chances_below: Floats
    scores: Floats


def _binomial(n: int, q: float, alpha: float) -> _Binomial:
    def chance_below(count: int | Counts) -> Floats:
        return np.where(count > 0, special.betaincc(np.maximum(count, 1), n - count + 1, q), 0.0)

    lowest, median = (
        bisect.bisect(range(1, n + 1), chance, key=lambda count: float(chance_below(count)))
        for chance in (alpha * _OUTRIGHT, 0.5)
    )
    counts = np.arange(lowest, median + 1)
    below = chance_below(counts)
    return _Binomial(counts, below, np.append(special.ndtri(below[1:]) ** 2, 0.0))


@lru_cache(maxsize=256)
def corners(first: tuple[int, float], second: tuple[int, float], alpha: float) -> tuple[Counts, Counts]:
    """Pairs (k, j) such that two independent binomial counts, each given as (n, q), are at least one of the pairs,
    except with probability `alpha`.
    """
    one, other = _binomial(*first, alpha), _binomial(*second, alpha)
    chances = np.diff(one.chances_below, append=1.0)

    def partners(threshold: float) -> Counts:
        """For each count of the first, the place of the least count of the second that survives with it."""
        return np.searchsorted(-other.scores, one.scores - threshold)

    def chance_rejected(threshold: float) -> float:
        return float(one.chances_below[0] + chances @ np.append(other.chances_below, 1.0)[partners(threshold)])

    # At `safe`, only the outright rejections are left.
    unsafe, safe = 0.0, one.scores[0] + other.scores[0] + 1
    for _ in range(_BISECTIONS):
        middle = (unsafe + safe) / 2
        unsafe, safe = (unsafe, middle) if chance_rejected(middle) <= nudged_down(alpha, _MARGIN) else (middle, safe)
    places = partners(safe)
    survives = places < len(other.counts)
    return one.counts[survives], other.counts[places[survives]]
