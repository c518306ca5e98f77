"""One pass over the user's files: finds the columns, reads the pieces, and counts every row that is not used."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from ..core.arrays import Floats
from ..core.errors import TailboundError
from ..core.text import counted
from . import columns
from .formats import open_table
from .pooling import Blocks, PerUnit, pool_units
from .rows import Batch, Column, Group, RowReader, check_group_count
from .sources import Source, find_sources
from .spelling import name_key
from .table import Hints, Lines, Piece, Table
from .workers import in_order

Digest = TypeVar("Digest")
_UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True, kw_only=True)
class Request:
    files: Sequence[str]
    #: The columns of numbers. If empty: the only one, or with `every_column` all of them.
    columns: Sequence[str] = ()
    every_column: bool = False
    by: str | None = None
    #: Read a file that lacks the column `by` as one group.
    by_is_optional: bool = False
    unit: str | None = None
    per_unit: PerUnit = "mean"
    #: Refuse a unit that is in two groups.
    disjoint_units: bool = False
    block: int | None = None
    #: Keep one row of each block, since the quantiles of averages are not those of rows.
    thin: bool = False
    support: tuple[float, float] = _UNBOUNDED
    omit_missing: bool = False
    hints: Hints = field(default_factory=Hints)
    scheduler: str | None = None


class Scan:
    """Iterate `digests` once. The attributes then say what was read."""

    def __init__(self, request: Request, on_progress: Callable[[int], None] = lambda rows: None) -> None:
        self.request = request
        self._on_progress = on_progress
        #: The columns of numbers.
        self.names: list[str] = []
        self.rows = 0
        self.omitted: Counter[str] = Counter()
        self._blank_rows = 0
        self._blocks = Blocks(request.block or 1, request.thin)
        self._labels: set[str] = set()
        self._notes: list[str] = []

    @property
    def rows_in_no_block(self) -> int:
        return sum(self._blocks.rows_left.values())

    @property
    def notes(self) -> list[str]:
        """What was passed over or decided that the user may want to check."""
        notes = list(dict.fromkeys(self._notes))
        more = [f"There are {len(notes) - 5:,} more such notes."] if len(notes) > 5 else []
        return notes[:5] + more + [f"Passed over {counted(self._blank_rows, 'blank row')}."] * bool(self._blank_rows)

    def digests(self, digest: Callable[[Floats], Digest], may_be_empty: bool = False) -> Iterator[dict[str, Digest]]:
        """For each run of rows, in order, `digest` of each group's values, which have one line for each column.

        The values are those of units or blocks if the request has them. If not, the workers call `digest`.
        """
        request = self.request
        if request.unit is None and request.block is None:
            batches = self._batches(partial(_digest_group, digest))
        else:
            batches = ({label: digest(values) for label, values in groups.items()} for groups in self._pooled())
        filled: set[str] = set()
        for groups in batches:
            filled.update(groups)
            yield groups
        if not may_be_empty:
            self._check_filled(filled)

    def _pooled(self) -> Iterator[dict[str, Floats]]:
        request = self.request
        batches = self._batches(_whole_group)
        if request.unit is not None:
            units = pool_units(batches, request.per_unit, request.support, request.disjoint_units)
            if request.block is None:
                return iter([units])
            batches = iter([{label: Group(values) for label, values in units.items()}])
        return self._blocks.pool(batches)

    def _check_filled(self, filled: set[str]) -> None:
        empty = sorted(label for label in self._labels - filled if label)
        if filled and not empty:
            return
        where = f"The group {empty[0]!r}" if empty else f"The input ({', '.join(self.request.files) or 'a pipe':.200})"
        if self._blocks.rows_left.get(empty[0] if empty else ""):
            raise TailboundError(f"{where} has too few rows to fill one --block. Use a shorter block.")
        raise TailboundError(f"{where} has no rows with values. At least one is needed.")

    def _batches(self, digest: Callable[[Group], Digest]) -> Iterator[dict[str, Digest]]:
        batches: Iterator[Batch[Digest]]
        if self.request.hints.live:
            batches = (batch for reader, piece in self._pieces() for batch in _read_live(reader, piece, digest))
        else:
            tasks = (partial(_read, reader, piece, digest) for reader, piece in self._pieces())
            batches = in_order(tasks, self.request.scheduler)
        for batch in batches:
            self.rows += batch.rows
            self._blank_rows += batch.blank_rows
            self.omitted.update(batch.omitted)
            self._labels.update(batch.groups, filter(None, batch.omitted))
            check_group_count(len(self._labels), self.request.by or "")
            self._on_progress(self.rows)
            yield batch.groups

    def _pieces(self) -> Iterator[tuple[RowReader, Piece]]:
        request = self.request
        for source in find_sources(request.files, self._notes):
            wanted = (*(self.names or request.columns), None if request.by_is_optional else request.by, request.unit)
            hints = replace(
                request.hints, wanted=tuple(name for name in wanted if name and name not in source.partitions)
            )
            with open_table(source, hints) as table:
                reader = self._reader(source, table)
                for piece in table.pieces(reader.places):
                    yield reader, piece

    def _reader(self, source: Source, table: Table) -> RowReader:
        request, where = self.request, source.name
        self._notes += table.remarks
        if table.title_rows:
            self._notes.append(f"Passed over {counted(table.title_rows, 'row')} above the table in {where}.")
        constants = {name: text for name, text in source.partitions.items() if name not in table.names}

        names = [*table.names, *constants]

        def label_column(wanted: str | None, optional: bool = False) -> Column | None:
            if wanted is None or (optional and name_key(wanted) not in map(name_key, names)):
                return None
            place = columns.find_name(wanted, names, where)
            return Column(names[place], constants.get(names[place], place))

        by, unit = label_column(request.by, request.by_is_optional), label_column(request.unit)
        taken = [column.origin for column in (by, unit) if column and isinstance(column.origin, int)]
        if self.names or request.columns:
            places = [columns.find_name(name, table.names, where) for name in self.names or request.columns]
        elif request.every_column:
            found = columns.all_numeric(table, taken, where, self._notes)
            places = [columns.find_name(table.names[place], table.names, where) for place in found]
        else:
            places = [columns.only_numeric(table, taken, where)]
        for place, uses in Counter([*places, *taken]).items():
            if uses > 1:
                raise TailboundError(f"The column {table.names[place]!r} is asked for twice. Give each column one job.")
        # Names are shown as the user typed them, whatever their case and spacing in a file.
        self.names = self.names or list(request.columns) or [table.names[place] for place in places]

        marks = [request.hints.decimal or columns.decimal_mark(table, place, where, self._notes) for place in places]
        values = tuple(Column(table.names[place], place, mark) for place, mark in zip(places, marks, strict=True))
        # With units, the assumption describes each unit's value and says nothing of a single row.
        support = request.support if unit is None else _UNBOUNDED
        return RowReader(where, values, by, unit, support, request.omit_missing)


def _read(reader: RowReader, piece: Piece, digest: Callable[[Group], Digest]) -> Batch[Digest]:
    batch = reader.read(piece)
    groups = {label: digest(group) for label, group in batch.groups.items()}
    return Batch(groups, batch.rows, batch.blank_rows, batch.omitted)


def _read_live(reader: RowReader, piece: Piece, digest: Callable[[Group], Digest]) -> Iterator[Batch[Digest]]:
    """A pipe cannot be read again, so the good rows before a bad one are handed on before the error."""
    try:
        whole = _read(reader, piece, digest)
    except TailboundError:
        while isinstance(piece, Lines) and piece.lines > 1:
            first, piece = piece.halves()
            try:
                yield _read(reader, first, digest)
            except TailboundError:
                piece = first
        raise
    yield whole


def _digest_group(digest: Callable[[Floats], Digest], group: Group) -> Digest:
    return digest(group.values)


def _whole_group(group: Group) -> Group:
    return group
