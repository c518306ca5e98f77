"""A bounded sample of the rows of one column of keys, picked without regard to their values."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats
from .rows import Codes, Keys, Rows

MOST_ROWS = 50_000
# Each test may be a false alarm once in a thousand, so only the largest cells and the first subjects are tested.
MOST_CELLS, MOST_SUBJECTS = 8, 16
_EVERY_KEY = 2**64 - 1


class KeyedRows(NamedTuple):
    cells: Codes
    keys: Keys
    #: One for each subject.
    values: tuple[Floats, ...]

    @classmethod
    def of(cls, rows: Rows, cells: Codes, keys: Keys) -> Self:
        return cls(cells, keys, tuple(rows.values.values())[:MOST_SUBJECTS])

    def where(self, kept: NDArray[np.bool_] | slice) -> "KeyedRows":
        places = kept if isinstance(kept, slice) else np.flatnonzero(kept)
        return KeyedRows(self.cells[places], self.keys[places], tuple(each[places] for each in self.values))

    @staticmethod
    def joined(parts: Iterable["KeyedRows"]) -> "KeyedRows":
        cells, keys, *values = map(np.concatenate, zip(*((*part[:2], *part.values) for part in parts), strict=True))
        return KeyedRows(cells, keys, tuple(values))

    def cells_with_repeats(self) -> Iterator["KeyedRows"]:
        """The rows of each of the largest cells in which a key repeats."""
        sizes = np.bincount(self.cells)
        if len(sizes) > MOST_CELLS:
            # Of many tasks, the few that have clusters need not be the largest.
            marks = self.keys + self.cells.astype(np.uint64)
            order = marks.argsort()
            repeated = self.cells[order[1:][np.diff(marks[order]) == 0]]
            sizes[np.bincount(repeated, minlength=len(sizes)) == 0] = 0
        for cell in np.argsort(-sizes, kind="stable")[:MOST_CELLS]:
            own = (self.cells == cell) & (self.keys > 0)
            if 1 < len(sizes_of(self.keys[own])) < np.count_nonzero(own):
                yield self.where(own)


def sizes_of(keys: Keys) -> NDArray[np.intp]:
    """How often each key occurs. Several times as fast as `np.unique`, which hashes."""
    ordered = np.sort(keys)
    return np.diff(np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1])[: len(keys)]), append=len(keys))


class KeySample:
    """The leading rows show keys that have very many rows each. All the rows of a random share of the keys show those
    that repeat seldom and far apart.
    """

    def __init__(self, like: KeyedRows) -> None:
        self.leading = self.spread = like.where(slice(0))
        self._ceiling = _EVERY_KEY

    def add(self, rows: KeyedRows) -> None:
        if room := MOST_ROWS - len(self.leading.keys):
            self.leading = KeyedRows.joined([self.leading, rows.where(slice(room))])
        if not self._sampled(rows).any():
            return
        while np.count_nonzero(self._sampled(self.spread)) + np.count_nonzero(self._sampled(rows)) > MOST_ROWS:
            self._ceiling //= 2
        self.spread = KeyedRows.joined(each.where(self._sampled(each)) for each in (self.spread, rows))

    def _sampled(self, rows: KeyedRows) -> NDArray[np.bool_]:
        return (rows.keys <= np.uint64(self._ceiling)) & (rows.keys > 0)

    @property
    def share_of_keys(self) -> float:
        """The share of all keys that `spread` holds."""
        return max(self._ceiling, 1) / _EVERY_KEY

    @property
    def views(self) -> list[KeyedRows]:
        return [self.spread] if self._ceiling == _EVERY_KEY else [self.leading, self.spread]
