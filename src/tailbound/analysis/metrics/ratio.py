"""The ratio of two columns' means over units."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from ...assumptions import Bounded, Tail
from ...core.checks import Side
from ...core.errors import Remedy, TailboundError
from ...guards.premises import Randomised
from ...inference.comparison.paired.ratios import compare_paired_ratios
from ...inference.comparison.ratio.empty_units import ALIKE_UNITS, without_empty_units
from ...inference.comparison.ratio.intervals import compare_ratios, ratio_interval
from ...inference.interval import Interval
from ...tables.batch import Column
from ..design import Contrast, Design
from ..samples.needs import DENOMINATOR, DIFFERENCE, VALUE, Needs, old, residuals
from ..samples.sample import Groups, Sample, Values
from .assumed import (
    OPEN,
    Assumed,
    Fitted,
    allowed_range,
    cap_of,
    history_of,
    is_open,
    no_assumption,
    require_assumed,
    tail_of,
)
from .base import Estimator, Metric
from .columns import cannot, one_value_of_each, refuse_strata, require_column

_RESIDUAL = "residual"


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
        The assumption on a unit's numerator. `Capped` caps the numerator alone.
    denominator_tail : Tail or Fitted, optional
        The assumption on its denominator. It may be left out if `tail` is `Fitted`.
    per_unit : {"sum", "mean", "min", "max"}, optional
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
    tail: Assumed = OPEN
    _: KW_ONLY
    denominator_tail: Assumed | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_column("numerator", self.numerator)
        require_column("denominator", self.denominator)
        require_assumed(self.tail, "tail")
        if self.denominator_tail is not None:
            require_assumed(self.denominator_tail, "denominator_tail")
        if is_open(self.denominator_tail) or cap_of(self.denominator_tail or OPEN) is not None:
            raise TailboundError("The assumption on a denominator is a range, a tail or a fit, and never a cap.")
        if self.denominator_tail is None and not (isinstance(self.tail, Fitted) or is_open(self.tail)):
            raise TailboundError(
                f"A ratio needs an assumption on its denominator {self.denominator!r} too.",
                Remedy("If a unit's has a known range, as in bounded:low=0,high=50", denominator_tail=...),
                Remedy("For a result that is estimated, not guaranteed", denominator_tail="fit"),
            )

    @property
    def name(self) -> str:
        """What a readout calls the metric, unless it is given a name."""
        return f"{self.numerator} per {self.denominator}"

    @property
    def _below(self) -> Assumed:
        return self.denominator_tail or (self.tail.without_ends() if isinstance(self.tail, Fitted) else OPEN)

    def _drops_empty_units(self, design: Design) -> bool:
        """A range, a cap or a fit describes the other units too, and a stated tail does not."""
        return not design.pair_on and all(isinstance(each, Bounded | Fitted) for each in (self.tail, self._below))

    def needs(self, design: Design) -> Needs:
        """The columns that `analyze` reads for it."""
        refuse_strata(self, design)
        if design.drifts:
            cannot(self, "be bounded under drift")
        per_unit, resolve = one_value_of_each(self, design, "sum"), design.table.resolve
        pooled = "" if per_unit in (None, "sum") else f" (the {per_unit} per {design.unit_text} of each)"
        is_implied = isinstance(design.premise, Randomised)
        return Needs(
            columns={
                VALUE: Column(self.numerator, per_unit, self.nan_policy, allowed_range(self.tail)),
                DENOMINATOR: Column(self.denominator, per_unit, self.nan_policy, self._below.support),
            },
            quantity=f"the total {resolve(self.numerator)!r} over the total {resolve(self.denominator)!r}{pooled}",
            held=True,
            cap=cap_of(self.tail),
            per=DENOMINATOR,
            pooling=_pooling,
            history=history_of(self.name, self.tail, self._below),
            assumes=(ALIKE_UNITS,) if self._drops_empty_units(design) and not is_implied else (),
            follows_from_assignment=True,
        )

    def estimator(self, groups: Groups, design: Design) -> Estimator:
        """What `analyze` applies to each group."""
        if is_open(self.tail):
            raise no_assumption(self.tail, (each[VALUE].summary for each in groups.everyone))
        used = groups.mapped(_without_empty_units) if self._drops_empty_units(design) else groups
        used = used.mapped(_with_residual) if isinstance(self.tail, Fitted) else used
        own = dict(zip(groups.everyone, used.everyone, strict=True))
        if design.contrast is Contrast.PAIRS:
            return lambda sample, delta, side: self._in_pairs(own[sample], delta, side)
        shared = None if used.baseline is None else self._tails(used.everyone)
        baselines = [] if groups.baseline is None else [groups.baseline]

        def estimate(sample: Sample, delta: float, side: Side) -> Interval:
            above, below, residual = shared or self._tails([own[sample]])
            *a, b = ((own[each][VALUE].array, own[each][DENOMINATOR].array) for each in [*baselines, sample])
            if not a:
                return replace(ratio_interval(*b, above, below, delta, side=side, residual_tail=residual), n=sample.n)
            result = compare_ratios(
                a[0], b, above, below, delta, side=side, scale=self.narrowest, residual_tail=residual
            )
            return replace(result, n_a=baselines[0].n, n_b=sample.n)

        return estimate

    def _tails(self, samples: list[Sample]) -> tuple[Tail, Tail, Tail | None]:
        """The assumptions on the numerator, on the denominator and, if they are fitted, on N − r·D."""
        below = tail_of(self._below, samples, DENOMINATOR, of_ratio=True)
        # A history's rows are not in pairs, so there the columns' assumptions serve for the residual.
        if not isinstance(self.tail, Fitted) or (DIFFERENCE in samples[0] and self.tail.history is not None):
            return tail_of(self.tail, samples, VALUE, old(VALUE)), below, None
        above = tail_of(self.tail, samples, VALUE, old(VALUE), of_ratio=True)
        return above, below, tail_of(self.tail.without_ends(), samples, _RESIDUAL)

    def _in_pairs(self, sample: Sample, delta: float, side: Side) -> Interval:
        above, below, residual = self._tails([sample])
        return compare_paired_ratios(
            (sample[old(VALUE)].array, sample[old(DENOMINATOR)].array),
            (sample[VALUE].array, sample[DENOMINATOR].array),
            (above, above),
            below,
            delta,
            side=side,
            scale=self.narrowest,
            residual_tail=residual,
        )


def _pooling(unit: Any) -> list[Remedy]:
    return [Remedy("For the same ratio, with the rows of each unit taken together", unit=unit)]


def _without_empty_units(columns: Mapping[str, Values]) -> Mapping[str, Values]:
    numerator, denominator = without_empty_units(columns[VALUE].array, columns[DENOMINATOR].array)
    # If every unit is empty, they all stay, and the ratio has no limits.
    return {VALUE: Values(numerator), DENOMINATOR: Values(denominator)} if len(numerator) else columns


def _with_residual(columns: Mapping[str, Values]) -> Mapping[str, Values]:
    numerator = columns[DIFFERENCE if DIFFERENCE in columns else VALUE]
    return {**columns, _RESIDUAL: Values(residuals(numerator.array, columns[DENOMINATOR].array))}
