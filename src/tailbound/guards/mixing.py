"""Whether the rows that share a value lie in one arm, as if the value had been assigned. See docs/proofs/checks.md."""

from typing import NamedTuple, Self

import numpy as np

from .key_sample import sizes_of
from .rows import Codes, Keys

# Values lie in one arm each if chance would mix this many, and at most this fraction of that number are mixed.
_MIXED_BY_CHANCE, _MIXED_FRACTION = 7, 0.1
# A value may have this fraction of the strays that it would have by chance, such as users who changed their store.
_STRAY_FRACTION = 0.25
# The last bits of a key make room for its row's arm, so that one sort brings both together.
_ARM_BITS = np.uint64(16)
# An odd number, so that each of two keys changes their combination.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Placement(NamedTuple):
    """The distinct pairs of a key and an arm: each one's key by its number, its arm, and its count of rows."""

    keys: Codes
    arms: Codes
    rows: np.typing.NDArray[np.intp]

    @classmethod
    def of(cls, keys: Keys, arms: Codes) -> Self:
        packed = np.sort((keys << _ARM_BITS) | arms.astype(np.uint64))
        rows = sizes_of(packed)
        pairs = packed[rows.cumsum() - rows]
        own = pairs >> _ARM_BITS
        numbers = (np.diff(own, prepend=own[:1]) != 0).cumsum(dtype=np.int32)
        return cls(numbers, (pairs - (own << _ARM_BITS)).astype(np.int32), rows)

    @property
    def is_in_several_arms(self) -> np.typing.NDArray[np.bool_]:
        """For each key."""
        return np.bincount(self.keys) > 1


def mixed_keys(keys: Keys, arms: Codes) -> tuple[int, float]:
    """How many keys are mixed, and about how many would be if each row had got its arm on its own.

    A key is mixed if its rows differ in their arms more than a quarter as often as any two rows do.
    """
    placed, shares = Placement.of(keys, arms), np.bincount(arms) / max(len(arms), 1)
    sizes = np.bincount(placed.keys, placed.rows)
    differing = 1 - np.bincount(placed.keys, placed.rows**2) / sizes**2
    distinct, counts = np.unique(sizes, return_counts=True)
    by_chance = float(counts @ (1 - (shares[:, None] ** distinct).sum(axis=0)))
    return int(np.count_nonzero(differing > _STRAY_FRACTION * (1 - shares @ shares))), by_chance


def lie_in_one_arm(keys: Keys, arms: Codes, fewest: float = _MIXED_BY_CHANCE) -> bool:
    """Whether far fewer keys are mixed than chance would have, and it would have at least `fewest`.

    >>> keys = np.arange(1, 21, dtype=np.uint64).repeat(10)
    >>> lie_in_one_arm(keys, np.arange(200) // 100), lie_in_one_arm(keys, np.arange(200) % 2)
    (True, False)
    """
    mixed, by_chance = mixed_keys(keys, arms)
    return by_chance >= fewest and mixed <= _MIXED_FRACTION * by_chance


def combined(first: Keys, second: Keys) -> Keys:
    """A key for each pair of values, or 0 where one is missing."""
    mixed = first * _MIXER + second
    return np.where((first > 0) & (second > 0), (mixed ^ (mixed >> np.uint64(32))) * _MIXER, np.uint64(0))
