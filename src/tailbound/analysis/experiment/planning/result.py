"""What a plan of an experiment gives."""

import datetime
from dataclasses import dataclass, field
from typing import Any

from ....core.checks import Side
from ....core.result import Result
from ....core.text import confidence, counted, listed
from ....reports.document import Document
from ....reports.plans import plan_document


@dataclass(frozen=True, kw_only=True, repr=False)
class ExperimentPlan(Result):
    """A size and an effect that go together. It is an expectation: the interval itself is valid at any size.

    Attributes
    ----------
    n, total : int
        The units in each arm, on average; and in all.
    sizes : dict or None
        With a split, the units of each arm.
    effect : float
        The change in the metric; a fraction of the baseline's if `relative`.
    relative : bool
        Whether `effect` is a fraction.
    power : float
        The expected chance that a variant with this effect passes the gate, or else is shown to differ.
    required : str or None
        The gate, in words.
    arms : int
        The number of arms, the baseline among them.
    baseline : float
        The metric in the history.
    side : {"two-sided", "upper", "lower"}
        The limits that the comparison will ask for.
    suggested_cap : float or None
        A round cap for the metric, if it has a floor and no known ceiling.
    days, ends, last_look : int, date, date; or None
        From logs: the days of exposure. If the experiment has a start, also the last of them, and the day of decision.
    metrics : list of dict
        For a whole experiment, each metric that has an effect or a gate, with its power at this size. The other
        attributes are about the metric that needs the most units.
    remarks, notes : list of str
        What the plan rests on, and what was decided in reading the history.
    expected : bool
        Always True.
    quantity : str or None
        What is compared, such as "the mean of 'usd'". None stands for "the mean".
    row : str
        What one unit is called.

    Examples
    --------
    >>> import tailbound as tb
    >>> plan = tb.plan_experiment(rate=0.1, effect=0.02)
    >>> 3800 < plan.n < 4300, plan.guaranteed
    (True, False)
    """

    n: int
    total: int
    sizes: dict[str, int] | None = None
    effect: float
    relative: bool
    power: float
    required: str | None = None
    arms: int
    baseline: float
    side: Side
    suggested_cap: float | None = None
    days: int | None = None
    ends: datetime.date | None = None
    last_look: datetime.date | None = None
    metrics: list[dict[str, Any]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    expected: bool = True
    quantity: str | None = None
    row: str = "unit"

    @property
    def guaranteed(self) -> bool:
        """False: a plan rests on a history."""
        return False

    def claim(self) -> str:
        """The size, the effect and the power."""
        arms = f"{self.n:,} in each of {self.arms} arms"
        if self.sizes is not None and len(set(self.sizes.values())) > 1:
            arms = listed([f"{n:,} in {arm}" for arm, n in self.sizes.items()])
        elif self.sizes is None and self.days is not None:
            arms = f"in {self.arms} arms"
        days = "" if self.days is None else f", which {counted(self.days, 'day')} of exposure bring"
        outcome = "is shown" if self.required is None else f"passes the gate ({self.required})"
        return (
            f"Plan for {counted(self.total, self.row)} ({arms}){days}. Then {self._change()} in "
            f"{self.quantity or 'the mean'}, from {self.baseline:.4g}, {outcome} in {100 * self.power:.4g}% of "
            f"experiments, at {confidence(self.delta)} confidence."
        )

    def statement(self) -> str:
        """The claim, and that it is only an expectation."""
        return f"{self.claim()} This power is expected, not guaranteed."

    def _change(self) -> str:
        change = abs(self.effect * self.baseline if self.relative else self.effect)
        percent = f" ({100 * change / abs(self.baseline):.3g}%)" if self.baseline else ""
        return f"a {'rise' if self.effect > 0 else 'fall'} of {change:.4g}{percent}" if change else "no change"

    def premise(self) -> str:
        """What is assumed besides the tail."""
        return f"the {self.row}s are independent and resemble the history"

    def to_document(self) -> Document:
        """The plan, the power of each metric, and what it rests on."""
        return plan_document(self.to_dict())
