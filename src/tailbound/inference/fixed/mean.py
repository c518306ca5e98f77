"""The main job: a guaranteed interval for a mean."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from ...assumptions import Tail, require_tail
from ...core import checks
from ...core.arrays import NanPolicy, as_column
from ...core.checks import Side
from ...core.errors import TailboundError
from ...guards.order.trace import RowsDependent, check_order
from ..fitting.contradiction import check_that_a_mean_fits, checked_summary
from ..interval import MeanInterval
from ..sequential.drift.mean import period_interval
from ..sequential.wealth import Atoms, Wealth
from ..summaries.bins import Bins
from ..summaries.summary import Summary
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
    independent: bool = False,
    drift: bool = False,
) -> MeanInterval:
    """An interval that holds the true mean with probability at least 1 − delta, at every sample size.

    Parameters
    ----------
    x : array-like or Summary
        One column of independent rows, whose number was not chosen by looking at them.
    tail : Tail
        How far a row may stray from the mean.
    delta : float
        The most probability that the interval misses.
    side : {"two-sided", "upper", "lower"}
        Which limits are wanted. One alone gets all of `delta`.
    method : {"best", "betting"}
        The default rests on Gaffke's test (docs/proofs/mean-interval.md). "betting" is wider and rests on Ville's
        inequality alone (docs/proofs/sequence.md).
    nan_policy : {"raise", "omit"}
        Whether a missing value is an error, or is dropped and counted.
    independent : bool
        States that the rows were drawn independently and only reordered afterwards, so their order is not checked.
        Nor is that of a summary, or of a column that is fully sorted.
    drift : bool
        Allows rows in time order that depend on the past in any way. The result is then about the period observed, and
        `tail` describes each row's distance from one fixed centre (docs/proofs/drift.md). `method` has no effect.

    Returns
    -------
    MeanInterval
        With `low`, `high`, `estimate` and `n`.

    Raises
    ------
    AssumptionViolated
        If the values contradict `tail`, or their order shows that the rows are dependent.
    TailboundError
        If `x` is empty, or a value or an option is not allowed.

    Examples
    --------
    >>> import tailbound as tb
    >>> round(tb.mean_interval([0] * 40, tb.Bounded(0, 1)).high, 4)
    0.0881
    """
    tail, log_alpha = require_tail(tail), checks.log_level(delta, side)
    lower_limit = _LOWER_LIMITS[checks.one_of("method", method, _LOWER_LIMITS)]
    if drift:
        if independent:
            raise TailboundError("Drift needs the rows in time order, and independent rows need no drift. Ask for one.")
        return period_interval(x, tail, delta, side=side, nan_policy=nan_policy)
    rows = x if isinstance(x, Summary) else as_column(x, "x")
    summary = checked_summary(rows, tail, "x", nan_policy)
    if not (independent or isinstance(rows, Summary)):
        try:
            check_order(rows[~np.isnan(rows)] if summary.omitted else rows, "x")
        except RowsDependent as error:
            raise error.offering_drift() from None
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
