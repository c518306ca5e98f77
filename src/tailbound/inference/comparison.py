"""An interval for the difference of two means, at fixed sample sizes. Proof: docs/proofs/comparison.md."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import special

from ..assumptions import Difference, Tail, require_tail
from ..numerics import checks
from ..numerics.arrays import NanPolicy, as_column, present_rows
from ..numerics.checks import Side
from ..numerics.errors import TailboundError
from ..numerics.roots import least_where
from .bins import Bins
from .contradiction import check_support, check_that_a_mean_fits, checked_summary
from .evidence import MeanAbove
from .frontier import Staircase
from .mean import mean_interval
from .summary import Summary, summarize_column
from .two_sample import Comparison, RelativeChange, Sample, independent_limits, relative_estimate, verdict_of

Tails = Tail | tuple[Tail, Tail]
# The share of delta that the relative change of pairs spends on the baseline's mean.
_BASELINE_SHARE = 0.2


def compare(
    a: Any,
    b: Any,
    tail: Tails,
    delta: float = 0.05,
    *,
    paired: bool = False,
    difference_tail: Tail | None = None,
    side: Side = "two-sided",
    nan_policy: NanPolicy = "raise",
) -> Comparison:
    """An interval for mean(b) − mean(a), with a verdict and the relative change.

    `tail` describes each sample, or is a pair (for a, for b). With `paired=True`, row i of a and row i of b belong
    together, and `difference_tail` may describe b − a more tightly. Independent samples may be summaries.

    >>> import tailbound as tb
    >>> tb.compare([0, 1] * 200, [1, 1, 1, 0] * 100, tb.Bounded(0, 1)).verdict
    'higher'
    """
    tail_a, tail_b = pair_of_tails(tail)
    log_alpha = checks.log_level(delta, side)
    if paired:
        a, b, differences = _paired_summaries(a, b, (tail_a, tail_b), nan_policy)
        return compare_paired(a, b, differences, tail, delta, difference_tail=difference_tail, side=side)
    if difference_tail is not None:
        raise TailboundError("difference_tail describes the differences of pairs, so it needs paired=True.")
    a, b = checked_summary(a, tail_a, "a", nan_policy), checked_summary(b, tail_b, "b", nan_policy)
    radius = _radius(log_alpha)
    log_edge = float(special.log_ndtr(-radius))
    sample_a = _sample(a, tail_a, log_edge, (side != "lower", side != "upper"), "a")
    sample_b = _sample(b, tail_b, log_edge, (side != "upper", side != "lower"), "b")
    low, high, relative = independent_limits(sample_a, sample_b, radius * radius, side)
    return Comparison(
        estimate=b.mean - a.mean,
        low=low,
        high=high,
        relative=relative,
        verdict=verdict_of(low, high),
        n_a=a.n,
        n_b=b.n,
        paired=False,
        omitted=a.omitted + b.omitted,
        side=side,
        delta=float(delta),
        tail=tail_a if tail_a == tail_b else (tail_a, tail_b),
        method="best",
        _premise="all rows are independent, and those of each sample share one mean",
    )


def pair_of_tails(tail: object) -> tuple[Tail, Tail]:
    if isinstance(tail, tuple | list) and len(tail) == 2:
        return require_tail(tail[0], "tail[0]"), require_tail(tail[1], "tail[1]")
    return require_tail(tail), require_tail(tail)


@lru_cache(maxsize=64)
def _radius(log_alpha: float) -> float:
    """The r with ½·P(χ²₁ > r²) + ¼·P(χ²₂ > r²) ≤ α."""
    return float(least_where(lambda r: _log_quadrant_tail(r) <= log_alpha - 1e-12))


@np.errstate(over="ignore")
def _log_quadrant_tail(r: Any) -> Any:
    return np.logaddexp(special.log_ndtr(-r), -r * r / 2 - math.log(4))


def _sample(summary: Summary, tail: Tail, log_edge: float, wanted: tuple[bool, bool], name: str) -> Sample:
    above = _staircase(summary.bins, tail, summary.mean, log_edge if wanted[0] else None)
    below = _staircase(summary.bins.negated(), tail.scaled(-1), -summary.mean, log_edge if wanted[1] else None)
    if above.limit >= -below.limit:
        check_that_a_mean_fits(summary.bins, tail, name)
        # One of the two limits has missed, so only their span is kept.
        ends = above.limit, summary.mean, -below.limit
        return Sample(Staircase.flat(min(ends), summary.mean), Staircase.flat(-max(ends), -summary.mean))
    return Sample(above, below)


def _staircase(bins: Bins, tail: Tail, mean: float, log_edge: float | None) -> Staircase:
    if log_edge is None:
        return Staircase.flat(tail.support[0], mean)
    test = MeanAbove(bins, tail, log_edge)
    return Staircase(lambda m: min(float(special.ndtri_exp(test.log_p(m))), 0) ** 2, test.limit(tolerance=1e-3), mean)


def _paired_summaries(a: Any, b: Any, tails: tuple[Tail, Tail], nan_policy: NanPolicy) -> list[Summary]:
    if isinstance(a, Summary) or isinstance(b, Summary):
        raise TailboundError("A Summary forgets which rows belong together, so paired=True needs the values.")
    a, b = as_column(a, "a"), as_column(b, "b")
    if len(a) != len(b):
        raise TailboundError(f"Paired samples must be equally long, but a has {len(a):,} rows and b has {len(b):,}.")
    for column, tail, name in zip((a, b), tails, "ab", strict=True):
        present_rows(column, name, nan_policy)
        check_support(column, tail, name)
    differences = b - a
    if (missing := np.isnan(differences)).any():
        a, b = a[~missing], b[~missing]
    return [summarize_column(column, name, nan_policy) for column, name in ((a, "a"), (b, "b"), (differences, "b - a"))]


def compare_paired(
    a: Summary,
    b: Summary,
    differences: Summary,
    tail: Tails,
    delta: float = 0.05,
    *,
    difference_tail: Tail | None = None,
    side: Side = "two-sided",
) -> Comparison:
    """`compare(paired=True)` from summaries of a, b and b − a. The relative change is a statement of its own."""
    tail_a, tail_b = pair_of_tails(tail)
    implied = Difference(tail_a, tail_b)
    stated = None if difference_tail is None else require_tail(difference_tail, "difference_tail")
    used = implied if stated is None else stated.within(*implied.support)
    checked_summary(a, tail_a, "a")
    checked_summary(b, tail_b, "b")
    absolute = mean_interval(checked_summary(differences, used, "b - a"), used, delta, side=side)
    relative = RelativeChange(relative_estimate(absolute.estimate, a.mean))
    baseline = mean_interval(a, tail_a, delta * _BASELINE_SHARE)
    if baseline.low > 0 or baseline.high < 0:
        change = mean_interval(differences, used, delta * (1 - _BASELINE_SHARE), side=side)
        ratios = [end / abs(base) for end in (change.low, change.high) for base in (baseline.low, baseline.high)]
        ratios = [ratio for ratio in ratios if not math.isnan(ratio)]
        relative = RelativeChange(relative.estimate, min(ratios), max(ratios))
    return Comparison(
        estimate=absolute.estimate,
        low=absolute.low,
        high=absolute.high,
        relative=relative,
        verdict=verdict_of(absolute.low, absolute.high),
        n_a=a.n,
        n_b=b.n,
        paired=True,
        omitted=differences.omitted,
        side=side,
        delta=float(delta),
        tail=implied if stated is None else (tail_a, tail_b, stated),
        method="best",
        _premise="the pairs are independent and share one pair of means",
    )
