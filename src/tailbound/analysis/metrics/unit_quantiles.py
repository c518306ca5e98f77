"""A quantile of rows that come in units or blocks, or that have weights."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from ...assumptions import Tail
from ...core.arrays import Floats
from ...core.checks import Side
from ...core.errors import AssumptionViolated, Remedy, TailboundError
from ...core.text import counted
from ...inference.comparison.quantile.units import compare_unit_quantiles
from ...inference.comparison.two_sample import Comparison, relative_estimate
from ...inference.fixed.unit_quantile import unit_quantile_interval
from ...inference.fixed.unit_rows import UnitRows
from ...inference.interval import Interval
from ...inference.summaries.summary import Summary
from ..design import Design
from ..samples.needs import VALUE, WEIGHT
from ..samples.sample import Groups, Sample, Values
from .assumed import Fitted
from .base import Estimator

if TYPE_CHECKING:
    from .quantile import Quantile


def unit_rows(sample: Sample, *, every_row: bool = False) -> UnitRows:
    """The rows of the sample's units or blocks. Within a block, each unit counts the same unless `every_row` does."""
    if sample.unblocked is None:
        return _of_units(sample.strata[()])
    rows, blocks = _of_units(sample.unblocked().strata[()]), sample.n
    sizes = rows.sizes[: blocks * sample.block]
    weights = rows.weights
    if not every_row and (weights is not None or sizes.max() > 1):
        weights = shares_of_their_units(rows)
    end = sizes.sum()
    return UnitRows(
        rows.values[:end], sizes.reshape(blocks, -1).sum(axis=1), None if weights is None else weights[:end]
    )


def shares_of_their_units(rows: UnitRows) -> Floats:
    """Each row's share of its unit's weight. A unit with none would leave its say to the others in its block."""
    if not rows.totals.all():
        raise TailboundError(
            "A unit whose weights are all 0 cannot count the same as the others.",
            Remedy("To leave out the rows that have no weight", where=...),
        )
    return (1.0 if rows.weights is None else rows.weights) / rows.totals.repeat(rows.sizes)


def _of_units(columns: Mapping[str, Values]) -> UnitRows:
    values, weights = columns[VALUE], columns.get(WEIGHT)
    if values.rows is None:
        return UnitRows(values.array, np.ones(values.n, np.intp), None if weights is None else weights.array)
    rows, sizes = values.rows
    row_weights = None if weights is None or weights.rows is None else weights.rows.values
    present = ~np.isnan(rows if row_weights is None else rows + row_weights)
    if not present.all():
        sizes = np.bincount(np.arange(len(sizes)).repeat(sizes)[present], minlength=len(sizes))
        rows, row_weights = rows[present], None if row_weights is None else row_weights[present]
    return UnitRows(rows, sizes[sizes > 0], row_weights)


def estimator(metric: "Quantile", groups: Groups, design: Design) -> Estimator:
    rows_of = cache(lambda sample: unit_rows(sample, every_row=metric.counts_every_row))
    assumed = (metric.size_tail or Fitted(low=0)) if metric.counts_every_row else None

    def estimate(sample: Sample, delta: float, side: Side) -> Interval:
        samples = [sample] if groups.baseline is None else [groups.baseline, sample]
        size_tail = assumed
        if isinstance(size_tail, Fitted):
            fitted_on = dict.fromkeys(
                each.history or each for each in (samples if len(samples) == 1 else groups.everyone)
            )
            size_tail = _fitted_to_sizes(size_tail, list(map(rows_of, fitted_on)))
        rows = list(map(rows_of, samples))
        if len(rows) == 1:
            result: Interval = unit_quantile_interval(rows[0], metric.q, delta, side=side, size_tail=size_tail)
        else:
            result = compare_unit_quantiles(rows[0], rows[1], metric.q, delta, side=side, size_tail=size_tail)
        if design.table.unit and metric.per_unit is None and size_tail is None:
            _refuse_another_question(result, [each.quantile_of_rows(metric.q) for each in rows], design)
        return result

    return estimate


def _fitted_to_sizes(fitted: Fitted, samples: list[UnitRows]) -> Tail:
    try:
        return fitted.tail_for(*(Summary.of_checked(each.totals) for each in samples))
    except TailboundError as error:
        sizes = np.unique(np.concatenate([each.sizes for each in samples]))
        are_alike = len(sizes) == 1 and all(each.weights is None for each in samples)
        raise TailboundError(
            f"No assumption could be fitted to the units' numbers of rows or weights. {error.problem}",
            *([Remedy(f"If every unit has {counted(sizes[0], 'row')} by design", per_unit="one")] if are_alike else []),
            Remedy("If you know their range", size_tail=...),
        ) from None


def _refuse_another_question(result: Interval, of_rows: list[float], design: Design) -> None:
    """Most people mean the quantile of all rows, so it must not plainly differ from the one that they are given."""
    seen, found = of_rows[-1], f"is {of_rows[-1]:.4g}"
    is_inside = result.low <= seen <= result.high
    if isinstance(result, Comparison):
        seen, found = of_rows[1] - of_rows[0], f"goes from {of_rows[0]:.4g} to {of_rows[1]:.4g}"
        change = relative_estimate(seen, of_rows[0])
        is_inside = result.low <= seen <= result.high and not (
            change < result.relative.low or change > result.relative.high
        )
    if not is_inside:
        raise AssumptionViolated(
            f"Units with many rows differ from the others, so there are two answers. The quantile of all rows {found}, "
            f"which is outside the interval that has each {design.unit_text} count the same.",
            Remedy(
                "For the quantile of all rows, given the range of a unit's number of rows",
                per_unit="all",
                size_tail=...,
            ),
            Remedy("For each unit to count the same", per_unit="one"),
        )
