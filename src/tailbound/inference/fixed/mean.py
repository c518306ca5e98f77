"""The main job: a guaranteed interval for a mean."""

from collections.abc import Callable
from typing import Any, Literal

from ...assumptions import Tail, require_tail
from ...core import checks
from ...core.arrays import NanPolicy
from ...core.checks import Side
from ..diagnostics.contradiction import check_that_a_mean_fits, checked_summary
from ..interval import MeanInterval
from ..sequential.wealth import Atoms, Wealth
from ..summaries.bins import Bins
from .mean_above import MeanAbove

_LOWER_LIMITS: dict[str, Callable[[Bins, Tail, float], float]] = {
    "best": lambda bins, tail, log_alpha: MeanAbove(bins, tail, log_alpha).limit(),
    "betting": lambda bins, tail, log_alpha: Wealth(Atoms.of(bins), tail).limit(log_alpha),
}


def mean_interval(
    x: Any,
    tail: Tail,
    delta: float = 0.05,
    *,
    side: Side = "two-sided",
    method: Literal["best", "betting"] = "best",
    nan_policy: NanPolicy = "raise",
) -> MeanInterval:
    """An interval that holds the true mean with probability at least 1 − delta, at every sample size.

    `x` is one-dimensional data or a `Summary`, with independent rows; their order does not matter. The default
    rests on Gaffke's test (docs/proofs/mean-interval.md). `method="betting"` is wider and rests on Ville's
    inequality alone (docs/proofs/sequence.md).

    >>> import tailbound as tb
    >>> round(tb.mean_interval([0] * 40, tb.Bounded(0, 1)).high, 4)
    0.0881
    """
    tail, log_alpha = require_tail(tail), checks.log_level(delta, side)
    lower_limit = _LOWER_LIMITS[checks.one_of("method", method, _LOWER_LIMITS)]
    summary = checked_summary(x, tail, "x", nan_policy)
    low, high = tail.support
    if side != "upper":
        low = lower_limit(summary.bins, tail, log_alpha)
    if side != "lower":
        high = 0.0 - lower_limit(summary.bins.negated(), tail.scaled(-1), log_alpha)
    if low >= high:
        check_that_a_mean_fits(summary.bins, tail, "x")
    return MeanInterval(
        estimate=summary.mean,
        low=min(low, summary.mean, high),
        high=max(low, summary.mean, high),
        n=summary.n,
        omitted=summary.omitted,
        side=side,
        delta=float(delta),
        tail=tail,
        method=method,
    )
