"""The factor by which a change multiplies every value. Proof: docs/proofs/shift.md."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.checks import Side
from ...core.errors import Remedy, TailboundError
from ...inference.comparison.shift.interval import ShiftComparison, compare_shift
from ...inference.comparison.shift.rounding import half_steps, half_tick
from ...inference.comparison.two_sample import Scale
from ...tables.batch import Column
from ..design import Contrast, Design
from ..samples.needs import VALUE, Needs
from ..samples.sample import Groups, Sample, Values
from .base import Estimator, Metric
from .columns import cannot, pooled_text, pooling, refuse_strata, require_column


@dataclass(frozen=True, eq=False)
class Shift(Metric):
    """The relative change in a column, if the change multiplies every value by one factor, as it does for timings.

    It gives the exact interval of the Mann–Whitney test, which needs no assumption on the tail, and as few as four
    values in each group. It cannot see a change in only a few of the values: for that, compare means or a high
    `Quantile`. Rounded values are widened by half their last digit, or half a clock's tick.

    Parameters
    ----------
    column : str
        A column's name, a dotted path into nested values, or a DuckDB expression. No value may be negative.
    per_unit : {"sum", "mean", "min", "max"}, optional
        How a unit's rows become one value. By default, it is their median.
    nan_policy, scale, require_below, require_above, delta_share
        As for `Mean`. A difference is what the factor does to the baseline's median.

    Raises
    ------
    TailboundError
        If an option is not valid.

    Examples
    --------
    >>> import tailbound as tb
    >>> runs = {"build": ["old"] * 5 + ["new"] * 5, "ms": [10.1, 10.4, 9.9, 10.0, 10.2, 13.1, 12.8, 13.3, 13.0, 13.6]}
    >>> tb.analyze(runs, tb.Shift("ms", require_below="5%"), by="build", baseline="old").passed
    False
    """

    column: str

    def __post_init__(self) -> None:
        super().__post_init__()
        require_column("column", self.column)

    @property
    def name(self) -> str:
        """What a readout calls the metric, unless it is given a name."""
        return self.column

    @property
    def narrowest(self) -> Scale:
        """Both scales come from one interval, and the factor is the one to show."""
        return self.scale or "relative"

    def needs(self, design: Design) -> Needs:
        """The column that `analyze` reads for it."""
        refuse_strata(self, design)
        if design.contrast is Contrast.SINGLE:
            raise TailboundError("A shift needs a baseline.", Remedy("To compare groups", by=..., baseline=...))
        if design.pair_on or design.drifts:
            cannot(self, "be compared in pairs or under drift")
        per_unit = pooling(self, design, "all")
        per_unit = "all" if per_unit == "one" else per_unit
        value = repr(design.table.resolve(self.column))
        if per_unit == "all":
            value = f"the median {value} per {design.unit_text}"
        return Needs(
            columns={VALUE: Column(self.column, per_unit, self.nan_policy)},
            quantity=value if per_unit == "all" else pooled_text(value, per_unit, design),
            held=True,
            pooling=_pooling,
        )

    def estimator(self, groups: Groups, design: Design) -> Estimator:
        """What `analyze` applies to each group."""

        def estimate(sample: Sample, delta: float, side: Side) -> ShiftComparison:
            assert groups.baseline is not None
            return self._compare(groups.baseline[VALUE], sample[VALUE], delta, side)

        return estimate

    def _half_steps(self, values: Floats, other: Floats) -> Floats:
        """The two sides may have been printed with different digits."""
        return np.maximum(half_steps(values, None), half_tick(values, other))

    def _compare(self, old: Values, new: Values, delta: float, side: Side) -> ShiftComparison:
        a, b = rows_of(old), rows_of(new)
        if not (len(a) and len(b)) or min(a.min(), b.min()) < 0:
            raise TailboundError(
                f"A factor needs values of {self.name!r} in both groups, and none that is negative.",
                Remedy("Compare their medians or their means instead"),
            )
        # A median is off by no more than the most that any of its rows is.
        slack = np.concatenate([_most_by_unit(old, self._half_steps(a, b)), _most_by_unit(new, self._half_steps(b, a))])
        return compare_shift(runs_of(old), runs_of(new), delta, side, slack=slack)


def rows_of(column: Values) -> Floats:
    return column.array if column.rows is None else column.rows.values


def runs_of(column: Values) -> Floats:
    """One value for each unit: the median of its rows, if those were kept."""
    if column.rows is None:
        return column.array
    values, sizes = column.rows
    if sizes.min() == sizes.max():
        return np.median(values.reshape(len(sizes), -1), axis=1)
    ordered, starts = values[np.lexsort((values, np.arange(len(sizes)).repeat(sizes)))], sizes.cumsum() - sizes
    return (ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2


def _most_by_unit(column: Values, of_rows: Floats) -> Floats:
    if column.rows is None:
        return of_rows
    return np.maximum.reduceat(of_rows, column.rows.sizes.cumsum() - column.rows.sizes)


def _pooling(unit: Any) -> list[Remedy]:
    return [Remedy("For the change in each unit's median", unit=unit)]
