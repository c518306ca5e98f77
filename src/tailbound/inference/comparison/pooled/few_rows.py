"""The comparison of samples too small for clipping, from each one's own p-value. Proof: docs/proofs/comparison.md."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import special

from ....assumptions import Tail
from ....core.checks import Side
from ....numerics.roots import SLACK, least_where
from ...fitting.contradiction import check_that_a_mean_fits
from ...fixed.mean_above import MeanAbove, clipping_is_narrowest
from ...summaries.bins import Bins
from ...summaries.summary import Summary
from ..two_sample import Limits, SampleEvidence, independent_limits
from .clipping import needs_no_clipping
from .frontier import ScoreCurve

# Width and speed only: each sample's own limit is sought to within this many standard errors.
_TOLERANCE = 1e-3
# With fewer clipped rows in a sample, the pooled test's box is too wide to be of use.
_FEWEST_CLIPPED = 12


def are_few(sizes: tuple[int, int], tails: tuple[Tail, Tail], log_alpha: float) -> bool:
    """Whether this method is used in place of the pooled test. The values have no say in that."""
    log_edge = float(special.log_ndtr(-joint_radius(log_alpha)))
    sides = [(each, n) for tail, n in zip(tails, sizes, strict=True) for each in (tail, tail.mirrored)]
    if any(n < _FEWEST_CLIPPED and not needs_no_clipping(tail, n, log_alpha) for tail, n in sides):
        return True
    return not all(clipping_is_narrowest(tail, n, log_edge) for tail, n in sides)


def separate_limits(a: Summary, b: Summary, tails: tuple[Tail, Tail], log_alpha: float, side: Side) -> Limits:
    radius = joint_radius(log_alpha)
    log_edge = float(special.log_ndtr(-radius))
    of_a = _evidence(a, tails[0], log_edge, (side != "lower", side != "upper"), "a")
    of_b = _evidence(b, tails[1], log_edge, (side != "upper", side != "lower"), "b")
    return independent_limits(of_a, of_b, radius * radius, side)


@lru_cache(maxsize=64)
def joint_radius(log_alpha: float) -> float:
    """The r with ½·P(χ²₁ > r²) + ¼·P(χ²₂ > r²) ≤ α."""
    return float(least_where(lambda r: _log_quadrant_tail(r) <= log_alpha - SLACK))


@np.errstate(over="ignore")
def _log_quadrant_tail(r: Any) -> Any:
    return np.logaddexp(special.log_ndtr(-r), -r * r / 2 - math.log(4))


def _evidence(summary: Summary, tail: Tail, log_edge: float, wanted: tuple[bool, bool], name: str) -> SampleEvidence:
    above = _scores(summary.bins, tail, summary.mean, log_edge if wanted[0] else None)
    below = _scores(summary.bins.negated(), tail.mirrored, -summary.mean, log_edge if wanted[1] else None)
    if above.limit >= -below.limit:
        check_that_a_mean_fits(summary.bins, tail, name)
        # One of the two limits has missed, so only their span is kept.
        ends = above.limit, summary.mean, -below.limit
        return SampleEvidence(ScoreCurve.flat(min(ends), summary.mean), ScoreCurve.flat(-max(ends), -summary.mean))
    return SampleEvidence(above, below)


def _scores(bins: Bins, tail: Tail, mean: float, log_edge: float | None) -> ScoreCurve:
    if log_edge is None:
        return ScoreCurve.flat(tail.support[0], mean)
    test = MeanAbove(bins, tail, log_edge)
    return ScoreCurve(lambda m: min(float(special.ndtri_exp(test.log_p(m))), 0) ** 2, test.limit(_TOLERANCE), mean)
