"""The whole path of a monitor's limits over an array."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...assumptions import Tail, require_tail
from ...core import checks
from ...core.arrays import Floats, NanPolicy, as_column, drop_missing
from ...core.checks import Side
from ...core.errors import TailboundError
from ...core.result import Result
from ...core.text import confidence, round_outward
from ..diagnostics.contradiction import check_support
from ..interval import rows_used
from .monitor import IN_ARRIVAL_ORDER, sequence_limits
from .stream import Stream


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MeanSequence(Result):
    """`low[i]` and `high[i]` enclose the mean after i + 1 rows, for every i at once."""

    estimate: Floats
    low: Floats
    high: Floats
    n: int
    omitted: int
    side: Side

    def claim(self) -> str:
        low, estimate, high = round_outward(self.low[-1], self.estimate[-1], self.high[-1])
        return (
            f"With {confidence(self.delta)} confidence, the mean is inside every interval of the sequence; the last "
            f"runs from {low} to {high} (estimate {estimate}, from {rows_used(self.n, self.omitted)})."
        )

    def premise(self) -> str:
        return IN_ARRIVAL_ORDER


def mean_sequence(
    x: Any, tail: Tail, delta: float = 0.05, *, side: Side = "two-sided", nan_policy: NanPolicy = "raise"
) -> MeanSequence:
    """The limits that a `Monitor` shows after each row of x. A row that is omitted repeats the limits before it."""
    stream, log_alpha = Stream(require_tail(tail)), checks.log_level(delta, side)
    column = as_column(x, "x")
    values = drop_missing(column, "x", nan_policy)
    if not len(values):
        raise TailboundError("x has no values.")
    check_support(column, tail, "x")
    stream.history = [stream.shown]
    stream.add(values, "x")
    counts = [tally.n for tally in stream.history]
    limits = [sequence_limits(stream, tally, log_alpha, side) for tally in stream.history]
    # The limits from a checkpoint start at its own row; those from before stand until then.
    low, high = np.repeat(np.array(limits).T, np.diff([*counts, len(values) + 1]), axis=1)
    estimate = np.concatenate([[math.nan], values[0] + (values - values[0]).cumsum() / np.arange(1, len(values) + 1)])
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
        delta=float(delta),
        tail=tail,
        method="betting",
    )
