"""Columns of a table as batches of rows, units or blocks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

from ..core.errors import Remedy, TailboundError
from .batch import UNBOUNDED, Batch, Column, Report
from .blocks import Blocks
from .part import NoRows
from .reading import Pass
from .request import Request
from .rows import Rows
from .shared_units import Apart
from .table import Table, as_names
from .units import pooled
from .workers import workers

__all__ = ["Batch", "Column", "NoRows", "Report", "Scan"]

Outcome = TypeVar("Outcome")
PER_UNIT_REMEDIES = (
    Remedy("For each unit's total, such as revenue per user", per_unit="sum"),
    Remedy("For each unit's average, such as a question's score", per_unit="mean"),
)


def itself(value: Outcome) -> Outcome:
    return value


def _on_batch(work: Callable[[Batch], Outcome], rows: Rows) -> Outcome:
    return work(rows.batch)


def named(table: Table, columns: Sequence[Column], exclude: Sequence[str]) -> tuple[Column, ...]:
    """The columns, with the table's only one for each that has no name."""
    if not columns:
        raise TailboundError("At least one column is needed.")
    return tuple(
        replace(column, expression=table.default_column(exclude)) if column.expression is None else column
        for column in columns
    )


def of_single_rows(columns: Sequence[Column]) -> tuple[Column, ...]:
    """With units, the support describes each unit's value and says nothing of a single row."""
    return tuple(replace(column, support=UNBOUNDED) for column in columns)


class Scan:
    """A reading of some columns. Each call of `map` or `batches` reads the table again, and renews `report`.

    `keys` are columns to hash, and so are `early_keys`, with times by their day, but only in the first 200,000 rows
    unless `throughout`.
    `apart` says which of the columns `by` must have one value for each unit.
    With `complete_rows`, a row that lacks one value lacks them all. If the table is `live`, a pipe's rows come as
    they arrive, and having none is no error. `progress` is told the count of rows so far. Units come in the order of a
    random row of each; or with `by_arrival`, of their first rows.

    >>> from tailbound.tables.table import read
    >>> table = read({"arm": ["a", "b", "a"], "user": [1, 2, 1], "usd": [5, 7, 1]}, unit="user")
    >>> [batch.split() for batch in Scan(table, [Column("usd", "sum")], by="arm").batches()]
    [{('a',): array([[6.]]), ('b',): array([[7.]])}]
    """

    def __init__(
        self,
        table: Table,
        columns: Sequence[Column],
        *,
        by: str | Sequence[str] | None = (),
        keys: Sequence[str] = (),
        early_keys: Sequence[str] = (),
        throughout: bool = False,
        progress: Callable[[int], None] | None = None,
        apart: Apart | None = None,
        complete_rows: bool = False,
        by_arrival: bool = False,
    ) -> None:
        self.table = table
        self._asked, self._keys = columns, as_names("keys", keys)
        self._progress, self._complete_rows = progress, complete_rows
        self._by_arrival, self._early_keys = by_arrival, as_names("early_keys", early_keys)
        self._throughout = throughout
        self.by_names = as_names("by", by)
        self._apart = apart or Apart()
        self.report = Report()
        if table.unit and any(column.per_unit is None for column in columns):
            raise TailboundError("Say how each unit's rows become one value.", *PER_UNIT_REMEDIES)

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return named(self.table, self._asked, self.by_names)

    @property
    def names(self) -> list[str]:
        """The columns as the user typed them, whatever their case and spacing in a file."""
        return [column.expression or "" for column in self.columns]

    def batches(self) -> Iterator[Batch]:
        return self.map(itself)

    def map(self, work: Callable[[Batch], Outcome]) -> Iterator[Outcome]:
        """`work` on each batch, in order. It runs on every core, or on the cluster. No batch is empty."""
        table = self.table
        try:
            columns = of_single_rows(self.columns) if table.unit else self.columns
        except NoRows:
            if table.hints.live:
                return
            raise
        if self._apart.time is not None:
            columns = (*columns, self._apart.time_column)
        request = Request(table, columns, self.by_names, table.unit, self._keys, self._complete_rows, self._progress)
        request = replace(request, early_keys=self._early_keys, throughout=self._throughout)
        reading = Pass(replace(request, arms=tuple(self._apart.arms)))
        self.report = reading.report
        with workers(table.scheduler) as team:
            if table.hints.live and not table.unit:
                yield from map(work, self._blocked(rows.batch for rows in reading.map_live(itself)))
            elif not table.unit and not table.block:
                yield from reading.map(partial(_on_batch, work), team)
            else:
                pieces = partial(reading.map, itself, team)
                batches = self._units(pieces) if table.unit else (rows.batch for rows in pieces())
                yield from team.in_order(partial(work, batch) for batch in self._blocked(batches))

    def _units(self, pieces: Callable[[], Iterator[Rows]]) -> Iterator[Batch]:
        apart, is_grouped = self._apart, bool(self.by_names)
        if apart.time is None:
            with pooled(pieces, self.columns, by_arrival=self._by_arrival) as pool:
                self.report.shared_units = apart.separate(pool, self.table, self.by_names)
                yield from pool.units(is_grouped)
            return
        earliest = apart.earliest(self.table, self.by_names)
        columns = (*self.columns, apart.time_column)
        with pooled(lambda: map(earliest.moved, pieces()), columns, by_arrival=self._by_arrival) as pool:
            self.report.shared_units = earliest.count
            yield from pool.units(is_grouped, by_time=True)

    def _blocked(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        if self.table.block is None:
            yield from batches
            return
        blocks = Blocks(self.table.block)
        yield from blocks.pool(batches)
        self.report.rows_in_no_block = blocks.rows_left
        if not self.table.hints.live:
            blocks.check_filled()
