"""Means and comparisons over strata. Proof: docs/proofs/weighted.md.

The summaries are not empty, and were capped and checked against their assumptions. The weights are those of
`stratum_weights`, in the order of the strata.
"""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from ...assumptions import Difference, Tail, shown_tails
from ...core.arrays import Floats
from ...core.checks import Side
from ..comparison.paired.means import tail_of_differences
from ..comparison.two_sample import Comparison, Scale
from ..open_ends import Tails, solved_with_ceilings
from ..summaries.summary import Summary
from .box import Term
from .changes import Contrast, TestAt
from .comparison import comparison_of
from .interval import WeightedInterval, interval_of_terms, with_own_ceilings
from .sums import Test, WeightedSum

_FIXED = "and the sample sizes and weights were fixed in advance"
_STRATA = f"all {{row}}s are independent, those of each stratum share one mean, {_FIXED}"
_GROUPS = f"all {{row}}s are independent, those of each group in each stratum share one mean, {_FIXED}"
_PAIRS = f"the {{pair}}s are independent, those of each stratum share one pair of means, {_FIXED}"
_DIFFERENCES = f"the differences are independent, those of each stratum share one mean, {_FIXED}"

#: One stratum's a, b and b − a.
PairedSummaries = tuple[Summary, Summary, Summary]
Columns = tuple[Floats, Floats]


def stratified_mean(
    strata: Sequence[Summary], weights: Sequence[float], tail: Tail, delta: float, *, side: Side = "two-sided"
) -> WeightedInterval:
    """The weighted average of the strata's means."""
    solve = partial(_mean, strata, weights)
    return with_own_ceilings(solve(delta, side, tail), solve, [tail], strata)


def compare_strata(
    a: Sequence[Summary],
    b: Sequence[Summary],
    weights: Sequence[float],
    tails: Tails,
    delta: float,
    *,
    side: Side = "two-sided",
    scale: Scale = "absolute",
) -> Comparison:
    """Two independent groups, each averaged over the strata with the same weights."""
    return solved_with_ceilings(partial(_groups, a, b, weights, delta, side, scale), tails, [*a, *b])


def compare_paired_strata(
    strata: Sequence[PairedSummaries],
    weights: Sequence[float],
    tails: Tails,
    delta: float,
    *,
    difference_tail: Tail | None = None,
    side: Side = "two-sided",
    columns: Sequence[Columns] | None = None,
    baseline_independent: bool = True,
) -> Comparison:
    """Pairs in strata. With each stratum's `columns` of a and b, the relative change is made narrowest.

    With `baseline_independent=False` only the differences are taken to be independent, and that change has no limits.
    """
    solve = partial(_pairs, strata, weights, delta, side, columns, baseline_independent)
    samples = [each for stratum in strata for each in stratum[:2]]
    guaranteed = difference_tail if difference_tail and difference_tail.guaranteed else None
    return solved_with_ceilings(partial(solve, difference_tail), tails, samples, partial(solve, guaranteed))


def terms_of(strata: Sequence[Summary], weights: Sequence[float], tail: Tail) -> list[Term]:
    return [Term(summary, weight, tail) for summary, weight in zip(strata, weights, strict=True) if weight]


def _mean(
    strata: Sequence[Summary], weights: Sequence[float], delta: float, side: Side, tail: Tail
) -> WeightedInterval:
    terms = terms_of(strata, weights, tail)
    sources = f" in {len(terms):,} strata" if len(terms) > 1 else ""
    subject = "the weighted mean"
    return interval_of_terms(terms, tail.support, delta, side, subject=subject, premise=_STRATA, sources=sources)


def _groups(
    a: Sequence[Summary],
    b: Sequence[Summary],
    weights: Sequence[float],
    delta: float,
    side: Side,
    scale: Scale,
    tails: Tails,
) -> Comparison:
    of_a, of_b = terms_of(a, weights, tails[0]), terms_of(b, weights, tails[1])
    contrast = Contrast(of_a, of_b, [*(term.negated() for term in of_a), *of_b], tails)
    # The limits of each stratum's own mean serve for every ratio.
    tests = cache(partial(WeightedSum, contrast.difference, side=side))

    def test_at(ratio: float, sign: int, log_delta: float) -> Test:
        return tests(log_delta).test(sign, np.repeat([ratio, 1.0], len(of_a)))

    limits = contrast.limits(delta, side, test_at if scale == "relative" else None)
    return comparison_of(contrast, limits, delta, side, scale, paired=False, tail=shown_tails(tails), premise=_GROUPS)


def _pairs(
    strata: Sequence[PairedSummaries],
    weights: Sequence[float],
    delta: float,
    side: Side,
    columns: Sequence[Columns] | None,
    baseline_independent: bool,
    stated: Tail | None,
    tails: Tails,
) -> Comparison:
    of_difference = tail_of_differences(tails, stated)
    a, b, differences = map(terms_of, zip(*strata, strict=True), [weights] * 3, [*tails, of_difference])
    contrast = Contrast(a, b, differences, tails, baseline_independent)
    test_at = None if columns is None else _tests_of_pairs(columns, weights, side, tails, stated and of_difference)
    limits, shown = contrast.limits(delta, side, test_at), Difference(*tails) if stated is None else (*tails, stated)
    scale: Scale = "absolute" if columns is None else "relative"
    premise = _PAIRS if baseline_independent else _DIFFERENCES
    return comparison_of(contrast, limits, delta, side, scale, paired=True, tail=shown, premise=premise)


def _tests_of_pairs(
    columns: Sequence[Columns], weights: Sequence[float], side: Side, tails: Tails, of_difference: Tail | None
) -> TestAt:
    @cache
    def tests(ratio: float, log_delta: float) -> WeightedSum:
        if of_difference is None:
            tail, rows = tails[1].minus(tails[0], ratio), [b - ratio * a for a, b in columns]
        else:
            tail, rows = of_difference.minus(tails[0], ratio - 1), [b - a - (ratio - 1) * a for a, b in columns]
        return WeightedSum(terms_of([Summary.of_checked(each) for each in rows], weights, tail), log_delta, side)

    return lambda ratio, sign, log_delta: tests(ratio, log_delta).test(sign)
