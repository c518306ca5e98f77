"""A mean compared between groups, with a covariate that was measured before assignment."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from ....assumptions import Tail
from ....core.checks import Side
from ....core.errors import Remedy, TailboundError
from ....inference.comparison.covariate.adjusted_arms import AdjustedArms
from ....inference.comparison.covariate.adjustment import CovariateRows
from ....inference.comparison.covariate.comparison import compare_adjusted_arms
from ....inference.interval import Interval
from ....tables.batch import UNBOUNDED, Column
from ...design import Design
from ...samples.needs import COVARIATE, VALUE
from ...samples.sample import Groups, Sample, Values
from ..assumed import tail_of
from ..base import Estimator

if TYPE_CHECKING:
    from ..mean import Mean

_GREATEST = "greatest covariate"


def covariate_columns(metric: "Mean", design: Design) -> dict[str, Column]:
    """The covariate; or its least and greatest value in each unit, to see that a unit has only one.

    A value that is repeated on each of a unit's rows must not be summed as the metric is: the arm may change the
    number of rows, and the covariate would then carry the effect away.
    """
    if metric.covariate_per_unit and not design.table.unit:
        raise TailboundError(
            "The covariate is to be pooled by unit, but none is named.", Remedy("To name it", unit=...)
        )
    is_settled = metric.covariate_per_unit or not design.table.unit
    poolings = {COVARIATE: metric.covariate_per_unit} if is_settled else {COVARIATE: "min", _GREATEST: "max"}
    support = UNBOUNDED if metric.covariate_tail is None else metric.covariate_tail.support
    return {name: Column(metric.covariate, each, metric.nan_policy, support) for name, each in poolings.items()}


def _rows(metric: "Mean", columns: Mapping[str, Values] | Sample) -> CovariateRows:
    if _GREATEST in columns and not np.array_equal(columns[COVARIATE].array, columns[_GREATEST].array):
        raise TailboundError(
            f"The covariate {metric.covariate!r} differs between the rows of one unit.",
            Remedy("If each row holds a part of the unit's total from before assignment", covariate_per_unit="sum"),
        )
    if not columns[VALUE].n:
        raise TailboundError("A group has no row with both a value and a covariate.")
    return CovariateRows(columns[VALUE].array, columns[COVARIATE].array)


def estimator(metric: "Mean", groups: Groups, design: Design) -> Estimator:
    baseline = groups.baseline
    assert baseline is not None
    tail = tail_of(metric.tail, groups.everyone, VALUE)

    @cache
    def arms(sample: Sample) -> AdjustedArms:
        shares = groups.shares(sample)
        a, b = ([_rows(metric, each.strata[label]) for label in shares] for each in (baseline, sample))
        return AdjustedArms.of(
            a,
            b,
            [*shares.values()],
            slope=metric.slope,
            history=None if baseline.history is None else _rows(metric, baseline.history),
            covariate_tail=metric.covariate_tail if isinstance(metric.covariate_tail, Tail) else None,
            seed=design.seed,
        )

    def estimate(sample: Sample, delta: float, side: Side) -> Interval:
        return compare_adjusted_arms(arms(sample), tail, delta, side=side, scale=metric.narrowest)

    return estimate
