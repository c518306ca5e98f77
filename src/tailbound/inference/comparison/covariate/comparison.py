"""A comparison of means that is narrowed by a covariate. Proof: docs/proofs/covariate.md."""

import math
from functools import partial

from ....assumptions import Tail, shown_tails
from ....core.checks import Side
from ...fitting.contradiction import checked_summary
from ...open_ends import solved_with_ceilings
from ...summaries.summary import Summary
from ...weighted.strata import terms_of
from ...weighted.sums import limits_of_sum, support_of
from ..pooled.means import limits_of_means
from ..two_sample import (
    INDEPENDENT_SAMPLES,
    Comparison,
    RelativeChange,
    Scale,
    Tails,
    pair_of_tails,
    relative_estimate,
    verdict_of,
)
from .adjusted_arms import AdjustedArms
from .change import Change, Span, narrowed_on_grid

#: The shares of delta for the baseline's own mean, and for the outer interval that says which ratios to test.
BASELINE_SHARE, OUTER_SHARE = 0.04, 0.01
#: The hash stands in for a random pick only where the chance of its input is below this share of delta.
_RARE_SEED = 1 / 2500
_PREMISE = (
    f"{INDEPENDENT_SAMPLES}, and that the covariate has the same distribution in every {{row}} of every group, as it "
    "does if it was measured before a random assignment that had no say in which {row}s are counted"
)
_PREMISE_IN_STRATA = (
    "all {row}s are independent, the sample sizes and weights were fixed in advance, and that within each stratum "
    "the {row}s of a group share one mean and the covariate has the same distribution in every {row} of every group"
)
_OF_HISTORY = ", and that the history is independent of these {row}s"


class _AdjustedComparison(Comparison):
    def _values(self, heading: str = "Adjusted for the covariate") -> str:
        return super()._values(heading)


def compare_adjusted_arms(
    arms: AdjustedArms, tail: Tails, delta: float, *, side: Side = "two-sided", scale: Scale = "absolute"
) -> Comparison:
    """An interval for mean(b) − mean(a) from which a covariate has taken noise, as in CUPED, but at every sample size.

    `tail` is the assumption on the metric, or one for each arm; if it is open or fitted, the result has ceilings.
    The covariate needs none. The estimates are CUPED's, from all the rows: each arm's mean, moved to
    the covariate's overall mean.
    """
    tails = pair_of_tails(tail, open_ends=True)
    for name, samples, assumed in zip("ab", (arms.a, arms.b), tails, strict=True):
        for sample in samples:
            checked_summary(sample.own, assumed, name)
    seen = [sample.own for sample in (*arms.a, *arms.b)]
    return solved_with_ceilings(partial(_compare, arms, delta, side, scale), tails, seen)


def _compare(arms: AdjustedArms, delta: float, side: Side, scale: Scale, tails: tuple[Tail, Tail]) -> Comparison:
    n_a, n_b = (sum(sample.own.n for sample in samples) for samples in (arms.a, arms.b))

    baseline = _baseline(arms, tails[0], BASELINE_SHARE * delta)
    if scale == "absolute":
        change = Change.from_difference(_gap(arms, tails, 1.0, (1 - BASELINE_SHARE) * delta, side), baseline)
    else:
        outer = Change.from_difference(_gap(arms, tails, 1.0, OUTER_SHARE * delta, "two-sided"), baseline)
        rest = (1 - BASELINE_SHARE - OUTER_SHARE) * delta
        change = narrowed_on_grid(outer, baseline, n_a, lambda factor: _gap(arms, tails, factor, rest, side))

    estimate = arms.estimate_b - arms.estimate_a
    low, high = _reported(change.difference, estimate, side)
    premise = _PREMISE if len(arms.a) == 1 else _PREMISE_IN_STRATA
    return _AdjustedComparison(
        estimate=estimate,
        low=low,
        high=high,
        relative=_relative(change.quotient, baseline, relative_estimate(estimate, arms.estimate_a), tails[1], side),
        verdict=verdict_of(low, high),
        n_a=n_a,
        n_b=n_b,
        paired=False,
        estimate_a=arms.estimate_a,
        estimate_b=arms.estimate_b,
        scale=scale,
        side=side,
        delta=float(delta),
        tail=shown_tails(tails),
        method="covariate",
        _premise=premise + _OF_HISTORY if arms.has_history else premise,
    )


def _baseline(arms: AdjustedArms, tail: Tail, delta: float) -> Span:
    """An interval for mean(a)."""
    terms = terms_of([sample.own for sample in arms.a], arms.weights, tail)
    return Span(*limits_of_sum(terms, tail.support, delta, "two-sided"))


def _gap(arms: AdjustedArms, tails: tuple[Tail, Tail], factor: float, delta: float, side: Side) -> Span:
    """An interval for mean(b) − factor·mean(a)."""
    a, b = [sample.adjusted(factor) for sample in arms.a], [sample.adjusted() for sample in arms.b]
    tail_a, tail_b = arms.adjustment.tail_after(tails[0].scaled(factor)), arms.adjustment.tail_after(tails[1])
    gap = _difference(a, b, arms.weights, (tail_a, tail_b), delta, side)
    if arms.chance_of_seed <= _RARE_SEED * delta:
        return gap
    # So few data sets are likely that their picks do not average out. The plain interval depends on no pick.
    a, b = [sample.unadjusted(factor) for sample in arms.a], [sample.own for sample in arms.b]
    return gap.join(_difference(a, b, arms.weights, (tails[0].scaled(factor), tails[1]), delta, side))


def _difference(
    a: list[Summary], b: list[Summary], weights: list[float], tails: tuple[Tail, Tail], delta: float, side: Side
) -> Span:
    """An interval for mean(b) − mean(a), from a summary of each stratum."""
    if len(a) == 1:
        found = limits_of_means(a[0], b[0], tails, delta, side, "absolute")
        return Span(found.low, found.high)
    terms = [*(term.negated() for term in terms_of(a, weights, tails[0])), *terms_of(b, weights, tails[1])]
    return Span(*limits_of_sum(terms, support_of(terms), delta, side))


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
