"""A live interval for a mean that holds at every time at once. Proof: docs/proofs/sequence.md."""

from dataclasses import dataclass
from typing import Any

from ...assumptions import Tail, require_tail
from ...core import checks
from ...core.arrays import NanPolicy
from ...core.checks import Side
from ..interval import MeanInterval, rows_used
from .stream import SCALARS, Stream
from .tally import Tally

IN_ARRIVAL_ORDER = "the rows come in the order in which they arrived, each with the same mean given those before it"


@dataclass(frozen=True, kw_only=True, repr=False)
class RunningInterval(MeanInterval):
    """One interval of a sequence; it stays valid whenever and however often you look."""

    def claim(self) -> str:
        return self._limits_clause("the mean", rows_used(self.n, self.omitted)) + ", however often you look."

    def premise(self) -> str:
        return IN_ARRIVAL_ORDER


def sequence_limits(stream: Stream, tally: Tally, log_alpha: float, side: Side) -> tuple[float, float]:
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
        #: Anything in JSON's types that should be saved along with the monitor.
        self.metadata: dict[str, Any] = {}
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
                stream.flush("x")
        else:
            stream.add(x, "x", nan_policy)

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
