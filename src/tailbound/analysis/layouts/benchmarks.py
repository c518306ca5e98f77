"""Benchmarks: each has its own result, a process is a unit, and a gate knows which way is worse."""

from dataclasses import replace

from ...core.errors import Remedy, TailboundError
from ...tables.layout import BENCHMARK, FILE, IS_RATE, Layout
from ...tables.names import listed
from ...tables.part import NoRows
from ...tables.table import GROUP, Table
from ..benchmark.matching import naming_columns, refuse_unmatched
from ..benchmark.measures import (
    Measure,
    check_reported,
    check_units,
    gate_on_worsening,
    has_value,
    in_seconds,
    measure_of,
)
from ..benchmark.recorded_shift import RecordedShift
from ..conditions import keeping
from ..design import Baseline
from ..gates import Gate
from ..labels import Label
from ..metrics import Metric, Quantile, Shift
from .arrangement import Arrangement, Grouping
from .benchmark_results import Benchmarks
from .measured import averaged_by_unit, columns_of
from .output import Census, ToolOutput

_ONE_PROCESS = "Each benchmark ran in one process, so its result is about that process; another one may differ by more."


def arrange_benchmarks(output: ToolOutput, metrics: dict[str, Metric], grouping: Grouping) -> Arrangement:
    table, layout, remarks = output.table, output.layout, output.remarks
    grouping, groups = grouping.resolved(table), [GROUP] if table.groups else []
    processes = [layout.unit] if layout.unit and not output.always_pooled else []
    directions = [IS_RATE] if table.has_column(IS_RATE) else []
    names = [*grouping.names, *groups, *layout.kinds, *processes, *directions]
    census = Census(table, names)
    check_reported(table, columns_of(metrics.values()))
    if any(map(output.is_measured, columns_of(each for each in metrics.values() if each.nan_policy == "raise"))):
        census.refuse_failures("run", BENCHMARK)
    table, census = _only_measured(output, columns_of(metrics.values()), census, names, remarks)
    grouping = _kept_apart(layout, census, grouping, groups, remarks)
    run, compares = "run", grouping.baseline is not None
    if layout.unit and not table.unit:
        if output.always_pooled or census.varies(layout.unit, grouping.names):
            table, metrics, run = table.replace(unit=layout.unit), _by_process(metrics), layout.unit
        elif not compares:
            remarks.append(_ONE_PROCESS)
    if layout.premise and not compares:
        remarks.append(f"This holds only if {layout.premise}.")
    if census.varies(FILE, grouping.names):
        remarks.append("The runs of a benchmark in several files are taken together.")

    cells = set(census.values(grouping.names))
    arranged = Benchmarks(table, {}, grouping, remarks, layouts=output.layouts, cells=cells, run=run)
    for name, metric in metrics.items():
        columns = columns_of([metric])
        column = table.resolve(columns[0]) if len(columns) == 1 else ""
        stated = Gate.of(metric.require_below, metric.require_above, times=True)._replace(compares=compares)
        for label, measure in _measures(column, output, census, grouping).items():
            arranged.measures[name, label] = measure
            check_units(stated, measure, name)
            arranged.gates[name, label] = gate_on_worsening(stated, measure, name) if compares else stated
        if isinstance(metric, Shift):
            # An expression may keep the rounding of what it is made of.
            used = {column} if table.has_column(column) else set(layout.measures)
            is_rounded = any(used & each.rounded for each in output.layouts)
            metric = RecordedShift.of(metric, is_rounded=is_rounded, samples=len(cells) * len(metrics))
        arranged.metrics[name] = replace(metric, **in_seconds(stated))
    return arranged


def _only_measured(
    output: ToolOutput, columns: list[str], census: Census, names: list[str], remarks: list[str]
) -> tuple[Table, Census]:
    """Leaves out, and lists, the benchmarks that do not report the one column that is asked for."""
    table, kinds = output.table, output.layout.kinds
    if len(set(columns)) != 1 or len({name for layout in output.layouts for name in layout.measures}) == 1:
        return table, census
    measured = keeping(table, has_value(table, columns[0]), f"with no {columns[0]!r}")
    try:
        left = Census(measured, names)
    except NoRows:
        raise TailboundError(f"No benchmark in {table.name} has a value of {columns[0]!r}.") from None
    if len(left.values(names)) == len(census.values(names)):
        return table, census
    kept = set(left.values(kinds))
    if lacking := [label[kinds.index(BENCHMARK)] for label in census.values(kinds) if label not in kept]:
        remarks.append(f"Left out, since they do not report {columns[0]!r}: {listed(lacking)}.")
    return measured, left


def _kept_apart(layout: Layout, census: Census, grouping: Grouping, groups: list[str], remarks: list[str]) -> Grouping:
    """With each benchmark in a segment or a group of its own."""
    compares, by = grouping.baseline is not None, grouping.by or tuple(groups)
    sides = [census.values(layout.kinds)]
    if compares and by and not set(by) & set(layout.kinds):
        cells = census.values([*by, *layout.kinds])
        sides = [[cell[len(by) :] for cell in cells if cell[: len(by)] == side] for side in census.values(by)]
    kinds = naming_columns(layout, sides)
    refuse_unmatched(layout, sides, kinds)
    if BENCHMARK not in kinds:
        remarks.append(f"The commands are {listed(name for (name,) in census.values([BENCHMARK]))}.")
    grouping = replace(grouping, by=by or tuple(kinds)) if compares else grouping
    grouping = grouping.keeping_apart([*groups, *kinds])
    if grouping.baseline is Baseline.FIRST:
        return replace(grouping, baseline=census.values(grouping.by)[0])
    return grouping


def _by_process(metrics: dict[str, Metric]) -> dict[str, Metric]:
    """Each process counts the same, however many iterations it made."""
    return {
        name: replace(metric, per_unit=metric.per_unit or "one") if isinstance(metric, Quantile) else metric
        for name, metric in averaged_by_unit(metrics).items()
    }


def _measures(column: str, output: ToolOutput, census: Census, grouping: Grouping) -> dict[Label, Measure]:
    """What the column is in each segment. Only JMH's score differs between them."""
    labels = [*census.values(grouping.segment), *([()] if grouping.overall else [])]
    if not (output.table.has_column(IS_RATE) and column in output.layout.times):
        return dict.fromkeys(labels, measure_of(column, output.layouts))
    if grouping.baseline is not None and census.varies(IS_RATE, grouping.segment):
        raise TailboundError(
            "A throughput cannot be compared with a time.", Remedy("For benchmarks of one mode", where=...)
        )
    flags = {**census.within((), IS_RATE), **census.within(grouping.segment, IS_RATE)}
    return {label: measure_of(column, output.layouts, is_rate="true" in flags[label]) for label in labels}
