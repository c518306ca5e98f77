"""Consecutive rows of a stream with every metric's columns, and a store for them."""

import base64
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ...core.arrays import Floats
from ...core.packing import require
from ...guards.rows import Codes, KeyColumn, Keys

#: A metric's name, and the name of one of its columns.
ColumnName = tuple[str, str]
#: Columns that belong to no metric: the place of each row's arm, and its time in seconds.
ARM, TIME = ("", "arm"), ("", "time")


@dataclass(frozen=True)
class Arrival:
    """NaN marks a missing value. In blocks, each column has a line of values for each block."""

    columns: Mapping[ColumnName, Floats]
    keys: Mapping[KeyColumn, Keys] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __getitem__(self, rows: Any) -> Self:
        columns = {name: each[rows] for name, each in self.columns.items()}
        return type(self)(columns, {name: each[rows] for name, each in self.keys.items()})

    @classmethod
    def joined(cls, parts: Sequence["Arrival"]) -> "Arrival":
        """A part that lacks a key has the hash 0 there."""
        parts = [part for part in parts if len(part)]
        if len(parts) < 2:
            return parts[0] if parts else NO_ROWS
        columns = {name: np.concatenate([part.columns[name] for part in parts]) for name in parts[0].columns}
        keys = {
            name: np.concatenate([part.keys.get(name, np.zeros(len(part), np.uint64)) for part in parts])
            for name in parts[-1].keys
        }
        return cls(columns, keys)

    def of(self, metric: str) -> dict[str, Floats]:
        """One metric's columns."""
        return {name: each for (owner, name), each in self.columns.items() if owner == metric and owner}

    def only(self, metrics: Sequence[str]) -> "Arrival":
        """The arms and these metrics' columns."""
        return Arrival({name: each for name, each in self.columns.items() if name[0] in metrics or name == ARM})

    @property
    def arms(self) -> Codes | None:
        return self.columns[ARM].astype(np.int32) if ARM in self.columns else None

    def in_blocks(self, length: int) -> Self:
        """The full blocks. Each has the keys of its first row."""
        end = len(self) - len(self) % length
        columns = {name: each[:end].reshape(-1, length) for name, each in self.columns.items()}
        return replace(self, columns=columns, keys={name: each[:end:length] for name, each in self.keys.items()})

    def end_of_tie(self, count: int) -> int:
        """`count`, or the first count after it that parts no two rows of equal time."""
        if TIME not in self.columns or count >= len(self):
            return count
        times = self.columns[TIME].reshape(len(self), -1)[:, -1]
        return int(times.searchsorted(times[count - 1], "right"))


NO_ROWS = Arrival({})


class RowStore:
    """Holds the columns of arrivals, however small those are. `block` is the number of values in each line."""

    def __init__(self, block: int = 1) -> None:
        self._block, self.n = block, 0
        self._columns: dict[ColumnName, bytearray] = defaultdict(bytearray)

    def add(self, rows: Arrival) -> None:
        self.n += len(rows)
        for name, values in rows.columns.items():
            self._columns[name] += np.ascontiguousarray(values, "<f8").data

    def first(self, count: int) -> Arrival:
        """A copy of the leading rows."""
        size = 8 * self._block * count
        rows = Arrival({name: np.frombuffer(each[:size], "<f8") for name, each in self._columns.items()})
        return rows if self._block == 1 else rows.in_blocks(self._block)

    def to_state(self) -> list[list[str]]:
        return [[*name, base64.b64encode(each).decode()] for name, each in self._columns.items()]

    @classmethod
    def from_state(cls, record: list[list[str]], block: int = 1) -> Self:
        store = cls(block)
        for metric, name, text in record:
            store._columns[metric, name] = bytearray(base64.b64decode(text, validate=True))
            store.n = len(store._columns[metric, name]) // (8 * block)
        require(all(len(each) == 8 * block * store.n for each in store._columns.values()), "rows")
        return store
