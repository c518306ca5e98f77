"""Pairs in time order, whose means may move. Proof: docs/proofs/comparison.md."""

from ....assumptions import Tail
from ....core.arrays import Floats
from ....core.checks import Side
from ...sequential.drift.mean import period_interval
from ..live.period import PeriodComparison
from ..two_sample import Comparison, verdict_of
from .means import divided_by_baseline, tail_of_differences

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
) -> Comparison:
    """The average over the period of the expected b − a, and that as a fraction of the same average of a."""
    used = tail_of_differences(tails, difference_tail)
    difference = period_interval(b - a, used, delta * (1 - _BASELINE_SHARE), side=side)
    baseline = period_interval(a, tails[0], delta * _BASELINE_SHARE)
    low, high, relative = divided_by_baseline(
        difference, baseline.estimate, (baseline.low, baseline.high), tails[1].support
    )
    return PeriodComparison(
        estimate=difference.estimate,
        low=low,
        high=high,
        relative=relative,
        verdict=verdict_of(low, high),
        n_a=len(a),
        n_b=len(b),
        paired=True,
        estimate_a=baseline.estimate,
        estimate_b=float(b.mean()),
        side=side,
        delta=float(delta),
        tail=used if difference_tail is None else (*tails, difference_tail),
        method=difference.method,
        _premise="",
    )
