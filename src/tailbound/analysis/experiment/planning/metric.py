"""One metric on one history, as the comparison whose power is wanted. Method: docs/proofs/planning.md."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ....core import checks
from ....core.checks import Side
from ....core.errors import AssumptionViolated, Remedy, TailboundError
from ....core.text import counted, round_up
from ....guards.premises import Randomised
from ....guards.split import checked_shares
from ....inference.comparison.two_sample import Comparison
from ....inference.planning.detectable import Design, Limit, least_change
from ....inference.planning.typical_arms import Population
from ....tables.table import read
from ... import design as analysis
from ...gates import Requirement
from ...metrics import Fitted, Mean, Metric, Ratio
from ...metrics.assumed import cap_of
from ...samples.needs import COVARIATE, DENOMINATOR, VALUE
from ...samples.sample import Groups, Sample, SummarisedValues
from .history import round_cap
from .result import ExperimentPlan

_MOST_HISTORY = 200_000


class Effect(NamedTuple):
    value: float
    relative: bool

    @classmethod
    def of(cls, given: float | str, relative: bool = False) -> "Effect":
        """From a number, or text such as "5%"."""
        if not isinstance(given, str):
            return cls(checks.finite("effect", given), bool(relative))
        try:
            parsed = Requirement.parse("above", given)
        except TailboundError:
            checks.refuse("effect", given, "a number, or a percentage such as 5%")
        return cls(parsed.limit, parsed.relative or bool(relative))


class Arms(NamedTuple):
    """Each arm's share of the units. The plan is for the smallest variant."""

    shares: Mapping[str, float]
    baseline: str

    @classmethod
    def of(cls, split: Mapping[Any, float], baseline: Any = None) -> "Arms":
        """By default the baseline is the arm with a usual name for one, or else the first."""
        shares = {str(arm): share for arm, share in checked_shares(split).items()}
        try:
            wanted = analysis.Baseline.USUAL if baseline is None else baseline
            return cls(shares, *analysis.baseline_among(wanted, [(arm,) for arm in shares], ["split"]))
        except TailboundError:
            if baseline is not None:
                raise
            return cls(shares, next(iter(shares)))

    def sizes(self, n: int) -> dict[str, int]:
        return {arm: round(share * n * len(self.shares)) for arm, share in self.shares.items()}

    @property
    def allocation(self) -> tuple[float, float]:
        """The units of the baseline and of that variant, for each unit of an average arm."""
        smallest = min(share for arm, share in self.shares.items() if arm != self.baseline)
        return len(self.shares) * self.shares[self.baseline], len(self.shares) * smallest


def comparing(table: Any) -> analysis.Design:
    """The design under which a metric says what it needs, and compares two samples."""
    return analysis.Design(table=table, premise=Randomised(), by=("arm",), baseline="a")


@dataclass(frozen=True)
class Planned:
    """`history` is not yet capped, and `alpha` is the one-sided level at which the readout will test each limit."""

    metric: Mean | Ratio
    history: Population
    alpha: float
    side: Side
    power: float

    @classmethod
    def of(cls, metric: Metric, history: Population, alpha: float, side: Side, power: float) -> "Planned":
        metric = plannable(metric)
        if (count := len(history.values)) > _MOST_HISTORY and not history.is_plain:
            history = history.rows(np.random.default_rng(0).choice(count, _MOST_HISTORY, replace=False))
        return cls(metric, history, alpha, side, power)

    @cached_property
    def baseline(self) -> Population:
        cap = cap_of(self.metric.tail)
        found = self.history if cap is None else self.history._replace(values=np.minimum(self.history.values, cap))
        if found.denominators is not None and not found.denominators.any():
            raise TailboundError("The history's denominators are all 0, so it has no ratio. Give a longer one.")
        if not np.ptp(found.influence()) > 1e-12 * abs(found.level):
            raise TailboundError(
                "The history's values are all equal, so they say nothing of the noise. Give a longer one."
            )
        return found

    def change(self, effect: Effect) -> float:
        level, spread = self.baseline.level, np.ptp(self.baseline.values)
        if (effect.relative or self.metric.gate.is_relative) and abs(level) <= 1e-12 * spread:
            raise TailboundError(
                "The history's mean is 0, so no change is relative to it. Plan for an absolute effect."
            )
        return effect.value * (abs(level) if effect.relative else 1)

    def design(self, arms: Arms, effect: Effect | None, *, by_factor: bool) -> Design:
        limits = [
            Limit(1 if each.direction == "above" else -1, each.limit, each.relative)
            for each in self.metric.gate.requirements
        ] or [Limit(_direction(effect, self.side))]
        for limit in limits:
            wanted, useless = ("lower", "upper") if limit.sign > 0 else ("upper", "lower")
            if self.side == useless:
                change = "rise" if limit.sign > 0 else "fall"
                raise TailboundError(
                    f"The {useless} limit alone cannot show a {change}.", Remedy("To show one", side=wanted)
                )
        support, allocation = self.metric.tail.support, arms.allocation
        return Design(self.baseline, support, self._analyse, limits, self.alpha, allocation, by_factor, self.power)

    def is_past_its_gate(self, design: Design, effect: Effect) -> bool:
        return all(design.distance(limit, self.change(effect)) > 0 for limit in design.limits)

    def design_for(self, arms: Arms, effect: Effect) -> Design:
        design = self.design(arms, effect, by_factor=effect.relative)
        if not self.is_past_its_gate(design, effect):
            raise TailboundError(f"That effect does not meet the gate ({self.required}), so no size would pass it.")
        return design

    def least_effect(self, arms: Arms, n: int, *, relative: bool) -> Effect:
        design, unit = self.design(arms, None, by_factor=relative), self.change(Effect(1, relative))
        if len(design.limits) > 1:
            raise TailboundError("A gate with two limits has no least effect.", Remedy("For its size", effect=0))
        sign = design.limits[0].sign
        return Effect(sign * float(round_up(sign * least_change(design, n) / unit, 3)), relative)

    def _analyse(self, a: Population, b: Population, sign: float) -> Comparison | None:
        """The limit on the other side decides nothing, and leaving it out halves the time."""
        baseline, variant = _sample("a", a), _sample("b", b)
        try:
            estimator = self.metric.estimator(Groups({("b",): variant}, baseline), comparing(read({})))
            found = estimator(variant, self.alpha, "lower" if sign > 0 else "upper")
        except AssumptionViolated as refusal:
            raise refusal.about(f"arms of {counted(baseline.n, 'unit')} that resemble the history") from None
        except TailboundError:
            # A fit that is refused decides nothing.
            return None
        assert isinstance(found, Comparison)
        return found

    @property
    def required(self) -> str | None:
        return self.metric.gate._replace(compares=True).wanted or None

    def plan(self, arms: Arms, n: int, effect: Effect, delta: float, **others: Any) -> ExperimentPlan:
        tail, total = self.metric.tail, n * len(arms.shares)
        return ExperimentPlan(
            n=n,
            total=total,
            effect=effect.value,
            relative=effect.relative,
            power=self.power,
            required=self.required,
            arms=len(arms.shares),
            baseline=self.baseline.level,
            side=self.side,
            suggested_cap=round_cap(self.history, tail),
            delta=delta,
            tail=None if isinstance(tail, Fitted) else tail,
            method="best",
            **others,
        )


def plannable(metric: Metric) -> Mean | Ratio:
    """The metric, with any fit made on the experiment's own rows."""
    if (
        not isinstance(metric, Mean | Ratio)
        or getattr(metric, "proxy", None)
        or isinstance(getattr(metric, "column", ""), tuple)
    ):
        raise TailboundError("Only a mean or a ratio that is compared between arms can be planned.")
    tails = {name: getattr(metric, name, None) for name in ("tail", "covariate_tail", "denominator_tail")}
    fits: dict[str, Any] = {
        name: replace(tail, history=None) for name, tail in tails.items() if isinstance(tail, Fitted)
    }
    return replace(metric, **fits)


def _direction(effect: Effect | None, side: Side) -> float:
    if effect is None:
        return -1.0 if side == "upper" else 1.0
    if effect.value == 0:
        checks.refuse("effect", 0, "a change other than 0, unless there is a gate to pass")
    return math.copysign(1, effect.value)


def _sample(name: str, units: Population) -> Sample:
    if units.is_plain:
        return Sample(name, {(): {VALUE: SummarisedValues(units.summary())}})
    columns = {VALUE: units.values, COVARIATE: units.covariates, DENOMINATOR: units.denominators}
    counts = units.weights.astype(np.int64)
    return Sample.of(name, {key: column.repeat(counts) for key, column in columns.items() if column is not None})
