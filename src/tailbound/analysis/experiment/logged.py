"""An experiment's logs, read once, from which the look of any day up to one cutoff is analysed."""

import datetime
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...core import checks
from ...core.errors import Remedy, TailboundError
from ...tables import arrow
from ...tables.cells.times import INSTANT
from ...tables.table import as_names
from ..design import Baseline
from ..shares import shares_of_metrics
from .caps import with_known_cap
from .enrolment import SHARED_UNITS, Enrolment
from .logs.cohort import Cohort
from .logs.coverage import Span
from .logs.join import joining
from .logs.sources import Assignments, EventMetric
from .look import Look, free_names, look_at, on_units
from .phases import Phase, check_days, check_kinds, require_midnights
from .schedule import DAY, Schedule, day_at, duration_text, end_of, moment_text

_MOST_OTHER_COLUMNS = 20


class LoggedUnits:
    """`design` has the arguments of `analyze`, of which those that name columns refer to the assignments."""

    def __init__(
        self,
        log: Assignments,
        metrics: Mapping[str, EventMetric],
        phases: list[Phase],
        schedule: Schedule,
        design: Mapping[str, Any],
        day: datetime.date,
        tell: Callable[[str], None],
    ) -> None:
        if log.arm is None:
            raise TailboundError("The assignments need a column of arms.", Remedy("To name it", arm=...))
        check_days(phases, schedule)
        check_kinds(phases, metrics, design)
        self._log, self._arm, self._phases = log, log.arm, phases
        self.design = {key: value for key, value in design.items() if value is not None}
        shared_units = checks.one_of("shared_units", self.design.pop("shared_units", "first"), SHARED_UNITS)
        named = (name for key in ("explore", "segment", "strata") for name in as_names(key, design.get(key)))
        labels, cutoff = [name for name in dict.fromkeys(named) if name != log.arm], end_of(day)
        ignored = as_names("ignore", design.get("ignore"))
        self.design["ignore"] = [name for name in ignored if name in labels]
        others = _other_columns(log, ignored)
        self._others = free_names(others, [log.arm, *labels], metrics)[:_MOST_OTHER_COLUMNS]
        with joining(log, tell) as join:
            exposures = join.exposures(log.arm, labels, self._others, since=-math.inf)
            if exposures.span.clock.is_daily:
                require_midnights(phases)
            is_even = all(phase.is_even for phase in phases)
            self._enrolment = Enrolment(log, exposures, schedule, cutoff, shared_units, is_even)
            metrics = {name: with_known_cap(metric, log.unit, exposures.ids) for name, metric in metrics.items()}
            self._cohort = Cohort(join, exposures, self._enrolment.in_period, metrics, cutoff)
        self.notes = list(dict.fromkeys(join.notes))
        _require_over(day, [exposures.span, *self._cohort.spans.values()])
        self._cohort.require_exports(self._enrolment.in_period, cutoff)
        # A metric keeps its share of δ on the days when the others have no result.
        shares = shares_of_metrics({name: each.metric.delta_share for name, each in metrics.items()})
        self.metrics = {name: replace(on_units(name, each), delta_share=shares[name]) for name, each in metrics.items()}

    def look(self, day: datetime.date) -> Look:
        cutoff = end_of(day)
        found = look_at(self._cohort, self.metrics, self._enrolment.units(cutoff), cutoff, self._arm, self._phases)
        return found._replace(design={"baseline": Baseline.USUAL} | self.design | found.design | {"by": self._arm})

    def named_units(self, day: datetime.date) -> pa.Table:
        """The look's table for a reader: with ids and times, nulls for NaN, and none of the guard's hashes."""
        units, table = self._enrolment.units(end_of(day)), self.look(day).table.drop_columns(self._others)
        microseconds = np.rint(1e6 * self._cohort.exposures.time[units]).astype(np.int64)
        columns = [arrow.take(self._cohort.exposures.ids, units), arrow.from_numpy(microseconds).cast(INSTANT)]
        for cells in map(arrow.whole, table.columns):
            is_value = pa.types.is_floating(cells.type)
            columns.append(arrow.nullify(cells, arrow.to_mask(cells.is_nan())) if is_value else arrow.decoded(cells))
        return pa.Table.from_arrays(columns, [", ".join(self._log.unit), self._log.time, *table.column_names])

    def to_dict(self) -> dict[str, Any]:
        """What became of the logs' rows, and what each metric is."""
        cohort = self._cohort
        return {
            "unit": " and ".join(self._log.unit),
            "exposures": self._enrolment.counts(),
            "events": [{"source": log.table.name, **counts} for log, counts in cohort.counts.items()],
            "metrics": {name: metric.described() for name, metric in cohort.metrics.items()},
            "phases": [
                {"from": moment_text(each.starts), "split": each.shares} for each in self._phases if each.starts
            ],
            "remarks": cohort.remarks,
        }

    def waiting_reason(self, metric: str) -> str:
        if (window := self._cohort.metrics[metric].window) is None:
            return "Some arm has no unit yet."
        return f"Its window of {duration_text(window)} has not yet closed for a unit of each arm."


def _require_over(day: datetime.date, spans: list[Span]) -> None:
    """A look at a day that still runs could be taken again and again, each time with that day's share of δ."""
    now = time.time()
    if now < end_of(day) and all(span.has_happened(now) for span in spans):
        raise TailboundError(
            f"The look is at the end of {day} in UTC, which is yet to come.",
            Remedy("For the last day that is over", as_of=str(day_at(now - DAY))),
        )


def _other_columns(log: Assignments, ignored: tuple[str, ...]) -> list[str]:
    """Those that could show the guard that arms were given to whole clusters, such as stores."""
    table = log.table
    used = [name for name in (*log.unit, log.time) if table.has_column(name)]
    taken = {*map(table.resolve, (*used, *ignored)), *table.time_columns()}
    return [name for name in table.label_columns() if name not in taken]
