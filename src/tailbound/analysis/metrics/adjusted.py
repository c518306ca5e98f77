"""A mean compared between groups, with a covariate that was measured before assignment."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...assumptions import Tail
from ...core.arrays import Floats
from ...core.errors import Remedy, TailboundError
from ...inference.comparison.covariate.adjusted import compare_adjusted
from ...inference.comparison.covariate.slope import covariate_slope
from ...inference.comparison.two_sample import Comparison
from ...inference.fitting.fit import fit_tail
from ...tables.batch import UNBOUNDED, Column
from ...tables.table import Table
from ..design import Design
from .base import Group, PerUnit
from .fitted import Fitted

if TYPE_CHECKING:
    from .mean import Mean


def covariate_columns(metric: "Mean", table: Table) -> list[Column]:
    """The covariate; or its least and greatest value in each unit, to see that a unit has only one.

    A value that is repeated on each of a unit's rows must not be summed as the metric is: the arm may change the
    number of rows, and the covariate would then carry the effect away.
    """
    assert metric.covariate is not None
    if metric.covariate_per_unit and not table.unit:
        raise TailboundError(
            "The covariate is to be pooled by unit, but none is named.", Remedy("To name it", unit=...)
        )
    poolings: list[PerUnit | None] = (
        [metric.covariate_per_unit] if metric.covariate_per_unit or not table.unit else ["min", "max"]
    )
    support = UNBOUNDED if metric.covariate_tail is None else metric.covariate_tail.support
    return [Column(metric.covariate, each, metric.nan_policy, support) for each in poolings]


def _pair(metric: "Mean", columns: list[Floats]) -> tuple[Floats, Floats]:
    values, least, *greatest = columns
    if greatest and not np.array_equal(least, greatest[0]):
        raise TailboundError(
            f"The covariate {metric.covariate!r} differs between the rows of one unit.",
            Remedy("If each row holds a part of the unit's total from before assignment", covariate_per_unit="sum"),
        )
    return values, least


def compare_groups(metric: "Mean", a: Group, b: Group, delta: float, design: Design) -> Comparison:
    assumed, slope = metric.covariate_tail or metric.tail, metric.slope
    samples = [_pair(metric, [line.values for line in group.lines]) for group in (a, b)]
    if slope is None and a.history is not None:
        slope = covariate_slope(*_pair(metric, [line.values for line in a.history]))
    # Fitting on the adjusted values themselves is narrower than combining two fits.
    fits_adjusted = all(isinstance(each, Fitted) and each.history is None for each in metric.assumptions)
    if metric.covariate_tail is None and isinstance(assumed, Fitted):
        assumed = assumed.without_ends()

    def covariate_tail(group: Group) -> Tail:
        return group.tail(assumed, 1, f"{metric.covariate!r} in {group.name}")

    result = compare_adjusted(
        samples[0],
        samples[1],
        (metric.own_tail(a), metric.own_tail(b)),
        None if fits_adjusted else (covariate_tail(a), covariate_tail(b)),
        delta,
        slope=slope,
        fit=fit_tail if fits_adjusted else None,
        side=design.side,
        scale=metric.narrowest,
        rng=design.seed,
        independent=True,
        may_be_sorted=not design.checks_order,
    )
    return replace(result, omitted=a.lines[0].omitted + b.lines[0].omitted)
