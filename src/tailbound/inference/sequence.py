"""Intervals for a mean that hold at every time at once. Proof: docs/proofs/sequence.md."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..assumptions import Tail, require_tail
from ..numerics import checks
from ..numerics.arrays import Floats, NanPolicy, as_column, drop_missing
from ..numerics.checks import Side
from ..numerics.errors import TailboundError
from ..numerics.result import Result
from ..numerics.text import confidence, round_outward, round_up
from .contradiction import check_support
from .interval import MeanInterval, rows_used
from .stream import Stream
from .tally import Tally

IN_ARRIVAL_ORDER = "the rows come in the order in which they arrived, each with the same mean given those before it"
SCALARS = frozenset({float, int, bool, np.float64, np.int64, np.bool_})
_LARGEST_DRAW = 1 << 20


@dataclass(frozen=True, kw_only=True, repr=False)
class RunningInterval(MeanInterval):
    """One interval of a sequence; it stays valid whenever and however often you look."""

    def statement(self) -> str:
        return self._claim("the mean", rows_used(self.n, self.omitted)) + ", however often you look."

    def premise(self) -> str:
        return IN_ARRIVAL_ORDER


def sequence_limits(stream: Stream, tally: Tally, log_alpha: float, side: Side = "two-sided") -> tuple[float, float]:
    """Ordered limits from one tally of the stream."""
    low, high = stream.tail.support
    if tally.n and side != "upper":
        wealth = tally.wealth_above(stream.tail)
        low, mean = wealth.limit(log_alpha), wealth.mean
    if tally.n and side != "lower":
        wealth = tally.wealth_below(stream.negated_tail)
        high, mean = 0.0 - wealth.limit(log_alpha), -wealth.mean
    # A far outlier can push a limit past the mean. Widening is always valid.
    return (min(low, mean, high), max(low, mean, high)) if tally.n else (low, high)


class Monitor:
    """A live interval for a mean: update it, look as often as you like, and stop when you like.

    The limits refresh whenever the count has grown by 2%. An update that is refused changes nothing.

    >>> import tailbound as tb
    >>> monitor = tb.Monitor(tb.Bounded(0, 1))
    >>> monitor.update([1, 0, 1, 1] * 250)
    >>> monitor.interval.low < 0.75 < monitor.interval.high
    True
    """

    def __init__(self, tail: Tail, delta: float = 0.05, *, side: Side = "two-sided") -> None:
        self._stream = Stream(require_tail(tail))
        self._log_alpha = checks.log_level(delta, side)
        self._delta, self._side = float(delta), side
        self._solved: tuple[int, tuple[float, float]] = (0, tail.support)

    @property
    def tail(self) -> Tail:
        return self._stream.tail

    @property
    def delta(self) -> float:
        return self._delta

    @property
    def side(self) -> Side:
        return self._side

    @property
    def n(self) -> int:
        return self._stream.n

    @property
    def next_refresh(self) -> int:
        """The count at which the limits next change."""
        return self._stream.next_checkpoint

    def update(self, x: Any, *, nan_policy: NanPolicy = "raise") -> None:
        """Takes in one value or a batch."""
        stream = self._stream
        if type(x) in SCALARS and stream.least <= x <= stream.greatest:
            stream.buffer.append(float(x))
            if len(stream.buffer) > stream.room:
                stream.flush("the stream")
        else:
            stream.add(x, "the update", nan_policy)

    @property
    def interval(self) -> RunningInterval:
        low, high = self._limits()
        return RunningInterval(
            estimate=self._stream.mean(),
            low=low,
            high=high,
            n=self.n,
            omitted=self._stream.omitted,
            side=self._side,
            delta=self._delta,
            tail=self.tail,
            method="betting",
        )

    def _limits(self) -> tuple[float, float]:
        shown = self._stream.shown
        if self._solved[0] != shown.n:
            self._solved = shown.n, sequence_limits(self._stream, shown, self._log_alpha, self._side)
        return self._solved[1]

    def __repr__(self) -> str:
        return f"Monitor: {self.interval}"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MeanSequence(Result):
    """`low[i]` and `high[i]` enclose the mean after i + 1 rows, for every i at once."""

    estimate: Floats
    low: Floats
    high: Floats
    n: int
    omitted: int
    side: Side

    def statement(self) -> str:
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
    monitor = Monitor(tail, delta, side=side)
    column = as_column(x, "x")
    values = drop_missing(column, "x", nan_policy)
    if not len(values):
        raise TailboundError("x has no values.")
    check_support(column, tail, "x")
    counts, limits = [0], [tail.support]
    while monitor.n < len(values):
        monitor._stream.add(values[monitor.n : monitor.next_refresh], "x")
        counts.append(monitor.n)
        limits.append(monitor._limits())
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


def estimate_mean(
    draw: Callable[[int], Any], tail: Tail, margin: float, delta: float = 0.05, *, max_draws: int = 10**9
) -> RunningInterval:
    """Calls `draw(count)` for fresh values until the interval's half-width is at most `margin`.

    If `max_draws` values are not enough, the error quotes the interval that they reached.
    """
    monitor = Monitor(tail, delta)
    margin, max_draws = checks.positive("margin", margin), checks.count("max_draws", max_draws)
    while (half_width := monitor.interval.width / 2) > margin:
        if monitor.n >= max_draws:
            raise TailboundError(
                f"{max_draws:,} draws reached a half-width of {round_up(half_width)}, not {margin:g}. "
                f"Raise max_draws or the margin. {monitor.interval}"
            )
        # Widths fall no faster than about 1/n, so growing by half of the ratio wastes few draws.
        target = max(monitor.next_refresh, int(monitor.n * min(math.sqrt(half_width / margin), 2)))
        count = min(target - monitor.n, max_draws - monitor.n, _LARGEST_DRAW)
        values = as_column(draw(count), "the result of draw")
        if len(values) != count:
            raise TailboundError(f"draw({count}) must return {count} values, but it returned {len(values)}.")
        monitor._stream.add(values, "the result of draw")
    return monitor.interval
