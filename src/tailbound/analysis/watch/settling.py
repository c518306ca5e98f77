"""Puts the rows of a log, which are written when requests end, in order of start. Proof: docs/proofs/watching.md."""

import datetime
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...core import checks
from ...core.arrays import Floats
from ...core.errors import AssumptionViolated, Remedy, TailboundError
from ...core.packing import Record, pack, unpack
from ...core.text import counted, exact
from .arrivals import NO_ROWS, TIME, Arrival, RowStore
from .log_start import complete_after, leaves_a_gap
from .scrambling import in_time_order

MOST_WAITING = 10_000_000
# Each arrival looks through all the pieces that wait.
_MOST_PIECES = 32
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
#: As seconds since 1970, these are the years 2001 and 5138.
EARLIEST_DATE, _LATEST_SECONDS = 1e9, 1e11
AFTER_THE_OLD_ROWS = Remedy("If the input overlaps the earlier run's, start it just after that run's last row")


def seconds_of(settle: Any) -> float:
    """A duration, given as seconds, as a timedelta, or as text such as "60s".

    >>> seconds_of("1.5m"), seconds_of(35)
    (90.0, 35.0)
    """
    seconds = settle.total_seconds() if isinstance(settle, datetime.timedelta) else settle
    if isinstance(settle, str) and (found := re.fullmatch(rf"(\d+(?:\.\d+)?) *({'|'.join(_SECONDS)})?", settle)):
        seconds = float(found[1]) * _SECONDS[found[2] or "s"]
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 <= seconds < math.inf:
        checks.refuse("settle", settle, "a duration such as 500ms, 60s, 5m or 2h")
    return float(seconds)


class Settling:
    """Rows wait here until they are older than the newest by more than `seconds`.

    `is_ramped` says that the split has changed since `record` was saved.
    """

    def __init__(self, column: str, seconds: float, record: Record | None, *, is_ramped: bool) -> None:
        self._column, self._seconds, self._is_ramped = column, seconds, is_ramped
        #: Every row before this time has been handed on.
        self._settled = -math.inf
        #: The log has every row after this time. No row is handed on until that is known.
        self._complete_after: float | None = None
        self._rows_left_out, self._why_left_out = 0, "the log begins in the middle of the traffic"
        #: What an earlier run left waiting, until this run's log has gone past it.
        self.carried = NO_ROWS
        if record is not None:
            store = RowStore.from_state(record["waiting"])
            (self._settled,), self.carried = unpack(record["settled"], math.inf).tolist(), store.first(store.n)
            (self._complete_after,) = unpack(record["complete_after"], math.inf).tolist() or [None]
        self._waiting, self.n = [self.carried], len(self.carried)

    def to_state(self, unused: Sequence[Arrival]) -> Record:
        """`unused` are rows that were handed on and not counted, which a later run must not lose."""
        store = RowStore()
        for rows in (*unused, *self._waiting):
            store.add(Arrival({name: each.ravel() for name, each in rows.columns.items()}))
        start = [] if self._complete_after is None else [self._complete_after]
        return {"settled": pack([self._settled]), "complete_after": pack(start), "waiting": store.to_state()}

    @property
    def premise(self) -> str:
        within = f"within {exact(self._seconds)} seconds" if self._seconds else "in the order"
        return f"every row is logged {within} of its {self._column!r}"

    def remarks(self, *, at_the_end: bool) -> Iterator[str]:
        if self._rows_left_out:
            yield f"Left out, since {self._why_left_out}: {counted(self._rows_left_out, 'row')} around that time."
        if self.n and at_the_end:
            yield f"Left out as not yet settled: the last {counted(self.n, 'row')} by {self._column!r}."

    def release(self, rows: Arrival) -> Arrival:
        """Takes the log's next rows, and returns those that have now settled, in time order."""
        times = rows.columns[TIME]
        self._refuse_other_units(float(times.max()))
        settled = np.maximum(np.maximum.accumulate(times) - self._seconds, self._settled)
        if (is_late := times < settled).any():
            raise self._too_late(float((settled - times)[is_late].max()))
        if len(self.carried):
            self._join_the_earlier_run(times)
        self._settled = float(settled[-1])
        self._waiting.append(rows)
        self.n += len(rows)
        ready = self._take_settled()
        if self.n > MOST_WAITING:
            raise TailboundError(
                f"More than {MOST_WAITING:,} rows are waiting to settle, which is the limit.",
                Remedy("If no row takes that long", settle=...),
                Remedy("For a sample of the traffic", where=...),
            )
        return in_time_order(ready) if len(ready) else ready

    def _join_the_earlier_run(self, times: Floats) -> None:
        """After a gap the carried rows lack their slow neighbours, and after a ramp they had the old split."""
        carried = self.carried.columns[TIME]
        if self._is_ramped:
            self._start_again(max(times[0] + self._seconds, carried.max()), "the split changed")
        elif len(later := times[times > carried.max()]):
            if leaves_a_gap(carried, later[0], self._seconds):
                self._start_again(later[0] + self._seconds, "the log has a gap after the earlier run")
            self.carried = NO_ROWS

    def _start_again(self, time: float, reason: str) -> None:
        self._complete_after, self._why_left_out, self.carried = float(time), reason, NO_ROWS

    def _take_settled(self) -> Arrival:
        if self._complete_after is None:
            self._waiting = [Arrival.joined(self._waiting)]
            self._complete_after = complete_after(self._waiting[0].columns[TIME], self._seconds)
        if self._complete_after is None:
            return NO_ROWS
        ready, self._waiting = self._parted()
        self.n -= len(ready)
        if len(ready) and (is_early := ready.columns[TIME] <= self._complete_after).any():
            self._rows_left_out += int(np.count_nonzero(is_early))
            return ready[~is_early]
        return ready

    def _parted(self) -> tuple[Arrival, list[Arrival]]:
        ready, waiting = [], []
        for rows in self._waiting:
            is_ready = rows.columns[TIME] < self._settled if len(rows) else np.zeros(0, bool)
            if is_ready.any():
                ready.append(rows[is_ready])
                rows = rows[~is_ready]
            if len(rows):
                waiting.append(rows)
        return Arrival.joined(ready), [Arrival.joined(waiting)] if len(waiting) > _MOST_PIECES else waiting

    def _refuse_other_units(self, latest: float) -> None:
        is_named_so = latest < EARLIEST_DATE and re.fullmatch(r"(?i)\w*_(ms|millis)", self._column)
        if latest > _LATEST_SECONDS or is_named_so:
            numbers = self._column if self._column.isidentifier() else f"({self._column})"
            raise TailboundError(
                f"Numbers in {self._column!r} are read as seconds, but they seem to be in a smaller unit.",
                Remedy("If they are milliseconds", time=f"{numbers} / 1000"),
            )

    def _too_late(self, excess: float) -> AssumptionViolated:
        return AssumptionViolated(
            f"A row is logged at least {self._seconds + excess:.4g} seconds after its {self._column!r}, but rows are "
            f"counted after {exact(self._seconds)}, so the result would lack the slowest.",
            Remedy("To wait for the longest that a row can take, such as the timeout", settle=...),
            *([AFTER_THE_OLD_ROWS] if len(self.carried) else []),
        )
