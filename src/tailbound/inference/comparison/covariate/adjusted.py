"""A comparison of means that is narrowed by a covariate. Proof: docs/proofs/covariate.md."""

import math
from typing import Any

from ....assumptions import Tail
from ....core import checks
from ....core.arrays import NanPolicy
from ....core.checks import Side
from ....core.errors import Remedy, TailboundError
from ...fixed.mean import mean_interval
from ...summaries.summary import summarize_column
from ..independent import compare
from ..two_sample import SCALES, Comparison, RelativeChange, Scale, Tails, pair_of_tails, relative_estimate, verdict_of
from .arms import Fit, Group, check_groups
from .change import Change, Span, narrowed_on_grid
from .slope import CovariateRows, least_squares_slope, reseeded, slope_from_pilot

#: The shares of delta for the baseline's own mean, and for the outer interval that says which ratios to test.
BASELINE_SHARE, OUTER_SHARE = 0.04, 0.01
_PREMISE = (
    "all {row}s are independent, those of each group share one mean, their numbers were not chosen by looking at them, "
    "and the covariate has the same mean in every {row} of both groups"
)


class _AdjustedComparison(Comparison):
    def _values(self, heading: str = "Adjusted for the covariate") -> str:
        return super()._values(heading)


def compare_adjusted(
    a: tuple[Any, Any],
    b: tuple[Any, Any],
    tail: Tails,
    covariate_tail: Tails | None,
    delta: float = 0.05,
    *,
    slope: float | None = None,
    fit: Fit | None = None,
    side: Side = "two-sided",
    scale: Scale = "absolute",
    rng: Any = 0,
    independent: bool = False,
    may_be_sorted: bool = False,
    nan_policy: NanPolicy = "raise",
) -> Comparison:
    """An interval for mean(b) − mean(a) from which a covariate has taken noise, as in CUPED, but at every sample size.

    The covariate must have the same mean in both groups, as one that was measured before a random assignment has.

    Parameters
    ----------
    a, b : pair of array-like
        The metric and the covariate of each group, row by row.
    tail, covariate_tail : Tail or pair of Tail
        The assumptions on the metric and on the covariate. `covariate_tail` may be None if `fit` is given.
    delta : float, default 0.05
        The probability that the difference or the relative change is wrong.
    slope : float, optional
        The multiple of the covariate to subtract, chosen without these rows, as by `covariate_slope` on earlier ones.
        Any is valid. By default it is estimated on about 2√n random rows of each group, which the limits leave out.
    fit : callable, optional
        Estimates an assumption from a `Summary` of adjusted values, as `fit_tail` does, in place of the one that
        follows from the two columns'.
    side : {"two-sided", "upper", "lower"}, default "two-sided"
        Which limits are wanted.
    scale : {"absolute", "relative"}, default "absolute"
        Whether the difference or the relative change is made narrowest.
    rng : int or numpy.random.Generator, default 0
        Picks the rows for the slope.
    independent : bool, default False
        True skips the check on the order of the rows.
    may_be_sorted : bool, default False
        True picks other rows for the slope on other data. The guarantee is then over `rng` as well as the rows.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether a row that lacks either value is an error or is dropped.

    Returns
    -------
    Comparison
        Its estimates are CUPED's, from all the rows: each group's mean, moved to the covariate's overall mean.

    Raises
    ------
    AssumptionViolated
        If the data contradict a tail, the independence of the rows, or the covariate's equal means.

    Examples
    --------
    >>> import numpy as np
    >>> import tailbound as tb
    >>> before, noise = np.random.default_rng(0).uniform(size=(2, 2, 2000))
    >>> after = 0.8 * before + 0.1 * noise + [[0], [0.01]]
    >>> unit = tb.Bounded(0, 1)
    >>> compare_adjusted((after[0], before[0]), (after[1], before[1]), unit, unit).verdict
    'higher'
    """
    checks.log_level(delta, side)
    checks.one_of("scale", scale, SCALES)
    tails = pair_of_tails(tail)
    if covariate_tail is None and fit is None:
        raise TailboundError("The covariate needs an assumption too.", Remedy("To state one", covariate_tail=...))
    covariate_tails = (None, None) if covariate_tail is None else pair_of_tails(covariate_tail)
    arm_a, omitted_a = _read(a, "a", (tails[0], covariate_tails[0]), nan_policy)
    arm_b, omitted_b = _read(b, "b", (tails[1], covariate_tails[1]), nan_policy)
    arms = arm_a, arm_b
    whole = [Group(*parts) for parts in zip("ab", arms, tails, covariate_tails, strict=True)]

    if slope is None:
        generator = checks.generator(rng)
        used_slope, rests = slope_from_pilot(arms, reseeded(generator, arms) if may_be_sorted else generator)
    else:
        used_slope, rests = checks.finite("slope", slope), list(arms)
    check_groups(whole, used_slope, tails_are_used=fit is None, independent=independent)
    group_a, group_b = (group._replace(rows=rest) for group, rest in zip(whole, rests, strict=True))
    plain_a, plain_b = group_a.adjusted(used_slope, fit), group_b.adjusted(used_slope, fit)

    def gap(factor: float, share: float, sides: Side) -> Span:
        """An interval for mean(b) − factor·mean(a)."""
        scaled_a = plain_a if factor == 1 else group_a.adjusted(used_slope, fit, factor)
        found = compare(scaled_a.summary, plain_b.summary, (scaled_a.tail, plain_b.tail), share * delta, side=sides)
        return Span(found.low, found.high)

    own_mean = mean_interval(summarize_column(arm_a.y, "a"), tails[0], BASELINE_SHARE * delta)
    baseline = Span(own_mean.low, own_mean.high)
    if scale == "absolute":
        change = Change.from_difference(gap(1, 1 - BASELINE_SHARE, side), baseline)
    else:
        outer = Change.from_difference(gap(1, OUTER_SHARE, "two-sided"), baseline)
        rest = 1 - BASELINE_SHARE - OUTER_SHARE
        change = narrowed_on_grid(outer, baseline, len(arm_a.y), lambda factor: gap(factor, rest, side))

    estimate_a, estimate_b = _adjusted_means(arms, least_squares_slope(arms) if slope is None else used_slope)
    estimate = estimate_b - estimate_a
    low, high = _reported(change.difference, estimate, side)
    stated = [each for each in covariate_tails if each is not None]
    return _AdjustedComparison(
        estimate=estimate,
        low=low,
        high=high,
        relative=_relative(change.quotient, baseline, relative_estimate(estimate, estimate_a), tails[1], side),
        verdict=verdict_of(low, high),
        n_a=len(arm_a.y),
        n_b=len(arm_b.y),
        paired=False,
        omitted=omitted_a + omitted_b,
        estimate_a=estimate_a,
        estimate_b=estimate_b,
        scale=scale,
        side=side,
        delta=float(delta),
        tail=(*tails, *stated) if fit is None else (tails[0], plain_a.tail, plain_b.tail),
        method="covariate",
        _premise=_PREMISE,
        _described=(
            ("{a}", "{b}", "the covariate of {a}", "the covariate of {b}")
            if fit is None
            else ("{a}", "{a} less its covariate", "{b} less its covariate")
        ),
    )


def _read(columns: Any, name: str, tails: tuple[Tail, Tail | None], nan_policy: NanPolicy) -> tuple[CovariateRows, int]:
    if not isinstance(columns, tuple | list) or len(columns) != 2:
        checks.refuse(name, columns, "a pair of columns: the metric and its covariate")
    return CovariateRows.of((columns[0], columns[1]), (name, f"the covariate of {name}"), nan_policy, tails)


def _adjusted_means(arms: tuple[CovariateRows, CovariateRows], slope: float) -> list[float]:
    overall = sum(arm.x.sum() for arm in arms) / sum(len(arm.x) for arm in arms)
    return [float(arm.y.mean() - slope * (arm.x.mean() - overall)) for arm in arms]


def _reported(limits: Span, estimate: float, side: Side) -> Span:
    """The limits that were asked for, widened to hold the estimate."""
    low, high = limits if math.isnan(estimate) else limits.join(Span(estimate, estimate))
    return Span(-math.inf if side == "upper" else low, math.inf if side == "lower" else high)


def _relative(quotient: Span, baseline: Span, estimate: float, tail_b: Tail, side: Side) -> RelativeChange:
    if baseline.high < 0:
        quotient = Span(-quotient.high, -quotient.low)
    elif baseline.low > 0 and tail_b.support[0] >= 0:
        # A mean that cannot be negative cannot fall by more than all of the baseline.
        quotient = Span(max(quotient.low, -1.0), max(quotient.high, -1.0))
    return RelativeChange(estimate, *_reported(quotient, estimate, side))
