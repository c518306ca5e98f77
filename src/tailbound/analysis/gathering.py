"""One pass over a table for every metric: summaries in bounded memory, or the values where they are needed."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Floats
from ..core.errors import Remedy, TailboundError
from ..guards.order.trace import OrderTrace
from ..inference.summaries.summary import Summary
from ..tables.batch import UNBOUNDED
from ..tables.scan import Batch, Column, Scan
from ..tables.table import Table
from .identifiers import IdentifierSample
from .labels import Label, in_label_order
from .lines import Complete, Line, StreamedLine

MOST_HELD = 200_000_000
# Below this many values, making and merging a summary costs more than the values do.
_WORTH_A_SUMMARY = 8192
# Values that may wait for a summary, in all groups together. They keep about twice as many in memory.
_MOST_WAITING = 16_000_000
_MOST_WAITING_RUNS = 256


class Need(NamedTuple):
    """What one metric asks of a table. A row counts only if it has a value in each of the columns."""

    columns: tuple[Column, ...]
    #: Whether the values must be held, because a summary of each column is not enough.
    held: bool = False
    #: Whether the second column minus the first is wanted too, as a last line.
    with_difference: bool = False
    #: Whether each row's place in the table is wanted too, as a last line. It needs `held`.
    with_places: bool = False

    @property
    def drops_whole_rows(self) -> bool:
        """Whether a gap in one column must take the row out of the others too."""
        return len(self.columns) > 1 and any(column.nan_policy == "omit" for column in self.columns)


#: The needs that are streamed, each with the places of its columns.
_Streamed = list[tuple[Need, list[int]]]


class _Part(NamedTuple):
    """A run of one group's rows for one streamed need, with a summary of each line."""

    rows: Complete
    summaries: list[Summary]


class _Digest(NamedTuple):
    batch: Batch
    values: dict[Label, Floats]
    #: For the groups that have enough rows here.
    parts: dict[Label, list[_Part]]


def _rows_for(need: Need, columns: Sequence[Floats]) -> Complete:
    may_lack = any(column.nan_policy == "omit" for column in need.columns)
    rows = Complete.of(columns) if may_lack else Complete(list(columns), 0)
    if need.with_difference:
        rows.columns.append(rows.columns[1] - rows.columns[0])
    return rows


def _parts(values: Floats, streamed: _Streamed) -> list[_Part]:
    rows = (_rows_for(need, [values[place] for place in places]) for need, places in streamed)
    return [_Part(each, [Summary.of_checked(column) for column in each.columns]) for each in rows]


def _digest(batch: Batch, streamed: _Streamed) -> _Digest:
    """The work that threads or a cluster share."""
    groups = batch.split()
    parts = {label: _parts(values, streamed) for label, values in groups.items() if values.shape[1] >= _WORTH_A_SUMMARY}
    if parts:
        # A short run that has to wait would otherwise keep the long ones in memory.
        groups |= {label: values.copy() for label, values in groups.items() if label not in parts}
    return _Digest(batch, groups, parts)


class _Tally:
    """All of one group's summarised rows, for one streamed need."""

    def __init__(self, lines: int) -> None:
        self.summaries: list[Summary] = []
        self.traces = [OrderTrace() for _ in range(lines)]
        self.omitted = 0

    def add(self, part: _Part) -> None:
        self.omitted += part.rows.omitted
        self.summaries = list(map(Summary.__add__, self.summaries, part.summaries)) or part.summaries
        for trace, column in zip(self.traces, part.rows.columns, strict=True):
            trace.add(column)


class _Pile:
    """All of one group's rows that have been summarised."""

    def __init__(self, streamed: _Streamed) -> None:
        self._streamed = streamed
        self._tallies = [_Tally(len(need.columns) + need.with_difference) for need, _ in streamed]

    def add_parts(self, parts: list[_Part]) -> None:
        for tally, part in zip(self._tallies, parts, strict=True):
            tally.add(part)

    def add_values(self, values: Floats) -> None:
        self.add_parts(_parts(values, self._streamed))

    def lines(self, place: int, omitted_rows: int) -> list[Line]:
        """For one of the streamed needs. `omitted_rows` counts those that were left out before they were pooled."""
        tally = self._tallies[place]
        omitted = max(tally.omitted, omitted_rows)
        pairs = zip(tally.summaries, tally.traces, strict=True)
        return [StreamedLine(replace(summary, omitted=omitted), trace) for summary, trace in pairs]


class Gathering:
    """Reads the table on being made. `options` go to the scan.

    `keys` names the identifiers to sample, from one in `keys_every` of a group's rows.
    """

    def __init__(
        self,
        table: Table,
        needs: Sequence[Need],
        by: Sequence[str],
        keys: Sequence[str] = (),
        observe: Callable[[Batch], None] | None = None,
        keys_every: int = 1,
        **options: Any,
    ) -> None:
        columns = list(dict.fromkeys(column for need in needs for column in need.columns))
        self._needs = list(needs)
        # Columns that differ only in the range that they are checked against have the same values.
        alike = [replace(column, support=UNBOUNDED) for column in columns]
        self._places = [[alike.index(alike[columns.index(column)]) for column in need.columns] for need in needs]
        self._streamed = [index for index, need in enumerate(needs) if not need.held]
        self._held_places = sorted({p for need, ps in zip(needs, self._places, strict=True) if need.held for p in ps})
        streamed = [(needs[index], self._places[index]) for index in self._streamed]
        self._piles: dict[Label, _Pile] = defaultdict(partial(_Pile, streamed))
        # Short runs wait until together they are worth a summary. The group that has waited longest is first.
        self._waiting: OrderedDict[Label, list[Floats]] = OrderedDict()
        self._waiting_values = 0
        # These grow in place. Joining runs at the end would need the memory twice.
        self._held: dict[tuple[Label, int | None], bytearray] = defaultdict(bytearray)
        #: The rows of each group, with or without missing values.
        self.counts: Counter[Label] = Counter()
        self.identifiers = IdentifierSample(keys, keys_every)
        self.scan = Scan(table, columns, by=by, keys=keys, complete_rows=len(needs) == 1, **options)
        work: Callable[[Batch], _Digest] = partial(_digest, streamed=streamed)
        if self._held_places:
            self._check_held(table.least_rows())
        for digest in self.scan.map(work):
            self._add(digest)
            if observe is not None:
                observe(digest.batch)
        self.labels = in_label_order(self.counts)

    def _add(self, digest: _Digest) -> None:
        self.identifiers.add(digest.batch)
        if any(need.with_places for need in self._needs):
            self._hold_places(digest.batch)
        self.counts.update({label: values.shape[1] for label, values in digest.values.items()})
        for label, values in digest.values.items():
            if label in digest.parts:
                self._flush(label)
                self._piles[label].add_parts(digest.parts[label])
            elif self._streamed:
                self._let_wait(label, values)
            for place in self._held_places:
                self._held[label, place] += np.ascontiguousarray(values[place]).data
        self._check_held(self.counts.total())
        # A few groups after each batch, so that the reading goes on meanwhile.
        while self._waiting_values > _MOST_WAITING:
            self._flush(next(iter(self._waiting)))

    def _let_wait(self, label: Label, values: Floats) -> None:
        runs = self._waiting.setdefault(label, [])
        runs.append(values)
        self._waiting_values += values.size
        if len(runs) >= _MOST_WAITING_RUNS:
            self._flush(label)

    def _flush(self, label: Label) -> None:
        if runs := self._waiting.pop(label, None):
            values = np.concatenate(runs, axis=1)
            self._waiting_values -= values.size
            self._piles[label].add_values(values)

    def _check_held(self, rows: int) -> None:
        if rows * len(self._held_places) > MOST_HELD:
            raise TailboundError(
                f"This analysis holds the values in memory, and takes at most {MOST_HELD:,}.",
                Remedy("For a result about fewer rows", where=...),
            )

    def _hold_places(self, batch: Batch) -> None:
        places = np.arange(batch.values.shape[1], dtype=np.float64) + self.counts.total()
        for code, label in enumerate(batch.labels):
            self._held[label, None] += (places if batch.groups is None else places[batch.groups == code]).data

    def lines(self, index: int, label: Label) -> list[Line]:
        """The lines of one group, for the need in that place."""
        need = self._needs[index]
        missing = self.scan.report.missing.get(label)
        omitted = max(missing[place] for place in self._places[index]) if missing else 0
        if not need.held:
            self._flush(label)
            return self._piles[label].lines(self._streamed.index(index), omitted)
        places: list[int | None] = [*self._places[index], *([None] if need.with_places else [])]
        rows = _rows_for(need, [np.frombuffer(self._held[label, place]) for place in places])
        return rows._replace(omitted=max(rows.omitted, omitted)).lines()

    def sampled_columns(self, index: int, values: Floats) -> list[Floats]:
        """Of values with a line for each column that was read, those of the need in that place."""
        return [values[place] for place in self._places[index]]
