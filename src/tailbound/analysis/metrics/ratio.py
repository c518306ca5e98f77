"""The ratio of two columns' means over units."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from ...assumptions import Tail
from ...core.arrays import Floats
from ...core.errors import Remedy, TailboundError
from ...inference.comparison.paired.ratios import compare_paired_ratios
from ...inference.comparison.ratio.intervals import compare_ratios, ratio_interval
from ...inference.comparison.two_sample import Comparison
from ...inference.interval import Interval
from ...tables.table import Table
from ..design import Design
from ..gathering import Need
from ..lines import Line
from .base import Assumed, Group, Metric, PerUnit, require_assumed, require_column, unit_text
from .fitted import Fitted, Unstated
from .pairs import residuals


@dataclass(frozen=True, eq=False)
class Ratio(Metric):
    """The total of one column over the total of another, such as revenue per order, as a metric for `analyze`.

    Use it where the things counted (orders) are not the independent units (users). Each unit gives one numerator and
    one denominator. Groups can be compared in pairs if each pair has one denominator, such as a document's length.

    Parameters
    ----------
    numerator, denominator : str
        Columns or expressions. The denominator's mean must be above 0.
    tail : Tail or Fitted
        The assumption on a unit's numerator.
    denominator_tail : Tail or Fitted, optional
        The assumption on its denominator. It may be left out if `tail` is `Fitted`.
    per_unit : {"sum", "mean", "min", "max", "one"}, optional
        How to pool a unit's rows, in both columns. By default they are summed.
    nan_policy, scale, require_below, require_above, delta_share
        As for `Mean`.

    Raises
    ------
    TailboundError
        If an assumption is missing, or an option is not valid.

    Examples
    --------
    >>> import tailbound as tb
    >>> users = {"clicks": [0, 1, 2, 1] * 250, "views": [1, 4, 8, 3] * 250}
    >>> rate = tb.Ratio("clicks", "views", tb.Bounded(0, 10), denominator_tail=tb.Bounded(0, 10))
    >>> tb.analyze(users, rate).get().estimate
    0.25
    """

    numerator: str
    denominator: str
    tail: Assumed = field(default_factory=Unstated)
    _: KW_ONLY
    denominator_tail: Assumed | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_column("numerator", self.numerator)
        require_column("denominator", self.denominator)
        require_assumed(self.tail, "tail")
        if self.denominator_tail is None and not isinstance(self.tail, Fitted):
            raise TailboundError(
                f"A ratio needs an assumption on its denominator {self.denominator!r} too.",
                Remedy("To state or fit one", denominator_tail=...),
            )
        require_assumed(self.assumptions[1], "denominator_tail")

    @property
    def name(self) -> str:
        """What a readout calls the metric, unless it is given a name."""
        return f"{self.numerator} per {self.denominator}"

    @property
    def assumptions(self) -> Sequence[Assumed]:
        """The assumptions on the numerator and the denominator."""
        if self.denominator_tail is None and isinstance(self.tail, Fitted):
            return self.tail, self.tail.without_ends()
        return self.tail, self.denominator_tail or self.tail

    def pooling_remedies(self, unit: Any) -> list[Remedy]:
        return [Remedy("For the same ratio, with the rows of each unit taken together", unit=unit)]

    def _pooling(self, table: Table, design: Design, default: PerUnit | None = "sum") -> PerUnit | None:
        return super()._pooling(table, design, default)

    def need(self, table: Table, design: Design) -> Need:
        if design.drift:
            self._cannot("be bounded under drift")
        columns = zip((self.numerator, self.denominator), self.assumptions, strict=True)
        return Need(tuple(self._column(column, table, design, assumed) for column, assumed in columns), held=True)

    def quantity(self, table: Table, design: Design) -> str:
        pooled = (
            "" if self.per_unit in (None, "sum") else f" (the {self.per_unit} per {unit_text(table, design)} of each)"
        )
        return f"the total {table.resolve(self.numerator)!r} over the total {table.resolve(self.denominator)!r}{pooled}"

    def allows_drift(self, design: Design) -> bool:
        return False

    def decisive(self, columns: Sequence[Floats]) -> Floats:
        return residuals(columns[1], columns[0], "relative")

    def decisive_lines(self, group: Group) -> list[Line]:
        return [Line(self.decisive([line.values for line in group.lines]))]

    def _tails(self, group: Group) -> tuple[Tail, Tail, Tail | None]:
        """The assumptions on the numerator, on the denominator and, if they are fitted, on N − r·D."""
        above, below = self.assumptions
        numerator = group.tail(above, 0, f"{self.numerator!r} in {group.name}")
        denominator = group.tail(below, 1, f"{self.denominator!r} in {group.name}")
        if not isinstance(above, Fitted):
            return numerator, denominator, None
        residual = group.derived(lambda lines: self.decisive([line.values for line in lines]))
        subject = f"{self.numerator!r} less the ratio times {self.denominator!r} in {group.name}"
        return numerator, denominator, residual.tail(above.without_ends(), 0, subject)

    def of_group(self, group: Group, delta: float, design: Design) -> Interval:
        numerator, denominator, residual = self._tails(group)
        above, below = group.lines
        result = ratio_interval(
            above.values,
            below.values,
            numerator,
            denominator,
            delta,
            side=design.side,
            residual_tail=residual,
        )
        return replace(result, omitted=group.lines[0].omitted)

    def between(self, a: Group, b: Group, delta: float, design: Design) -> Comparison:
        (numerator_a, denominator_a, residual_a), (numerator_b, denominator_b, residual_b) = map(self._tails, (a, b))
        result = compare_ratios(
            (a.lines[0].values, a.lines[1].values),
            (b.lines[0].values, b.lines[1].values),
            (numerator_a, numerator_b),
            (denominator_a, denominator_b),
            delta,
            side=design.side,
            scale=self.narrowest,
            residual_tail=None if residual_a is None or residual_b is None else (residual_a, residual_b),
        )
        return replace(result, omitted=a.lines[0].omitted + b.lines[0].omitted)

    def between_pairs(self, a: Group, b: Group, delta: float, design: Design) -> Comparison:
        above, below = self.assumptions
        (old, denominators), (new, others) = ([line.values for line in group.lines] for group in (a, b))
        tails = a.tail(above, 0, f"{self.numerator!r} in {a.name}"), b.tail(above, 0, f"{self.numerator!r} in {b.name}")
        residual = None
        # A history's rows are not in pairs, so there the columns' assumptions serve for the residual.
        if isinstance(above, Fitted) and above.history is None:
            changes = Group(b.name, [Line(self.decisive([new - old, denominators]))], evidence=b.evidence)
            residual = changes.tail(above.without_ends(), 0, f"the residual of the difference in {b.name}")
        result = compare_paired_ratios(
            (old, denominators),
            (new, others),
            tails,
            a.tail(below, 1, f"{self.denominator!r} in {a.name}"),
            delta,
            side=design.side,
            scale=self.narrowest,
            residual_tail=residual,
        )
        return replace(result, omitted=a.lines[0].omitted)
