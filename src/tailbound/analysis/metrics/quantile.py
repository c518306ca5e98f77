"""A quantile of a column, which needs no assumption on its tail."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from ...assumptions import Bounded
from ...core import checks
from ...core.arrays import Floats
from ...core.checks import Side
from ...core.errors import Remedy, TailboundError
from ...core.text import exact
from ...inference.comparison.quantile.difference import compare_order_statistics
from ...inference.fixed.mean import mean_interval
from ...inference.fixed.quantile import order_statistic_interval
from ...inference.interval import Interval
from ...tables.batch import Column
from ..design import Contrast, Design
from ..gates import Gate
from ..samples.needs import VALUE, WEIGHT, Needs
from ..samples.sample import Groups, Sample
from . import unit_quantiles
from .assumed import Assumed, history_of, is_open, require_assumed
from .base import Estimator, Metric
from .columns import cannot, pooled_text, pooling, refuse_strata, require_column


@dataclass(frozen=True, eq=False)
class Quantile(Metric):
    """A quantile of a column, such as the median or p99, as a metric for `analyze`. It needs no assumption on the tail.

    With `drift=True` it needs a gate, and answers by the share of rows beyond the gate's limit.

    Parameters
    ----------
    column : str
        A column's name, a dotted path into nested values, or a DuckDB expression.
    q : float
        Which quantile: 0.5 is the median, and 0.99 is p99.
    per_unit : {"one", "all", "sum", "mean", "min", "max"}, optional
        "one" is a quantile of rows in which each unit counts the same, however many rows it has. With "all" every row
        counts the same, as in the p95 of requests. The others give a quantile of the units' sums, means or extremes.
        The default is "one", but is refused where the quantile of all rows plainly differs.
    row_weight : str, optional
        A column with each row's weight, such as the inverse of its chance to be logged.
    size_tail : Tail or Fitted, optional
        With "all" or `row_weight`, the assumption on a unit's number of rows, or on its whole weight, such as
        ``Bounded(1, 300)``. With blocks, it is on a block's total. Without it, one is fitted and the result is
        estimated, not guaranteed.
    nan_policy, scale, require_below, require_above, delta_share
        As for `Mean`.

    Raises
    ------
    TailboundError
        If `q` is not between 0 and 1, or another option is not valid.

    Examples
    --------
    >>> import tailbound as tb
    >>> tb.analyze({"ms": range(1, 1001)}, tb.Quantile("ms", 0.99)).get().high
    997.0
    """

    column: str
    q: float
    _: KW_ONLY
    row_weight: str | None = None
    size_tail: Assumed | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_column("column", self.column)
        checks.probability("q", self.q, 0.99)
        if self.row_weight is not None:
            require_column("row_weight", self.row_weight)
            checks.one_of("With row_weight, per_unit", self.per_unit or "all", ("all", "one"))
        if self.size_tail is not None:
            require_assumed(self.size_tail, "size_tail")
            if is_open(self.size_tail):
                raise TailboundError("size_tail needs a ceiling on a unit's rows or weight, as in Bounded(1, 300).")
            if not self.counts_every_row:
                raise TailboundError(
                    "size_tail describes a unit's rows or weight, which matter only where every row counts.",
                    Remedy("For a quantile of all rows", per_unit="all"),
                )

    @property
    def name(self) -> str:
        """What a readout calls the metric, unless it is given a name."""
        return self.column

    @property
    def counts_every_row(self) -> bool:
        """Whether a unit counts by its rows or their weights."""
        return self.per_unit == "all" or (self.row_weight is not None and self.per_unit is None)

    def needs(self, design: Design) -> Needs:
        """The columns that `analyze` reads for it."""
        self._refuse_what_it_cannot_serve(design)
        per_unit = pooling(self, design, "all" if self.counts_every_row else "one")
        kept = "all" if per_unit == "one" else per_unit
        columns = {VALUE: Column(self.column, kept, self.nan_policy)}
        if self.row_weight is not None:
            columns[WEIGHT] = Column(self.row_weight, kept, self.nan_policy)
        may_drift = design.contrast is Contrast.SINGLE and not self.counts_every_row
        return Needs(
            columns=columns,
            quantity=self._quantity(per_unit, design),
            held=True,
            q=self.q,
            pooling=_pooling,
            # Under drift a quantile is answered only against a limit.
            drift=None if not may_drift else {} if self.gate.is_set else {"require_below": ...},
            gate=self._gate_on_a_share() if design.drifts else None,
            history=history_of(self.name, self.size_tail),
            follows_from_assignment=True,
        )

    def estimator(self, groups: Groups, design: Design) -> Estimator:
        """What `analyze` applies to each group."""
        if design.drifts:
            return self._share_beyond_the_limit
        if self.row_weight is not None or design.table.block or groups.everyone[0][VALUE].rows is not None:
            return unit_quantiles.estimator(self, groups, design)

        def estimate(sample: Sample, delta: float, side: Side) -> Interval:
            if groups.baseline is None:
                return order_statistic_interval(_values_of(sample), self.q, delta, side)
            return compare_order_statistics(_values_of(groups.baseline), _values_of(sample), self.q, delta, side)

        return estimate

    def _refuse_what_it_cannot_serve(self, design: Design) -> None:
        refuse_strata(self, design)
        if design.pair_on:
            cannot(self, "be compared in pairs")
        if design.table.block and history_of(self.name, self.size_tail) is not None:
            raise TailboundError(
                "A history gives its blocks' means, but size_tail describes a block's total.",
                Remedy("To state the range of that total, or fit it on the data", size_tail=...),
            )
        if design.drifts and (design.contrast is Contrast.GROUPS or self.counts_every_row):
            cannot(self, "be compared or weighted under drift")
        if design.drifts and len(self.gate.requirements) != 1:
            raise TailboundError(
                "Under drift there is no one quantile, but the share of rows beyond one limit can be bounded.",
                Remedy("To show that the quantile is below a limit", require_below=...),
                Remedy("To show that it is above one", require_above=...),
            )

    def _quantity(self, per_unit: str | None, design: Design) -> str:
        value = repr(design.table.resolve(self.column))
        if per_unit not in ("one", "all"):
            value = pooled_text(value, per_unit, design)
        counting = "" if self.row_weight is None else f" weighted by {design.table.resolve(self.row_weight)!r}"
        if per_unit in ("one", "all"):
            counting += f" (each {design.unit_text} counting the same)" if per_unit == "one" else " over all rows"
        if not design.drifts:
            return f"the {exact(self.q)} quantile of {value}{counting}"
        (requirement,) = self.gate.requirements
        beyond = "at least" if requirement.direction == "below" else "above"
        return f"the chance that {value} is {beyond} {requirement.text}{counting}"

    def _gate_on_a_share(self) -> Gate:
        """The quantile is below x if fewer than 1 − q of the rows reach x, and above x if more than that pass x."""
        (requirement,) = self.gate.requirements
        share = f"a share of {1 - self.q:.10g}, for a {exact(self.q)} quantile {self.gate.wanted}"
        return Gate((requirement._replace(limit=1 - self.q, text=share),))

    def _share_beyond_the_limit(self, sample: Sample, delta: float, side: Side) -> Interval:
        (requirement,), rows = self.gate.requirements, unit_quantiles.unit_rows(sample)
        beyond = (np.greater_equal if requirement.direction == "below" else np.greater)(rows.values, requirement.limit)
        starts = rows.sizes.cumsum() - rows.sizes
        shares = np.add.reduceat(beyond * unit_quantiles.shares_of_their_units(rows), starts)
        # That range is no assumption on the column.
        return replace(mean_interval(shares.clip(0, 1), Bounded(0, 1), delta, side=side, drift=True), tail=None)


def _values_of(sample: Sample) -> Floats:
    if not sample.n:
        raise TailboundError(f"There is no value for {sample.name}, and a quantile needs at least one.")
    return sample[VALUE].array


def _pooling(unit: Any) -> list[Remedy]:
    return [
        Remedy(
            "For the quantile with each unit counting the same, however many rows it has", unit=unit, per_unit="one"
        ),
        Remedy("For the quantile of all rows", unit=unit, per_unit="all"),
    ]
