"""A test of whether rows that share an identifier are alike across strata. Proof: docs/proofs/checks.md."""

import numpy as np

from ..core.arrays import Floats
from .order.bets import centred_ranks
from .rows import Codes, Keys
from .similarity import MOST_AS_ALIKE, SHUFFLES

# This only trades power for time.
_MOST_ROWS = 12_000


def alike_across_strata(keys: Keys, values: Floats, strata: Codes) -> bool:
    """Tests at level 1/1,000, as for translations of one question in several tasks. The answer repeats.

    Values are ranked and shuffled within each stratum, so the strata may differ in any way.

    >>> keys, strata = np.tile(np.arange(1, 41, dtype=np.uint64), 2), np.arange(2, dtype=np.int32).repeat(40)
    >>> alike_across_strata(keys, keys % 2 + strata * 5.0, strata), alike_across_strata(keys, strata * 5.0, strata)
    (True, False)
    """
    kept = np.flatnonzero((keys != 0) & ~np.isnan(values))
    kept = kept[keys[kept].argsort(kind="stable")[:_MOST_ROWS]]
    kept = kept[strata[kept].argsort(kind="stable")]
    distinct, places = np.unique(keys[kept], return_inverse=True)
    starts = np.flatnonzero(np.diff(strata[kept])) + 1
    if not len(starts) or len(distinct) in (1, len(kept)):
        return False
    # Whole numbers on one scale for all strata, so that a tie between two shuffles is seen as one.
    scores = np.concatenate([centred_ranks(each) * 1000 // len(each) for each in np.split(values[kept], starts)])
    parts, rng = np.split(scores, starts), np.random.default_rng(0)

    def likeness() -> float:
        sums = np.bincount(places, scores)
        return float(sums @ sums)

    observed, as_alike = likeness(), 0
    for _ in range(SHUFFLES):
        for part in parts:
            rng.shuffle(part)
        as_alike += likeness() >= observed
        if as_alike > MOST_AS_ALIKE:
            return False
    return True
