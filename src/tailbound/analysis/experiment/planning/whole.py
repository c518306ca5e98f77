"""The plan of a whole experiment, with every metric at its own level. Method: docs/proofs/planning.md."""

import bisect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from ....core.checks import Side
from ....core.errors import Remedy, TailboundError
from ....core.text import counted
from ....inference.planning.detectable import power_of, units_needed
from ....inference.planning.typical_arms import Population
from ...labels import find_label
from ...metrics import Mean, Metric, Ratio
from ...metrics.assumed import is_open
from ...shares import level_of_a_pass, shares_of_metrics
from ..schedule import MOST_DAYS
from .history import cap_remark, check_tail, suggested_tail
from .metric import Arms, Effect, Planned, plannable
from .result import ExperimentPlan

Effects = Mapping[str, float | str] | float | str


class Size(NamedTuple):
    """The units of an average arm, and the days that bring them. A table of units has no days."""

    n: int
    days: int | None = None


@dataclass(frozen=True)
class Whole:
    """`delta` is that of the last look. The population and the arms' shares may depend on the days of exposure."""

    metrics: Mapping[str, Metric]
    population: Callable[[str, int | None], Population]
    arms: Callable[[int | None], Arms]
    #: The units that so many days bring, if that is known.
    units_in: Callable[[int], int] | None
    delta: float
    side: Side
    power: float

    def effects(self, given: Effects) -> dict[str, Effect]:
        """By metric. One that names none is for the first."""
        by_name = given if isinstance(given, Mapping) else {next(iter(self.metrics)): given}
        names = [(name,) for name in self.metrics]
        return {
            find_label(name, names, "the experiment", "metric")[0]: Effect.of(each) for name, each in by_name.items()
        }

    def _alpha(self, name: str) -> float:
        """The one-sided level at which the readout tests this metric's limits."""
        variants, limits = (
            len(self.arms(None).shares) - 1,
            sum(len(each.gate.requirements) for each in self.metrics.values()),
        )
        joint = level_of_a_pass(limits, variants, self.delta) if self.side == "two-sided" else 0.0
        share = shares_of_metrics({key: each.delta_share for key, each in self.metrics.items()})[name]
        own = (self.delta - joint * variants) * share / variants / (2 if self.side == "two-sided" else 1)
        return max(own, joint) if self.metrics[name].gate.is_set else own

    def planned(self, name: str, days: int | None) -> Planned:
        metric, history = plannable(self.metrics[name]), self.population(name, days)
        if is_open(metric.tail):
            if (capped := suggested_tail(history, metric.tail)) is None or isinstance(metric, Ratio):
                raise TailboundError("It has no assumption.", Remedy("For a guaranteed result", low=..., cap=...))
            metric = replace(metric, tail=capped)
        check_tail(history, metric.tail)
        return Planned.of(metric, history, self._alpha(name), self.side, self.power)

    def size_in(self, days: int) -> Size:
        assert self.units_in is not None
        return Size(self.units_in(days) // len(self.arms(None).shares), days)

    def size_of(self, n: int) -> Size:
        return Size(n, None if self.units_in is None else _least_days(lambda days: self.size_in(days).n >= n))

    def size_for(self, name: str, effect: Effect) -> Size:
        def is_enough(days: int) -> bool:
            return (size := self.size_in(days)).n >= 2 and self.power_at(name, effect, size) >= self.power

        self.planned(name, None).design_for(self.arms(None), effect)
        days = None if self.units_in is None else _least_days(is_enough)
        planned = self.planned(name, days)
        n = units_needed(planned.design_for(self.arms(days), effect), planned.change(effect))
        return Size(n if days is None else min(n, self.size_in(days).n), days)

    def power_at(self, name: str, effect: Effect, size: Size) -> float:
        planned = self.planned(name, size.days)
        design = planned.design(self.arms(size.days), effect, by_factor=effect.relative)
        return power_of(design, size.n, planned.change(effect)) if planned.is_past_its_gate(design, effect) else 0.0


def _least_days(is_enough: Callable[[int], bool]) -> int:
    is_enough = cache(is_enough)
    enough = next((days for days in (7, 28, 112, MOST_DAYS) if is_enough(days)), None)
    if enough is None:
        raise TailboundError(
            f"At the history's traffic, that would take over {MOST_DAYS} days. Ask for a larger effect."
        )
    return bisect.bisect_left(range(enough), True, lo=enough // 4 + 1 if enough > 7 else 1, key=is_enough)


def plan_of(whole: Whole, given: Effects | None, size: Size | None, delta: float) -> ExperimentPlan:
    """The size that the effects need; or, for a size, the least effect on the first metric."""
    if size is None:
        effects = whole.effects(given if given is not None else {})
        sizes = {name: _about(name, whole.size_for, effect) for name, effect in effects.items()}
        name = max(sizes, key=lambda each: (sizes[each].days or 0, sizes[each].n))
        size = sizes[name]
    else:
        name = next(iter(whole.metrics))
        effects = {
            name: _about(name, whole.planned, size.days).least_effect(whole.arms(size.days), size.n, relative=True)
        }
    # A gated metric that is given no effect is taken not to change, as a guardrail is hoped not to.
    guardrails = {
        key: Effect(0, metric.gate.is_relative)
        for key, metric in whole.metrics.items()
        if key not in effects and isinstance(metric, Mean | Ratio) and metric.gate.is_set
    }
    rows, remarks = [], []
    for key, effect in (effects | guardrails).items():
        planned = _about(key, whole.planned, size.days)
        power = whole.power if key == name else whole.power_at(key, effect, size)
        row = {"metric": key, "baseline": planned.baseline.level, "effect": effect.value, "relative": effect.relative}
        rows.append(row | {"required": planned.required, "power": power})
        remarks += _on_its_cap(key, planned, plannable(whole.metrics[key]))
        if key in guardrails and power < whole.power:
            remarks.insert(0, _on_a_weak_gate(whole, key, power))
    arms = whole.arms(size.days)
    others = {"days": size.days, "metrics": rows, "remarks": remarks, "quantity": name, "sizes": arms.sizes(size.n)}
    return whole.planned(name, size.days).plan(arms, size.n, effects[name], delta, **others)


def _about(name: str, work: Callable[[str, Any], Any], argument: Any) -> Any:
    try:
        return work(name, argument)
    except TailboundError as error:
        raise error.about(f"the metric {name!r}") from None


def _on_its_cap(name: str, planned: Planned, stated: Mean | Ratio) -> list[str]:
    remarks = cap_remark(name, planned.history, stated.tail)
    if is_open(stated.tail):
        low, cap = planned.metric.tail.support
        remarks.append(f"{name} has no assumption, so the plan is for low = {low:g} and cap = {cap:g}. Add them.")
    return remarks


def _on_a_weak_gate(whole: Whole, name: str, power: float) -> str:
    weak = (
        f"If {name} does not change, its gate passes in only {power:.0%} of experiments, and a variant needs them all."
    )
    try:
        size = whole.size_for(name, Effect(0, False))
    except TailboundError:
        return f"{weak} Give it an effect of its own, or a wider limit."
    needs = f"{size.n:,} units in each arm" if size.days is None else counted(size.days, "day")
    return f"{weak} For {whole.power:.0%}, it needs {needs}."
