"""The difference and the ratio of two means measured on the same items. Proof: docs/proofs/comparison.md."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ....assumptions import Difference, Tail, require_tail
from ....core import checks
from ....core.arrays import Floats
from ....core.checks import Side
from ....numerics.roots import SLACK
from ...fitting.contradiction import checked_summary
from ...fixed.mean import mean_of_summary
from ...interval import Interval
from ...open_ends import solved_with_ceilings
from ...summaries.summary import Summary, summarize_column
from ..pooled.clipping import RatioTails
from ..pooled.region import Least, Range, least_above, negated
from ..pooled.residuals import Residuals
from ..ratio.rows import RatioRows
from ..two_sample import Comparison, Limits, Scale, verdict_of

# The share of delta for the mean of a, which turns one scale into the other. It is set aside even where it goes unused.
BASELINE_SHARE = 0.02

_FIXED_NUMBER = "and the number of {pair}s was fixed in advance"
_INDEPENDENT_PAIRS = f"the {{pair}}s are independent and share one pair of means, {_FIXED_NUMBER}"
_INDEPENDENT_DIFFERENCES = f"the differences are independent and share one mean, {_FIXED_NUMBER}"


def tail_of_differences(tails: tuple[Tail, Tail], stated: Tail | None) -> Tail:
    """The assumption on b − a: the one that follows from the columns', or the stated one within its ends."""
    implied = Difference(*tails)
    return implied if stated is None else stated.within(*implied.support)


class _Pairs(NamedTuple):
    """Summaries that were checked against their assumptions."""

    a: Summary
    b: Summary
    differences: Summary
    tails: tuple[Tail, Tail]
    stated: Tail | None

    @classmethod
    def checked(
        cls, a: Summary, b: Summary, differences: Summary, tails: tuple[Tail, Tail], stated: Tail | None
    ) -> "_Pairs":
        pairs = cls(a, b, differences, tails, stated and require_tail(stated, "difference_tail"))
        checked_summary(differences if differences.n == 0 else a, pairs.tails[0], "a")
        checked_summary(b, pairs.tails[1], "b")
        checked_summary(differences, pairs.difference_tail, "b - a")
        return pairs

    @property
    def difference_tail(self) -> Tail:
        return tail_of_differences(self.tails, self.stated)

    def solved(self, engine: Callable[["_Pairs"], Comparison]) -> Comparison:
        """The engine's result, with its ceilings."""
        solve, unfitted = (partial(each._under, engine) for each in (self, self._replace(stated=None)))
        return solved_with_ceilings(solve, self.tails, (self.a, self.b), unfitted)

    def on_absolute_scale(self, delta: float, side: Side, baseline_independent: bool) -> Comparison:
        engine = partial(_compare_differences, delta, side, baseline_independent)
        # A stated assumption on the differences is enough for them, whatever is unknown of the columns.
        is_enough = self.stated is not None and all(each.guaranteed for each in (self.stated, *self.tails))
        return engine(self) if is_enough else self.solved(engine)

    def _under(self, engine: Callable[["_Pairs"], Comparison], tails: tuple[Tail, Tail]) -> Comparison:
        return engine(self._replace(tails=tails))

    def baseline(self, delta: float) -> Range:
        if delta * BASELINE_SHARE == 0:
            return self.tails[0].support
        interval = mean_of_summary(self.a, self.tails[0], delta * BASELINE_SHARE)
        return interval.low, interval.high

    def result(self, limits: Limits, delta: float, side: Side, scale: Scale, premise: str) -> Comparison:
        return Comparison(
            estimate=self.differences.mean,
            low=limits.low,
            high=limits.high,
            relative=limits.relative,
            verdict=verdict_of(*limits),
            estimate_a=self.a.mean,
            estimate_b=self.b.mean,
            n_a=self.a.n,
            n_b=self.b.n,
            paired=True,
            omitted=self.differences.omitted,
            scale=scale,
            side=side,
            delta=float(delta),
            tail=Difference(*self.tails) if self.stated is None else (*self.tails, self.stated),
            method="best",
            _premise=premise,
        )


def compare_paired(
    a: Summary,
    b: Summary,
    differences: Summary,
    tails: tuple[Tail, Tail],
    delta: float,
    *,
    difference_tail: Tail | None = None,
    side: Side = "two-sided",
    baseline_independent: bool = True,
) -> Comparison:
    """`compare(paired=True)` on the absolute scale, from summaries of a, b and b − a.

    With `baseline_independent=False` only the differences are taken to be independent, and the relative change has no
    limits.
    """
    pairs = _Pairs.checked(a, b, differences, tails, difference_tail)
    return pairs.on_absolute_scale(delta, side, baseline_independent)


def _compare_differences(delta: float, side: Side, baseline_independent: bool, pairs: _Pairs) -> Comparison:
    a, differences = pairs.a, pairs.differences
    interval = mean_of_summary(differences, pairs.difference_tail, delta * (1 - BASELINE_SHARE), side=side)
    if not baseline_independent:
        limits = Limits.around(a.mean, differences.mean, Least(interval.low), Least(-interval.high))
        return pairs.result(limits, delta, side, "absolute", _INDEPENDENT_DIFFERENCES)
    limits = divided_by_baseline(interval, a.mean, pairs.baseline(delta), pairs.tails[1].support)
    return pairs.result(limits, delta, side, "absolute", _INDEPENDENT_PAIRS)


def divided_by_baseline(difference: Interval, a: float, a_range: Range, b_range: Range) -> Limits:
    """The limits of b − a, and the relative change that follows wherever they and the two means' ranges hold."""
    lower, upper = Least(difference.low), Least(-difference.high)
    if difference.side != "upper":
        lower = lower._replace(change=least_above(a_range, b_range, difference.low).change)
    if difference.side != "lower":
        upper = upper._replace(change=least_above(negated(a_range), negated(b_range), -difference.high).change)
    return Limits.around(a, difference.estimate, lower, upper)


def compare_paired_columns(
    a: Floats,
    b: Floats,
    tails: tuple[Tail, Tail],
    delta: float,
    *,
    difference_tail: Tail | None = None,
    side: Side = "two-sided",
    scale: Scale = "absolute",
    baseline_independent: bool = True,
) -> Comparison:
    """`compare_paired` on either scale, from matched columns of finite values that were capped. No order is checked."""
    summaries = Summary.of_checked(a), Summary.of_checked(b), summarize_column(b - a, "b - a")
    pairs = _Pairs.checked(*summaries, tails, difference_tail)
    if scale == "absolute":
        return pairs.on_absolute_scale(delta, side, baseline_independent)
    # Ceilings are solved later, by when the caller may have changed its arrays.
    return pairs.solved(partial(_compare_ratio, a.copy(), b.copy(), delta, side, baseline_independent))


def _compare_ratio(
    a: Floats, b: Floats, delta: float, side: Side, baseline_independent: bool, pairs: _Pairs
) -> Comparison:
    """The direct test of the ratio, and the difference from that and the limits for a's mean."""
    tail_a, mean_a = pairs.tails[0], pairs.a.mean
    premise = _INDEPENDENT_PAIRS
    if baseline_independent:
        a_range = pairs.baseline(delta)
        sign = 1 if a_range[0] >= 0 else -1 if a_range[1] <= 0 else 0
        # It only guides the search, so a small part of a's limit can stand in for a mean of 0.
        size = abs(mean_a) or max(map(abs, a_range)) / 16
    else:
        sign, size = (mean_a > 0) - (mean_a < 0), abs(mean_a)
        premise = (
            f"the first column's mean is {'positive' if sign > 0 else 'negative'}, the values of the second less the "
            f"true multiple of the first are independent with mean 0, {_FIXED_NUMBER}"
        )
    lower = upper = Least()
    if sign and 0 < size < math.inf:
        log_alpha = checks.log_level(delta, side) + math.log1p(-BASELINE_SHARE)
        lower, upper = _least_changes(a, b, pairs, sign * size, log_alpha, side)
    if baseline_independent:
        lower, upper = (with_difference(each.change, a_range) for each in (lower, upper))
        least, greatest = Difference(tail_a, pairs.tails[1]).support
        lower, upper = Least(max(lower[0], least), lower.change), Least(max(upper[0], -greatest), upper.change)
    return pairs.result(Limits.around(mean_a, pairs.differences.mean, lower, upper), delta, side, "relative", premise)


def _least_changes(
    a: Floats, b: Floats, pairs: _Pairs, baseline: float, log_alpha: float, side: Side
) -> tuple[Least, Least]:
    """The change is E(b − a)/E|a|, and also Eb/E|a| less the sign of a's mean."""
    sign = math.copysign(1, baseline)
    numerator, tail, shift = (b, pairs.tails[1], sign) if pairs.stated is None else (b - a, pairs.difference_tail, 0.0)
    estimate = float(numerator.mean()) / abs(baseline)
    residuals = Residuals.of_columns(numerator - estimate * sign * a, sign * a, estimate)
    rows = RatioRows(residuals, RatioTails(tail, pairs.tails[0].scaled(sign)))
    low = rows.lower_limit(log_alpha) - shift if side != "upper" else -math.inf
    negated_high = rows.negated().lower_limit(log_alpha) + shift if side != "lower" else -math.inf
    return Least(change=low), Least(change=negated_high)


def with_difference(change: float, a_range: Range) -> Least:
    if math.isinf(change):
        return Least()
    difference = min(change * abs(end) for end in a_range) if change else 0.0
    return Least(difference - SLACK * abs(difference), change)
