"""Hashes of further columns in a table's first rows, for checks that a large file should not pay for in full.

The user did not ask for these columns, so nothing in them is an error: a cell that cannot be read has the hash 0.
"""

import contextlib
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..core.arrays import Floats
from ..core.errors import TailboundError
from .cells import times
from .cells.fields import Field, cells_of
from .cells.hashing import hashes
from .cells.labels import to_key
from .cells.numbers import to_numbers
from .formats.typed import Arrays
from .names import find_name
from .part import CellError, Part, Piece

EARLY_ROWS = 200_000
_UNREADABLE = (TailboundError, CellError, OSError, pa.ArrowException)


class Clock(str):
    """The name of an early key that is read as seconds, and not hashed. `seconds_in` gives them back."""

    __slots__ = ()


def seconds_in(keys: NDArray[np.uint64]) -> Floats:
    """The values of a `Clock`, with NaN where it has none."""
    return (~keys).view(np.float64)


def _as_clock(cells: pa.Array, field: Field) -> NDArray[np.uint64]:
    if field.dates:
        instants = times.to_instants(cells, field.name, field.dates, lenient=True)
        seconds = times.to_seconds(instants, field.name, field.dates)
    else:
        seconds = to_numbers(cells, field.name, lenient=True)
    # With the bits inverted, the key 0 stands for NaN.
    return ~seconds.view(np.uint64)


class EarlyCells(NamedTuple):
    """The early keys of one piece: those of its first `size` rows, which `piece` holds."""

    #: None for a column that the part lacks.
    fields: tuple[Field | None, ...]
    piece: Piece | None = None
    size: int = 0
    #: The places of the fields that are clocks.
    clocks: Collection[int] = ()

    def hashed(self, rows: int) -> list[NDArray[np.uint64]]:
        """For each key, a hash of each of the piece's `rows`."""
        if self.piece is None:
            return [np.broadcast_to(np.uint64(0), rows)] * len(self.fields)
        keys = [np.zeros(rows, np.uint64) for _ in self.fields]
        cells: dict[str, pa.Array] = {}
        with contextlib.suppress(*_UNREADABLE):
            cells = cells_of(self.piece, [field for field in self.fields if field])[0]
        for place, (key, field) in enumerate(zip(keys, self.fields, strict=True)):
            if field and field.name in cells:
                own = cells[field.name][: min(self.size, rows)]
                with contextlib.suppress(*_UNREADABLE):
                    if place in self.clocks:
                        key[: len(own)] = _as_clock(own, field)
                        continue
                    own = times.to_days(own, field.dates) if field.dates else own
                    key[: len(own)] = hashes(to_key(own, field.name, lenient=True))
        return keys


class EarlyKeys:
    """Hands out the early keys of one part's pieces in turn, until `rows_left` is 0.

    `throughout`, every row has them, and the pieces must hold the columns at `places`.
    """

    def __init__(self, part: Part, names: Sequence[str], rows_left: int, *, throughout: bool = False) -> None:
        self._throughout = throughout
        self._part, self.rows_left, self._start = part, rows_left, 0
        self._fields = tuple(self._field(name) if rows_left else None for name in names)
        self._clocks = [place for place, name in enumerate(names) if isinstance(name, Clock)]

    def _field(self, wanted: str) -> Field | None:
        with contextlib.suppress(*_UNREADABLE):
            if (name := find_name(wanted, self._part)) is not None:
                return Field(name, self._part.origin(name), dates=times.date_order(self._part.leading_cells(name)))
        return None

    @property
    def places(self) -> list[int]:
        return list({each.origin for each in self._fields if each and isinstance(each.origin, int)})

    def of(self, piece: Piece) -> EarlyCells:
        if self._throughout:
            return EarlyCells(self._fields, piece, piece.size, self._clocks)
        count = min(piece.size, self.rows_left) if self._fields and self.rows_left else 0
        self.rows_left -= count
        if not count or not any(self._fields):
            return EarlyCells(self._fields)
        if self._part.pieces_hold_all_columns:
            return EarlyCells(self._fields, piece, count, self._clocks)
        start, self._start = self._start, self._start + count
        columns = {place: cells[start : start + count] for place, cells in self._leading.items()}
        if not columns:
            return EarlyCells(self._fields)
        return EarlyCells(self._fields, Arrays(columns, range(count)), count, self._clocks)

    @cached_property
    def _leading(self) -> dict[int, pa.Array]:
        """Where a piece holds only the columns that were asked for, these are read apart."""
        places = self.places or [0]
        read: list[list[pa.Array]] = []
        with contextlib.suppress(*_UNREADABLE):
            for piece in self._part.pieces(places):
                read.append(piece.read(places).columns)
                if sum(len(columns[0]) for columns in read) >= EARLY_ROWS:
                    break
        return {place: pa.concat_arrays(arrays) for place, *arrays in zip(places, *read, strict=True) if arrays}
