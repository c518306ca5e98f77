"""Each metric's groups, read from a table under a design, and checked for what the design states of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

from ..core.arrays import Floats
from ..core.errors import FALSE_ALARM, Remedy, TailboundError
from ..guards.split import check_split, checked_shares
from ..tables.batch import Batch, Report
from ..tables.table import Table
from .assignment import Assignments
from .design import Design, baseline_among
from .gathering import Gathering
from .history import History
from .identifiers import other_identifiers
from .labels import Label, find_label, in_label_order, label_text
from .lines import Line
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
                name = label_text(find_label(given, self.every_group, "the table"))
            except TailboundError:
                name = str(given)
            if name in shares:
                raise TailboundError(f"The split names the group {name!r} twice. Give it one share.")
            shares[name] = share
        return shares

    def _read(self) -> list[Label]:
        self._keys = self._identifiers()
        observe = None if self._assignments is None else self._assignments.add
        self._gathering = self._gather(self.table, observe)
        self._tell(self._gathering.scan.report, self._gathering.scan.names)
        return self._gathering.labels

    def _gather(self, table: Table, observe: Callable[[Batch], None] | None = None, keys_every: int = 1) -> Gathering:
        design, by = self.design, (*self.segment, *self.design.by)
        arms = {"exclusive_by": design.by, "shared_units": design.shared_units} if design.compares else {}
        order = {"seed": design.seed, "by_arrival": design.drift or design.split is not None}
        return Gathering(table, self.needs, by, self._keys, observe, keys_every, **order, **arms, **self._options)

    def _tell(self, report: Report, names: Sequence[str]) -> None:
        one_of_block = all(column.per_block == "one" for need in self.needs for column in need.columns)
        self.remarks += reading_remarks(self.table, report, names, one_of_block=one_of_block)
        self.notes += report.notes

    def _identifiers(self) -> list[str]:
        table, design = self.table, self.design
        used = [*design.by, *design.segment, *(column.expression for need in self.needs for column in need.columns)]
        return other_identifiers(table, used, design.pair_on) if design.checks_identifiers else []

    def check(self) -> None:
        """Refuses identifiers that repeat, and counts that refute the split."""
        gathering, design = self._gathering, self.design
        identifiers = (self._unblocked if self.table.block and self._keys else gathering).identifiers

        def measure(index: int, values: Floats) -> Floats:
            return self.metrics[index].decisive(gathering.sampled_columns(index, values))

        for index, metric in enumerate(self.metrics):
            identifiers.refuse_repeats(repr(metric.name), partial(measure, index), metric.pooling_remedies)
        if design.split is not None:
            shares = self.shares
            for segment, groups in self.groups.items():
                counts = {label_text(group): gathering.counts[segment + group] for group in groups}
                try:
                    check_split(counts, shares, FALSE_ALARM / len(self.groups))
                except TailboundError as error:
                    raise error.about(f"the segment {label_text(segment)!r}") if segment else error from None
        if self._assignments is not None:
            # In a table that is sorted by a metric, an effect would pass for a ramp.
            is_sorted = self._assignments.sorted_lines()
            if not any(gathering.sampled_columns(index, is_sorted)[0] for index in range(len(self.metrics))):
                self._assignments.refuse_ramp(self.shares, pooled=bool(self.table.unit))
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
                self.notes.append("The history does not have every group, so groups share a fit on its rows together.")
        return self._histories[index]

    @property
    def _pooled_table(self) -> Table:
        return self.table

    def unblocked(self, index: int, segment: Label, label: Label) -> Group | None:
        """The cell's rows before they were put in blocks, if they were."""
        return Group("", self._unblocked.lines(index, segment + label)) if self.table.block else None

    @cached_property
    def _unblocked(self) -> Gathering:
        """The rows, and the identifiers of each block's first. Its mean would hide that rows far apart are alike."""
        return self._gather(self.table.replace(block=None), keys_every=self.table.block or 1)
