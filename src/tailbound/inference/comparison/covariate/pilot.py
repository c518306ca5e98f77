"""The random pick of the rows that choose the adjustment. Proof: docs/proofs/covariate.md."""

import hashlib
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import Floats
from ...summaries.bins import Indices
from .adjustment import CovariateRows

Keys = NDArray[np.uint64]

# Width only: an arm gives this many times √n rows to the pilot, and at most this share.
_PILOT_ROOTS, _PILOT_SHARE = 2, 0.2
# Keeps values that are at a column's least, but for rounding, from being told apart.
_LEAST_PLACE = 1e-6
# Speed only: keys are spread over a table of 2^20 slots by multiplying with 2^64 over the golden ratio.
_SLOT_BITS, _SPREAD = 20, np.uint64(0x9E3779B97F4A7C15)
# Speed only: the chance of a sample's keys is bounded from the counts of this many of them.
_KEYS_COUNTED = 200


class Pilots(NamedTuple):
    """The places of each sample's pilot rows."""

    places: list[Indices]
    #: At least the chance, under any distribution of rows, that the hash is given just this input.
    chance_of_seed: float


def pilot_share(n: int) -> float:
    """The share of an arm's n rows that the pilot takes."""
    return min(_PILOT_ROOTS / math.sqrt(n), _PILOT_SHARE)


def pick_pilots(samples: Sequence[CovariateRows], shares: Sequence[float], rng: np.random.Generator) -> Pilots:
    """For each sample, the places of a share of its rows, picked uniformly. The order of the rows has no say.

    The pick is among the ranks of a canonical order. Its seed is a hash of `rng`'s bytes and of all the rows: one
    that was fixed would leave out the same ranks every time, such as the greatest values.
    """
    keys = [_place(rows.y) << np.uint64(32) | _place(rows.x) for rows in samples]
    sorted_keys = [np.sort(each) for each in keys]
    digest = hashlib.sha256(rng.bytes(16))
    for each in sorted_keys:
        digest.update(len(each).to_bytes(8))
        digest.update(each.astype("<u8", copy=False).data)
    picker = np.random.default_rng(int.from_bytes(digest.digest()))
    ranks = [
        picker.choice(len(each), int(share * len(each)), replace=False)
        for each, share in zip(keys, shares, strict=True)
    ]
    return Pilots(list(map(_rows_at, samples, keys, sorted_keys, ranks)), math.prod(map(_greatest_chance, sorted_keys)))


def _greatest_chance(sorted_keys: Keys) -> float:
    """Stirling's bound on the multinomial chance of these counts of equal keys, at the most favourable shares."""
    starts = np.flatnonzero(sorted_keys[1:] != sorted_keys[:-1])[:_KEYS_COUNTED] + 1
    counts = np.diff(starts, prepend=0, append=len(sorted_keys))
    return math.exp((math.log(math.tau * len(sorted_keys)) - np.log(math.tau * counts).sum()) / 2)


def _place(column: Floats) -> Keys:
    """32 bits that give each value's place in the column's range, to about six digits.

    So the pick stays the same in other units, and where sums were added up in another order.
    """
    least = column.min()
    place = column - least
    place /= (column.max() - least) or 1.0
    place += _LEAST_PLACE
    return place.view(np.uint64) >> np.uint64(32)


def _rows_at(rows: CovariateRows, keys: Keys, sorted_keys: Keys, ranks: Indices) -> Indices:
    """The rows at these ranks, in the order by key, then y, then x. Only rows that may have a wanted key are sorted."""
    wanted = sorted_keys[ranks]
    is_wanted = np.zeros(1 << _SLOT_BITS, dtype=bool)
    is_wanted[_slots(wanted)] = True
    candidates = np.flatnonzero(is_wanted[_slots(keys)])
    candidates = candidates[np.lexsort((rows.x[candidates], rows.y[candidates], keys[candidates]))]
    ranks_among_equal_keys = ranks - sorted_keys.searchsorted(wanted)
    return candidates[keys[candidates].searchsorted(wanted) + ranks_among_equal_keys]


def _slots(keys: Keys) -> NDArray[np.int64]:
    return (keys * _SPREAD >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
