"""Limits for the means of two independent samples, by the pooled test. Proof: docs/proofs/pooled.md."""

import math
from functools import cache
from typing import NamedTuple, Self

from ....assumptions import Tail
from ....core import checks
from ....core.checks import Side
from ...fitting.contradiction import check_that_a_mean_fits
from ...fixed.mean_above import MeanAbove
from ...summaries.bins import Bins
from ...summaries.summary import Summary
from ..two_sample import Limits, Scale
from .clipping import mean_clips
from .far_changes import Baseline, has_known_sign, log_level_of_closer_limit, lower_limits_with
from .few_rows import are_few, separate_limits
from .gaffke import PooledTest
from .limits import divided, lower_limits, share_for_box
from .region import Least, Range
from .residuals import Residuals
from .terms import SampleTerms

# Width and speed only: the edges of a box are sought to within this many standard errors.
_EDGE_TOLERANCE = 0.1


def limits_of_means(a: Summary, b: Summary, tails: tuple[Tail, Tail], delta: float, side: Side, scale: Scale) -> Limits:
    """For summaries that were checked against their assumptions."""
    log_alpha = checks.log_level(delta, side)
    if are_few((a.n, b.n), tails, log_alpha):
        return separate_limits(a, b, tails, log_alpha, side)
    log_edge, log_alpha = divided(delta, side, share_for_box(a.n, b.n), edges=4)
    a_up, a_down = _Boxed.both_ways(a, tails[0], log_edge, "a")
    b_up, b_down = _Boxed.both_ways(b, tails[1], log_edge, "b")
    if side == "two-sided" and scale == "absolute" and has_known_sign(tails[0]):
        baseline = Baseline.of(tails[0], a.n, cache(lambda: _closer_limits(a_up, a_down, log_alpha)))
        lower = lower_limits_with(baseline, _pooled_test(b_up, a_down, log_alpha))
        upper = lower_limits_with(baseline.negated(), _pooled_test(b_down, a_up, log_alpha))
        return Limits.around(a.mean, b.mean - a.mean, lower, upper)
    lower, upper = Least(tails[1].support[0] - tails[0].support[1]), Least(tails[0].support[0] - tails[1].support[1])
    if side != "upper":
        lower = lower_limits(_pooled_test(b_up, a_down, log_alpha), scale, (b_up.bins, a_down.bins))
    if side != "lower":
        upper = lower_limits(_pooled_test(b_down, a_up, log_alpha), scale, (b_down.bins, a_up.bins))
    return Limits.around(a.mean, b.mean - a.mean, lower, upper)


class _Boxed(NamedTuple):
    """A sample, or its negation, with the limits of its own mean."""

    bins: Bins
    rows: Residuals
    tail: Tail
    n: int
    box: Range

    @classmethod
    def both_ways(cls, summary: Summary, tail: Tail, log_edge: float, name: str) -> tuple[Self, Self]:
        bins, negated_bins = summary.bins, summary.bins.negated()
        low = MeanAbove(bins, tail, log_edge).limit(_EDGE_TOLERANCE)
        high = -MeanAbove(negated_bins, tail.mirrored, log_edge).limit(_EDGE_TOLERANCE)
        if low >= high:
            check_that_a_mean_fits(bins, tail, name)
            # One of the two limits has missed, so only their span is kept.
            low, high = min(high, summary.mean), max(low, summary.mean)
        rows = Residuals.of_values(bins, summary.mean)
        upward = cls(bins, rows, tail, summary.n, (low, high))
        return upward, cls(negated_bins, rows.negated(), tail.mirrored, summary.n, (-high, -low))


def _closer_limits(up: _Boxed, down: _Boxed, log_alpha: float) -> Range:
    log_edge = log_level_of_closer_limit(log_alpha)
    low, negated_high = (
        MeanAbove(each.bins, each.tail, log_edge).limit(_EDGE_TOLERANCE) if each.tail.support[1] > 0 else -math.inf
        for each in (up, down)
    )
    return low, -negated_high


def _pooled_test(first: _Boxed, second: _Boxed, log_alpha: float) -> PooledTest:
    clips = mean_clips((first.tail, second.tail), (first.n, second.n), log_alpha)
    terms = SampleTerms(first.rows, clips[0], *first.box), SampleTerms(second.rows, clips[1], *second.box)
    return PooledTest(*terms, log_alpha)
