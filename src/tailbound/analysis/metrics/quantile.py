"""A quantile of a column, which needs no assumption."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...assumptions import Bounded
from ...core import checks
from ...core.errors import Remedy, TailboundError
from ...core.text import exact
from ...guards.order.trace import rows_beyond
from ...inference.comparison.quantile.difference import compare_quantiles
from ...inference.comparison.two_sample import Comparison
from ...inference.fixed.mean import mean_interval
from ...inference.fixed.quantile import quantile_interval
from ...inference.interval import Interval
from ...tables.table import Table
from ..design import Design
from ..gates import Gate
from ..gathering import Need
from ..lines import Line
from .base import Group, Metric, PerUnit, require_column


@dataclass(frozen=True, eq=False)
class Quantile(Metric):
    """A quantile of a column, such as the median or p99, as a metric for `analyze`. It needs no assumption.

    With `drift=True` it needs a gate, and answers by the share of rows beyond the gate's limit.

    Parameters
    ----------
    column : str
        A column's name, a dotted path into nested values, or a DuckDB expression.
    q : float
        Which quantile: 0.5 is the median, and 0.99 is p99.
    per_unit : {"one", "sum", "mean", "min", "max"}, optional
        By default one row of each unit is picked at random, for a quantile of rows in which each unit counts the same.
        The others give a quantile of the units' sums, means or extremes.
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

    def __post_init__(self) -> None:
        super().__post_init__()
        require_column("column", self.column)
        checks.probability("q", self.q, 0.99)

    @property
    def name(self) -> str:
        """What a readout calls the metric, unless it is given a name."""
        return self.column

    def pooling_remedies(self, unit: Any) -> list[Remedy]:
        return [
            Remedy(
                "For the quantile of rows, with each unit counting the same however many it has",
                unit=unit,
                per_unit="one",
            )
        ]

    def _pooling(self, table: Table, design: Design, default: PerUnit | None = "one") -> PerUnit | None:
        return super()._pooling(table, design, default)

    def need(self, table: Table, design: Design) -> Need:
        if design.pair_on:
            self._cannot("be compared in pairs")
        if design.drift and design.compares:
            self._cannot("be compared under drift")
        if design.drift and len(self.gate.requirements) != 1:
            raise TailboundError(
                "Under drift there is no one quantile, but the share of rows beyond one limit can be bounded.",
                Remedy("To show that the quantile is below a limit", require_below=...),
                Remedy("To show that it is above one", require_above=...),
            )
        # A quantile of averages is another number, so a block stands by one of its rows.
        return Need((self._column(self.column, table, design, per_block="one"),), held=True)

    def gate_under(self, design: Design) -> Gate:
        if not design.drift:
            return super().gate_under(design)
        # The quantile is below x if fewer than 1 − q of the rows reach x, and above x if more than that pass x.
        (requirement,) = self.gate.requirements
        share = f"a share of {1 - self.q:.10g}, for a {exact(self.q)} quantile {self.gate.wanted}"
        return Gate((requirement._replace(limit=1 - self.q, text=share),))

    def quantity(self, table: Table, design: Design) -> str:
        value = self._value(self.column, table, design)
        if not design.drift:
            return f"the {exact(self.q)} quantile of {value}"
        (requirement,) = self.gate.requirements
        beyond = "at least" if requirement.direction == "below" else "above"
        return f"the chance that {value} is {beyond} {requirement.text}"

    def decisive_lines(self, group: Group) -> list[Line]:
        # Slow spells can bunch the rows beyond a high quantile, and leave the rest in no order.
        (line,) = group.lines
        if line.order.is_sorted:
            return [line]
        estimate = np.quantile(line.values, self.q, method="inverted_cdf")
        return [line, Line(rows_beyond(line.values, estimate))]

    def of_group(self, group: Group, delta: float, design: Design) -> Interval:
        (line,) = group.lines
        if design.drift:
            (requirement,) = self.gate.requirements
            beyond = (np.greater_equal if requirement.direction == "below" else np.greater)(
                line.values, requirement.limit
            )
            share = mean_interval(beyond, Bounded(0, 1), delta, side=design.side, drift=True)
            # That range is no assumption on the column.
            return replace(share, tail=None, omitted=line.omitted)
        result = quantile_interval(line.values, self.q, delta, side=design.side, independent=True)
        return replace(result, omitted=line.omitted)

    def between(self, a: Group, b: Group, delta: float, design: Design) -> Comparison:
        (old,), (new,) = a.lines, b.lines
        result = compare_quantiles(old.values, new.values, self.q, delta, side=design.side, independent=True)
        return replace(result, omitted=old.omitted + new.omitted)
