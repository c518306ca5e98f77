"""An experiment's own sources as the history of its plan. Method: docs/proofs/planning.md."""

import datetime
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

from ....core import checks
from ....core.errors import Remedy, TailboundError
from ....inference.planning.typical_arms import Population
from ....tables.table import Table
from ...analyze import named_metrics
from ...caps import with_its_cap
from ..logs.sources import Assignments, EventMetric
from ..look import on_units
from ..phases import Phase
from ..schedule import DAY
from .metric import Arms, comparing
from .result import ExperimentPlan
from .traffic import Rehearsal
from .units import checked_power, checked_size, history_in_table
from .whole import Effects, Whole, plan_of


class Question(NamedTuple):
    """What is asked of a plan. `design` has the arguments of `analyze`, and the last look has `share` of its delta."""

    effect: Effects | None
    n: int | None
    power: float
    design: Mapping[str, Any]
    share: float

    @property
    def delta(self) -> float:
        return checks.probability("delta", self.design.get("delta", 0.05))

    def levels(self) -> dict[str, Any]:
        if self.design.get("segment") or self.design.get("pair_on") or self.design.get("drift"):
            raise TailboundError(
                "A plan is for a comparison of separate arms over all units, with no segment, pairs or drift.",
                Remedy("For segments that have no gates, and do not change the size", explore=...),
            )
        side = checks.one_of("side", self.design.get("side", "two-sided"), checks.SIDES)
        return {"delta": self.share * self.delta, "side": side, "power": checked_power(self.power, self.delta)}

    def plan(self, whole: Whole, days: int | None = None) -> ExperimentPlan:
        """With neither an effect nor a size, the size is what `days` bring."""
        has_effect = self.effect is not None and self.effect != {}
        if (has_effect and self.n is not None) or not (has_effect or self.n is not None or days):
            remedies = Remedy("For the units that an effect needs", effect=...), Remedy("For the least effect", n=...)
            raise TailboundError("A plan takes either an effect or a number of units.", *remedies)
        if has_effect:
            return plan_of(whole, self.effect, None, self.delta)
        size = whole.size_in(days or 0) if self.n is None else whole.size_of(checked_size(self.n))
        return plan_of(whole, None, size, self.delta)


def plan_from_table(table: Table, metrics: Any, question: Question) -> ExperimentPlan:
    design, named = question.design, named_metrics(metrics)
    guard = {key: design[key] for key in ("independent", "ignore") if key in design}
    read = cache(lambda name: history_in_table(table, named[name], **guard)[1])
    named = {name: with_its_cap(metric, comparing(table)) for name, metric in named.items()}
    arms = Arms.of(design.get("split") or {"A": 1, "B": 1}, design.get("baseline") if design.get("split") else None)
    plan = question.plan(
        Whole(named, lambda name, days: read(name).units, lambda days: arms, None, **question.levels())
    )
    history = read(plan.quantity)
    return replace(plan, remarks=[*history.remarks, *plan.remarks], notes=history.notes)


def plan_from_logs(
    log: Assignments,
    metrics: Mapping[str, EventMetric],
    phases: list[Phase],
    dates: tuple[datetime.date | None, datetime.date | None],
    question: Question,
    tell: Callable[[str], None],
) -> ExperimentPlan:
    levels, rehearsal, (starts, ends) = question.levels(), Rehearsal(log, metrics, tell), dates

    @cache
    def population(name: str, days: int | None) -> Population:
        return rehearsal.population(name, days or rehearsal.days)

    measured = {name: on_units(name, metric) for name, metric in rehearsal.metrics.items()}
    arms = partial(_arms, phases, question.design.get("baseline"), rehearsal)
    whole = Whole(measured, population, arms, rehearsal.units_in, **levels)
    plan = question.plan(whole, (ends - starts).days + 1 if starts and ends and ends >= starts else None)
    days = plan.days
    assert days is not None
    remarks = [*plan.remarks, *rehearsal.remarks(days)]
    plan = replace(plan, remarks=remarks, notes=rehearsal.notes, sizes=None if len(phases) > 1 else plan.sizes)
    if starts is None:
        return plan
    window = math.ceil(max(metric.window or 0 for metric in metrics.values()) / DAY)
    if rehearsal.has_visits_from(starts):
        begun = "The history reaches past `starts`. If this experiment has begun, its `ends` must not be moved."
        plan = replace(plan, remarks=[begun, *plan.remarks])
    last_day = starts + datetime.timedelta(days=days - 1)
    return replace(plan, ends=last_day, last_look=last_day + datetime.timedelta(days=window))


def _arms(phases: list[Phase], baseline: Any, rehearsal: Rehearsal, days: int | None) -> Arms:
    """Over phases, an arm's mean has the variance that the harmonic mean of its shares would give."""
    arms, first = Arms.of(phases[-1].given, baseline), phases[0].starts
    if days is None or first is None or not (total := rehearsal.units_in(days)):
        return arms
    marks = [rehearsal.units_in(min(round((phase.starts - first) / DAY), days)) for phase in phases if phase.starts]
    weights = [(stop - start) / total for start, stop in zip(marks, [*marks[1:], total], strict=True)]
    shares = {
        str(arm): 1 / sum(weight / phase.shares[arm] for weight, phase in zip(weights, phases, strict=True))
        for arm in phases[0].shares
    }
    return arms._replace(shares=shares)
