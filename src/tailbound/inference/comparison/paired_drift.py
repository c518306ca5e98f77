"""Pairs in time order, whose means may move. Proof: docs/proofs/readout.md."""

import math

from ...assumptions import Difference, Tail
from ...core.arrays import Floats
from ...core.checks import Side
from ..sequential.drift.mean import period_interval
from .period import PeriodComparison
from .two_sample import RelativeChange, relative_estimate, verdict_of

# The share of delta that is spent on the baseline's mean, by which the relative change divides.
_BASELINE_SHARE = 0.1


def compare_drifting_pairs(
    a: Floats,
    b: Floats,
    tails: tuple[Tail, Tail],
    delta: float,
    *,
    difference_tail: Tail | None = None,
    side: Side = "two-sided",
) -> PeriodComparison:
    """The average over the period of the expected b − a, and that as a fraction of the same average of a."""
    implied = Difference(*tails)
    used = implied if difference_tail is None else difference_tail.within(*implied.support)
    difference = period_interval(b - a, used, delta * (1 - _BASELINE_SHARE), side=side)
    baseline = period_interval(a, tails[0], delta * _BASELINE_SHARE)
    relative = RelativeChange(relative_estimate(difference.estimate, baseline.estimate))
    if baseline.low > 0 or baseline.high < 0:
        ratios = [
            end / abs(base) for end in (difference.low, difference.high) for base in (baseline.low, baseline.high)
        ]
        ratios = [ratio for ratio in ratios if not math.isnan(ratio)]
        relative = RelativeChange(relative.estimate, min(ratios), max(ratios))
    return PeriodComparison(
        estimate=difference.estimate,
        low=difference.low,
        high=difference.high,
        relative=relative,
        verdict=verdict_of(difference.low, difference.high),
        n_a=len(a),
        n_b=len(b),
        paired=True,
        estimate_a=baseline.estimate,
        estimate_b=float(b.mean()),
        side=side,
        delta=float(delta),
        tail=implied if difference_tail is None else (*tails, difference_tail),
        method=difference.method,
        _premise="",
    )
