"""What a `Monitor` of one unchanging mean keeps and says. Proof: docs/proofs/sequence.md."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...assumptions import Tail
from ...core import checks
from ...core.arrays import Floats, NanPolicy, as_batch, drop_missing
from ...core.checks import Side
from ...core.packing import Record, pack, require, unpack
from ...guards.order.trace import DRIFTING
from ..fixed.mean import mean_interval
from ..interval import MeanInterval, rows_used
from .horizon import LAST_LOOK_SHARE, FirstRows, Limits, common_part, holding, log_share_of_the_sequence
from .stream import Stream
from .tally import Tally


def in_arrival_order(row: str = "row") -> str:
    return (
        f"the {row}s come in the order in which they arrived, and each, given those before it, has the same mean and "
        "meets the assumption that follows"
    )


@dataclass(frozen=True, kw_only=True, repr=False)
class RunningInterval(MeanInterval):
    """One interval of a sequence; it stays valid whenever and however often you look.

    Attributes
    ----------
    estimate, low, high : float
        The mean of the rows so far, and limits for the true mean.
    n, omitted : int
        The rows used, and the missing ones dropped.
    horizon : int or None
        The number of rows at which a last look was planned.

    Examples
    --------
    >>> import tailbound as tb
    >>> monitor = tb.Monitor(tb.Bounded(0, 1))
    >>> monitor.update([1, 0, 1, 1] * 250)
    >>> round(monitor.interval.estimate, 6)
    0.75
    """

    horizon: int | None = None

    def claim(self) -> str:
        """The limits, rounded outward."""
        return self._limits_clause("the mean", rows_used(self.n, self.omitted, self.row)) + ", however often you look."

    def premise(self) -> str:
        """What is assumed besides the tail."""
        if self.horizon is None:
            return in_arrival_order(self.row)
        return (
            f"the {self.row}s are independent, share one mean and come in the order in which they arrived, and the "
            f"horizon of {self.horizon:,} was fixed beforehand"
        )


def sequence_limits(stream: Stream, tally: Tally, log_alpha: float, side: Side) -> Limits:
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


class SteadyMean:
    """A confidence sequence, and one fixed-n interval on reaching the horizon, if there is one."""

    def __init__(self, tail: Tail, delta: float, side: Side, horizon: int | None) -> None:
        self._stream = Stream(tail, remedies=(DRIFTING,))
        self._delta, self._side, self._horizon = delta, side, horizon
        self._log_alpha = checks.log_level(delta, side) + log_share_of_the_sequence(horizon)
        #: None once the last look is taken, or if none is planned.
        self._first_rows = None if horizon is None else FirstRows()
        self._last_look: Limits = (-math.inf, math.inf)
        self._solved: tuple[int, Limits] = (0, tail.support)

    @property
    def n(self) -> int:
        return self._stream.n

    @property
    def next_refresh(self) -> int:
        checkpoint = self._stream.next_checkpoint
        return min(checkpoint, self._horizon) if self._horizon and self.n < self._horizon else checkpoint

    def add_quickly(self, value: Any, name: str) -> bool:
        if self._first_rows is None:
            return self._stream.add_quickly(value, name)
        if self._stream.n + 1 == self._horizon or not self._stream.add_quickly(value, name):
            return False
        self._first_rows.append(float(value))
        return True

    def prepare(self, data: Any, name: str, nan_policy: NanPolicy | None) -> Callable[[], None]:
        first_rows = self._first_rows
        if first_rows is None or self._horizon is None:
            return self._stream.prepare(data, name, nan_policy)
        column = as_batch(data, name)
        take_in = self._stream.prepare(column, name, nan_policy)
        values, due = drop_missing(column, name, nan_policy), self._horizon - self.n
        last_look = self._look_last(first_rows, values[:due], name) if len(values) >= due else None

        def commit() -> None:
            take_in()
            if last_look is None:
                first_rows.extend(values)
            else:
                self._first_rows, self._last_look = None, last_look

        return commit

    def _look_last(self, first_rows: FirstRows, values: Floats, name: str) -> Limits:
        summary = first_rows.summary_with(values, name, DRIFTING)
        result = mean_interval(summary, self._stream.tail, LAST_LOOK_SHARE * self._delta, side=self._side)
        return result.low, result.high

    def interval(self) -> RunningInterval:
        stream = self._stream
        if self._solved[0] != stream.shown.n:
            self._solved = stream.shown.n, sequence_limits(stream, stream.shown, self._log_alpha, self._side)
        # The estimate follows every row, and so can leave limits that were solved earlier.
        low, high = holding(stream.mean(), common_part(self._solved[1], self._last_look))
        return RunningInterval(
            estimate=stream.mean(),
            low=low,
            high=high,
            n=stream.n,
            omitted=stream.omitted,
            horizon=self._horizon,
            side=self._side,
            delta=self._delta,
            tail=stream.tail,
            method="betting",
        )

    def to_state(self) -> Record:
        if self._horizon is None:
            return {"stream": self._stream.to_state()}
        first_rows = None if self._first_rows is None else self._first_rows.to_state()
        return {"stream": self._stream.to_state(), "first_rows": first_rows, "last_look": pack(self._last_look)}

    def restore(self, record: Record) -> None:
        self._stream.restore(record["stream"])
        if self._horizon is not None:
            self._first_rows = FirstRows.from_state(record["first_rows"]) if self.n < self._horizon else None
            low, high = unpack(record["last_look"], math.inf).tolist()
            self._last_look = low, high
            require(low <= high and (self._first_rows is None or self._first_rows.n == self.n), "last look")
