"""Refuses a log whose rows are written when they end. Reasons: docs/proofs/watching.md.

Slow requests then come last, and whoever stops early has seen too few of them.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from ..core.arrays import Floats
from ..core.errors import AssumptionViolated, Remedy

# A column follows the log if, of enough pairs of rows that lie half the log apart, at most this share fall.
_FEWEST_PAIRS, _MOST_FALLING = 60, 0.2


class LateRows:
    """Holds the times that it is given. NaN marks a row that has none.

    Rows count in the order of the log, or else in that of the column `counted_by`.
    """

    def __init__(self, counted_by: str | None = None) -> None:
        self._counted_by = counted_by
        self._times: dict[str, list[Floats]] = defaultdict(list)
        self._rows = self._rows_checked = 0

    def add(self, clocks: Mapping[str, Floats]) -> None:
        """Also checks, each time that the count has doubled."""
        if any(not np.isnan(times).all() for name, times in clocks.items() if name != self._counted_by):
            for name, times in clocks.items():
                self._times[name].append(times)
            self._rows += len(times)
            if self._rows >= 2 * self._rows_checked:
                self.check()

    def check(self) -> None:
        """Raises `AssumptionViolated` if a column of times follows the log, but not row by row."""
        self._rows_checked = self._rows
        columns = {name: np.concatenate(parts) for name, parts in self._times.items()}
        following = {name: times for name, times in columns.items() if _follows_the_log(times)}
        for name, times in following.items():
            if delay := self._harmful_delay(times, columns, following.values()):
                raise AssumptionViolated(
                    f"The times in {name!r} are out of order, by up to {delay:.3g} seconds so far, as in a log that is "
                    "written when a request ends. The slowest rows then come last, and a gate could pass without them.",
                    Remedy("To count rows in that order, with the longest that one can take", time=name, settle=...),
                    Remedy(f"If the rows are in the order in which they began, and {name!r} is not that", ignore=name),
                )

    def _harmful_delay(self, times: Floats, columns: Mapping[str, Floats], following: Iterable[Floats]) -> float:
        """Rows that are counted in order of start may well have their ends out of order."""
        if self._counted_by is not None:
            counted = columns[self._counted_by]
            is_earlier = _is_a_start_of(counted, times)
            return _greatest_delay(times[np.lexsort((times, counted))]) if is_earlier else 0.0
        has_a_start = any(_is_a_start_of(times, each) and not _greatest_delay(each) for each in following)
        return 0.0 if has_a_start else _greatest_delay(times)


def _follows_the_log(times: Floats) -> bool:
    """Times in a random order, such as those of signing up, rise in half of the pairs."""
    times = times[~np.isnan(times)]
    half = len(times) // 2
    steps = times[len(times) - half :] - times[:half]
    pairs = np.count_nonzero(steps)
    return bool(pairs >= _FEWEST_PAIRS and np.count_nonzero(steps < 0) <= _MOST_FALLING * pairs)


def _greatest_delay(times: Floats) -> float:
    return float(np.nanmax(np.fmax.accumulate(times) - times))


def _is_a_start_of(times: Floats, start: Floats) -> bool:
    """A column that numbers the rows or counts from 0 is in order too, so the two must also overlap."""
    return bool(not np.any(start > times) and np.nanmax(start) >= np.nanmin(times))
