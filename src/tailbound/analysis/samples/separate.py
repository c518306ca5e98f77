"""Reads groups of separate rows."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ...guards.guard import CHECKS_OF_KEYS, Guard
from ...tables.batch import Batch
from ...tables.scan import Scan
from ...tables.shared_units import Apart
from ...tables.table import Table
from ..design import Contrast, Design
from ..labels import Label, label_text
from .cells import Cells, Reading
from .collector import Collector
from .guarding import key_columns, rows_of
from .keys import KeyColumns
from .late_keys import KeyedCounts, some_rows, thinned
from .needs import Needs
from .remarks import missing_remarks, reading_remarks
from .sample import Sample


def read_separate(
    design: Design,
    needs: Mapping[str, Needs],
    cells: Cells,
    guard: Guard,
    with_keys: bool,
    progress: Callable[[int], None] | None,
) -> Reading:
    """Every metric's sample in every cell, in one pass; and in a second one, the rows of blocks."""
    table = design.table
    keys = key_columns(guard, design, needs, cells.segment) if with_keys else KeyColumns()
    arms = cells.by if design.contrast is Contrast.GROUPS else ()
    is_even = None if design.split is None else design.split.is_even
    apart = Apart(arms, cells.strata, design.shared_units, design.time, is_even)

    options: dict[str, Any] = {
        "apart": apart,
        "by_arrival": design.drifts or design.split is not None,
        "progress": progress,
    }
    seen = KeyedCounts(keys)

    def show(batch: Batch, collector: Collector, guard: Guard) -> None:
        if len(batch):
            arrays = [collector.arrays(index, batch) for index in range(len(needs))]
            where = [cells[label] for label in batch.labels or [()]]
            guard.add(rows_of(design, needs, arrays, keys.named(batch.keys), where, batch.groups))

    def collected(table: Table, keys: KeyColumns, shown: Callable[[Batch], Batch] | None) -> Collector:
        collector = Collector(table, list(needs.values()), cells.names, **keys.options, **options)
        observe = (lambda batch: None) if shown is None else (lambda batch: show(shown(batch), collector, guard))
        collector.read(observe, lambda: guard.may_examine_order)
        return collector

    # A block's mean would hide that rows far apart are alike, so the guard sees the first row of each.
    unblocked = cache(lambda: collected(table.replace(block=None), keys, _FirstOfEach(table.block or 1)))
    collector = collected(table, KeyColumns(), None) if table.block else collected(table, keys, seen.add)
    if table.block and guard.wants_keys:
        unblocked()
    if seen.misses_a_group(collector):
        scan = Scan(table, collector.scan.columns, by=cells.names, throughout=True, **keys.options, **options)
        second = Guard(guard.setting, CHECKS_OF_KEYS)
        for batch in thinned(scan.batches(), collector.counts.total()):
            show(batch, collector, second)
        second.check()

    def sample(index: int, label: Label) -> Sample:
        name = label_text(cells[label].group) or "all rows"
        rows = cache(lambda: unblocked().sample(index, label, name)) if table.block else None
        return replace(collector.sample(index, label, name), unblocked=rows, block=table.block or 1)

    samples = {
        name: {cells[label]: sample(index, label) for label in collector.labels} for index, name in enumerate(needs)
    }
    report, present = collector.scan.report, collector.counts.total()
    of_means = any(each.q is None for each in needs.values())
    remarks = reading_remarks(
        table, report, collector.required_names, shared_units=design.shared_units, of_means=of_means
    )
    for name, each in needs.items():
        if any(column.nan_policy == "omit" for key, column in each.columns.items() if key not in each.optional):
            remarks += missing_remarks(design, name, samples[name], present)
    return Reading([cells[label] for label in collector.labels], samples, remarks, report.notes)


class _FirstOfEach:
    """Keeps the first row of each of a group's blocks."""

    def __init__(self, block: int) -> None:
        self._block, self._seen = block, Counter[Label]()

    def __call__(self, batch: Batch) -> Batch:
        order, spans = batch.by_group()
        places, taken = np.arange(len(batch))[order], np.zeros(len(batch), bool)
        for label, span in spans.items():
            taken[places[span][-self._seen[label] % self._block :: self._block]] = True
            self._seen[label] += span.stop - span.start
        return some_rows(batch, taken)
