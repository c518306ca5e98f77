"""One pass over a table for every metric: summaries in bounded memory, or the values where they are needed."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.errors import Remedy, TailboundError
from ...guards.order.trace import OrderTrace
from ...tables.batch import UNBOUNDED, KeptRows
from ...tables.scan import Batch, Scan
from ...tables.table import Table
from ..labels import Label, in_label_order
from .needs import PLACE, Arrays, Needs
from .sample import Sample, SummarisedValues, Values, joined

MOST_HELD = 200_000_000
# Below this many rows, making and merging a summary costs more than the values do.
_WORTH_A_SUMMARY = 8192
# Values that may wait for a summary, in all groups together. They keep about twice as many in memory.
_MOST_WAITING = 16_000_000
_MOST_WAITING_RUNS, _FEW_METRICS = 256, 8


class _Streamed(NamedTuple):
    """A metric that needs only summaries: its columns' places in a batch, and its cap."""

    places: dict[str, int]
    cap: float | None

    def sample(self, values: Floats) -> Sample:
        return Sample.of("", {name: values[place] for name, place in self.places.items()}, cap=self.cap)


class _Digest(NamedTuple):
    batch: Batch
    values: dict[Label, Floats]
    #: For the groups that have enough rows here, each streamed metric's sample, with its summaries made.
    samples: dict[Label, list[Sample]]


def _digest(batch: Batch, streamed: Sequence[_Streamed]) -> _Digest:
    """The work that threads or a cluster share."""
    groups = batch.split()
    large = {label: values for label, values in groups.items() if streamed and values.shape[1] >= _WORTH_A_SUMMARY}
    samples = {label: [each.sample(values) for each in streamed] for label, values in large.items()}
    for sample in (sample for each in samples.values() for sample in each):
        for column in sample.strata[()].values():
            _ = column.summary
    if large:
        # A short run that has to wait would otherwise keep the long ones in memory.
        groups |= {label: values.copy() for label, values in groups.items() if label not in large}
    return _Digest(batch, groups, samples)


class _RunningSample:
    """All of one group's summarised rows, for one streamed metric."""

    def __init__(self) -> None:
        self.columns: dict[str, Values] = {}
        self.omitted = 0

    def add(self, part: Sample, traces_order: bool) -> None:
        self.omitted += part.omitted
        for name, values in part.strata[()].items():
            before = self.columns.get(name)
            whole, order = joined([before, values]) if before else values, before.order if before else OrderTrace()
            if traces_order:
                order.add(values.array)
            self.columns[name] = SummarisedValues(whole.summary, order, whole.cut)


class Collector:
    """Sorts a table's rows by the columns `by`, into each metric's sample of each group. `options` go to the scan."""

    def __init__(self, table: Table, needs: Sequence[Needs], by: Sequence[str], **options: Any) -> None:
        columns = list(dict.fromkeys(column for each in needs for column in each.columns.values()))
        # Columns that differ only in the range that they are checked against have the same values.
        first: dict[Any, int] = {}
        places = {each: first.setdefault(replace(each, support=UNBOUNDED), at) for at, each in enumerate(columns)}
        self._needs = list(needs)
        self._places = [{name: places[column] for name, column in each.columns.items()} for each in needs]
        self._streamed = {at: _Streamed(self._places[at], each.cap) for at, each in enumerate(needs) if not each.held}
        self._held_places = {p for at, each in enumerate(needs) if each.held for p in self._places[at].values()}
        self._running: dict[tuple[Label, int], _RunningSample] = defaultdict(_RunningSample)
        # Short runs wait until together they are worth a summary. The group that has waited longest is first.
        self._waiting: OrderedDict[Label, list[Floats]] = OrderedDict()
        self._waiting_values = 0
        # These grow in place. Joining runs at the end would need the memory twice.
        self._held: dict[tuple[Label, object], bytearray] = defaultdict(bytearray)
        self._held_values = 0
        self._traces_order: Callable[[], bool] = lambda: False
        #: The rows of each group, with or without missing values.
        self.counts: Counter[Label] = Counter()
        self.scan = Scan(table, columns, by=by, complete_rows=len(needs) == 1 and not needs[0].optional, **options)

    def read(
        self, observe: Callable[[Batch], None] = lambda batch: None, traces_order: Callable[[], bool] = lambda: False
    ) -> list[Label]:
        """Returns the groups. `observe` sees each batch; the order is traced as long as `traces_order` says so."""
        self._traces_order = traces_order
        if self._held_places:
            _check_held(self.scan.table.least_rows() * len(self._held_places))
        work: Callable[[Batch], _Digest] = partial(_digest, streamed=list(self._streamed.values()))
        for digest in self.scan.map(work):
            observe(digest.batch)
            self._hold(digest)
            self._summarise(digest)
            self.counts.update({label: values.shape[1] for label, values in digest.values.items()})
        return self.labels

    @cached_property
    def labels(self) -> list[Label]:
        return in_label_order(self.counts)

    @property
    def required_names(self) -> list[str | None]:
        """The name of each column that was read, or None where a row may lack it."""
        pairs = zip(self._needs, self._places, strict=True)
        required = {at for needs, places in pairs for key, at in places.items() if key not in needs.optional}
        return [name if at in required else None for at, name in enumerate(self.scan.names)]

    def arrays(self, index: int, batch: Batch) -> Arrays:
        """One metric's columns in a batch."""
        return {name: batch.values[place] for name, place in self._places[index].items()}

    def sample(self, index: int, label: Label, name: str) -> Sample:
        """One group's rows, for the metric in that place."""
        needs, places = self._needs[index], self._places[index]
        if needs.held:
            arrays = {key: np.frombuffer(self._held[label, place]) for key, place in places.items()}
            if needs.with_places:
                arrays[PLACE] = np.frombuffer(self._held[label, PLACE])
            rows = {key: self._kept(label, at) for key, at in places.items() if (label, ("rows", at)) in self._held}
            sample = Sample.of(name, arrays, cap=needs.cap, optional=needs.optional, rows=rows)
        elif (label, index) not in self._running and self._keeps_waiting_rows:
            # Their summary and the trace of their order are then made when they are asked for, and on every core.
            sample = self._streamed[index].sample(self._joined_runs(label))
        else:
            self._flush(label)
            sample = Sample(name, {(): self._running[label, index].columns}, self._running[label, index].omitted)
        # Rows that lack a value may have been left out before they were pooled.
        missing = self.scan.report.missing.get(label)
        required = [place for key, place in places.items() if key not in needs.optional]
        return replace(sample, name=name, omitted=max([sample.omitted, *(missing[at] for at in required if missing)]))

    @cached_property
    def _keeps_waiting_rows(self) -> bool:
        """Many metrics may be read in several passes, whose rows must not pile up."""
        return len(self._needs) <= _FEW_METRICS or self._waiting_values <= _MOST_WAITING // 16

    def _kept(self, label: Label, place: int) -> KeptRows:
        values, sizes = (self._held[label, (part, place)] for part in ("rows", "sizes"))
        return KeptRows(np.frombuffer(values), np.frombuffer(sizes, np.int64))

    def _hold(self, digest: _Digest) -> None:
        batch, with_places = digest.batch, any(each.with_places for each in self._needs)
        self._held_values += len(batch) * len(self._held_places) + sum(len(each.values) for each in batch.rows.values())
        _check_held(self._held_values)
        for label, values in digest.values.items() if self._held_places else ():
            for place in self._held_places:
                self._held[label, place] += np.ascontiguousarray(values[place]).data
        if with_places or batch.rows:
            order, spans = batch.by_group()
            positions = np.arange(len(batch))[order]
            for label, span in spans.items():
                self._held[label, PLACE] += (positions[span] + float(self.counts.total())).data
            for place, kept in batch.rows.items():
                self._hold_rows(place, kept, positions, spans)

    def _hold_rows(self, place: int, kept: KeptRows, order: Any, spans: dict[Label, slice]) -> None:
        sizes = kept.sizes[order]
        ends = np.append(0, sizes.cumsum())
        starts = (kept.sizes.cumsum() - kept.sizes)[order]
        values = kept.values[np.arange(ends[-1]) + (starts - ends[:-1]).repeat(sizes)]
        for label, span in spans.items():
            self._held[label, ("sizes", place)] += sizes[span].data
            self._held[label, ("rows", place)] += values[ends[span.start] : ends[span.stop]].data

    def _summarise(self, digest: _Digest) -> None:
        for label, values in digest.values.items() if self._streamed else ():
            if label in digest.samples:
                self._flush(label)
                self._add(label, digest.samples[label])
                continue
            self._waiting.setdefault(label, []).append(values)
            self._waiting_values += values.size
            if len(self._waiting[label]) >= _MOST_WAITING_RUNS:
                self._flush(label)
        # A few groups after each batch, so that the reading goes on meanwhile.
        while self._waiting_values > _MOST_WAITING:
            self._flush(next(iter(self._waiting)))

    def _joined_runs(self, label: Label) -> Floats:
        runs = self._waiting[label]
        if len(runs) > 1:
            runs[:] = [np.concatenate(runs, axis=1)]
        return runs[0]

    def _flush(self, label: Label) -> None:
        if label in self._waiting:
            values = self._joined_runs(label)
            del self._waiting[label]
            self._waiting_values -= values.size
            self._add(label, [each.sample(values) for each in self._streamed.values()])

    def _add(self, label: Label, samples: Sequence[Sample]) -> None:
        for index, sample in zip(self._streamed, samples, strict=True):
            self._running[label, index].add(sample, self._traces_order())


def _check_held(values: int) -> None:
    if values > MOST_HELD:
        raise TailboundError(
            f"This analysis holds the values in memory, and takes at most {MOST_HELD:,}.",
            Remedy("For a result about fewer rows", where=...),
        )
