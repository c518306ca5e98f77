"""An experiment that is planned, looked at every day, and decided on the last. Proof: docs/proofs/looks.md."""

import datetime
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from ...core import checks
from ...core.errors import Remedy, TailboundError
from ...tables.table import as_table
from ..analyze import analyze
from ..readout import Readout
from .daily import DailyReadout
from .logged import LoggedUnits
from .logs.sources import Assignments, EventMetric
from .phases import check_kinds, phases_of
from .planning.result import ExperimentPlan
from .planning.sources import Question, plan_from_logs, plan_from_table
from .planning.whole import Effects
from .readouts import at_share, entries_on, readout_on
from .schedule import LAST_SHARE, Day, Schedule, day_of
from .settings import DESIGN

# The assignments settle these.
_NOT_WITH_LOGS = ("by", "time", "pair_on", "unmatched", "drift", "steady")


class Experiment:
    """A randomised experiment, from raw logs to a plan, a daily readout and a decision. It keeps no state.

    All the statements of all the daily looks hold together, except with probability `delta`. The last look has 80% of
    it, and the earlier ones share the rest (docs/proofs/looks.md).

    Parameters
    ----------
    source : Assignments, or any source that `analyze` takes
        The log of exposures. Or a table of units, which is taken as the export for the day of the look.
    metrics : dict
        By name. With `Assignments`, they are made by the methods of `Events`; otherwise they are as for `analyze`.
    starts, ends : date or str, optional
        The first and the last day of exposure, in UTC. The last look is at `ends` plus the longest window. Fix them
        beforehand. A table of units that has neither is analysed once, with all of `delta`.
    phases : dict, optional
        For a ramp, in place of `split`: each phase's first day or time, with its split. The phases become strata.
    title : str
        The heading of the page.
    **design
        The keywords of `analyze`, such as `baseline`, `split`, `explore` and `delta`. With `Assignments`, a unit that
        saw two arms counts in the first unless `shared_units` says otherwise.

    Raises
    ------
    TailboundError
        If an argument is not valid, or does not go with the source.

    Examples
    --------
    >>> import numpy as np, tailbound as tb
    >>> rng, user = np.random.default_rng(0), np.arange(4000)
    >>> arm, seen = rng.choice(["A", "B"], 4000), np.datetime64("2026-03-02") + user % 7
    >>> buys = rng.random(4000) < np.where(arm == "A", 0.2, 0.3)
    >>> exposures = tb.Assignments({"user": user, "arm": arm, "seen": seen}, unit="user", arm="arm", time="seen")
    >>> orders = tb.Events({"user": user[buys], "placed": seen[buys]}, time="placed")
    >>> metrics = {"bought": orders.conversion(window="1d", require_above="0%")}
    >>> test = tb.Experiment(exposures, metrics, split={"A": 50, "B": 50}, starts="2026-03-02", ends="2026-03-08")
    >>> test.report(as_of="2026-03-09").decisions
    {'B': 'passed'}
    """

    def __init__(
        self,
        source: Any,
        metrics: Any,
        *,
        starts: Day | None = None,
        ends: Day | None = None,
        phases: Mapping[Day, Mapping[Any, float]] | None = None,
        title: str = "Experiment",
        **design: Any,
    ) -> None:
        if unknown := design.keys() - DESIGN:
            raise TypeError(f"An experiment has no option {min(unknown)!r}.")
        self.source = source if isinstance(source, Assignments) else as_table(source)
        self.metrics, self.title, self._design, self._phases = metrics, title, design, phases
        self._delta = checks.probability("delta", design.get("delta", 0.05))
        self._starts = None if starts is None else day_of("starts", starts)
        self._ends = None if ends is None else day_of("ends", ends)
        self._check_source()

    def _check_source(self) -> None:
        listed = list(self.metrics.values()) if isinstance(self.metrics, Mapping) else []
        of_events = [isinstance(metric, EventMetric) for metric in listed]
        if isinstance(self.source, Assignments):
            if not of_events or not all(of_events):
                raise TailboundError("With assignments, the metrics are a dict of those that `Events` makes.")
            if given := [name for name in _NOT_WITH_LOGS if self._design.get(name)]:
                raise TailboundError(f"{given[0]} does not go with assignments, which say how the units came about.")
        elif any(of_events):
            raise TailboundError("A metric of events needs `Assignments` as the source, to join them to.")
        elif self._phases is not None:
            raise TailboundError(
                "Phases need a log of assignments, which says when each unit came.",
                Remedy("If a column names each unit's phase, with a split for each", strata=...),
            )

    def report(self, *, as_of: Day | None = None, progress: Callable[[str], None] | None = None) -> Readout:
        """The look at the end of the day `as_of`: by default yesterday. From the last look on, that one is repeated.

        The `Readout` also has `decisions`, which gives "passed", "failed", "keep running" or "ended undecided" for each
        variant; and `days`, with the entries of every look so far.
        """
        if not isinstance(self.source, Assignments) and (self._starts, self._ends, as_of) == (None, None, None):
            return replace(analyze(self.source, self.metrics, **self._design, progress=progress), title=self.title)
        schedule = self._schedule()
        day = schedule.look_for(as_of)
        own: dict[str, Any] = {"title": self.title, "as_of": day, "_schedule": schedule, "_whole_delta": self._delta}
        if not isinstance(self.source, Assignments):
            design = at_share(self._design, schedule.share(day))
            return DailyReadout.of(analyze(self.source, self.metrics, **design, progress=progress), **own)
        units = self._logged(schedule, day, progress)
        readout = readout_on(units, schedule, day, progress)
        return DailyReadout.of(readout, **own, _logs=units.to_dict(), _entries_on=partial(entries_on, units, schedule))

    def plan(
        self,
        *,
        effect: Effects | None = None,
        n: int | None = None,
        power: float = 0.8,
        progress: Callable[[str], None] | None = None,
    ) -> ExperimentPlan:
        """The units and days that this very analysis needs, with its sources as history and their arms ignored.

        `effect` gives each metric's true change, as in {"revenue": "5%"}. The aim is to pass the metric's gate, or else
        to show a change, with the chance `power`. With `n` units in each arm, or with neither and the experiment's own
        dates, the answer is the least effect on the first metric. See `plan_experiment` and docs/proofs/planning.md.
        """
        is_daily = isinstance(self.source, Assignments) or self._ends is not None
        question = Question(effect, n, power, self._design, LAST_SHARE if is_daily else 1.0)
        if not isinstance(self.source, Assignments):
            return plan_from_table(self.source, self.metrics, question)
        phases, dates = phases_of(self._design.get("split"), self._phases), (self._starts, self._ends)
        check_kinds(phases, self.metrics, self._design)
        return plan_from_logs(self.source, self.metrics, phases, dates, question, progress or (lambda state: None))

    def units(self, *, as_of: Day | None = None) -> pa.Table:
        """The Arrow table that the look analyses: a row for each unit, with its id, its arm and each metric's values.

        They are not yet capped, and are null while the unit's window is open.
        """
        if not isinstance(self.source, Assignments):
            raise TailboundError("Only an experiment with assignments makes a table of units.")
        schedule = self._schedule()
        day = schedule.look_for(as_of)
        return self._logged(schedule, day, None).named_units(day)

    def _logged(self, schedule: Schedule, day: datetime.date, progress: Callable[[str], None] | None) -> LoggedUnits:
        assert isinstance(self.source, Assignments)
        design = dict(self._design)
        phases = phases_of(design.pop("split", None), self._phases)
        return LoggedUnits(self.source, self.metrics, phases, schedule, design, day, progress or (lambda state: None))

    def _schedule(self) -> Schedule:
        if self._starts is None or self._ends is None:
            raise TailboundError(
                "Daily looks need the first and the last day of exposure, which must be fixed beforehand.",
                Remedy("To state them", starts=..., ends=...),
            )
        windows = (
            [metric.window or 0 for metric in self.metrics.values()] if isinstance(self.source, Assignments) else [0]
        )
        return Schedule(self._starts, self._ends, min(windows), max(windows))
