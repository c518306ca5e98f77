"""One piece of a table as checked numbers and labels. This is the work that threads or a cluster share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..core.arrays import Floats
from . import arrow
from .batch import Batch, Column, Label, check_group_count
from .cells import ranges, times, totals
from .cells.expressions import Term, evaluate
from .cells.fields import Field, cells_of, operand
from .cells.hashing import hashes
from .cells.labels import crossed, to_codes, to_key, to_texts
from .cells.numbers import to_numbers
from .early_keys import EarlyCells
from .part import CellError, Piece
from .sources import reading


class Place(NamedTuple):
    """Where a piece lies in its part."""

    is_first: bool
    is_last: bool
    early: EarlyCells = EarlyCells(())


@dataclass
class Tally:
    """What one piece adds to the report, and to the search for a total."""

    read: int = 0
    filtered: int = 0
    where_null: int = 0
    unlabelled: int = 0
    blank_rows: int = 0
    comments: int = 0
    labels: list[Label] = field(default_factory=list)
    #: For each label: its rows, and then the missing values of each column.
    counts: NDArray[np.int64] = field(default_factory=lambda: np.zeros((0, 0), np.int64))
    sums: Floats | float = 0.0
    suspects: list[totals.Suspect] = field(default_factory=list)


class Rows(NamedTuple):
    batch: Batch
    #: The cells of each column that names a unit.
    units: list[pa.Array]


@dataclass(frozen=True)
class RowReader:
    """How to read the pieces of one part."""

    source: str
    fields: dict[str, Field]
    columns: tuple[Column, ...]
    values: tuple[Term, ...]
    by: tuple[Term, ...]
    units: tuple[Term, ...]
    keys: tuple[Term, ...]
    where: Term | None
    #: The columns in which a total would be named, with their leading cells; None if totals are data.
    label_columns: tuple[tuple[Field, list[str]], ...] | None
    labels_by_meaning: bool
    complete_rows: bool
    is_endless: bool

    def read(self, piece: Piece, place: Place) -> tuple[Rows, Tally]:
        with reading(self.source):
            return _Reading(self, piece, place).rows()


class _Reading:
    """One reader at work on one piece."""

    def __init__(self, reader: RowReader, piece: Piece, place: Place) -> None:
        self.reader, self.piece, self.place = reader, piece, place
        self.may_hold_totals = place.is_first or place.is_last or any(map(piece.mentions, totals.TRACES))
        labels = [each for each, _ in reader.label_columns or ()] if self.may_hold_totals else []
        self.cells, read = cells_of(piece, [*reader.fields.values(), *labels])
        self.count = len(read.columns[0])
        self.tally = Tally(read=self.count, blank_rows=read.blank_rows, comments=read.comments)
        #: The places in the piece of the rows that meet `where`; None for all.
        self.kept: arrow.Indices | None = None
        self.numbers: dict[str, Floats] = {}

    def _index(self, index: int) -> int:
        return index if self.kept is None else int(self.kept[index])

    @contextmanager
    def _located(self) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            raise error.at(self.reader.source, self.piece.row_number(self._index(error.index))) from None

    def rows(self) -> tuple[Rows, Tally]:
        reader = self.reader
        with self._located():
            if reader.where is not None and self.count:
                self._filter(reader.where)
            if not self.count:
                return Rows(Batch(np.zeros((len(reader.values), 0)), None, []), []), self.tally
            try:
                lines = [
                    self._seconds(term) if column.is_time else self._numbers(term)
                    for term, column in zip(reader.values, reader.columns, strict=True)
                ]
            finally:
                # A total explains a cell that is missing or is not a number, so it is the better error.
                self._look_for_totals()
            lines = [
                ranges.checked(line, column, term.name, None if term.sql else self.cells[term.name])
                for line, term, column in zip(lines, reader.values, reader.columns, strict=True)
            ]
            absent = np.zeros(self.count, bool)
            groups, labels = self._groups(absent)
            units = [to_key(self._cells(term), term.name) for term in reader.units]
            for term, key in zip(reader.units, units, strict=True):
                absent |= self._allowed(arrow.to_mask(key.is_null()), term)
            keys = [hashes(to_key(self._cells(term), term.name, lenient=True)) for term in reader.keys]
        keys += [key if self.kept is None else key[self.kept] for key in self.place.early.hashed(self.tally.read)]
        values = lines[0][None] if len(lines) == 1 else np.stack(lines)
        if reader.complete_rows and len(lines) > 1:
            values[:, np.isnan(values).any(axis=0)] = np.nan
        if absent.any():
            present = np.flatnonzero(~absent)
            self.tally.unlabelled = self.count - len(present)
            values, groups = values[:, present], None if groups is None else groups[present]
            units, keys = [arrow.take(key, present) for key in units], [key[present] for key in keys]
        batch = Batch(values, groups, labels, keys)
        self._count(batch)
        return Rows(batch, units), self.tally

    def _filter(self, where: Term) -> None:
        truths = evaluate(where, self._operands(where), "BOOLEAN")
        self.kept = np.flatnonzero(arrow.to_mask(truths))
        self.tally.where_null = truths.null_count
        self.tally.filtered = self.count - len(self.kept) - truths.null_count
        self.cells = {name: arrow.take(cells, self.kept) for name, cells in self.cells.items()}
        self.count = len(self.kept)

    def _operands(self, term: Term) -> list[pa.Array]:
        return [operand(self.cells[name], self.reader.fields[name], use) for name, use in term.columns]

    def _cells(self, term: Term) -> pa.Array:
        return self.cells[term.name] if term.sql is None else evaluate(term, self._operands(term))

    def _numbers(self, term: Term) -> Floats:
        if term.sql is not None:
            operands = self._operands(term)
            for (name, use), cells in zip(term.columns, operands, strict=True):
                if use == "value" and arrow.is_number(cells.type):
                    self.numbers[name] = arrow.to_numpy(cells, np.float64, np.nan)
            return to_numbers(evaluate(term, operands), term.name)
        if term.name not in self.numbers:
            self.numbers[term.name] = to_numbers(
                self.cells[term.name], term.name, self.reader.fields[term.name].spelling
            )
        return self.numbers[term.name]

    def _seconds(self, term: Term) -> Floats:
        cells, field = arrow.decoded(self._cells(term)), self.reader.fields[term.columns[0][0]]
        if times.is_time_type(cells.type) or (field.dates and not arrow.is_number(cells.type)):
            return times.to_seconds(cells, term.name, field.dates or "year first")
        if term.sql is not None:
            return to_numbers(cells, term.name)
        if field.holds == "times of day":
            cells = times.to_times_of_day(cells, term.name)
        return to_numbers(cells, term.name, field.spelling)

    def _look_for_totals(self) -> None:
        reader, lines = self.reader, list(self.numbers.values())
        if reader.label_columns is None:
            return
        self.tally.sums = totals.sums_and_counts(lines)
        if not self.may_hold_totals:
            if not reader.label_columns or not totals.has_far_value(lines):
                return
            more = cells_of(self.piece, [each for each, _ in reader.label_columns])[0]
            self.cells |= {
                name: each if self.kept is None else arrow.take(each, self.kept) for name, each in more.items()
            }
        groups = [term.name for term in reader.by]
        columns = [
            totals.Labels(to_texts(self.cells[each.name], each.name), head, each.name in groups, is_first=place == 0)
            for place, (each, head) in enumerate(reader.label_columns)
            if totals.may_name_total(self.cells[each.name])
        ]
        totals.check_subtotals(columns, lines)
        totals.check_ends(columns, self.place.is_first, self.place.is_last or reader.is_endless)
        if self.place.is_last:
            suspects = totals.suspects(columns, lines, list(self.numbers))
            self.tally.suspects = [each._replace(place=self._index(each.place)) for each in suspects]

    def _allowed(self, absent: arrow.Mask, term: Term) -> arrow.Mask:
        """The rows that have no label, if they may be left out."""
        if absent.any() and any(column.nan_policy == "raise" for column in self.reader.columns):
            raise CellError(int(absent.argmax()), f"{term.name!r} is empty.", ranges.OMIT)
        return absent

    def _groups(self, absent: arrow.Mask) -> tuple[NDArray[np.int32] | None, list[Label]]:
        """Also marks, in `absent`, the rows that have no group."""
        reader = self.reader
        groups: Any = None
        labels: list[Label] = [()]
        names = tuple(term.name for term in reader.by)
        for term in reader.by:
            is_constant = term.sql is None and isinstance(reader.fields[term.name].origin, str)
            codes, texts = to_codes(self._cells(term), term.name, reader.labels_by_meaning and not is_constant)
            check_group_count(len(texts), (term.name,))
            spellings = texts.to_pylist() or [""]
            if codes.min() < 0:
                absent |= self._allowed(codes < 0, term)
                codes = np.maximum(codes, 0)
            if groups is None:
                groups, labels = codes, [(text,) for text in spellings]
                continue
            groups, labels = crossed(groups, labels, codes, spellings, names)
        return groups, labels

    def _count(self, batch: Batch) -> None:
        groups, size = batch.groups, len(batch.labels)
        counts = [batch.sizes]
        shares_gaps = self.reader.complete_rows and any(column.nan_policy == "omit" for column in self.reader.columns)
        for line, column in zip(batch.values, self.reader.columns, strict=True):
            if column.nan_policy == "raise" and not shares_gaps:
                counts.append(np.zeros(size, np.int64))
            else:
                gaps = np.isnan(line)
                counts.append(gaps.sum(keepdims=True) if groups is None else np.bincount(groups[gaps], minlength=size))
        self.tally.labels, self.tally.counts = batch.labels, np.array(counts).T
