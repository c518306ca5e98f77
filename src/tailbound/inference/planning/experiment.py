"""The units that an experiment needs, or the effect that it can show. Method: docs/proofs/planning.md."""

import math
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from scipy import special

from ...assumptions import Tail, require_tail
from ...core import checks
from ...core.arrays import NanPolicy, as_column
from ...core.checks import Side
from ...core.errors import Remedy, TailboundError
from ...core.result import Result
from ...core.text import confidence, counted, round_up
from ..fitting.contradiction import checked_summary
from ..summaries.summary import Summary, summarize_column
from .detectable import Design, least_size, units_needed
from .margin import MOST_ROWS
from .typical_arms import Population


@runtime_checkable
class Fitter(Protocol):
    """An assumption that is estimated on each sample, as `Fitted` is."""

    def tail_for(self, summary: Summary, /) -> Tail: ...


@dataclass(frozen=True, kw_only=True, repr=False)
class ExperimentPlan(Result):
    """A size and an effect that go together. It is an expectation: the interval itself is valid at any size.

    Attributes
    ----------
    n : int
        The units in each arm.
    effect : float
        The change in the mean; a fraction of the baseline's if `relative`.
    relative : bool
        Whether `effect` is a fraction.
    power : float
        The expected chance that a variant with this effect is shown to differ from the baseline.
    arms : int
        The number of arms, the baseline among them.
    baseline : float
        The history's mean.
    side : {"two-sided", "upper", "lower"}
        The limits that the comparison will ask for.
    expected : bool
        Always True.
    quantity : str or None
        What is compared, such as "the mean of 'usd'". None stands for "the mean".
    row : str
        What one unit is called.

    Examples
    --------
    >>> import tailbound as tb
    >>> plan = tb.plan_experiment([0] * 9 + [1], tb.Bounded(0, 1), effect=0.02)
    >>> 3800 < plan.n < 4300, plan.guaranteed
    (True, False)
    """

    n: int
    effect: float
    relative: bool
    power: float
    arms: int
    baseline: float
    side: Side
    expected: bool = True
    quantity: str | None = None
    row: str = "unit"

    @property
    def guaranteed(self) -> bool:
        """False: a plan rests on a history."""
        return False

    def claim(self) -> str:
        """The size, the effect and the power."""
        change = abs(self.effect * self.baseline if self.relative else self.effect)
        percent = f" ({100 * change / abs(self.baseline):.3g}%)" if self.baseline else ""
        return (
            f"With {counted(self.n, self.row)} in each of {self.arms} arms ({self.n * self.arms:,} in all), a "
            f"{'rise' if self.effect > 0 else 'fall'} of {change:.4g}{percent} in {self.quantity or 'the mean'}, from "
            f"{self.baseline:.4g}, is expected to be shown in {100 * self.power:.4g}% of experiments, at "
            f"{confidence(self.delta)} confidence."
        )

    def premise(self) -> str:
        """What is assumed besides the tail."""
        return (
            f"the {self.row}s are independent and resemble the history, and the experiment is analysed once, at "
            "this size, and not stopped by looking at it"
        )


def plan_experiment(
    history: Any,
    tail: Tail | Fitter,
    effect: float | None = None,
    n: int | None = None,
    relative: bool = False,
    power: float = 0.8,
    arms: int = 2,
    *,
    delta: float = 0.05,
    side: Side = "two-sided",
    nan_policy: NanPolicy = "raise",
) -> ExperimentPlan:
    """The units that each arm needs to show an effect, or the least effect that `n` units can show, with `compare`.

    Parameters
    ----------
    history : array-like or Summary
        Earlier values of the metric, one for each unit.
    tail : Tail or Fitted
        The assumption that the comparison will state, or `Fitted(...)` if it will fit one on each arm.
    effect : float, optional
        The change in the mean that should be shown, negative for a fall. Give this or `n`.
    n : int, optional
        The units in each arm. The effect found is a rise, or a fall if `side` is "upper".
    relative : bool, default False
        Whether the effect is a fraction of the baseline's mean: 0.05 for 5%.
    power : float, default 0.8
        The wanted chance that a variant with the effect is shown to differ.
    arms : int, default 2
        The number of arms, the baseline among them. The variants share `delta`.
    delta : float, default 0.05
        The probability that the comparison may be wrong. With several metrics, give this one's share.
    side : {"two-sided", "upper", "lower"}, default "two-sided"
        The limits that the comparison will ask for. "lower" can show a rise, and "upper" a fall.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether a missing value is an error or is dropped.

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
    >>> import tailbound as tb
    >>> converted = [0] * 970 + [1] * 30
    >>> round(tb.plan_experiment(converted, tb.Bounded(0, 1), n=50_000, relative=True).effect, 1)
    0.1
    """
    checks.log_level(delta, side)
    power, arms = checks.probability("power", power, 0.8), checks.count("arms", arms, 2)
    if power <= delta:
        checks.refuse("power", power, "above delta, such as 0.8")
    if (effect is None) == (n is None):
        remedies = Remedy("For the units that an effect needs", effect=...), Remedy("For the least effect", n=...)
        raise TailboundError("A plan takes either an effect or a number of units.", *remedies)
    tail_of = tail.tail_for if isinstance(tail, Fitter) else lambda _: require_tail(tail)
    is_summary = isinstance(history, Summary)
    summary = history if is_summary else summarize_column(as_column(history, "history"), "history", nan_policy)
    shown_tail = tail_of(summary)
    checked_summary(summary, shown_tail, "history")
    if summary.min == summary.max:
        raise TailboundError("The history's values are all equal, so they say nothing of the noise. Give a longer one.")
    unit = abs(summary.mean) if relative else 1.0
    if relative and unit <= 1e-12 * summary.sd:
        raise TailboundError("The history's mean is 0, so no change is relative to it. Plan for an absolute effect.")

    sign = _direction(effect, side)
    population = Population.of(summary)
    design = Design(population, shown_tail.support, tail_of, bool(relative), sign, power, delta / (arms - 1), side)
    # What the usual normal approximation shows with one unit in each arm. It only starts the searches.
    reach = math.sqrt(2) * summary.sd * float(special.ndtri(power) - special.ndtri(design.delta / 2))
    if effect is None:
        n = checks.count("n", n, 2)
        if n > MOST_ROWS:
            checks.refuse("n", n, f"at most {MOST_ROWS:.0e}")
        effect = sign * float(round_up(least_size(design, n, reach / math.sqrt(n)) / unit, 3))
    else:
        n = units_needed(design, abs(effect) * unit, reach)
    return ExperimentPlan(
        n=n,
        effect=float(effect),
        relative=bool(relative),
        power=power,
        arms=arms,
        baseline=summary.mean,
        side=side,
        delta=float(delta),
        tail=shown_tail,
        method="best",
    )


def _direction(effect: float | None, side: Side) -> float:
    if effect is None:
        return -1.0 if side == "upper" else 1.0
    if checks.finite("effect", effect) == 0:
        checks.refuse("effect", effect, "a change other than 0")
    wanted, useless = ("lower", "upper") if effect > 0 else ("upper", "lower")
    if side == useless:
        change = "rise" if effect > 0 else "fall"
        raise TailboundError(f"The {useless} limit alone cannot show a {change}.", Remedy("To show one", side=wanted))
    return math.copysign(1, effect)
