"""The results of a tool's benchmarks, as its layout has them judged and explained."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from ...core.text import counted
from ...inference.comparison.two_sample import Comparison
from ...inference.interval import Interval
from ...tables.layout import Layout
from ...tables.part import NoRows
from ...tables.table import Table
from ..benchmark.measures import Measure, as_sql, from_zero, has_value
from ..benchmark.readout import Key
from ..benchmark.recordings import bench_command, of_recordings
from ..conditions import narrowed
from ..entries import Entry, Gap
from ..gates import Gate
from ..labels import Label, label_text
from ..metrics import Quantile
from ..readout import Readout
from .arrangement import Arrangement
from .measured import columns_of
from .output import Census


@dataclass
class Benchmarks(Arrangement):
    layouts: Sequence[Layout] = ()
    measures: dict[Key, Measure] = field(default_factory=dict)
    #: In a comparison, each result's gate, turned to the side that is worse.
    gates: dict[Key, Gate] = field(default_factory=dict)
    #: The segments and groups that have rows, as one label each.
    cells: Collection[Label] = ()
    #: By column, those that have a value other than zero.
    nonzero_cells: dict[str, set[Label]] = field(default_factory=dict)
    #: By column, those that have any value.
    measured_cells: dict[str, set[Label]] = field(default_factory=dict)
    #: What the tool calls an independent run.
    run: str = "run"
    of_benchmarks: ClassVar[bool] = True

    def finished(self, found: list[Entry | Gap]) -> list[Entry | Gap]:
        self._explain_open_limits([each.result for each in found if isinstance(each, Entry)])
        if self.grouping.baseline is None:
            return found
        groups = {cell[len(self.grouping.segment) :] for cell in self.cells}
        baseline = min(groups - {each.group for each in found})
        return [self._judged(each, baseline) for each in found]

    def _judged(self, found: Entry | Gap, baseline: Label) -> Entry | Gap:
        """A benchmark that was added holds up no gate. One that vanished does."""
        found = found._replace(gate=self.gates[found.metric, found.segment])
        if isinstance(found, Entry):
            return found._replace(result=from_zero(found.result)) if self._is_from_zero(found, baseline) else found
        if not found.segment:
            return found
        if (*found.segment, *baseline) not in self.cells:
            return found._replace(gate=Gate(), reason=f"It is not in {label_text(baseline)}.")
        if (*found.segment, *found.group) not in self.cells:
            doubt = ", so it failed or was removed" if self.layouts[0].omits_failures else ""
            return found._replace(reason=f"It is not in {label_text(found.group)}{doubt}.")
        for column in columns_of([self.metrics[found.metric]]):
            if column not in self.measured_cells:
                measured = self.table.replace(where=narrowed(self.table, has_value(self.table, column)))
                self.measured_cells[column] = _cells_of(measured, self.grouping.names)
            sides = [
                side for side in (baseline, found.group) if (*found.segment, *side) not in self.measured_cells[column]
            ]
            if sides:
                return found._replace(reason=f"It has no {column!r} in {' or '.join(map(label_text, sides))}.")
        return found

    def _is_from_zero(self, entry: Entry, baseline: Label) -> bool:
        """Whether it compares a quantile with a baseline that is all zeros, as allocations often are."""
        metric = self.metrics[entry.metric]
        if not isinstance(metric, Quantile) or vars(entry.result)["estimate_a"] != 0:
            return False
        nonzero = self.table.replace(where=narrowed(self.table, f"{as_sql(self.table, metric.column)} != 0"))
        if metric.column not in self.nonzero_cells:
            self.nonzero_cells[metric.column] = _cells_of(nonzero, self.grouping.names)
        return (*entry.segment, *baseline) not in self.nonzero_cells[metric.column]

    def concluded(self, readout: Readout) -> Readout:
        if self.grouping.baseline is None:
            return readout
        steady, bench = self.grouping.steady, self._bench_command()
        return of_recordings(readout, self.measures, self.layouts, self.run, steady=steady, bench=bench)

    def _bench_command(self) -> str:
        gates = ((metric, Gate.of(metric.require_below, metric.require_above)) for metric in self.metrics.values())
        metric, gate = max(gates, key=lambda each: each[1].is_set)
        return bench_command(self.layouts[0], columns_of([metric]), gate)

    def _explain_open_limits(self, results: list[Interval]) -> None:
        if not (short := [(each, needed) for each in results if (needed := getattr(each, "rows_needed", None))]):
            return
        fewest = min(min(each.n_a, each.n_b) if isinstance(each, Comparison) else vars(each)["n"] for each, _ in short)
        runs = "processes" if self.run == "process" else f"{self.run}s"
        self.remarks.append(
            f"Limits are missing in {len(short):,} of {counted(len(results), 'result')}, for too few independent "
            f"{runs}: a benchmark has as few as {fewest:,}, and needs {max(needed for _, needed in short):,.0f} here. "
            f"Have the tool make more {runs}; or to compare two programs use `bench`, which runs until it knows."
        )


def _cells_of(table: Table, names: Sequence[str]) -> set[Label]:
    try:
        return set(Census(table, names).values(names))
    except NoRows:
        return set()
