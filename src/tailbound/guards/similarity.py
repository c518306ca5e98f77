"""A test of whether rows that share an identifier are alike. Proof: docs/proofs/checks.md."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats
from .order.bets import centred_ranks
from .rows import Keys

# The level is (MOST_AS_ALIKE + 1)/(SHUFFLES + 1), or one in a thousand.
SHUFFLES, MOST_AS_ALIKE = 2999, 2
# These only trade power for time.
_MOST_REPEATED, _MOST_SINGLE, _FEWEST_KEYS = 10_000, 2_000, 50


@dataclass(frozen=True)
class RowsAlike:
    """Evidence that rows with the same key are alike.

    Attributes
    ----------
    keys, rows : int
        How many distinct keys there are, in how many rows that have one.
    correlation : float
        The rank correlation of two rows that share a key.
    """

    keys: int
    rows: int
    correlation: float


def rows_alike_within(keys: Keys, values: Floats) -> RowsAlike | None:
    """Tests, at level 1/1,000, whether rows that share a key are more alike than others. The answer repeats.

    Parameters
    ----------
    keys : ndarray
        A hash of each row's identifier, or 0 where it has none.
    values : ndarray
        Each row's value, or NaN where it has none.

    Returns
    -------
    RowsAlike or None
        None unless the rows are alike.

    Examples
    --------
    >>> keys = np.arange(1, 21, dtype=np.uint64).repeat(3)
    >>> rows_alike_within(keys, keys % 2.0).keys
    20
    """
    present = (keys != 0) & ~np.isnan(values)
    keys, values = keys[present], values[present]
    order = keys.argsort(kind="stable")
    sizes = np.unique(keys, return_counts=True)[1]
    if len(sizes) in (0, 1, len(keys)):
        return None
    kept = _rows_kept(sizes)
    starts, totals, kept = (sizes.cumsum() - sizes)[kept > 0], sizes[kept > 0], kept[kept > 0]
    firsts = kept.cumsum() - kept
    # A key's rows are taken at even steps through all of them.
    places = (np.arange(kept.sum()) - firsts.repeat(kept)) * (totals // kept).repeat(kept)
    ranks = centred_ranks(values[order[starts.repeat(kept) + places]])

    def likeness(scores: NDArray[np.int64]) -> int:
        # Whole numbers, so that a tie between two shuffles is seen as one.
        sums = np.add.reduceat(scores, firsts)
        return int(sums @ sums)

    observed, shuffled, as_alike, rng = likeness(ranks), ranks.copy(), 0, np.random.default_rng(0)
    for _ in range(SHUFFLES):
        rng.shuffle(shuffled)
        as_alike += likeness(shuffled) >= observed
        if as_alike > MOST_AS_ALIKE:
            return None
    squares = int(ranks @ ranks)
    correlation = (observed - squares) / int(kept @ (kept - 1)) / (squares / len(ranks))
    return RowsAlike(len(sizes), len(keys), min(correlation, 1.0))


def _rows_kept(sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """How many rows of each key the test uses. Validity needs only that this does not look at the values."""
    repeats = sizes > 1
    # Few keys with many rows each show a small likeness best.
    most = _MOST_REPEATED // min(int(repeats.sum()), _FEWEST_KEYS)
    kept = np.minimum(sizes, most)
    room = np.where(repeats, (kept * repeats).cumsum() <= _MOST_REPEATED, (~repeats).cumsum() <= _MOST_SINGLE)
    return np.where(room, kept, 0)
