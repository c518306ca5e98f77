"""The main job: a guaranteed interval for a mean."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from ...assumptions import Tail, require_tail
from ...core import checks
from ...core.arrays import NanPolicy, as_column
from ...core.checks import Side
from ...core.errors import TailboundError
from ...guards.order.trace import RowsDependent, check_order
from ..capping import capped_sample, with_cuts
from ..ceilings import Ceilings
from ..fitting.contradiction import check_that_a_mean_fits, checked_summary
from ..interval import MeanInterval
from ..open_ends import grid_for
from ..sequential.wealth import Atoms, Wealth
from ..summaries.bins import Bins
from ..summaries.summary import Summary
from .dirichlet import Clipping, DirichletTest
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
        What is known of the values: a range, a cap, or how rare large ones are. `Bounded(0, math.inf)` gives a lower
        limit, and an upper one for each possible ceiling (docs/proofs/ceilings.md).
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
        With `low`, `high`, `estimate`, `n` and `ceilings`.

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
    tail = require_tail(tail, open_ends=True)
    checks.log_level(delta, side)
    checks.one_of("method", method, _LOWER_LIMITS)
    x, cut = capped_sample(x, tail, "x")
    if drift:
        if independent:
            raise TailboundError("Drift needs the rows in time order, and independent rows need no drift. Ask for one.")
        from ..sequential.drift.mean import period_interval

        return with_cuts(period_interval(x, tail, delta, side=side, nan_policy=nan_policy), cut)
    rows = x if isinstance(x, Summary) else as_column(x, "x")
    summary = checked_summary(rows, tail, "x", nan_policy)
    if not (independent or isinstance(rows, Summary)):
        try:
            check_order(rows[~np.isnan(rows)] if summary.omitted else rows, "x")
        except RowsDependent as error:
            raise error.offering_drift() from None
    return with_cuts(mean_of_summary(summary, tail, delta, side=side, method=method), cut)


def mean_of_summary(
    summary: Summary, tail: Tail, delta: float, *, side: Side = "two-sided", method: str = "best"
) -> MeanInterval:
    """The engine of `mean_interval`, for values that were capped, and checked against `tail`."""
    if tail.is_open and method == "betting":
        raise TailboundError("The betting method needs both ends, or a tail. State them, or use the default method.")
    solve = partial(_interval, summary, delta, side, method)
    result = solve(tail)
    if tail.guaranteed and not tail.is_open:
        return result
    grid = grid_for([tail], [summary])
    without_ceiling = partial(solve, grid.known) if method == "best" else None
    return replace(result, _ceilings=Ceilings(grid, solve, without_ceiling))


def _interval(summary: Summary, delta: float, side: Side, method: str, tail: Tail) -> MeanInterval:
    log_alpha, (low, high) = checks.log_level(delta, side), tail.support
    if side != "upper":
        low = _lower_limit(summary.bins, tail, log_alpha, method)
    if side != "lower":
        high = 0.0 - _lower_limit(summary.bins.negated(), tail.mirrored, log_alpha, method)
    if low >= high and not tail.is_open:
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


def _lower_limit(bins: Bins, tail: Tail, log_alpha: float, method: str) -> float:
    if not tail.is_open:
        return _LOWER_LIMITS[method](bins, tail, log_alpha)
    if math.isinf(floor := tail.support[0]):
        return floor
    # Gaffke's test needs a floor and nothing else.
    return DirichletTest(bins, floor, Clipping(level=math.inf, bias=0.0, reach=math.inf)).limit(log_alpha)
