"""Each metric's samples, read from a table under a design and accepted by the guard."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TypeVar

from ...core.parallel import on_every_core
from ...guards.check import Findings
from ...guards.guard import Series
from ...guards.rows import Cell
from ..design import Contrast, Design, baseline_among
from ..labels import Label, in_label_order
from ..weights import by_label
from .cells import Cells, Reading
from .guarding import guard_for, series_of, traces_of
from .history import with_history
from .needs import Needs
from .paired import read_paired
from .sample import Groups, Sample
from .separate import read_separate

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
# A reader of Parquet holds about 2 MB for each column, and a pass costs only the columns that it reads.
_MOST_METRICS_IN_A_PASS = 32


@dataclass
class Samples:
    """All the rows together, or all the segments of some columns."""

    #: By metric and segment.
    groups: dict[str, dict[Label, Groups]] = field(default_factory=dict)
    #: The groups that have rows in each segment.
    present: dict[Label, list[Label]] = field(default_factory=dict)
    baseline: Label | None = None
    findings: Findings = field(default_factory=Findings)
    remarks: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def every_group(self) -> list[Label]:
        return in_label_order({group for groups in self.present.values() for group in groups})


def read_samples(
    design: Design,
    needs: Mapping[str, Needs],
    segment: Sequence[str] = (),
    *,
    with_keys: bool = True,
    progress: Callable[[int], None] | None = None,
) -> Samples:
    """`with_keys` reads the columns that may show clusters, which one reading of a table needs to do."""
    samples, read = Samples(), read_paired if design.contrast is Contrast.PAIRS else read_separate
    for together in _read_together(design, needs):
        guard = guard_for(design, together)
        reading = read(design, together, Cells(design, segment), guard, with_keys, progress)
        findings = guard.check(partial(_series, design, needs, reading))
        if not samples.present:
            samples.findings = findings
            for part, group in dict.fromkeys((cell.segment, cell.group) for cell in reading.cells):
                samples.present.setdefault(part, []).append(group)
            if design.baseline is not None:
                samples.baseline = baseline_among(design.baseline, samples.every_group, design.by)
        for name, cells in reading.samples.items():
            if needs[name].history is not None:
                cells = with_history(design, needs[name], segment, cells, reading.notes)
            samples.groups[name] = groups_of(design, cells, samples.baseline)
        samples.remarks = list(dict.fromkeys([*samples.remarks, *reading.remarks]))
        samples.notes = list(dict.fromkeys([*samples.notes, *reading.notes]))
    return samples


def _read_together(design: Design, needs: Mapping[str, Needs]) -> list[dict[str, Needs]]:
    """A metric's incomplete rows must go before they are pooled. Where others still want them, it is read alone."""

    def drops_first(each: Needs) -> bool:
        columns = each.columns.values()
        if design.table.block:
            return any(column.nan_policy == "omit" for column in columns)
        return each.drops_whole_rows and any(column.per_unit for column in columns)

    together = [name for name, each in needs.items() if not drops_first(each)]
    size = _MOST_METRICS_IN_A_PASS if design.table.is_parquet else len(needs)
    passes = [together[start : start + size] for start in range(0, len(together), size)]
    passes += [[name] for name in needs if name not in together]
    return [{name: needs[name] for name in names} for names in passes]


def computed(design: Design, function: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[Outcome]:
    """`map`, for work on samples. Those of blocks may read the table again, which only this process can do."""
    return map(function, items) if design.table.block else on_every_core(function, items)


def _series(design: Design, needs: Mapping[str, Needs], reading: Reading) -> list[Series]:
    every = [(name, cell, sample) for name, cells in reading.samples.items() for cell, sample in cells.items()]
    traced = computed(design, lambda each: traces_of(needs[each[0]], each[2]), every)
    return [
        series
        for (name, cell, sample), traces in zip(every, traced, strict=True)
        for series in series_of(design, name, needs[name], cell, sample, traces)
    ]


def groups_of(design: Design, cells: Mapping[Cell, Sample], baseline: Label | None) -> dict[Label, Groups]:
    """One metric's cells, by segment."""
    parts: dict[Label, dict[Label, dict[Label, Sample]]] = defaultdict(lambda: defaultdict(dict))
    for cell, sample in cells.items():
        parts[cell.segment][cell.group][cell.stratum] = sample
    weights = by_label(design.weights, in_label_order({cell.stratum for cell in cells}))
    found = {}
    for segment, groups in parts.items():
        samples = {label: Sample.of_strata(groups[label]) for label in in_label_order(groups)}
        found[segment] = Groups(samples, None if baseline is None else samples.pop(baseline, None), weights)
    return found
