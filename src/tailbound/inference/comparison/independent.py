"""An interval for the difference of two means, at fixed sample sizes. Proof: docs/proofs/comparison.md."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import special

from ...assumptions import Tail, shown_tails
from ...core import checks
from ...core.arrays import NanPolicy
from ...core.checks import Side
from ...core.errors import TailboundError
from ...numerics.roots import least_where
from ..diagnostics.contradiction import check_that_a_mean_fits, checked_summary
from ..fixed.mean_above import MeanAbove
from ..summaries.bins import Bins
from ..summaries.summary import Summary
from .frontier import ScoreCurve
from .paired import compare_paired, paired_summaries
from .two_sample import (
    INDEPENDENT_SAMPLES,
    SCALES,
    Comparison,
    SampleEvidence,
    Scale,
    Tails,
    independent_limits,
    pair_of_tails,
    verdict_of,
)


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
    scale: Scale = "absolute",
    independent: bool = False,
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
    checks.one_of("scale", scale, SCALES)
    if paired:
        a, b, differences = paired_summaries(a, b, (tail_a, tail_b), nan_policy)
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
        tail=shown_tails([tail_a, tail_b]),
        method="best",
        estimate_a=a.mean,
        estimate_b=b.mean,
        scale=scale,
        _premise=INDEPENDENT_SAMPLES,
    )


@lru_cache(maxsize=64)
def _radius(log_alpha: float) -> float:
    """The r with ½·P(χ²₁ > r²) + ¼·P(χ²₂ > r²) ≤ α."""
    return float(least_where(lambda r: _log_quadrant_tail(r) <= log_alpha - 1e-12))


@np.errstate(over="ignore")
def _log_quadrant_tail(r: Any) -> Any:
    return np.logaddexp(special.log_ndtr(-r), -r * r / 2 - math.log(4))


def _sample(summary: Summary, tail: Tail, log_edge: float, wanted: tuple[bool, bool], name: str) -> SampleEvidence:
    above = _staircase(summary.bins, tail, summary.mean, log_edge if wanted[0] else None)
    below = _staircase(summary.bins.negated(), tail.scaled(-1), -summary.mean, log_edge if wanted[1] else None)
    if above.limit >= -below.limit:
        check_that_a_mean_fits(summary.bins, tail, name)
        # One of the two limits has missed, so only their span is kept.
        ends = above.limit, summary.mean, -below.limit
        return SampleEvidence(ScoreCurve.flat(min(ends), summary.mean), ScoreCurve.flat(-max(ends), -summary.mean))
    return SampleEvidence(above, below)


def _staircase(bins: Bins, tail: Tail, mean: float, log_edge: float | None) -> ScoreCurve:
    if log_edge is None:
        return ScoreCurve.flat(tail.support[0], mean)
    test = MeanAbove(bins, tail, log_edge)
    return ScoreCurve(lambda m: min(float(special.ndtri_exp(test.log_p(m))), 0) ** 2, test.limit(tolerance=1e-3), mean)
