"""The whole path of a monitor's limits over an array."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...assumptions import Tail, require_tail
from ...core import checks
from ...core.arrays import Floats, NanPolicy, as_column, drop_missing
from ...core.checks import Side
from ...core.errors import Remedy, TailboundError
from ...core.result import Result
from ...core.text import confidence, round_outward
from ...guards.order.trace import RowsDependent, check_order
from ..capping import Cut, capped_sample, cuts_sentence
from ..fitting.contradiction import check_support
from ..interval import rows_used
from .many_wealths import lower_limits
from .steady import in_arrival_order
from .stream import Stream
from .tally import Tally


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MeanSequence(Result):
    """`low[i]` and `high[i]` enclose the mean after i + 1 rows, for every i at once.

    Attributes
    ----------
    estimate, low, high : ndarray
        The running mean and its limits, one for each row.
    n, omitted : int
        The rows used, and the missing ones dropped.
    side : {"two-sided", "upper", "lower"}
        Which limits spend `delta`.
    cuts : tuple
        Under a cap, what it cut.

    Examples
    --------
    >>> import tailbound as tb
    >>> tb.mean_sequence([1, 0, 1, 1], tb.Bounded(0, 1)).estimate.round(2).tolist()
    [1.0, 0.5, 0.67, 0.75]
    """

    estimate: Floats
    low: Floats
    high: Floats
    n: int
    omitted: int
    side: Side
    cuts: tuple[Cut, ...] = ()

    def claim(self) -> str:
        """The last interval, rounded outward."""
        low, estimate, high = round_outward(self.low[-1], self.estimate[-1], self.high[-1])
        return (
            f"With {confidence(self.delta)} confidence, the mean is inside every interval of the sequence; the last "
            f"runs from {low} to {high} (estimate {estimate}, from {rows_used(self.n, self.omitted)}). "
            + cuts_sentence(self.cuts, ())
        ).rstrip()

    def premise(self) -> str:
        """What is assumed besides the tail."""
        return in_arrival_order()


def mean_sequence(
    x: Any,
    tail: Tail,
    delta: float = 0.05,
    *,
    side: Side = "two-sided",
    nan_policy: NanPolicy = "raise",
    independent: bool = False,
) -> MeanSequence:
    """The limits that a `Monitor` shows after each row of x, up to rounding in the last digits.

    Parameters
    ----------
    x : array_like
        The rows, in the order in which they arrived.
    tail : Tail
        The assumption, which each row meets given those before it.
    delta : float, default 0.05
        The most probability that any of the intervals is wrong.
    side : {"two-sided", "upper", "lower"}
        One side spends all of `delta` on one limit.
    nan_policy : {"raise", "omit"}
        A row that is omitted repeats the limits before it.
    independent : bool, default False
        Skips the test of whether nearby rows are alike. Rows may be alike and still keep one mean, as when only their
        spread comes in spells.

    Returns
    -------
    MeanSequence

    Raises
    ------
    AssumptionViolated
        If the rows contradict the tail, are sorted or alike, or have no one mean.
    TailboundError
        If the input is bad.

    Examples
    --------
    >>> import numpy as np
    >>> import tailbound as tb
    >>> path = tb.mean_sequence(np.random.default_rng(0).random(1000), tb.Bounded(0, 1))
    >>> bool(np.all((path.low < 0.5) & (0.5 < path.high)))
    True
    """
    stream, log_alpha = Stream(require_tail(tail)), checks.log_level(delta, side)
    column, cut = capped_sample(as_column(x, "x"), tail, "x")
    values = drop_missing(column, "x", nan_policy)
    if not len(values):
        raise TailboundError("x has no values.")
    check_support(column, tail, "x")
    if not independent:
        _check_order(values)
    stream.history = []
    stream.add(values, "x")
    counts = [0, *(tally.n for tally in stream.history)]
    limits = np.column_stack([tail.support, _limits_at(stream.history, stream, log_alpha, side)])
    # The limits from a checkpoint start at its own row; those from before stand until then.
    low, high = np.repeat(limits, np.diff([*counts, len(values) + 1]), axis=1)
    estimate = np.concatenate([[math.nan], values[0] + (values - values[0]).cumsum() / np.arange(1, len(values) + 1)])
    low, high = np.fmin(low, estimate), np.fmax(high, estimate)
    rows = slice(1, None) if len(values) == len(column) else (~np.isnan(column)).cumsum()
    estimate, low, high = estimate[rows], low[rows], high[rows]
    for array in (estimate, low, high):
        array.flags.writeable = False
    return MeanSequence(
        estimate=estimate,
        low=low,
        high=high,
        n=len(values),
        omitted=len(column) - len(values),
        side=side,
        cuts=() if cut is None else (cut,),
        delta=float(delta),
        tail=tail,
        method="betting",
    )


def _limits_at(tallies: list[Tally], stream: Stream, log_alpha: float, side: Side) -> Floats:
    """A row of lower limits and a row of upper ones."""
    low, high = (np.full(len(tallies), end) for end in stream.tail.support)
    if side != "upper":
        low, means = lower_limits(tallies, 1, stream.tail, log_alpha)
    if side != "lower":
        high, means = 0.0 - np.array(lower_limits(tallies, -1, stream.negated_tail, log_alpha))
    # A far outlier can push a limit past the mean. Widening is always valid.
    return np.sort([low, means, high], axis=0)[::2]


def _check_order(values: Floats) -> None:
    try:
        check_order(values, "x", sorted_ok=False)
    except RowsDependent as error:
        # Vouching for rows that were sorted afterwards would serve a fixed-n interval, but not a sequence.
        error.problem += " For rows that were reordered, use mean_interval; for a mean that moves, Monitor with drift."
        error.remedies = (Remedy("If each row has the same mean whatever came before it", independent=True),)
        raise
