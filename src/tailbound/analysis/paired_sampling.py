"""Each metric's groups, where a key matches their rows."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from operator import itemgetter

from ..core.text import counted
from ..tables.batch import Batch
from ..tables.pairs import read_pairs
from ..tables.table import Table
from .identifiers import IdentifierSample
from .item_keys import refuse_restarting_key, refuse_samples_as_items
from .labels import Label, in_label_order
from .lines import Complete
from .metrics.base import Group
from .sampling import Sampling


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
