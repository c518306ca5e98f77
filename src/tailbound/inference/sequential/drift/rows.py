"""The rows of a period as they arrive: checked, buffered, and tallied at counts that no cut into batches moves."""

from array import array
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any

import numpy as np

from ....assumptions import Tail
from ....core import checks
from ....core.arrays import Floats, NanPolicy, present_rows
from ....core.errors import FALSE_ALARM, AssumptionViolated
from ....core.packing import Record, pack, require, unpack
from ....guards.order.sortedness import Sortedness
from ...fitting.contradiction import check_tail
from ..stream import CHECK_SHARE, FIRST_LOOK, MOST_BUFFERED, Stream
from .grid import Indices
from .limits import PeriodLimits
from .split import check_running_split
from .tally import PeriodTally, Rows

_FEWEST_BUFFERED = 16


def _every_eighth(n: int) -> int:
    return n + max(FIRST_LOOK, n // 8)


class CheckedStream(Stream):
    """A stream whose mean may move. Only its range and its tail about a fixed centre are checked."""

    def __init__(self, tail: Tail) -> None:
        super().__init__(tail, _every_eighth)

    def _look(self, name: str) -> None:
        # Over all looks these shares add up to 1.
        share = FIRST_LOOK * (1 / self.shown.n - 1 / self.next_checkpoint)
        check_tail(self.shown.bins, self.tail, CHECK_SHARE * share, name)
        self.next_look = self.next_checkpoint


def _room_after(tally: PeriodTally | None) -> int:
    """How many more rows are tallied together. Short steps at first let the split be checked early."""
    return 1 if tally is None else min(max(tally.n // 4, _FEWEST_BUFFERED), MOST_BUFFERED)


def _refuse_sorted(values: Floats, arm_count: int, name: str) -> None:
    """On sorted rows each guess is nearly the row itself, which hides the noise and any effect."""
    order = Sortedness()
    order.add(values)
    if not order.is_beyond_chance(len(values), FALSE_ALARM):
        return
    # One stream of two values is often sorted by time alone, as after a warm-up or in an outage.
    if arm_count > 1 or np.count_nonzero(np.diff(values)) > 1:
        raise AssumptionViolated(
            f"The values{'' if name == 'x' else f' of {name}'} are sorted by size, but a result about a period "
            "needs them in time order. Put the rows back in that order."
        )


class PeriodRows:
    """One arm with a share of 1, or several that are assigned at random. Its owner holds the lock."""

    def __init__(self, tail: Tail, labels: Sequence[Hashable], shares: Floats) -> None:
        self.stream, self._labels = CheckedStream(tail), labels
        self.first_shares = self.shares = shares
        self._tally: PeriodTally | None = None
        self._empty_the_buffer()

    def _empty_the_buffer(self) -> None:
        self._values, self._arms, self._joined = array("d"), array("q"), array("b")
        self._room = _room_after(self._tally)

    def _buffered(self) -> Rows:
        return Rows(np.array(self._values), np.array(self._arms, dtype=np.intp), np.array(self._joined, dtype=bool))

    def _buffer(self, rows: Rows) -> None:
        self._values.frombytes(rows.values.tobytes())
        self._arms.frombytes(rows.arms.astype(np.int64).tobytes())
        self._joined.frombytes(rows.joined.tobytes())

    def add_quickly(self, value: Any, arm: int, name: str, joined: bool = False) -> bool:
        """Takes in one plain number, if that is all there is to do. Otherwise does nothing, and returns False."""
        if len(self._values) + 1 >= self._room or not self.stream.add_quickly(value, name):
            return False
        self._values.append(float(value))
        self._arms.append(arm)
        self._joined.append(joined)
        return True

    def add_together_quickly(self, values: Collection[Any], arms: list[int], name: str) -> bool:
        """As `add_quickly`, for a plain number from each of these arms, in an order that is lost."""
        if len(self._values) + len(arms) >= self._room:
            return False
        for earlier, value in enumerate(values):
            if not self.stream.cannot_refuse(value, earlier):
                return False
        for earlier, (value, arm) in enumerate(zip(values, arms, strict=True)):
            self.add_quickly(value, arm, name, joined=earlier > 0)
        return True

    def prepare(
        self,
        column: Floats,
        arms: Indices,
        name: str,
        nan_policy: NanPolicy | None,
        *,
        ordered: bool = True,
        shares: Floats | None = None,
    ) -> Callable[[], None]:
        """Checks a batch without changing anything, and returns the step that takes it in."""
        take_in = self.stream.prepare(column, name, nan_policy)
        if (present := present_rows(column, name, nan_policy)) is not None:
            column, arms = column[present], arms[present]
        if ordered and not self.stream.n:
            _refuse_sorted(column, len(self._labels), name)
        rows = Rows(column, arms, np.zeros(len(column), dtype=bool) if ordered else np.arange(len(column)) > 0)
        tally, shares = self._tally, self.shares if shares is None else shares
        ramps = not np.array_equal(shares, self.shares)
        drains = ramps or len(self._values) + len(column) >= self._room
        if ramps:
            tally = self._tallied(tally, self._buffered(), self.shares)
        elif drains and self._values:
            rows = Rows._make(map(np.concatenate, zip(self._buffered(), rows, strict=True)))
        while drains and len(rows.values) >= (room := _room_after(tally)):
            # A batch whose order is lost cannot be cut.
            count = room if ordered else len(rows.values)
            tally, rows = self._tallied(tally, rows.part(slice(count)), shares), rows.part(slice(count, None))

        def commit() -> None:
            take_in()
            if drains:
                self._tally, self.shares = tally, shares
                self._empty_the_buffer()
            self._buffer(rows)

        return commit

    def _tallied(self, tally: PeriodTally | None, rows: Rows, shares: Floats) -> PeriodTally | None:
        if not len(rows.values):
            return tally
        tally = PeriodTally.start(rows, shares, self.stream.tail) if tally is None else tally.extended(rows, shares)
        if len(shares) > 1:
            check_running_split(tally.counts, tally.chances, self._labels)
        return tally

    def everything(self) -> PeriodTally | None:
        """The tally of all the rows, or None before the first."""
        if self._tally is None or not self._values:
            return self._tally
        return self._tally.extended(self._buffered(), self.shares)

    def limits(self, tally: PeriodTally, delta: float, horizon: int | None) -> PeriodLimits:
        return PeriodLimits(tally, self.stream.tail, delta, self.first_shares, horizon)

    def to_state(self) -> Record:
        return {
            "stream": self.stream.to_state(),
            "first_shares": pack(self.first_shares),
            "shares": pack(self.shares),
            "period": None if self._tally is None else self._tally.to_state(),
            "buffered": {name: pack(column) for name, column in self._buffered()._asdict().items()},
        }

    def restore(self, record: Record) -> None:
        """Gives an empty one the rows that `to_state` described."""
        self.stream.restore(record["stream"])
        count = len(self._labels)
        self.first_shares, self.shares = (unpack(record[name], 1).reshape(count) for name in ("first_shares", "shares"))
        require(all(each.min() > 0 and np.isclose(each.sum(), 1) for each in (self.first_shares, self.shares)), "split")
        if record["period"] is not None:
            self._tally = PeriodTally.from_state(record["period"], count, self.stream.tail)
        self._empty_the_buffer()
        values, arms, joined = np.array([unpack(record["buffered"][name], checks.LARGEST) for name in Rows._fields])
        require(np.isin(arms, range(count)).all() and not joined[:1].any() and len(values) < self._room, "buffer")
        self._buffer(Rows(values, arms.astype(np.intp), joined > 0))
        require(self.stream.n == len(values) + (self._tally.n if self._tally else 0), "counts")
