"""How finely a log tells the time. An event that was rounded down must not pass for one before its exposure."""

import math

import numpy as np

from ....core.arrays import Floats
from ..schedule import DAY, HOUR

# Fewer rows than this may share a step by chance.
_FEWEST_ROWS = 30
# Midnights are dates among times, if they are this many times as common as any other step would be.
_TOO_COMMON = 10
# Noon and the last second stand for their own day, and not for a midnight in another zone.
_PLACEHOLDERS = ([DAY / 2], [DAY - 1])


class Clock:
    def __init__(self) -> None:
        self._rows = self._midnights = 0
        #: Some of the times of day, and all of them if there are at most two.
        self._times_of_day = np.zeros(0)
        #: Every time is `_origin` plus a multiple of `_step`, which divides a day. It is 0 for fractions of a second.
        self._origin, self._step = 0.0, DAY

    def add(self, times: Floats) -> None:
        if not self._rows:
            self._origin = float(times[0])
        self._rows += len(times)
        self._midnights += int(np.count_nonzero(_is_on(times, DAY)))
        if len(self._times_of_day) <= 2:
            self._times_of_day = np.union1d(self._times_of_day, times % DAY)
        if self._step and not _is_on(apart := times - self._origin, self._step).all():
            is_whole = _is_on(apart, 1).all()
            self._step = math.gcd(self._step, int(np.gcd.reduce(apart.astype(np.int64)))) if is_whole else 0

    @property
    def is_daily(self) -> bool:
        """Whether every time is a midnight in UTC, as when the log has only dates."""
        return self._midnights == self._rows

    def rounded(self, times: Floats, theirs: "Clock") -> Floats:
        """Times from another clock, moved back to the earliest that this one may show for them or for a later one."""
        if self.is_daily:
            return times // DAY * DAY
        if self._rows < _FEWEST_ROWS or not self._step or len(theirs._times_of_day) <= 2:
            return times
        if self._times_of_day.tolist() in _PLACEHOLDERS:
            return times // DAY * DAY
        # With summer time, a zone's midnights fall at two times of day.
        first, last = self._times_of_day[[0, -1]]
        if len(self._times_of_day) == 2 and last - first in (HOUR, DAY - HOUR):
            later = last if last - first == HOUR else first
            return _floor(times, DAY, later) - HOUR
        return _floor(times, self._step, self._origin)

    def dates_among(self, times: Floats) -> np.ndarray:
        """The places of those that are only dates, in a log whose other rows have times."""
        by_chance = self._rows * max(self._step, 1) / DAY
        is_mixed = self._midnights >= max(_FEWEST_ROWS, _TOO_COMMON * by_chance)
        return np.flatnonzero(_is_on(times, DAY)) if is_mixed else np.zeros(0, np.intp)


def _is_on(times: Floats, step: float) -> np.ndarray:
    return np.asarray(_floor(times, step, 0) == times)


def _floor(times: Floats, step: float, origin: float) -> Floats:
    return np.floor((times - origin) / step) * step + origin
