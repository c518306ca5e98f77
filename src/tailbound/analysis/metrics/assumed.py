"""Assumptions that are left to the data."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

from ...assumptions import Bounded, Tail, parse_tail
from ...core import checks
from ...core.errors import AssumptionViolated, Remedy, TailboundError
from ...inference.fitting.fit import fit_tail, suggest_tail
from ...inference.summaries.summary import Summary


@dataclass(frozen=True, kw_only=True, eq=False)
class Fitted:
    """Stands for a metric's assumptions, to be estimated from data. The result says "estimated, not guaranteed".

    Parameters
    ----------
    low, high : float, optional
        A floor or ceiling that you know.
    history : table, optional
        Earlier data with the same columns. Each group or segment is fitted on its namesake there, or else on all of it.
        It takes the table's `unit` and `block`, but not its `where`. Without it, each group is fitted on its own rows.

    Raises
    ------
    TailboundError
        If `high` is not above `low`; and when it is used, if the rows show too little of their tail.

    Examples
    --------
    >>> import numpy as np, tailbound as tb
    >>> table = {"ms": np.random.default_rng(0).exponential(20, 5000)}
    >>> tb.analyze(table, tb.Mean("ms", tb.Fitted(low=0))).guaranteed
    False
    """

    low: float | None = None
    high: float | None = None
    history: Any = None

    def __post_init__(self) -> None:
        floor, ceiling = self.support
        if ceiling <= floor:
            checks.refuse("high", ceiling, f"above low ({floor:g})")

    @property
    def support(self) -> tuple[float, float]:
        return (
            -math.inf if self.low is None else checks.number("low", self.low),
            math.inf if self.high is None else checks.number("high", self.high),
        )

    def without_ends(self) -> Self:
        """The same for other values, of which no floor or ceiling is known."""
        return replace(self, low=None, high=None)

    def tail_for(self, summary: Summary) -> Tail:
        """The assumption fitted on these rows, which are the history's if there is one."""
        return fit_tail(summary, self.low, self.high)


class Unstated(Fitted):
    """No assumption at all. It refuses, with one that would fit."""

    def tail_for(self, summary: Summary) -> Tail:
        raise self.refusal([summary])

    def refusal(self, summaries: Iterable[Summary]) -> AssumptionViolated:
        suggestions = [tail for summary in summaries if (tail := suggest_tail(summary)) is not None]
        widest = max(suggestions, key=lambda tail: float(tail.inverse_survival(1e-6)), default=None)
        return AssumptionViolated(
            "No assumption was stated. Without one nothing can be guaranteed, since a rare huge value that is not in "
            "the data could put the mean anywhere.",
            Remedy("If the values have a known range", low=..., high=...),
            Remedy("To say how rare large values are", tail=...),
            Remedy("For a result that is estimated, not guaranteed", tail="fit"),
            suggestion=None if widest is None else widest.within(self.low, self.high),
        )


def assumption_of(spec: Any, low: float | None = None, high: float | None = None, history: Any = None) -> Tail | Fitted:
    """An assumption from its text, which is "fit" or as `parse_tail` reads it; with known ends, and data to fit on."""
    if spec is not None and str(spec).strip().lower() != "fit":
        if history is not None:
            raise TailboundError("An assumption is stated, and a history would estimate one. Give one of them.")
        return parse_tail(str(spec)).within(low, high)
    if spec is not None or history is not None:
        return Fitted(low=low, high=high, history=history)
    return Unstated(low=low, high=high) if low is None or high is None else Bounded(low, high)
