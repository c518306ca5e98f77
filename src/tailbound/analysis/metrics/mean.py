"""The mean of a column: for one group, between groups, adjusted by a covariate, or in pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal

import numpy as np

from ...assumptions import Tail, require_tail
from ...core import checks
from ...core.arrays import Floats
from ...core.errors import Remedy, TailboundError
from ...inference.comparison.independent import compare
from ...inference.comparison.live.experiment import ExperimentMonitor
from ...inference.comparison.two_sample import Comparison
from ...inference.fixed.mean import mean_interval
from ...inference.interval import Interval
from ...tables.table import Table
from ..design import Design
from ..gathering import Need
from ..lines import Line
from . import adjusted, pairs
from .base import PER_UNIT, Assumed, Group, Metric, PerUnit, require_assumed, require_column
from .fitted import Unstated


@dataclass(frozen=True, eq=False)
class Mean(Metric):
    """The mean of a column, as a metric for `analyze`.

    Parameters
    ----------
    column : str, or a pair of them
        A column's name, a dotted path into nested values, or a DuckDB expression such as ``"usd > 0"``. A pair
        (old, new) compares two columns that were measured on the same rows.
    tail : Tail or Fitted
        The assumption on one value, which is a unit's if the table has units.
    covariate : str, optional
        A column measured before assignment, which narrows a comparison of groups.
    covariate_tail : Tail or Fitted, optional
        The assumption on the covariate. By default it is `tail`.
    covariate_per_unit : {"sum", "mean", "min", "max"}, optional
        How to pool a covariate that varies within a unit. Rows that came after assignment must not affect it.
    slope : float, optional
        How much the column rises with the covariate. By default it comes from the history of a `Fitted`, or else from
        a few units that are then left out.
    difference_tail : Tail, optional
        For pairs, a tighter assumption on new minus old.
    method : {"best", "betting"}
        As in `mean_interval`, for the interval of one group.
    per_unit : {"sum", "mean", "min", "max", "one"}, optional
        How to make one value of a unit's rows; "one" picks a row at random.
    nan_policy : {"raise", "omit"}
        "omit" leaves out and counts the rows that lack a value, for this metric only.
    scale : {"absolute", "relative"}, optional
        Whether the difference or the relative change is made narrowest. By default it is that of the gate.
    require_below, require_above : float or str, optional
        A gate. In a comparison it may be a percentage of the baseline, such as "5%".
    delta_share : float, optional
        This metric's fraction of the readout's delta. Metrics without one share the rest equally.

    Raises
    ------
    TailboundError
        If an option is not valid, or does not go with another.

    Examples
    --------
    >>> import tailbound as tb
    >>> table = {"variant": ["A", "B"] * 500, "usd": [0, 3, 2, 0, 0, 4, 0, 1, 5, 6] * 100}
    >>> bought = tb.Mean("usd > 0", tb.Bounded(0, 1), require_above="10%")
    >>> tb.analyze(table, bought, by="variant", baseline="A").passed
    True
    """

    column: str | tuple[str, str]
    tail: Assumed = field(default_factory=Unstated)
    _: KW_ONLY
    covariate: str | None = None
    covariate_tail: Assumed | None = None
    covariate_per_unit: PerUnit | None = None
    slope: float | None = None
    difference_tail: Tail | None = None
    method: Literal["best", "betting"] = "best"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.column, str) and not (isinstance(self.column, Sequence) and len(self.column) == 2):
            checks.refuse("column", self.column, "a column's name, an expression, or a pair of those")
        for column in [*self._columns, *filter(None, [self.covariate])]:
            require_column("column", column)
        if len(set(self._columns)) < len(self._columns):
            raise TailboundError(f"The column {self.column[0]!r} is named twice. A pair needs two columns.")
        for name, assumed in (("tail", self.tail), ("covariate_tail", self.covariate_tail or self.tail)):
            require_assumed(assumed, name)
        if self.difference_tail is not None:
            require_tail(self.difference_tail, "difference_tail")
        checks.one_of("method", self.method, ("best", "betting"))
        checks.one_of("covariate_per_unit", self.covariate_per_unit or "sum", PER_UNIT)
        if self.slope is not None:
            checks.finite("slope", self.slope)
        if self.covariate is None and (self.slope, self.covariate_tail, self.covariate_per_unit) != (None,) * 3:
            raise TailboundError("There is no covariate to describe.", Remedy("To name one", covariate=...))

    @property
    def _columns(self) -> tuple[str, ...]:
        return (self.column,) if isinstance(self.column, str) else tuple(self.column)

    @property
    def _is_pair(self) -> bool:
        return len(self._columns) == 2

    @property
    def name(self) -> str:
        """What a readout calls the metric, unless it is given a name."""
        return " - ".join(reversed(self._columns))

    @property
    def assumptions(self) -> Sequence[Assumed]:
        """The assumptions that it rests on."""
        return self.tail, self.covariate_tail or self.tail

    def compares(self, design: Design) -> bool:
        return design.compares or self._is_pair

    def in_pairs(self, design: Design) -> bool:
        return bool(design.pair_on) or self._is_pair

    def need(self, table: Table, design: Design) -> Need:
        in_pairs = self.in_pairs(design)
        if self._is_pair and design.compares:
            raise TailboundError("A pair of columns is a comparison already. Leave out the baseline.")
        if self.difference_tail is not None and not in_pairs:
            raise TailboundError(
                "An assumption on differences is about pairs, and there are none.",
                Remedy("To match the groups' rows by a key", pair_on=...),
            )
        if self.method != "best" and (self.compares(design) or design.drift):
            raise TailboundError(f"The method {self.method!r} is for the plain interval of one group. Leave it out.")
        columns = tuple(self._column(column, table, design, self.tail) for column in self._columns)
        if self.covariate is not None:
            if in_pairs or design.drift or not design.compares:
                raise TailboundError(
                    "A covariate is for a comparison of separate groups at one look, and this is not one. Leave it out."
                )
            return Need((*columns, *adjusted.covariate_columns(self, table)), held=True)
        if self._is_pair:
            return Need(columns, held=design.drift or self.narrowest == "relative", with_difference=True)
        return Need(columns, held=design.drift, with_places=design.drift and design.compares and not in_pairs)

    def quantity(self, table: Table, design: Design) -> str:
        if self._is_pair:
            return f"the mean of {self._pooled('each column', table, design)}" if self.per_unit else "the mean"
        return f"the mean of {self._value(self._columns[0], table, design)}"

    def allows_drift(self, design: Design) -> bool:
        return self.covariate is None and (bool(design.pair_on) or not design.compares)

    def decisive(self, columns: Sequence[Floats]) -> Floats:
        return pairs.residuals(columns[0], columns[1], self.narrowest) if self._is_pair else columns[0]

    def decisive_lines(self, group: Group) -> list[Line]:
        return [pairs.decisive_line(group, self.narrowest)] if self._is_pair else group.lines[:2]

    def own_tail(self, group: Group) -> Tail:
        return group.tail(self.tail, 0, group.name)

    def of_group(self, group: Group, delta: float, design: Design) -> Interval:
        if self._is_pair:
            old, new = self._columns
            tails = group.tail(self.tail, 0, repr(old)), group.tail(self.tail, 1, repr(new))
            return replace(pairs.compare_lines(self, group, tails, delta, design), labels=(old, new))
        (line,), tail = group.lines, self.own_tail(group)
        if design.drift:
            return replace(mean_interval(line.values, tail, delta, side=design.side, drift=True), omitted=line.omitted)
        return mean_interval(line.summary, tail, delta, side=design.side, method=self.method)

    def between(self, a: Group, b: Group, delta: float, design: Design) -> Comparison:
        if self.covariate is not None:
            return adjusted.compare_groups(self, a, b, delta, design)
        summaries, tails = (a.lines[0].summary, b.lines[0].summary), (self.own_tail(a), self.own_tail(b))
        return compare(*summaries, tails, delta, side=design.side, scale=self.narrowest)

    def between_pairs(self, a: Group, b: Group, delta: float, design: Design) -> Comparison:
        (old,), (new,) = a.lines, b.lines
        both = Group(b.name, [old, new, Line(new.values - old.values, new.omitted)], evidence=b.evidence)
        return pairs.compare_lines(self, both, (self.own_tail(a), self.own_tail(b)), delta, design)

    def between_drifting(
        self, groups: Mapping[str, Group], baseline: str, shares: Mapping[str, float], delta: float, design: Design
    ) -> dict[str, Comparison]:
        # Every arm's outcomes must obey one assumption about one centre, so it is fitted on them all.
        everyone = Group("all groups", [Line(np.concatenate([each.lines[0].values for each in groups.values()]))])
        if groups[baseline].history is not None:
            # Groups that the history lacks all have its one line.
            lines = dict.fromkeys(each.history[0] for each in groups.values() if each.history)
            everyone.history = [Line(np.concatenate([line.values for line in lines]))]
        monitor = ExperimentMonitor(self.own_tail(everyone), shares, delta, baseline=baseline, side=design.side)
        arms = np.repeat([monitor.labels.index(name) for name in groups], [each.lines[0].n for each in groups.values()])
        order = np.concatenate([each.lines[1].values for each in groups.values()]).argsort(kind="stable")
        monitor.update_indexed(everyone.lines[0].values[order], arms[order])
        groups[baseline].evidence.update(everyone.evidence)
        return {
            name: replace(result, omitted=groups[baseline].lines[0].omitted + groups[name].lines[0].omitted)
            for name, result in monitor.comparisons.items()
        }
