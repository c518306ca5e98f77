"""The units that an experiment needs, or the effect that it can show. Method: docs/proofs/planning.md."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ....assumptions import Bounded
from ....core import checks
from ....core.arrays import NanPolicy, as_column
from ....core.checks import Side
from ....core.errors import Remedy, TailboundError
from ....guards.premises import premise_of
from ....guards.split import checked_shares
from ....inference.planning.detectable import units_needed
from ....inference.planning.margin import MOST_ROWS
from ....inference.planning.typical_arms import Population
from ....inference.summaries.summary import Summary, summarize_column
from ....tables.table import as_names, as_table
from ...caps import with_its_cap
from ...design import Design, Names
from ...gates import Limit
from ...metrics import Fitted, Mean, Metric, Ratio
from ...metrics.assumed import is_open
from .history import History, cap_remark, check_tail, read_history
from .metric import Arms, Effect, Planned, comparing, plannable
from .result import ExperimentPlan

_MOST_ARMS = 10_000


def plan_experiment(
    history: Any = None,
    tail: Any = None,
    effect: float | str | None = None,
    n: int | None = None,
    relative: bool = False,
    power: float = 0.8,
    arms: int = 2,
    *,
    rate: float | None = None,
    split: Mapping[Any, float] | None = None,
    baseline: Any = None,
    require_below: Limit = None,
    require_above: Limit = None,
    delta: float = 0.05,
    side: Side = "two-sided",
    independent: bool = False,
    ignore: Names = None,
    nan_policy: NanPolicy = "raise",
) -> ExperimentPlan:
    """The units that each arm needs to show an effect or pass a gate, or the least effect that `n` units can show.

    It is for one metric and one look. For several, or for days of traffic, use `Experiment.plan`.

    Parameters
    ----------
    history : array-like, Summary or table
        Earlier values of the metric, one for each unit. With a metric as `tail`, any table that `analyze` takes.
    tail : Tail, Fitted, Mean or Ratio
        The assumption that the comparison will make; or the whole metric, with its covariate, cap and gate. With no
        ceiling, the plan is for an analysis that fits the tail.
    effect : float or str, optional
        The true change, negative for a fall; or a percentage such as "5%". It is on the capped values, if there is a
        cap. Give this or `n`.
    n : int, optional
        The units in each arm, on average. The effect found is a rise, unless the gate or `side` asks for a fall.
    relative : bool, default False
        Whether the effect is a fraction of the baseline's mean: 0.05 for 5%.
    power : float, default 0.8
        The wanted chance that a variant with the effect passes the gate, or else is shown to differ.
    arms : int, default 2
        The number of equal arms, the baseline among them. The variants share `delta`.
    rate : float, optional
        In place of `history` and `tail`, the baseline's rate of conversion, such as 0.03.
    split : dict, optional
        In place of `arms`, each arm's share. The plan is for the smallest variant.
    baseline : label, optional
        Its arm in the split. By default it is the one named baseline, control or A, or else the first.
    require_below, require_above : float or str, optional
        The gate, as for `Mean`. With one, the effect may be 0, as for a guardrail.
    delta : float, default 0.05
        The probability that the comparison may be wrong. With several metrics, give this one's share.
    side : {"two-sided", "upper", "lower"}, default "two-sided"
        The limits that the comparison will ask for. "lower" can show a rise, and "upper" a fall.
    independent, ignore
        As in `analyze`, for the check that a table has one row for each unit.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether a missing value in an array is an error or is dropped.

    Returns
    -------
    ExperimentPlan
        An expectation, labelled so.

    Raises
    ------
    TailboundError
        If the history shows no spread, the effect is impossible, or `n` is too small to show any.
    AssumptionViolated
        If the history contradicts the assumption.

    Examples
    --------
    >>> import numpy as np, tailbound as tb
    >>> round(tb.plan_experiment(rate=0.03, n=50_000, relative=True).effect, 1)
    0.1
    >>> before, noise = np.random.default_rng(0).exponential(10, (2, 5000))
    >>> revenue = tb.Mean("usd", tb.Capped(100, low=0), covariate="before")
    >>> round(tb.plan_experiment({"usd": before + noise, "before": before}, revenue, "5%").n, -3)
    2000
    """
    alpha, power = math.exp(checks.log_level(delta, side)), checked_power(power, delta)
    if (effect is None) == (n is None):
        remedies = Remedy("For the units that an effect needs", effect=...), Remedy("For the least effect", n=...)
        raise TailboundError("A plan takes either an effect or a number of units.", *remedies)
    shares = _arms(checks.count("arms", arms, 2), split, baseline)
    metric, earlier, quantity = _history(history, tail, rate, nan_policy, independent=independent, ignore=ignore)
    gate: dict[str, Any] = {"require_below": require_below, "require_above": require_above}
    metric = replace(metric, **{name: limit for name, limit in gate.items() if limit is not None})
    remarks = [
        *earlier.remarks,
        *cap_remark("the numerator" if isinstance(metric, Ratio) else "the values", earlier.units, metric.tail),
    ]
    if is_open(metric.tail):
        low, high = (end if math.isfinite(end) else None for end in metric.tail.support)
        metric = replace(metric, tail=Fitted(low=low, high=high))
    if isinstance(metric.tail, Fitted):
        remarks.insert(len(earlier.remarks), "The plan is for an analysis that fits the tail.")
    planned = Planned.of(metric, earlier.units, alpha / (len(shares.shares) - 1), side, power)
    planned.change(Effect(0, relative))
    check_tail(earlier.units, metric.tail)
    if effect is None:
        size = checked_size(n)
        found = planned.least_effect(shares, size, relative=bool(relative) or metric.gate.is_relative)
    else:
        found = Effect.of(effect, relative)
        size = units_needed(planned.design_for(shares, found), planned.change(found))
    sizes = None if split is None else shares.sizes(size)
    return planned.plan(
        shares, size, found, float(delta), sizes=sizes, quantity=quantity, remarks=remarks, notes=earlier.notes
    )


def checked_power(power: float, delta: float) -> float:
    if checks.probability("power", power, 0.8) <= delta:
        checks.refuse("power", power, "above delta, such as 0.8")
    return float(power)


def checked_size(n: object) -> int:
    if (size := checks.count("n", n, 2)) > MOST_ROWS:
        checks.refuse("n", n, f"at most {MOST_ROWS:.0e}")
    return size


def _arms(count: int, split: Mapping[Any, float] | None, baseline: Any) -> Arms:
    if count > _MOST_ARMS:
        checks.refuse("arms", count, f"at most {_MOST_ARMS:,}")
    if split is None:
        return Arms.of(dict.fromkeys(range(count), 1))
    if count not in (2, len(checked_shares(split))):
        raise TailboundError(f"The split has {len(split)} arms, and not {count}. Leave out the number of arms.")
    return Arms.of(split, baseline)


def _history(
    history: Any, tail: Any, rate: float | None, nan_policy: NanPolicy, **guard: Any
) -> tuple[Mean | Ratio, History, str | None]:
    """The metric, its earlier values, and the words for it."""
    if (rate is None) == (history is None) or (rate is None) == (tail is None):
        raise TailboundError("A plan takes either a history with its assumption, or a rate.")
    if rate is not None:
        weights = np.array([1 - checks.probability("rate", rate, 0.03), rate])
        return (
            Mean("", Bounded(0, 1)),
            History(Population(np.array([0.0, 1.0]), np.rint(weights * MOST_ROWS)), [], []),
            "the rate",
        )
    if isinstance(tail, Metric):
        return history_in_table(history, tail, **guard)
    is_summary = isinstance(history, Summary)
    summary = history if is_summary else summarize_column(as_column(history, "history"), "history", nan_policy)
    if not summary.n:
        raise TailboundError("The history has no values.")
    return plannable(Mean("", tail)), History(Population.of(summary), [], []), None


def history_in_table(
    source: Any, metric: Metric, *, independent: bool = False, ignore: Names = None
) -> tuple[Mean | Ratio, History, str]:
    table = as_table(source)
    metric = plannable(with_its_cap(plannable(metric), comparing(table)))
    needs, ignored = metric.needs(comparing(table)), tuple(map(table.resolve, as_names("ignore", ignore)))
    together = Design(table=table, premise=premise_of(independent=independent, randomised=True), ignore=ignored)
    return metric, read_history(together, metric.name, needs), needs.quantity
