"""Benchmarks: each has its own result, a process is a unit, and a gate knows which way is worse."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

from ...core.errors import Remedy, TailboundError
from ...core.text import counted
from ...inference.comparison.quantile.difference import QuantileComparison
from ...inference.fixed.quantile import QuantileInterval
from ...inference.interval import Interval
from ...tables.layout import BENCHMARK, FILE, IS_RATE
from ...tables.names import listed
from ...tables.table import GROUP
from ..design import Baseline
from ..entries import Entry, Gap
from ..labels import Label
from ..metrics import Metric
from .arrangement import Arrangement, Grouping, averaged_by_unit, columns_of
from .output import Census, ToolOutput

_DRIFT = (
    "The runs were made at different times, so each difference includes the machine's drift in between. "
    "`bench` cancels that, by running two programs in turn."
)
_ONE_PROCESS = "Each benchmark ran in one process, so its result is about that process; another one may differ by more."


@dataclass
class _Benchmarks(Arrangement):
    #: The metrics and segments in which a comparison is of rates.
    rates: set[tuple[str, Label]] = field(default_factory=set)
    #: What the tool calls an independent run.
    run: str = "run"
    of_benchmarks: ClassVar[bool] = True

    def finished(self, found: list[Entry | Gap]) -> list[Entry | Gap]:
        self._explain_open_limits([each.result for each in found if isinstance(each, Entry)])
        return [
            each._replace(gate=each.gate.where_more_is_better()) if (each.metric, each.segment) in self.rates else each
            for each in found
        ]

    def _explain_open_limits(self, results: list[Interval]) -> None:
        quantiles = (each for each in results if isinstance(each, QuantileInterval | QuantileComparison))
        if not (short := [(each, needed) for each in quantiles if (needed := each.rows_needed)]):
            return
        fewest = min(each.n if isinstance(each, QuantileInterval) else min(each.n_a, each.n_b) for each, _ in short)
        runs = "processes" if self.run == "process" else f"{self.run}s"
        self.remarks.append(
            f"Limits are missing in {len(short):,} of {counted(len(results), 'result')}, for too few independent "
            f"{runs}: a benchmark has as few as {fewest:,}, and needs {max(needed for _, needed in short):,.0f} here. "
            f"Have the tool make more {runs}; or to compare two programs use `bench`, which runs until it knows."
        )
        if len(results) > 1:
            finding = f"The {len(results):,} results hold at once, so each needs more {runs} than it would alone."
            self.suggestions.append((finding, Remedy("For a few benchmarks that were chosen beforehand", where=...)))


def arrange_benchmarks(output: ToolOutput, metrics: dict[str, Metric], grouping: Grouping) -> Arrangement:
    table, layout, remarks = output.table, output.layout, output.remarks
    grouping, groups = grouping.resolved(table), [GROUP] if table.groups else []
    processes = [layout.unit] if layout.unit and not output.always_pooled else []
    directions = [IS_RATE] if table.has_column(IS_RATE) else []
    census = Census(table, [*grouping.names, *groups, *layout.kinds, *processes, *directions])
    if any(map(output.is_measured, columns_of(each for each in metrics.values() if each.nan_policy == "raise"))):
        census.refuse_failures("run", BENCHMARK)

    kinds = [name for name in layout.kinds if name == BENCHMARK or census.varies(name)]
    compares = grouping.baseline is not None
    if compares and not grouping.by:
        grouping = replace(grouping, by=tuple(groups or kinds))
    if compares and layout.unit is None and grouping.by == (GROUP,) and _has_one_command_each(census):
        kinds = []
        remarks.append(f"The commands are {listed(name for (name,) in census.values([BENCHMARK]))}.")
    grouping = grouping.keeping_apart([*groups, *kinds])
    if grouping.baseline is Baseline.FIRST:
        grouping = replace(grouping, baseline=census.values(grouping.by)[0])

    run = "run"
    if layout.unit and not table.unit:
        if output.always_pooled or census.varies(layout.unit, grouping.names):
            table, metrics, run = table.replace(unit=layout.unit), averaged_by_unit(metrics), layout.unit
        else:
            remarks.append(_ONE_PROCESS)
    if census.varies(FILE, grouping.names):
        remarks.append("The runs of a benchmark in several files are taken together.")
    if not compares:
        return _Benchmarks(table, metrics, grouping, remarks, run=run)

    rates = _rates(output, metrics, census, grouping.segment)
    if rates:
        remarks.append("More is better for a throughput, so a gate that only caps the change caps how far it falls.")
    return _Benchmarks(table, metrics, grouping, [*remarks, _DRIFT], rates=rates, run=run)


def _has_one_command_each(census: Census) -> bool:
    """hyperfine names a benchmark by its command, which often differs between the old program and the new."""
    return census.varies(BENCHMARK) and not census.varies(BENCHMARK, [GROUP])


def _rates(
    output: ToolOutput, metrics: dict[str, Metric], census: Census, segment: tuple[str, ...]
) -> set[tuple[str, Label]]:
    table, found = output.table, set[tuple[str, Label]]()
    for name, metric in metrics.items():
        column, *others = map(table.resolve, columns_of([metric]))
        if others:
            continue
        if any(column in layout.rates for layout in output.layouts):
            found |= {(name, label) for label in [(), *census.values(segment)]}
        elif column in output.layout.measures and table.has_column(IS_RATE):
            if census.varies(IS_RATE, segment):
                raise TailboundError(
                    "A throughput cannot be compared with a time.", Remedy("For benchmarks of one mode", where=...)
                )
            found |= {(name, label) for label, (flag,) in census.within(segment, IS_RATE).items() if flag == "true"}
    return found
