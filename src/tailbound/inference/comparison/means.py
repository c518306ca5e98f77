"""Limits for the means of two independent samples, by the pooled test. Proof: docs/proofs/pooled.md."""

from typing import NamedTuple, Self

from ...assumptions import Tail
from ...core import checks
from ...core.checks import Side
from ..diagnostics.contradiction import check_that_a_mean_fits
from ..fixed.mean_above import MeanAbove
from ..summaries.bins import Bins
from ..summaries.summary import Summary
from .clipping import mean_clips
from .few_rows import are_few, separate_limits
from .limits import divided, lower_limits, share_for_box
from .pooled import PooledTest
from .region import Least, Range
from .residuals import Residuals
from .terms import SampleTerms
from .two_sample import Limits, Scale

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
    lower, upper = Least(tails[1].support[0] - tails[0].support[1]), Least(tails[0].support[0] - tails[1].support[1])
    if side != "upper":
        lower = _lower_limits(b_up, a_down, log_alpha, scale)
    if side != "lower":
        upper = _lower_limits(b_down, a_up, log_alpha, scale)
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


def _lower_limits(first: _Boxed, second: _Boxed, log_alpha: float, scale: Scale) -> Least:
    clips = mean_clips((first.tail, second.tail), (first.n, second.n), log_alpha)
    terms = SampleTerms(first.rows, clips[0], *first.box), SampleTerms(second.rows, clips[1], *second.box)
    return lower_limits(PooledTest(*terms, log_alpha), scale, (first.bins, second.bins))
