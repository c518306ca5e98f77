"""One pass over a table's rows: finds the columns in each part, shares out the pieces, and counts what is not used."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ..core.text import counted
from .batch import Label, Report, check_group_count
from .early_keys import EARLY_ROWS, EarlyKeys
from .part import CellError, NoRows, Piece, RowError
from .pieces import placed
from .request import Planner, Request
from .rows import Place, RowReader, Rows, Tally
from .sources import reading
from .table import GROUP
from .workers import Workers

Outcome = TypeVar("Outcome")
_MOST_NOTES = 5


def _read(reader: RowReader, piece: Piece, place: Place, work: Callable[[Rows], Any]) -> tuple[list[Any], Tally]:
    rows, tally = reader.read(piece, place)
    return [work(rows)] if len(rows.batch) else [], tally


class Pass:
    """After `map`, `report` says what was read."""

    def __init__(self, request: Request) -> None:
        self.request, self.report = request, Report()
        self._start()

    def _start(self) -> None:
        vars(self.report).update(vars(Report()))
        self._notes: list[str] = []
        self._blank_rows = self._comments = 0
        self._counts: dict[Label, Any] = {}
        self._sums: Any = 0.0

    def map(self, work: Callable[[Rows], Outcome], workers: Workers) -> Iterator[Outcome]:
        """`work` on each piece that has rows, in order."""
        self._start()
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
            yield from self._read_live(reader, piece.before(error.row), place._replace(is_last=False), work)
            raise
        yield from outcomes

    def _jobs(self) -> Iterator[tuple[RowReader, Piece, Place]]:
        request = self.request
        wanted = (*(column.expression or "" for column in request.columns), *request.by, *request.units)
        planner = Planner(request, self._notes)
        early_rows = EARLY_ROWS
        for part in request.table.parts(wanted):
            with reading(part.name):
                reader = planner.reader(part)
                fields = [*reader.fields.values(), *(field for field, _ in reader.label_columns or ())]
                places = list(dict.fromkeys(each.origin for each in fields if isinstance(each.origin, int)))
                if not any(isinstance(each.origin, int) for each in reader.fields.values()):
                    places = list(dict.fromkeys([0, *places]))
                self._notes += part.notes
                early = EarlyKeys(part, request.early_keys, early_rows, throughout=request.throughout)
                places = list(dict.fromkeys([*places, *early.places])) if request.throughout else places
                for piece, is_first, is_last in placed(part, places, reader.is_endless):
                    yield reader, piece, Place(is_first, is_last, early.of(piece))
                early_rows = early.rows_left
            self._notes += part.notes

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
        values: dict[Label, Any] = {}
        for label, missing in report.missing.items():
            group = tuple(label[request.by.index(name)] for name in request.arms) or label
            values[group] = values.get(group, 0) + report.rows[label] - np.array(missing)
        for group, counts in values.items():
            if not counts.all():
                where = f"The group {', '.join(group)!r}" if group else table.name
                column = request.columns[counts.argmin()].expression
                raise NoRows(f"{where} has no rows with values of {column!r}. At least one is needed.")
        if GROUP in request.by and table.has_several_parts:
            seen = {label[request.by.index(GROUP)] for label in report.rows}
            if empty := [group for group in table.groups if group.strip() not in seen and group.isascii()]:
                raise NoRows(f"The group {empty[0]!r} has no rows with values. At least one is needed.")
