"""One log's events, placed in time against their units' first exposures."""

import math

import numpy as np

from ....core.arrays import Floats
from ....core.errors import Remedy, TailboundError
from ....core.text import counted
from ....tables.arrow import Mask
from ..schedule import DAY
from .join import Exposures, JoinedEvents
from .sources import EACH_EVENT, EventMetric, Events, Measure
from .values import Chosen, Fixed, Growing


class Timeline:
    """The events before `cutoff` of the units that are `enrolled`.

    Where events have only a date or an hour, those in that of an exposure count as after it. Were they taken as before,
    the arm would affect the covariate, and the adjustment would take the effect away.
    """

    def __init__(self, log: Events, events: JoinedEvents, exposures: Exposures, enrolled: Mask, cutoff: float) -> None:
        self._log, self._events, self._units = log, events, len(enrolled)
        clock, theirs = events.span.clock, exposures.span.clock
        self._is_daily = clock.is_daily or theirs.is_daily
        origins = np.where(enrolled, clock.rounded(exposures.time, theirs), np.nan)
        #: The time since its unit's exposure, for each event; NaN for one that is not used.
        self._age: Floats = events.time - origins[events.unit]
        dated = clock.dates_among(events.time)
        self._age[dated] = events.time[dated] - origins[events.unit[dated]] // DAY * DAY
        self._age[events.time >= cutoff] = np.nan
        self.counts = {"unassigned": events.unassigned, "before_exposure": int(np.count_nonzero(self._age < 0))}
        self.remarks: list[str] = []
        moved = np.nanmax(exposures.time - origins, initial=0)
        if not theirs.is_daily and (clock.is_daily or len(dated)):
            some = " in some rows" if len(dated) else ""
            self.remarks.append(f"{log.table.name} has only dates{some}, so a unit's day of exposure counts in full.")
        elif moved >= 1:
            self.remarks.append(
                f"{log.table.name} has rounded times, so a window begins with the last of them up to the exposure."
            )

    def after(self, metric: EventMetric, measure: Measure) -> Fixed | Growing:
        kept = self._between(0, metric.window or math.inf, metric)
        chosen = self._chosen(measure, kept)
        if metric.window is None:
            return Growing(chosen, self._events.time[kept], measure.per_unit, self._units)
        return Fixed(chosen.pooled(measure.per_unit, self._units))

    def before(self, metric: EventMetric, length: float) -> Fixed:
        chosen = self._chosen(metric.value, self._between(-length, 0, metric))
        return Fixed(chosen.pooled(metric.value.per_unit, self._units))

    def _chosen(self, measure: Measure, kept: Mask) -> Chosen:
        unit = self._events.unit[kept]
        return Chosen(
            unit, np.ones(len(unit)) if measure.column == EACH_EVENT else self._events.values[measure.column][kept]
        )

    def _between(self, start: float, stop: float, metric: EventMetric) -> Mask:
        """The events from `start` until just before `stop` that have every value that the metric needs."""
        if self._is_daily and any(math.isfinite(end) and end % DAY for end in (start, stop)):
            raise TailboundError("A log has only dates, so `window` and `before` must be whole days.")
        kept = (start <= self._age) & (self._age < stop)
        for column in (each.column for each in metric.measures if each.events is self._log):
            if column == EACH_EVENT or not (is_missing := kept & np.isnan(self._events.values[column])).any():
                continue
            missing = f"{counted(int(is_missing.sum()), 'event')} of {self._log.table.name} with no value of {column!r}"
            if metric.metric.nan_policy == "raise":
                raise TailboundError(f"It would use {missing}.", Remedy("To leave those events out", nan_policy="omit"))
            self.remarks.append(f"Left out {missing}{' before exposure' if stop == 0 else ''}.")
            kept &= ~is_missing
        return kept
