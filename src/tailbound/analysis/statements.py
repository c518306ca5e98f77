"""One metric's results in one segment: each group, or each group against the baseline."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, repeat
from typing import Any

from ..core.errors import FALSE_ALARM, AssumptionViolated, TailboundError
from ..inference.comparison.two_sample import Comparison
from ..inference.interval import Interval
from .dependence import check_rows, with_table_remedies
from .labels import Label, label_text
from .lines import Line
from .metrics.base import Group
from .metrics.pairs import residuals
from .paired_sampling import PairedSampling
from .readout import Entry, Gap
from .remarks import row_noun
from .sampling import Sampling


class Statements:
    """`delta` is the share of this metric in this segment."""

    def __init__(self, sampling: Sampling, index: int, name: str, segment: Label, delta: float) -> None:
        self._sampling, self._index, self._name, self._segment, self._delta = sampling, index, name, segment, delta
        self._metric, self._design, self._table = sampling.metrics[index], sampling.design, sampling.table
        self._quantity = self._metric.quantity(self._table, self._design)
        self._gate = self._metric.gate_under(self._design)
        self._baseline = sampling.baseline
        self._groups: dict[Label, Group] = {}
        self._labels = [label for label in sampling.groups[segment] if label != self._baseline]
        cells = sum(map(len, sampling.groups.values()))
        self._false_alarm = FALSE_ALARM / (cells * len(sampling.metrics))

    def __iter__(self) -> Iterator[Entry | Gap]:
        if self._baseline is not None:
            present = self._sampling.groups[self._segment]
            has_baseline = self._baseline in present
            for label in self._sampling.every_group:
                if label != self._baseline and not (has_baseline and label in present):
                    yield self._gap(
                        label, f"{label_text(label if has_baseline else self._baseline)!r} has no rows there."
                    )
            if not has_baseline or not self._labels:
                return
            if self._design.drift and not self._design.pair_on:
                try:
                    yield from self._under_drift(self._baseline)
                except TailboundError as error:
                    yield from self._gaps_after(error, self._labels)
                return
        for label in self._labels:
            try:
                with self._explained(label):
                    yield self._entry(label, *self._result(label, self._delta / len(self._labels)))
            except TailboundError as error:
                yield from self._gaps_after(error, [label])

    def _gaps_after(self, error: TailboundError, labels: list[Label]) -> list[Gap]:
        """A segment that is too small to fit an assumption on does not stop the others."""
        if not self._segment or isinstance(error, AssumptionViolated):
            raise error
        return [self._gap(label, error.problem) for label in labels]

    def _result(self, label: Label, delta: float) -> tuple[Interval, list[Group]]:
        metric, design = self._metric, self._design
        if self._baseline is None:
            group = self._checked_group(label)
            return metric.of_group(group, delta, design), [group]
        if isinstance(self._sampling, PairedSampling):
            labels = self._baseline, label
            a, b = self._sampling.pair(self._index, self._segment, labels)
            if design.checks_order:
                before = self._sampling.before_blocks
                rows = None if before is None else self._changes(*before.pair(self._index, self._segment, labels))
                subject = f"{b.name!r} minus {a.name!r}"
                check_rows(self._changes(a, b), rows, subject, self._table.block, self._false_alarm)
            return metric.between_pairs(a, b, delta, design), [a, b]
        if self._baseline not in self._groups:
            self._groups[self._baseline] = self._checked_group(self._baseline)
        a, b = self._groups[self._baseline], self._checked_group(label)
        return metric.between(a, b, delta, design), [a, b]

    def _changes(self, a: Group, b: Group) -> Line:
        return Line(residuals(a.lines[0].values, b.lines[0].values, self._metric.narrowest))

    def _checked_group(self, label: Label) -> Group:
        group = self._sampling.group(self._index, self._segment, label)
        if self._design.checks_order:
            before = self._sampling.unblocked(self._index, self._segment, label)
            lines = self._metric.decisive_lines(group)
            unblocked = [] if before is None else self._metric.decisive_lines(before)
            subject = repr(self._metric.name) + (f" in the group {group.name!r}" if label else "")
            for line, rows in zip(lines, chain(unblocked, repeat(None)), strict=False):
                check_rows(line, rows, subject, self._table.block, self._false_alarm / len(lines))
        return group

    def _under_drift(self, baseline: Label) -> Iterator[Entry]:
        labels = [baseline, *self._labels]
        groups = {label_text(label): self._sampling.group(self._index, self._segment, label) for label in labels}
        with self._explained(()):
            shares = self._sampling.shares
            results = self._metric.between_drifting(groups, label_text(baseline), shares, self._delta, self._design)
        for label in self._labels:
            yield self._entry(label, results[label_text(label)], [groups[label_text(baseline)]])

    @contextmanager
    def _explained(self, label: Label) -> Iterator[None]:
        """Makes an engine's error say what it is about, in the table's terms."""
        try:
            with with_table_remedies(self._metric, self._table, self._design):
                yield
        except TailboundError as error:
            where = repr(self._name)
            if label and self._baseline is not None:
                where += f", with a = {label_text(self._baseline)!r} and b = {label_text(label)!r}"
            elif label:
                where += f" in the group {label_text(label)!r}"
            where += f", in the segment {label_text(self._segment)!r}" if self._segment else ""
            if self._segment or repr(self._metric.name) not in error.problem:
                error.about(where)
            raise

    def _entry(self, label: Label, result: Interval, groups: list[Group]) -> Entry:
        words: dict[str, Any] = {"quantity": self._quantity, "row": row_noun(self._table)}
        # A result's own statement adds the period.
        about = f"{self._quantity} over the period observed" if self._design.drift else self._quantity
        if isinstance(result, Comparison):
            words["scale"] = self._metric.narrowest
            if self._baseline is not None:
                words["labels"] = label_text(self._baseline), label_text(label)
        evidence = [each for group in groups for each in group.evidence.values()]
        return Entry(self._name, label, self._segment, replace(result, **words), self._gate, evidence, about)

    def _gap(self, label: Label, reason: str) -> Gap:
        return Gap(self._name, label, self._segment, reason, self._gate)
