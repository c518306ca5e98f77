"""Whether an export covers the days that a look needs. Missing events would count as zeros, and hide an effect."""

import datetime

import numpy as np

from ....core.arrays import Floats
from ....core.errors import Remedy, TailboundError
from ..schedule import DAY, day_at
from .sources import Log

_HOUR = 3600
# A silence at either end is refused from a day on, if it is this many times as long as any within the log.
_LONG = 3
# Only the silences this near the days in question are compared, so that one stray old row excuses nothing.
_NEARBY = 28 * DAY


class Span:
    """The hours in which a log has rows."""

    def __init__(self) -> None:
        self._hours = np.zeros(0)
        #: Whether every time is a midnight, as when the log has only dates.
        self.is_daily = True

    def add(self, times: Floats) -> None:
        hours = np.floor(times / _HOUR).astype(np.int64)
        seen = np.flatnonzero(np.bincount(hours - hours.min())) + hours.min()
        self._hours = np.union1d(self._hours, seen * float(_HOUR))
        self.is_daily = self.is_daily and np.array_equal(np.floor(times / DAY) * DAY, times)

    @property
    def _step(self) -> int:
        return DAY if self.is_daily else _HOUR

    @property
    def first(self) -> float:
        return float(self._hours[0])

    @property
    def end(self) -> float:
        """The end of the last hour or day that has a row."""
        return float(self._hours[-1]) + self._step

    def __str__(self) -> str:
        return f"from {day_at(self.first)} to {day_at(self.end - 1)}"

    def _is_unusual(self, silence: float, since: float, until: float) -> bool:
        nearby = self._hours[(since - _NEARBY <= self._hours) & (self._hours < until + _NEARBY)]
        longest = np.diff(nearby).max(initial=self._step) - self._step
        return bool(silence >= _LONG * _HOUR and silence > _LONG * longest)

    def require_since(self, log: Log, since: float, until: float) -> None:
        if log.complete:
            return
        if self.end <= since or self.first >= until:
            raise TailboundError(
                f"{log.table.name} runs {self}, but this look needs it from {day_at(since)} to {day_at(until - 1)}. "
                f"Check the export, and that {log.time!r} holds the times."
            )
        if self.first - since >= DAY and self._is_unusual(self.first - since, since, until):
            raise TailboundError(
                f"{log.table.name} begins on {day_at(self.first)}, but units were exposed from {day_at(since)} on. "
                "Export it again.",
                Remedy("If there truly were no rows until then", complete=True),
            )

    def require_until(self, log: Log, since: float, until: float) -> list[str]:
        """Returns a remark if only some hours are missing."""
        if log.complete or not self._is_unusual(silence := until - self.end, since, until):
            return []
        if silence < DAY:
            return [f"{log.table.name} has no row in the last {silence // _HOUR:.0f} hours that this look uses."]
        last_whole_day = day_at(self.end) - datetime.timedelta(days=1)
        earlier = [Remedy("For the days that it has", as_of=str(last_whole_day))] if self.end >= since + DAY else []
        raise TailboundError(
            f"{log.table.name} ends on {day_at(self.end - 1)}, but this look needs it up to {day_at(until - 1)}. "
            "Export it again.",
            *earlier,
            Remedy("If there truly were no rows since then", complete=True),
        )
