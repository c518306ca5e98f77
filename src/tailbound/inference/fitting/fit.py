"""Assumptions estimated from data. Nothing built on them is a guarantee."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...assumptions import Tail
from ...core.arrays import NanPolicy
from ...core.errors import TailboundError
from ..summaries.bins import Bins
from ..summaries.summary import Summary, summarize
from .contradiction import checked_summary
from .covering_tail import BEYOND_FARTHEST, BEYOND_FOR_A_STREAM, covering_tail
from .enough import require_enough


def suggest_tail(*summaries: Summary) -> Tail | None:
    """What `fit_arms` gives, but never refused; None if the values are all equal."""
    samples = [summary.bins for summary in summaries if summary.n]
    return covering_tail(*samples) if samples else None


def fit_tail(x: Any, low: float | None = None, high: float | None = None, *, nan_policy: NanPolicy = "raise") -> Tail:
    """A cautious assumption that covers each side of the sample, marked as estimated. Method: docs/assumptions.md.

    It may be used on the same rows, or on later ones of the same kind. No result built on it is a guarantee.

    Parameters
    ----------
    x : array-like or Summary
        One column of numbers.
    low, high : float, optional
        A floor or ceiling that you know, and have not merely seen.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether a missing value is an error or is dropped.

    Returns
    -------
    Tail
        A `TwoSided` assumption, within `low` and `high`.

    Raises
    ------
    TailboundError
        If there are fewer than 30 rows, or the spread rests on too few of them to show the tail.
    AssumptionViolated
        If a value is below `low` or above `high`.

    Examples
    --------
    >>> import numpy as np
    >>> import tailbound as tb
    >>> tail = tb.fit_tail(np.random.default_rng(0).exponential(20, size=10_000), low=0)
    >>> tail.guaranteed
    False
    >>> tail.survival_below(100) < 1e-6 < tail.survival_above(100)
    np.True_
    """
    summary = summarize(x, nan_policy=nan_policy)
    tail = fit_arms([summary]).within(low, high)
    if summary.min < tail.support[0] or summary.max > tail.support[1]:
        checked_summary(x, tail, "x", nan_policy)
    return tail


def fit_arms(
    summaries: Sequence[Summary],
    low: float | None = None,
    high: float | None = None,
    *,
    beyond: float = BEYOND_FARTHEST,
) -> Tail:
    """One fit for all the arms of a comparison, since an outlier in one could as well have fallen in another.

    It covers each arm's distances from its own mean, so those values need no check against it.
    """
    samples = [summary.bins for summary in summaries if summary.n]
    require_enough(samples, [bins.middle() for bins in samples])
    return _within(covering_tail(*samples, beyond=beyond), summaries, low, high)


def fit_for_stream(history: Summary, low: float | None = None, high: float | None = None) -> Tail:
    """A more cautious fit, for later rows that have no end."""
    return fit_arms([history], low, high, beyond=BEYOND_FOR_A_STREAM)


def fit_ratio_part(summaries: Sequence[Summary], low: float | None = None, high: float | None = None) -> Tail:
    """`fit_arms` for a ratio's numerator or denominator, which may hardly vary: every buyer may have one order.

    What counts in a ratio is a value's size, so the spread that must rest on enough values is measured from 0.
    """
    samples = [summary.bins for summary in summaries if summary.n]
    require_enough(samples, [0.0] * len(samples))
    tail = covering_tail(*samples) or covering_tail(*map(_with_a_larger_value, samples))
    return _within(tail, summaries, low, high)


def _with_a_larger_value(constant: Bins) -> Bins:
    value = constant.lows[0]
    return Bins.of_points(np.array([value, value + abs(value) / 100]), np.array([constant.counts[0], 1]))


def _within(fitted: Tail | None, summaries: Sequence[Summary], low: float | None, high: float | None) -> Tail:
    if fitted is None:
        raise TailboundError("The spread of the values is too large or too small to fit a tail to. Change their unit.")
    tail = fitted.within(low, high)
    for summary in summaries:
        if summary.min < tail.support[0] or summary.max > tail.support[1]:
            checked_summary(summary, tail, "x")
    return tail
