"""One piece of a table as checked numbers, split by group. This is the work that threads or a cluster share."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..core.arrays import Floats
from ..core.checks import LARGEST
from ..core.errors import TailboundError
from ..core.text import exact
from ..inference.diagnostics.contradiction import outside_support
from . import arrow
from .cells import to_labels, to_numbers
from .formats import located
from .table import Cells, Piece, RowError
from .totals import ends_with_its_sum

#: The label of the only group, when rows are not grouped. No real label is empty.
EVERYTHING = ""
MOST_GROUPS = 10_000
_OMIT = "Fill it in, or add --omit-missing to leave such rows out."

Content = TypeVar("Content")


class Column(NamedTuple):
    name: str
    #: Its place in the table, or the text of every cell if it comes from a folder's name.
    origin: int | str
    decimal_mark: str | None = None


class Group(NamedTuple):
    #: One line for each column of numbers.
    values: Floats
    #: The unit of each row, if rows have units.
    units: pa.Array | None = None


@dataclass
class Batch(Generic[Content]):
    groups: dict[str, Content] = field(default_factory=dict)
    rows: int = 0
    blank_rows: int = 0
    #: By group; rows that have no group count under EVERYTHING.
    omitted: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class RowReader:
    """How to read the pieces of one source."""

    source: str
    values: tuple[Column, ...]
    by: Column | None
    unit: Column | None
    support: tuple[float, float]
    omit_missing: bool

    @property
    def places(self) -> list[int]:
        columns = (*self.values, self.by, self.unit)
        return [column.origin for column in columns if column and isinstance(column.origin, int)]

    def read(self, piece: Piece) -> Batch[Group]:
        with located(self.source):
            cells = piece.cells(self.places)
            return self._grouped(cells) if len(cells.rows) else Batch(blank_rows=cells.blank_rows)

    def _cells(self, cells: Cells, column: Column) -> pa.Array:
        if isinstance(column.origin, int):
            return cells.columns[self.places.index(column.origin)]
        return arrow.take(arrow.from_texts([column.origin]).dictionary_encode(), np.zeros(len(cells.rows)))

    def _grouped(self, cells: Cells) -> Batch[Group]:
        lines = [self._numbers(cells, column) for column in self.values]
        values = lines[0][None] if len(lines) == 1 else np.stack(lines)
        present = self._present(values, cells)
        codes, labels, unit_codes, units = None, [EVERYTHING], None, None
        if self.unit is not None:
            unit_codes, units = self._labels(cells, self.unit)
            present = _both(present, unit_codes >= 0)
        if self.by is not None:
            codes, spellings = self._labels(cells, self.by)
            check_group_count(len(spellings), self.by.name)
            labels = [unicodedata.normalize("NFC", label) for label in spellings.to_pylist()]
            present = _both(present, codes >= 0)

        batch: Batch[Group] = Batch(blank_rows=cells.blank_rows)
        order: Any = slice(None)
        if present is not None:
            order = np.flatnonzero(present)
            lost = np.full(len(present) - len(order), -1) if codes is None else codes[~present]
            counts = np.bincount(lost + 1)
            batch.omitted.update({label: int(n) for label, n in zip([EVERYTHING, *labels], counts, strict=False) if n})
        ends = [len(cells.rows) - batch.omitted.total()]
        if codes is not None:
            # On 16 bits, a stable sort is a radix sort.
            kept = codes[order].astype(np.int16)
            by_group = kept.argsort(kind="stable")
            order = by_group if present is None else order[by_group]
            ends = np.bincount(kept, minlength=len(labels)).cumsum().tolist()
        values = values if isinstance(order, slice) else values.take(order, axis=1)
        row_units = None if unit_codes is None else arrow.take(units, unit_codes[order])
        for label, start, end in zip(labels, [0, *ends], ends, strict=False):
            if end > start:
                batch.groups[label] = Group(values[:, start:end], None if row_units is None else row_units[start:end])
        batch.rows = values.shape[1]
        return batch

    def _numbers(self, cells: Cells, column: Column) -> Floats:
        texts = self._cells(cells, column)
        values = to_numbers(texts, cells.rows, column.name, column.decimal_mark)
        if arrow.is_text(texts.type) and ends_with_its_sum(values):
            problem = f"{column.name!r} is {exact(values[-1])}, the sum of the rows above. Remove this row of totals."
            raise RowError(cells.rows[-1], problem)
        return values

    def _present(self, values: Floats, cells: Cells) -> NDArray[np.bool_] | None:
        """Which rows have all their values, or None if all do. Refuses the first value that is not allowed."""
        low, high = max(self.support[0], -LARGEST), min(self.support[1], LARGEST)
        if values.min() >= low and values.max() <= high:
            return None
        missing = np.isnan(values)
        refused = (values < low) | (values > high) | (missing & (not self.omit_missing))
        if not refused.any():
            return np.asarray(~missing.any(axis=0))
        index = int(refused.any(axis=0).argmax())
        line = int(refused[:, index].argmax())
        column, value, row = self.values[line], float(values[line, index]), cells.rows[index]
        if missing[line, index]:
            text = self._cells(cells, column)[index].as_py()
            shown = "empty" if text in (None, "") else repr(text)
            raise RowError(row, f"{column.name!r} is {shown}, a missing value. {_OMIT}")
        if abs(value) > LARGEST:
            raise RowError(row, f"{column.name!r} is {value}. Values must be finite and at most {LARGEST:g} in size.")
        raise outside_support(f"{self.source}, row {row}: {column.name!r}", value, self.support)

    def _labels(self, cells: Cells, column: Column) -> tuple[NDArray[np.int32], pa.Array]:
        codes, labels = to_labels(self._cells(cells, column), cells.rows, column.name)
        if not self.omit_missing and codes.min() < 0:
            raise RowError(cells.rows[int(codes.argmin())], f"{column.name!r} is empty. {_OMIT}")
        if (code := arrow.first_containing(labels, "\ufffd")) is not None:
            problem = f"{labels[code].as_py()!r:.60} has letters that did not decode. Try --encoding cp1252."
            raise RowError(cells.rows[int((codes == code).argmax())], problem)
        return codes, labels


def _both(present: NDArray[np.bool_] | None, also: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
    return present if also.all() else also if present is None else present & also


def check_group_count(count: int, name: str) -> None:
    if count > MOST_GROUPS:
        raise TailboundError(
            f"{name!r} has over {MOST_GROUPS:,} groups, which is the limit. If it names users or sessions, use --unit."
        )
