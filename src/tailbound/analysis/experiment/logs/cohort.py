"""The units of an experiment, with each metric's values, from which the table of any look is cut."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ....core.arrays import Floats
from ....core.errors import TailboundError
from ....tables.arrow import Indices, Mask
from .coverage import Span
from .join import Exposures, Join
from .sources import EACH_EVENT, EventMetric, Events
from .timeline import Timeline
from .values import Fixed, Growing


class ColumnNames(NamedTuple):
    """What a metric's columns are called in the table of units."""

    value: str
    covariate: str
    denominator: str

    @classmethod
    def of(cls, metric: str) -> "ColumnNames":
        return cls(metric, f"{metric} before", f"{metric} denominator")


class Cohort:
    """The values of the units that are `enrolled`, from the events before `cutoff`."""

    def __init__(
        self, join: Join, exposures: Exposures, enrolled: Mask, metrics: Mapping[str, EventMetric], cutoff: float
    ) -> None:
        self.exposures, self.metrics = exposures, metrics
        self._columns: dict[str, dict[str, Fixed | Growing]] = {name: {} for name in metrics}
        self.spans: dict[Events, Span] = {}
        #: For each log, how many events were left out, by reason.
        self.counts: dict[Events, dict[str, int]] = {}
        self.remarks: list[str] = []
        measures = [measure for metric in metrics.values() for measure in metric.measures]
        for log in dict.fromkeys(measure.events for measure in measures):
            columns = dict.fromkeys(measure.column for measure in measures if measure.events is log)
            events = join.events(log, [column for column in columns if column != EACH_EVENT])
            timeline = Timeline(log, events, exposures, enrolled, cutoff)
            for name, metric in metrics.items():
                try:
                    self._columns[name] |= _columns_from(timeline, log, metric, ColumnNames.of(name))
                except TailboundError as error:
                    raise error.about(f"the metric {name!r}") from None
            self.spans[log], self.counts[log] = events.span, timeline.counts
            self.remarks += dict.fromkeys(timeline.remarks)

    def require_exports(self, enrolled: Mask, cutoff: float) -> None:
        """Refuses a log that does not cover the time over which these units are measured."""
        first, last = self.exposures.time[enrolled][[0, -1]]
        for log, span in self.spans.items():
            windows = [
                metric.window or math.inf
                for metric in self.metrics.values()
                if any(measure.events is log for measure in metric.measures)
            ]
            if first + min(windows) <= cutoff or math.inf in windows:
                until = min(cutoff, last + max(windows))
                span.require_since(log, first, until)
                self.remarks += span.require_until(log, first, until)

    def is_closed(self, window: float | None, units: Indices, cutoff: float) -> Mask:
        """Which of these units have had the whole window by then."""
        return self.exposures.time[units] + (window or 0) <= cutoff

    def columns(self, metric: str, units: Indices, cutoff: float) -> dict[str, Floats]:
        return {name: np.take(values.until(cutoff), units) for name, values in self._columns[metric].items()}


def _columns_from(
    timeline: Timeline, log: Events, metric: EventMetric, names: ColumnNames
) -> dict[str, Fixed | Growing]:
    columns = {}
    if metric.value.events is log:
        columns[names.value] = timeline.after(metric, metric.value)
        if metric.before is not None:
            columns[names.covariate] = timeline.before(metric, metric.before)
    if metric.denominator is not None and metric.denominator.events is log:
        columns[names.denominator] = timeline.after(metric, metric.denominator)
    return columns
