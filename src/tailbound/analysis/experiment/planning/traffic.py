"""Earlier logs as a rehearsal of an experiment: how many units each day brings, and what their values are."""

import datetime
import math
from collections.abc import Callable, Mapping

import numpy as np

from ....core.errors import TailboundError
from ....core.text import counted
from ....inference.planning.typical_arms import Population
from ..caps import with_known_cap
from ..logs.cohort import Cohort, ColumnNames
from ..logs.join import Join, joining
from ..logs.sources import Assignments, EventMetric
from ..schedule import DAY, day_at, duration_text, midnight
from .history import population_of

_WEEK = 7
# The first days' units are taken apart from the rest only if their mean is this many standard errors off.
_UNLIKE = 3


class Rehearsal:
    """The logs, read as if the experiment had begun on their first useful day. Arms are not read."""

    def __init__(self, log: Assignments, metrics: Mapping[str, EventMetric], tell: Callable[[str], None]) -> None:
        with joining(log, tell) as join:
            self._cohort = _cohort_since(-math.inf, join, log, metrics)
            # Units with a whole covariate come later, if the events begin no sooner than the visits.
            visits = self._cohort.exposures.span
            covered = max(self._events_begin(name) + (each.before or 0) for name, each in metrics.items())
            last_useful = min(
                visits.end, *(self._events_end(name) - (each.window or 0) for name, each in metrics.items())
            )
            if visits.first < covered <= last_useful - _WEEK * DAY:
                self._cohort = _cohort_since(math.ceil(covered / DAY) * DAY, join, log, metrics)
        self.metrics, self.notes = self._cohort.metrics, list(dict.fromkeys(join.notes))
        self._times = self._cohort.exposures.time
        self._start = max(self._times[0], visits.first) // DAY * DAY
        self._longest_window = max(each.window or 0 for each in metrics.values())
        #: The days of visits. A last day that was exported before its end would understate the traffic.
        self.days = max(int((visits.end + DAY / 4 - self._start) // DAY), 1)
        self._is_covered = covered <= self._start + DAY

    def _events_begin(self, metric: str) -> float:
        return max(self._cohort.spans[each.events].first // DAY * DAY for each in self._cohort.metrics[metric].measures)

    def _events_end(self, metric: str) -> float:
        ends = (self._cohort.spans[each.events].end for each in self._cohort.metrics[metric].measures)
        return math.ceil(min(ends) / DAY) * DAY

    def has_visits_from(self, day: datetime.date) -> bool:
        return self._cohort.exposures.span.end > midnight(day)

    def units_in(self, days: int) -> int:
        """The distinct units of the first days. Past the log's end, new ones come as in its last week."""
        if days <= self.days:
            return int(self._times.searchsorted(self._start + days * DAY))
        return self.units_in(self.days) + round((days - self.days) * self._last_rate)

    @property
    def _last_rate(self) -> float:
        week = min(_WEEK, self.days)
        return (self.units_in(self.days) - self.units_in(self.days - week)) / week

    def population(self, metric: str, days: int) -> Population:
        """The units' values at the last look of an experiment with so many days of exposure."""
        window, names = self.metrics[metric].window, ColumnNames.of(metric)
        cutoff, early = self._events_end(metric), self.units_in(min(days, self.days))
        if window is None:
            cutoff = min(cutoff, self._start + math.ceil(days + self._longest_window / DAY) * DAY)
        units = np.arange(len(self._times) if window else early)
        units = units[self._cohort.is_closed(window, units, cutoff) & (self._times[units] < cutoff)]
        if not len(units):
            after = "any" if window is None else duration_text(window) + " of"
            raise TailboundError(f"No unit of the history has {after} events after its first visit. Give longer logs.")
        columns = self._cohort.columns(metric, units, cutoff)
        values, others = columns[names.value], [columns.get(names.covariate), columns.get(names.denominator)]
        # Frequent visitors are seen first, so a short experiment may have other units than a long one.
        kept = slice(early if _differs(values[:early], values[early:]) else None)
        return population_of(values[kept], *(None if column is None else column[kept] for column in others))

    def remarks(self, days: int) -> list[str]:
        remarks = [
            f"The history has {counted(self.units_in(self.days), 'unit')} in {counted(self.days, 'day')}, from "
            f"{day_at(self._start)} on."
        ]
        if days > self.days:
            remarks[0] += (
                f" After that, {self._last_rate:,.0f} new ones a day are assumed, as in its last week. "
                "If visitors return, there will be fewer."
            )
        if not self._is_covered:
            remarks.append(
                "The events begin too late for every unit to have its whole history, so the plan is rougher."
            )
        return remarks


def _cohort_since(since: float, join: Join, log: Assignments, metrics: Mapping[str, EventMetric]) -> Cohort:
    exposures = join.exposures(None, [], [], since)
    known = {name: with_known_cap(metric, log.unit, None) for name, metric in metrics.items()}
    return Cohort(join, exposures, np.ones(len(exposures.time), bool), known, math.inf)


def _differs(early: np.ndarray, late: np.ndarray) -> bool:
    if not len(early) or not len(late):
        return False
    variance = np.concatenate([early, late]).var()
    return bool(abs(early.mean() - late.mean()) > _UNLIKE * math.sqrt(variance / len(early) + variance / len(late)))
