"""The table of units at one look, and the metrics that can be measured on it. Proof: docs/proofs/looks.md."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...core.arrays import Floats
from ...core.errors import TailboundError
from ...inference.fitting.contradiction import outside_support
from ...tables import arrow
from ...tables.arrow import Indices, Mask
from ...tables.names import name_key
from ..metrics import Mean, Metric, Ratio
from ..metrics.assumed import allowed_range
from .logs.cohort import Cohort, ColumnNames
from .logs.sources import EventMetric
from .phases import Phase, phase_at

PHASE = "phase of the split"
_ROUNDING = 1e-12


class Look(NamedTuple):
    """A row for each unit, in the order of exposure. A metric's cells are NaN while the unit's window is open."""

    table: pa.Table
    #: Those that some units of every arm have a value of.
    metrics: dict[str, Metric]
    #: The arguments of `analyze` that state the split.
    design: dict[str, Any]


def look_at(
    cohort: Cohort, measured: Mapping[str, Metric], units: Indices, cutoff: float, arm: str, phases: list[Phase]
) -> Look:
    columns = {name: arrow.take(cells, units) for name, cells in cohort.exposures.columns.items()}
    phase, arms = phase_at(phases, cohort.exposures.time[units]), arrow.to_numpy(columns[arm].indices, np.int32)
    metrics = {}

    @cache
    def counted_with(window: float | None) -> Mask:
        return _in_whole_phases(cohort.is_closed(window, units, cutoff), phase, arms, len(phases[0].shares))

    for name, metric in measured.items():
        counts = counted_with(cohort.metrics[name].window)
        for column, values in cohort.columns(name, units, cutoff).items():
            values = np.where(counts, values, np.nan)
            if column in (ranges := _ranges(metric)):
                values = _within(values, ranges[column], column, lambda row: cohort.exposures.ids[units[row]].as_py())
            columns[column] = arrow.from_numpy(values)
        if counts.any():
            metrics[name] = metric
    if len(phases) == 1:
        return Look(_table(columns), metrics, {"split": phases[0].shares})
    labels = arrow.from_texts([each.label for each in phases])
    columns[PHASE] = pa.DictionaryArray.from_arrays(arrow.from_numpy(phase.astype(np.int32)), labels)
    splits = {phases[place].label: phases[place].shares for place in np.flatnonzero(np.bincount(phase))}
    return Look(_table(columns), metrics, {"split": splits, "strata": PHASE})


def _in_whole_phases(is_closed: Mask, phase: Indices, arms: Indices, arm_count: int) -> Mask:
    """A phase waits until each arm has a unit whose window has closed. That depends on no outcome."""
    width = int(arms.max(initial=0)) + 1
    sizes = np.bincount((phase * width + arms)[is_closed], minlength=width * (int(phase.max(initial=0)) + 1))
    return is_closed & (np.count_nonzero(sizes.reshape(-1, width), axis=1) >= arm_count)[phase]


def _ranges(metric: Metric) -> dict[str, tuple[float, float]]:
    """What each column that has an assumption may hold."""
    if isinstance(metric, Ratio):
        below = {metric.denominator: metric.denominator_tail.support} if metric.denominator_tail else {}
        return {metric.numerator: allowed_range(metric.tail)} | below
    return {metric.name: allowed_range(metric.tail)} if isinstance(metric, Mean) else {}


def _within(values: Floats, ends: tuple[float, float], column: str, id_at: Callable[[int], str]) -> Floats:
    """Orders and their refunds may add up to a little under 0, which is no reason to refuse a floor of 0."""
    if not ((values < ends[0]) | (values > ends[1])).any():
        return values
    clipped = np.clip(values, *ends)
    if not (is_outside := np.abs(values - clipped) > _ROUNDING * np.nanmax(np.abs(values))).any():
        return clipped
    row = int(is_outside.argmax())
    raise outside_support(f"{column!r} of the unit {id_at(row)!r:.80}", float(f"{values[row]:.12g}"), ends)


def _table(columns: Mapping[str, pa.Array]) -> pa.Table:
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def on_units(name: str, of_events: EventMetric) -> Metric:
    """The same metric, with the columns of the table of units."""
    names, metric = ColumnNames.of(name), replace(of_events.metric, nan_policy="omit")
    if isinstance(metric, Ratio):
        return replace(metric, numerator=names.value, denominator=names.denominator)
    if isinstance(metric, Mean) and of_events.before is not None:
        return replace(metric, column=names.value, covariate=names.covariate)
    return replace(metric, column=names.value)  # type: ignore[call-arg]


def free_names(names: list[str], labels: list[str], metrics: Mapping[str, EventMetric]) -> list[str]:
    """Those of `names` that no column of a label or a metric has. A metric may not be called as a label is."""
    taken: dict[str, str] = {}
    for column in (PHASE, *labels, *(column for metric in metrics for column in ColumnNames.of(metric))):
        if name_key(column) in taken:
            raise TailboundError(
                f"{taken[name_key(column)]!r} and {column!r} would name one column. Rename the metric."
            )
        taken[name_key(column)] = column
    return [name for name in names if name_key(name) not in taken]
