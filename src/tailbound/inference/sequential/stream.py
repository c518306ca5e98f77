"""Rows as they arrive: buffered, checked, and tallied at checkpoints that depend on the count alone."""

import copy
import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from ...assumptions import Tail, tail_from_dict
from ...assumptions.saved import tail_to_state
from ...core import checks
from ...core.arrays import Floats, NanPolicy, as_batch, drop_missing
from ...core.errors import FALSE_ALARM, AssumptionViolated, Remedy
from ...core.packing import Record, pack, require, unpack
from ...core.text import exact, round_up
from ..fitting.contradiction import check_support, check_tail, contradicted, too_far_apart
from .tally import Tally

#: Types whose values may go straight into the buffer.
SCALARS = frozenset({float, int, bool, np.float64, np.int64, np.bool_})
MOST_BUFFERED = 8192
FIRST_LOOK = 8
# The range, the tail counts and the drift of the mean each get a third of the false-alarm probability.
CHECK_SHARE = FALSE_ALARM / 3


def every_two_percent(n: int) -> int:
    return n + max(1, n // 50)


class Stream:
    """`shown` is the tally at the last checkpoint, and is the same however the rows were batched.

    It is refused, with these `remedies`, once no one mean fits it. Its owner holds the lock.
    """

    def __init__(
        self,
        tail: Tail,
        schedule: Callable[[int], int] = every_two_percent,
        *,
        remedies: tuple[Remedy, ...] = (),
    ) -> None:
        self.tail, self.negated_tail, self.schedule = tail, tail.mirrored, schedule
        self.remedies = remedies
        self.tally = self.shown = Tally.empty(tail)
        self.buffer: list[float] = []
        self.room = 0
        self.least, self.greatest = math.inf, -math.inf
        self.omitted = 0
        self._added = (0, 0, 0.0)
        #: Set it to a list to collect the tally at every checkpoint.
        self.history: list[Tally] | None = None
        self.next_look = FIRST_LOOK
        #: The means that no look has yet ruled out.
        self.survivors = tail.support

    @property
    def n(self) -> int:
        return self.tally.n + len(self.buffer)

    @property
    def next_checkpoint(self) -> int:
        return self.schedule(self.shown.n)

    def mean(self) -> float:
        tally = self.tally
        # Each buffered value is added once, so that asking after every row stays cheap.
        _, done, total = self._added if self._added[0] == tally.n else (0, 0, 0.0)
        for value in self.buffer[done:]:
            total += value - tally.mean
        self._added = tally.n, len(self.buffer), total
        return tally.mean + total / self.n if tally.n else math.nan

    def everything(self) -> Tally:
        return self.tally.extended(np.array(self.buffer)) if self.buffer else self.tally

    def add(self, data: Any, name: str, nan_policy: NanPolicy | None = None) -> None:
        if not self.add_quickly(data, name):
            self.prepare(data, name, nan_policy)()

    def add_quickly(self, value: Any, name: str) -> bool:
        """Takes in a plain number within the range seen so far. For anything else, does nothing and returns False."""
        if not (type(value) in SCALARS and self.least <= value <= self.greatest):
            return False
        self.buffer.append(float(value))
        if len(self.buffer) > self.room:
            self.flush(name)
        return True

    def cannot_refuse(self, value: Any, after: int = 0) -> bool:
        """Whether `add_quickly` is sure to take the value, even `after` this many others."""
        return len(self.buffer) + after < self.room and type(value) in SCALARS and self.least <= value <= self.greatest

    def prepare(self, data: Any, name: str, nan_policy: NanPolicy | None = None) -> Callable[[], None]:
        """Checks a value or a batch without changing the stream, and returns the step that takes it in."""
        column = as_batch(data, name)
        values, after = column, copy.copy(self)
        if len(column) and not self.least <= column.min() <= column.max() <= self.greatest:
            values = drop_missing(column, name, nan_policy)
            check_support(column, self.tail, name)
            after.least, after.greatest = self.checked_range(values, self.n + len(values), name)
        after.omitted += len(column) - len(values)
        if len(self.buffer) + len(values) > self.room:
            values = after._advance(np.concatenate([self.buffer, values]), name)

        def commit() -> None:
            after.buffer.extend(values.tolist())
            vars(self).update(vars(after))

        return commit

    def add_trusted(self, values: Floats) -> None:
        """Takes in values that need no checks and do not pass the next checkpoint, as in a simulation."""
        if self.n + len(values) == self.next_checkpoint:
            self.tally = self.shown = self.everything().extended(values)
            self.buffer = []
        elif len(values) == 1:
            self.buffer.append(values.item())
        else:
            self.tally = self.tally.extended(values)

    def flush(self, name: str) -> None:
        """Takes in a buffer that is filled one past `room`; on an error, only its last value is refused."""
        try:
            if self.tally.n + len(self.buffer) < self.next_look:
                self._advance(np.array(self.buffer), name)
            else:
                after = copy.copy(self)
                after._advance(np.array(self.buffer), name)
                vars(self).update(vars(after))
        except AssumptionViolated:
            self.buffer.pop()
            raise

    def settle(self) -> None:
        """Works out `room` from the counts."""
        self.room = min(self.next_checkpoint - self.tally.n, MOST_BUFFERED) - 1

    def checked_range(self, values: Floats, n: int, name: str) -> tuple[float, float]:
        """The extremes with these values included, unless n rows cannot lie so far apart."""
        least, greatest = float(values.min(initial=self.least)), float(values.max(initial=self.greatest))
        if greatest - least > 2 * self.tail.noise_scale:
            reach = float(self.tail.inverse_log_survival(math.log(CHECK_SHARE / n / (n + 1))))
            if too_far_apart(least, greatest, reach):
                finding = (
                    f"with the earlier values they run from {exact(least)} to {exact(greatest)}, more than twice "
                    f"{round_up(reach)} apart (if an earlier one was the mistake, start again)"
                )
                raise contradicted(finding, self.everything().extended(values).bins, self.tail, name)
        return least, greatest

    def _advance(self, values: Floats, name: str) -> Floats:
        """Tallies up to the last stop that the values reach, and returns the rest."""
        self.buffer = []
        while len(values) > self.room:
            self.tally, values = self.tally.extended(values[: self.room + 1]), values[self.room + 1 :]
            if self.tally.n == self.next_checkpoint:
                self.shown = self.tally
                if self.history is not None:
                    self.history.append(self.shown)
                if self.shown.n >= self.next_look:
                    self._look(name)
            self.settle()
        return values

    def _look(self, name: str) -> None:
        looks = (self.next_look // FIRST_LOOK).bit_length()
        check_tail(self.shown.bins, self.tail, CHECK_SHARE / (looks * (looks + 1)), name)
        log_alpha = math.log(CHECK_SHARE / 2)
        low = max(self.survivors[0], self.shown.wealth_above(self.tail).limit(log_alpha, tolerance=0.5))
        high = min(self.survivors[1], -self.shown.wealth_below(self.negated_tail).limit(log_alpha, tolerance=0.5))
        if low > high:
            whose = "" if name == "x" else f" of {name}"
            raise AssumptionViolated(
                f"No one mean fits the first {self.shown.n:,} values{whose}: the mean has moved, the rows are not "
                "in the order in which they arrived, or the tail is heavier than stated. For sorted rows, use a "
                "fixed-n interval; after a real change, start again.",
                *self.remedies,
            )
        self.survivors, self.next_look = (low, high), 2 * self.next_look

    def to_state(self) -> Record:
        return {
            "tail": tail_to_state(self.tail),
            "rows": self.n,
            "omitted": self.omitted,
            "tally": self.tally.to_state(),
            "shown": self.shown.to_state(),
            "buffer": pack(self.buffer),
            "next_look": self.next_look,
            "survivors": pack(self.survivors),
        }

    @classmethod
    def from_state(cls, record: Record, schedule: Callable[[int], int] = every_two_percent) -> Self:
        stream = cls(tail_from_dict(record["tail"]), schedule)
        stream.restore(record)
        return stream

    def restore(self, record: Record) -> None:
        """Gives an empty stream the rows that `to_state` described."""
        self.tally, self.shown = Tally.from_state(record["tally"]), Tally.from_state(record["shown"])
        self.buffer = unpack(record["buffer"]).tolist()
        self.omitted = checks.count("omitted", record["omitted"], 0)
        self.next_look = checks.count("next_look", record["next_look"], FIRST_LOOK)
        low, high = unpack(record["survivors"], math.inf).tolist()
        self.survivors = low, high
        self.settle()
        require(self.shown.n <= self.tally.n and len(self.buffer) <= self.room and self.n == record["rows"], "counts")
        if self.n:
            bins = self.everything().bins
            self.least, self.greatest = float(bins.lows[0]), float(bins.highs[-1])
            require(self.tail.support[0] <= self.least <= self.greatest <= self.tail.support[1], "range")
