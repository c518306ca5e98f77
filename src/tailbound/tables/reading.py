"""One pass over a table's rows: finds the columns in each part, shares out the pieces, and counts what is not used."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from ..core.errors import TailboundError
from ..core.text import counted
from . import expressions, names, spelling
from .batch import Column, Label, Report, check_group_count
from .expressions import Field, Term
from .part import CellError, Cells, NoRows, Part, Piece, RowError
from .rows import Place, RowReader, Rows, Tally
from .sources import reading
from .table import GROUP, Table
from .workers import Workers

Outcome = TypeVar("Outcome")
_MOST_NOTES = 5
# A total is named in one of the first columns of short text.
_LABEL_COLUMNS, _SEARCHED_COLUMNS, _LONGEST_LABEL = 6, 50, 80


@dataclass(frozen=True)
class Request:
    table: Table
    columns: tuple[Column, ...]
    by: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    complete_rows: bool = False
    progress: Callable[[int], None] | None = None


@dataclass(frozen=True)
class _Joined(Piece):
    """The last two pieces as one, so that a footer is seen whole wherever the cut falls."""

    first: Piece
    second: Piece
    columns: Sequence[int]

    def read(self, columns: Sequence[int]) -> Cells:
        first, second = self.first.read(columns), self.second.read(columns)
        pairs = zip(first.columns, second.columns, strict=True)
        joined = [pa.concat_arrays([a, b.cast(a.type)]) if len(a) else b for a, b in pairs]
        return Cells(joined, first.blank_rows + second.blank_rows, first.comments + second.comments)

    def row_number(self, index: int) -> int:
        count = len(self.first.read(self.columns[:1]).columns[0])
        return self.first.row_number(index) if index < count else self.second.row_number(index - count)

    def before(self, row: int) -> Piece:
        return _Joined(self.first.before(row), self.second.before(row), self.columns)


def _placed(part: Part, columns: Sequence[int], is_endless: bool) -> Iterator[tuple[Piece, Place]]:
    waiting: deque[Piece] = deque()
    is_first = True
    for piece in part.pieces(columns):
        waiting.append(piece)
        if is_endless or len(waiting) > 2:
            yield waiting.popleft(), Place(is_first, is_last=False)
            is_first = False
    if waiting:
        yield (
            _Joined(waiting[0], waiting[1], columns) if len(waiting) == 2 else waiting[0],
            Place(is_first, is_last=True),
        )


def _read(reader: RowReader, piece: Piece, place: Place, work: Callable[[Rows], Any]) -> tuple[list[Any], Tally]:
    rows, tally = reader.read(piece, place)
    return [work(rows)] if len(rows.batch) else [], tally


class Pass:
    """Iterate `map` once; `report` then says what was read."""

    def __init__(self, request: Request) -> None:
        self.request, self.report = request, Report()
        self._notes: list[str] = []
        self._blank_rows = self._comments = 0
        self._measures: dict[str, tuple[str, str]] = {}
        self._counts: dict[Label, Any] = {}
        self._sums: Any = 0.0

    def map(self, work: Callable[[Rows], Outcome], workers: Workers) -> Iterator[Outcome]:
        """`work` on each piece that has rows, in order."""
        under_way: deque[tuple[RowReader, Piece, Place]] = deque()

        def tasks() -> Iterator[Callable[[], tuple[list[Outcome], Tally]]]:
            for job in self._jobs():
                under_way.append(job)
                yield partial(_read, *job, work)

        for outcomes, tally in workers.in_order(tasks()):
            self._add(tally, *under_way.popleft())
            yield from outcomes
        self._finish()

    def map_live(self, work: Callable[[Rows], Outcome]) -> Iterator[Outcome]:
        """As `map`, with no reading ahead. The good rows before a bad one are handed on before the error."""
        try:
            for job in self._jobs():
                yield from self._read_live(*job, work)
                self._write_report()
        except NoRows:
            pass
        finally:
            self._write_report()

    def _read_live(
        self, reader: RowReader, piece: Piece, place: Place, work: Callable[[Rows], Outcome]
    ) -> Iterator[Outcome]:
        try:
            outcomes, tally = _read(reader, piece, place, work)
            self._add(tally, reader, piece, place)
        except RowError as error:
            yield from self._read_live(reader, piece.before(error.row), Place(place.is_first, False), work)
            raise
        yield from outcomes

    def _jobs(self) -> Iterator[tuple[RowReader, Piece, Place]]:
        request = self.request
        wanted = (*(column.expression or "" for column in request.columns), *request.by, *request.units)
        for part in request.table.parts(wanted):
            with reading(part.name):
                reader = self._reader(part)
                fields = [*reader.fields.values(), *(field for field, _ in reader.label_columns or ())]
                places = list(dict.fromkeys(each.origin for each in fields if isinstance(each.origin, int)))
                if not any(isinstance(each.origin, int) for each in reader.fields.values()):
                    places = list(dict.fromkeys([0, *places]))
                self._notes += part.notes
                for piece, place in _placed(part, places, reader.is_endless):
                    yield reader, piece, place
            self._notes += part.notes

    def _reader(self, part: Part) -> RowReader:
        request, table = self.request, self.request.table

        def terms(texts: Iterable[str | None]) -> tuple[Term, ...]:
            return tuple(expressions.resolve(text, part) for text in texts if text is not None)

        values, by = terms(column.expression for column in request.columns), terms(request.by)
        units, where = terms(request.units), terms([table.where])
        # Keys only serve checks, so a file may lack one.
        keys = tuple(self._key_term(text, part) for text in request.keys)
        for term in values:
            if term.sql is None and term in (*by, *units):
                raise TailboundError(f"The column {term.name!r} is asked for twice. Give each column one job.")

        fields = {name: Field(name, part.origin(name)) for term in (*by, *units, *keys) for name, _ in term.columns}
        computed = (*values, *where, *(term for term in (*by, *units, *keys) if term.sql is not None))
        uses = dict.fromkeys(column for term in computed for column in term.columns)
        for name in dict.fromkeys(name for name, _ in uses):
            as_number = (name, "value") in uses
            fields[name] = expressions.field_of(name, part, table.hints, self._notes, as_number)
            if as_number:
                self._check_measure(fields[name], part)
        return RowReader(
            part.name,
            fields,
            request.columns,
            values,
            by,
            units,
            keys,
            where[0] if where else None,
            _label_columns(part, values) if table.summary_rows == "refuse" else None,
            labels_by_meaning=table.has_several_parts,
            complete_rows=request.complete_rows,
            is_endless=table.hints.live and table.is_pipe,
        )

    @staticmethod
    def _key_term(text: str, part: Part) -> Term:
        try:
            return expressions.resolve(text, part)
        except names.NoColumn:
            part.constants[text] = ""
            return expressions.resolve(text, part)

    def _check_measure(self, field: Field, part: Part) -> None:
        measure = field.spelling.measure
        first, source = self._measures.setdefault(names.name_key(field.name), (measure, part.name))
        if first != measure:
            raise TailboundError(
                f"{field.name!r} is in {first or 'plain numbers'} in {source}, but in {measure or 'plain numbers'} "
                f"in {part.name}. Write every value in one unit."
            )

    def _add(self, tally: Tally, reader: RowReader, piece: Piece, place: Place) -> None:
        earlier = 0.0 if place.is_first else self._sums
        try:
            for suspect in tally.suspects:
                suspect.check(earlier + np.zeros_like(tally.sums))
        except CellError as error:
            raise error.at(reader.source, piece.row_number(error.index)) from None
        self._sums = earlier + tally.sums
        report = self.report
        report.rows_read += tally.read
        report.rows_filtered += tally.filtered
        report.rows_where_null += tally.where_null
        report.rows_unlabelled += tally.unlabelled
        self._blank_rows += tally.blank_rows
        self._comments += tally.comments
        for label, counts in zip(tally.labels, tally.counts.tolist(), strict=True):
            if counts[0]:
                before = self._counts.get(label)
                self._counts[label] = counts if before is None else list(map(int.__add__, before, counts))
        check_group_count(len(self._counts), self.request.by)
        if self.request.progress is not None:
            self.request.progress(report.rows_read)

    def _write_report(self) -> None:
        for label, (rows, *missing) in self._counts.items():
            self.report.rows[label], self.report.missing[label] = rows, missing
        notes = list(dict.fromkeys([*self.request.table.notes, *self._notes]))
        if len(notes) > _MOST_NOTES + 1:
            notes[_MOST_NOTES:] = [f"There are {len(notes) - _MOST_NOTES:,} more such notes."]
        passed = {"blank row": self._blank_rows, "comment line": self._comments}
        self.report.notes[:] = notes + [
            f"Passed over {counted(count, noun)}." for noun, count in passed.items() if count
        ]

    def _finish(self) -> None:
        """Refuses a table or a group that has nothing left, which would otherwise just not show."""
        self._write_report()
        request, report, table = self.request, self.report, self.request.table
        if not report.rows:
            if report.rows_filtered + report.rows_where_null == report.rows_read > 0:
                raise NoRows(f"None of the {report.rows_read:,} rows of {table.name} meets {table.where!r:.200}.")
            raise NoRows(f"{table.name} has no rows with values. At least one is needed.")
        for label, missing in report.missing.items():
            if report.rows[label] in missing:
                where = f"The group {', '.join(label)!r}" if label else table.name
                column = request.columns[missing.index(report.rows[label])].expression
                raise NoRows(f"{where} has no rows with values of {column!r}. At least one is needed.")
        if GROUP in request.by and table.has_several_parts:
            seen = {label[request.by.index(GROUP)] for label in report.rows}
            if empty := [group for group in table.groups if group.strip() not in seen and group.isascii()]:
                raise NoRows(f"The group {empty[0]!r} has no rows with values. At least one is needed.")


def _label_columns(part: Part, values: Sequence[Term]) -> tuple[tuple[Field, list[str]], ...]:
    measured = {term.name for term in values}
    chosen = []
    for column, name in enumerate(part.names[:_SEARCHED_COLUMNS]):
        if name in measured or name in part.constants or part.origin(name) != column:
            continue
        head = part.head(column)
        texts = [cell.strip() for cell in head if isinstance(cell, str)]
        is_short = sum(map(len, texts)) <= _LONGEST_LABEL * len(texts)
        is_text = bool(texts) and not spelling.holds_numbers(head[:20])
        # The first column may number the rows, and still say Total in the last.
        is_first = not column and (bool(texts) or (part.is_loosely_typed and set(map(type, head)) <= {int, type(None)}))
        if is_short and (is_text or is_first) and names.can_label(part, column):
            chosen.append((Field(name, column), texts))
        if len(chosen) == _LABEL_COLUMNS:
            break
    return tuple(chosen)
