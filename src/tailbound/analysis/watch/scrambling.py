"""Choices that stand for random ones. They follow from the data, so they repeat, yet differ from table to table.

A fixed seed would pick the same places in every table of one shape. Caveat: docs/proofs/watching.md.
"""

import numpy as np

from ...core.arrays import Floats
from ...guards.rows import Keys
from .arrivals import TIME, Arrival

# The constants of SplitMix64 (Steele, Lea and Flood, 2014).
_STEP, _FIRST_FACTOR, _SECOND_FACTOR = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB


def _mixed(bits: Keys) -> Keys:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(_FIRST_FACTOR)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(_SECOND_FACTOR)
    return bits ^ (bits >> np.uint64(31))


def _steps(start: int, count: int) -> Keys:
    return np.arange(start, start + count, dtype=np.uint64) * np.uint64(_STEP)


def _bits(values: Floats) -> Keys:
    return np.ascontiguousarray(values).view(np.uint64)


def one_row_of_each(blocks: Floats, before: int) -> Floats:
    """A pick from each line, by a hash of its values and of its number, which counts the `before` earlier blocks."""
    count, length = blocks.shape
    contents = _mixed(_bits(blocks) + _steps(1, length)).sum(axis=1)
    places = _mixed(contents + _steps(before + 1, count)) % np.uint64(length)
    return blocks[np.arange(count), places.astype(np.intp)]


def in_time_order(rows: Arrival) -> Arrival:
    """Sorted by time. Rows of equal time are shuffled, in a way that does not depend on the order that they had."""
    rows = rows[rows.columns[TIME].argsort(kind="stable")]
    times = rows.columns[TIME]
    starts = np.flatnonzero(np.append(True, times[1:] != times[:-1]))
    if len(starts) >= len(rows):
        return rows
    hashes = np.zeros(len(rows), np.uint64)
    for values in rows.columns.values():
        hashes = _mixed(hashes + _bits(np.nan_to_num(values, nan=np.inf)))
    sizes = np.diff(starts, append=len(rows))
    ranks = (np.arange(len(rows)) - starts.repeat(sizes)).astype(np.uint64)
    lots = _mixed(np.add.reduceat(hashes, starts).repeat(sizes) + ranks * np.uint64(_STEP))
    return rows[np.lexsort((hashes, times))[np.lexsort((lots, times))]]
