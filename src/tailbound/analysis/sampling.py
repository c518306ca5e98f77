"""Each metric's groups, read from a table under a design, and checked for what the design states of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate
from operator import itemgetter
from typing import Any, Self

from ..core.arrays import Floats
from ..core.errors import FALSE_ALARM, Remedy, TailboundError
from ..core.text import counted
from ..inference.diagnostics.split import check_split, checked_shares
from ..tables.batch import Batch, Report
from ..tables.pairs import read_pairs
from ..tables.table import Table
from .assignment import Assignments
from .design import Design, baseline_among
from .gathering import Gathering
from .history import History
from .identifiers import IdentifierSample, other_identifiers
from .item_keys import refuse_restarting_key, refuse_samples_as_items
from .labels import Label, find_label, in_label_order, label_text
from .lines import Complete, Line
from .metrics import Metric
from .metrics.base import Group
from .remarks import missing_remarks, reading_remarks


class Sampling:
    """Groups of separate rows. A cell is a segment's label followed by a group's."""

    def __init__(
        self, table: Table, metrics: Sequence[Metric], design: Design, segment: Sequence[str], **options: Any
    ) -> None:
        self.table, self.metrics, self.design, self.segment = table, metrics, design, tuple(segment)
        self.needs = [metric.need(table, design) for metric in metrics]
        self.remarks: list[str] = []
        self.notes: list[str] = []
        #: Findings that do not stop the analysis, each with what to do about it.
        self.suggestions: list[tuple[str, Remedy]] = []
        self._options = options
        self._apart: dict[int, Self] = {}
        self._assignments = Assignments(len(segment)) if design.needs_one_split else None
        self._histories: dict[int, History] = {}
        #: The groups of each segment.
        self.groups: dict[Label, list[Label]] = defaultdict(list)
        for cell in self._read():
            self.groups[cell[: len(segment)]].append(cell[len(segment) :])

    @cached_property
    def every_group(self) -> list[Label]:
        return in_label_order({group for groups in self.groups.values() for group in groups})

    @cached_property
    def baseline(self) -> Label | None:
        design = self.design
        return baseline_among(design.baseline, self.every_group, design.by) if design.compares else None

    @cached_property
    def shares(self) -> dict[str, float]:
        """The stated split, by the groups' own labels. An arm with no rows keeps the name that it was given."""
        assert self.design.split is not None
        shares = {}
        for given, share in checked_shares(self.design.split).items():
            try:
                shares[label_text(find_label(given, self.every_group, "the table"))] = share
            except TailboundError:
                shares[str(given)] = share
        return shares

    def _read(self) -> list[Label]:
        self._gathering = self._gather(self.table, self._identifiers(), self._assignments and self._assignments.add)
        self._tell(self._gathering.scan.report, self._gathering.scan.names)
        return self._gathering.labels

    def _gather(self, table: Table, keys: Sequence[str] = (), observe: Any = None) -> Gathering:
        design, by = self.design, (*self.segment, *self.design.by)
        arms = {"exclusive_by": design.by, "shared_units": design.shared_units} if design.compares else {}
        return Gathering(table, self.needs, by, keys, observe, seed=design.seed, **arms, **self._options)

    def _tell(self, report: Report, names: Sequence[str]) -> None:
        one_of_block = all(column.per_block == "one" for need in self.needs for column in need.columns)
        self.remarks += reading_remarks(self.table, report, names, one_of_block=one_of_block)
        self.notes += report.notes

    def _identifiers(self) -> list[str]:
        table, design = self.table, self.design
        used = [
            *design.by,
            *design.segment,
            # One part of a key may name what several pairs share.
            *(design.pair_on if len(design.pair_on) == 1 or table.unit else ()),
            *table.unit,
            *(c.expression for need in self.needs for c in need.columns),
        ]
        return other_identifiers(table, used) if design.checks_identifiers else []

    def check(self) -> None:
        """Refuses identifiers that repeat, and counts that refute the split."""
        gathering, design = self._gathering, self.design

        def measure(index: int, values: Floats) -> Floats:
            return self.metrics[index].decisive(gathering.sampled_columns(index, values))

        for index, metric in enumerate(self.metrics):
            gathering.identifiers.refuse_repeats(repr(metric.name), partial(measure, index), metric.pooling_remedies)
        if design.split is not None:
            for segment, groups in self.groups.items():
                counts = {label_text(group): gathering.counts[segment + group] for group in groups}
                try:
                    check_split(counts, self.shares, FALSE_ALARM / len(self.groups))
                except TailboundError as error:
                    raise error.about(f"the segment {label_text(segment)!r}") if segment else error from None
        if self._assignments is not None:
            self._assignments.refuse_ramp(self.shares)
        if self.baseline is not None and not self.segment:
            others = [group for group in self.every_group if group != self.baseline]
            for name, count in gathering.identifiers.shared_between([self.baseline], others):
                self.suggestions.append(self._shared(name, count))

    def _shared(self, name: str, count: str) -> tuple[str, Remedy]:
        finding = f"The baseline shares {count} of its values of {name!r} with another group."
        if self.design.split is not None:
            return finding, Remedy("To leave out units that are in two arms", unit=name, shared_units="omit")
        return finding, Remedy("If those are the same items, for a paired comparison", pair_on=name)

    def group(self, index: int, segment: Label, label: Label) -> Group:
        """One cell's rows, for the metric in that place."""
        own, place = self._reading_of(index)
        return self._group(index, segment, label, own._gathering.lines(place, segment + label))

    def missing_values(self, names: Sequence[str]) -> list[str]:
        """What leaving out missing values did to each metric's units, and to the split."""
        remarks, cells = [], self._gathering.labels
        for index, metric in enumerate(self.metrics):
            if metric.nan_policy == "omit" and not self.table.block and (self.table.unit or self.design.split):
                own, place = self._reading_of(index)
                kept: Counter[str] = Counter()
                for cell in cells:
                    kept[label_text(cell[len(self.segment) :])] += own._gathering.lines(place, cell)[0].n
                lost = self._gathering.counts.total() - kept.total() if self.table.unit else 0
                remarks += missing_remarks(names[index], kept, lost, self.shares if self.design.split else None)
        return remarks

    def _reading_of(self, index: int) -> tuple[Self, int]:
        """The reading that has a metric, and its place there.

        Its incomplete rows must go before they are pooled. Where other metrics still want them, it is read alone.
        """
        metric, need = self.metrics[index], self.needs[index]
        is_pooled = bool(self._pooled_table.unit)
        drops_first = metric.nan_policy == "omit" if self.table.block else is_pooled and need.drops_whole_rows
        if len(self.metrics) == 1 or not drops_first:
            return self, index
        if index not in self._apart:
            unchecked = replace(self.design, independent=True)
            self._apart[index] = type(self)(self.table, [metric], unchecked, self.segment, **self._options)
        return self._apart[index], 0

    def _group(self, index: int, segment: Label, label: Label, lines: list[Line]) -> Group:
        history = None if self.metrics[index].history is None else self._history(index).lines(segment + label)
        return Group(label_text(label) or "all rows", lines, history)

    def _history(self, index: int) -> History:
        if index not in self._histories:
            metric, by = self.metrics[index], (*self.segment, *self.design.by)
            cells = [segment + group for segment, groups in self.groups.items() for group in groups]
            self._histories[index] = history = History(metric.history, self._pooled_table, self.needs[index], by, cells)
            if not history.has_every_group:
                self.notes.append("The history does not have every group, so the fit is on all of its rows.")
        return self._histories[index]

    @property
    def _pooled_table(self) -> Table:
        return self.table

    def unblocked(self, index: int, segment: Label, label: Label) -> Group | None:
        """The cell's rows before they were put in blocks, if they were."""
        return Group("", self._unblocked.lines(index, segment + label)) if self.table.block else None

    @cached_property
    def _unblocked(self) -> Gathering:
        return self._gather(self.table.replace(block=None))


class PairedSampling(Sampling):
    """Groups whose rows are matched by a key."""

    def _read(self) -> list[Label]:
        design = self.design
        if not (self.table.unit or design.independent or design.drift):
            refuse_samples_as_items(design.pair_on)
        self._keys = self._identifiers()
        columns = [column for need in self.needs for column in need.columns]
        #: Where each metric's columns start, and then where the last ones end.
        self._starts = [0, *accumulate(len(need.columns) for need in self.needs)]
        self._pairs = read_pairs(
            self.table,
            columns,
            by=design.by,
            pair_on=design.pair_on,
            keys=self._keys,
            within=self.segment,
            unmatched=design.unmatched,
            seed=design.seed,
            complete_rows=len(self.needs) == 1,
            **self._options,
        )
        has_repeats = self._pairs.report.rows.total() > sum(pairs.values[0].size for pairs in self._pairs.values())
        if has_repeats and self.table.unit != design.pair_on and self.table.layout is None:
            by = (*self.segment, *design.by)
            refuse_restarting_key(self.table.replace(block=None), design.pair_on, by, self._pairs.names[0])
        self._tell(self._pairs.report, self._pairs.names)
        if unmatched := sum(pairs.unmatched for pairs in self._pairs.values()):
            self.remarks.append(f"Left out for not being in every group: {counted(unmatched, 'key')}.")
        return in_label_order(segment + group for segment, pairs in self._pairs.items() for group in pairs.groups)

    def check(self) -> None:
        """Refuses pairs that share another identifier and change alike, as questions on one passage may."""
        for segment, pairs in self._pairs.items():
            if not self._keys or self.baseline not in pairs.groups:
                continue
            old = pairs.values[:, pairs.groups.index(self.baseline)]
            sample = IdentifierSample(self._keys)
            for place, label in enumerate(pairs.groups):
                if label != self.baseline:
                    sample.add(Batch(pairs.values[:, place] - old, None, [segment + label], pairs.keys))
            for start, metric in zip(self._starts, self.metrics, strict=False):
                sample.refuse_repeats(f"the change in {metric.name!r}", itemgetter(start), metric.pooling_remedies)

    def missing_values(self, names: Sequence[str]) -> list[str]:
        """None, since each result counts the pairs that it dropped."""
        return []

    def pair(self, index: int, segment: Label, labels: tuple[Label, Label]) -> list[Group]:
        """Two groups' values for the keys that have one in both."""
        reading, place = self._reading_of(index)
        pairs = reading._pairs[segment]
        own = pairs.values[reading._starts[place] : reading._starts[place + 1]]
        lines = Complete.of([line for label in labels for line in own[:, pairs.groups.index(label)]]).lines()
        halves = lines[: len(own)], lines[len(own) :]
        return [self._group(index, segment, label, half) for label, half in zip(labels, halves, strict=True)]

    def group(self, index: int, segment: Label, label: Label) -> Group:
        return self.pair(index, segment, (label, label))[0]

    @cached_property
    def before_blocks(self) -> "PairedSampling | None":
        """The pairs before they were put in blocks, if they were."""
        table = self.table.replace(block=None)
        return PairedSampling(table, self.metrics, self.design, self.segment) if self.table.block else None

    @property
    def _pooled_table(self) -> Table:
        pools_keys = not self.table.unit and any(metric.per_unit for metric in self.metrics)
        return self.table.replace(unit=self.design.pair_on) if pools_keys else self.table
