"""Whether an export covers the days that a look needs. Missing events would count as zeros, and hide an effect."""

import datetime
from collections import Counter
from functools import cached_property

import numpy as np

from ....core.arrays import Floats
from ....core.errors import Remedy, TailboundError
from ..schedule import DAY, HOUR, day_at
from .clock import Clock
from .sources import Log

# A silence is refused from a day on, if it is this many times as long as any other within the log.
_LONG = 3
# Only the silences this near the days in question are compared, so that one stray old row excuses nothing.
_NEARBY = 28 * DAY
# A silence is a break if as long a time beside it has this many rows. Less than this share beyond a break is stray.
_BUSY, _STRAY = 50, 0.01
# A log with rows on fewer days than this has no rhythm to break.
_FEWEST_DAYS = 7


class Span:
    """The hours in which a log has rows."""

    def __init__(self) -> None:
        self._rows: Counter[int] = Counter()
        self.clock = Clock()

    def add(self, times: Floats) -> None:
        hours = np.floor(times / HOUR).astype(np.int64)
        counts = np.bincount(hours - hours.min())
        seen = np.flatnonzero(counts)
        self._rows.update(dict(zip(((seen + hours.min()) * HOUR).tolist(), counts[seen].tolist(), strict=True)))
        self.clock.add(times)

    @property
    def _step(self) -> int:
        return DAY if self.clock.is_daily else HOUR

    @cached_property
    def _all_hours(self) -> tuple[Floats, Floats]:
        """Each hour, and the number of rows before it; and then that of all the rows."""
        hours, counts = np.array(sorted(self._rows.items()), np.float64).T
        return hours, np.append(0, counts.cumsum())

    @cached_property
    def _breaks(self) -> list[tuple[float, float, float]]:
        """Silences of a day or more beside a busy time: the start and end of each, and the share of rows before."""
        hours, before = self._all_hours
        found = []
        for place in np.flatnonzero(np.diff(hours) - self._step >= DAY):
            start, stop = hours[place] + self._step, hours[place + 1]
            around = before[hours.searchsorted([2 * start - stop, start, 2 * stop - start])]
            if np.diff(around).max() >= _BUSY:
                found.append((float(start), float(stop), float(around[1] / before[-1])))
        return found

    @cached_property
    def _hours(self) -> Floats:
        """Without the few rows that lie far from the rest, as those of a wrong clock do."""
        hours, _ = self._all_hours
        first = max((stop for _, stop, share in self._breaks if share < _STRAY), default=-np.inf)
        end = min((start for start, _, share in self._breaks if share > 1 - _STRAY), default=np.inf)
        return hours[(first <= hours) & (hours < end)]

    @property
    def first(self) -> float:
        return float(self._hours[0])

    @property
    def end(self) -> float:
        """The end of the last hour or day that has a row."""
        return float(self._hours[-1]) + self._step

    def has_happened(self, now: float) -> bool:
        """A simulated log may lie in the future."""
        return self.end - self._step <= now

    def __str__(self) -> str:
        return f"from {day_at(self.first)} to {day_at(self.end - 1)}"

    def _is_unusual(self, silence: float, since: float, until: float, *, is_within: bool = False) -> bool:
        """Beside the log's other silences."""
        nearby = self._hours[(since - _NEARBY <= self._hours) & (self._hours < until + _NEARBY)]
        silences = np.sort(np.diff(nearby)) - self._step
        longest = (silences[:-1] if is_within else silences).max(initial=0)
        return bool(silence >= _LONG * HOUR and silence > _LONG * longest)

    def require_since(self, log: Log, since: float, until: float) -> None:
        """Refuses a log that begins late, or lacks some days in between."""
        if log.complete:
            return
        if self.end <= since or self.first >= until:
            raise TailboundError(
                f"{log.table.name} runs {self}, but this look needs it from {day_at(since)} to {day_at(until - 1)}. "
                f"Check the export, and that {log.time!r} holds the times."
            )
        if self.first - since >= DAY and self._is_unusual(self.first - since, since, until):
            raise TailboundError(
                f"{log.table.name} begins on {day_at(self.first)}, but this look needs it from {day_at(since)} on. "
                "Export it again.",
                Remedy("If there truly were no rows until then", complete=True),
            )
        if len(np.unique(self._hours // DAY)) < _FEWEST_DAYS:
            return
        for start, stop, _ in self._breaks:
            if since <= start and stop <= until and self._is_unusual(stop - start, since, until, is_within=True):
                raise TailboundError(
                    f"{log.table.name} has no row between {day_at(start - 1)} and {day_at(stop)}, though it has many "
                    "around then. Export it again.",
                    Remedy("If there truly were no rows then", complete=True),
                )

    def require_until(self, log: Log, since: float, until: float) -> list[str]:
        """Returns a remark if only some hours are missing."""
        if log.complete or not self._is_unusual(silence := until - self.end, since, until):
            return []
        if silence < DAY:
            return [f"{log.table.name} has no row in the last {silence // HOUR:.0f} hours that this look uses."]
        last_whole_day = day_at(self.end) - datetime.timedelta(days=1)
        earlier = [Remedy("For the days that it has", as_of=str(last_whole_day))] if self.end >= since + DAY else []
        raise TailboundError(
            f"{log.table.name} ends on {day_at(self.end - 1)}, but this look needs it up to {day_at(until - 1)}. "
            "Export it again.",
            *earlier,
            Remedy("If there truly were no rows since then", complete=True),
        )
