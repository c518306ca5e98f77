"""A metric's assumption: stated, capped, fitted, or left open."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Self

from ...assumptions import Bounded, Capped, Tail, parse_tail, require_tail
from ...core import checks
from ...core.errors import AssumptionViolated, Remedy, TailboundError
from ...inference.fitting.fit import fit_arms, fit_ratio_part, suggest_tail
from ...inference.summaries.summary import Summary
from ..samples.sample import Sample

#: No assumption at all.
OPEN = Bounded(-math.inf, math.inf)


@dataclass(frozen=True, kw_only=True, eq=False)
class Fitted:
    """Stands for a metric's assumptions, to be estimated from data. The result says "estimated, not guaranteed".

    Parameters
    ----------
    low, high : float, optional
        A floor or ceiling that you know.
    history : table, optional
        Earlier data with the same columns. Each group or segment is fitted on its namesake there, or else on all of it.
        It takes the table's `unit` and `block`, but not its `where`. Without it, the rows themselves are used.
        The arms of a comparison share one fit.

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

    def tail_for(self, *summaries: Summary) -> Tail:
        """One assumption for all of these samples, which are the history's if there is one."""
        return fit_arms(summaries, self.low, self.high)


Assumed = Tail | Fitted


def require_assumed(assumed: object, name: str) -> None:
    if not isinstance(assumed, Fitted | Capped):
        require_tail(assumed, name, open_ends=True)


def is_open(assumed: object) -> bool:
    """Whether nothing is assumed but perhaps one end."""
    return isinstance(assumed, Tail) and assumed.is_open


def cap_of(assumed: Assumed) -> float | None:
    return assumed.cap if isinstance(assumed, Capped) else None


def allowed_range(assumed: Assumed) -> tuple[float, float]:
    """What a value may be as it is read, before any cap."""
    return (assumed.low, math.inf) if isinstance(assumed, Capped) else assumed.support


def history_of(name: str, *assumptions: Assumed | None) -> Any:
    """The one table of earlier data that a metric's fits are made on, if any."""
    fitted = (each.history for each in assumptions if isinstance(each, Fitted))
    first, *others = [history for history in fitted if history is not None] or [None]
    if any(each is not first and not (isinstance(each, str | PathLike) and each == first) for each in others):
        raise TailboundError(f"The assumptions of {name!r} have two histories. Give them the same one.")
    return first


def tail_of(assumed: Assumed, samples: Sequence[Sample], *columns: str, of_ratio: bool = False) -> Tail:
    """The assumption on these columns of all these samples: as stated, or else one fit for them all."""
    if not isinstance(assumed, Fitted):
        return assumed
    sources = samples if assumed.history is None else dict.fromkeys(each.history for each in samples if each.history)
    parts = [part[name] for source in sources for part in source.strata.values() for name in columns if name in part]
    fit = fit_ratio_part if of_ratio else fit_arms
    try:
        return fit([part.summary for part in parts], assumed.low, assumed.high)
    except TailboundError as error:
        raise error if assumed.history is None else error.about("the history") from None


def no_assumption(known: Assumed, summaries: Iterable[Summary]) -> AssumptionViolated:
    """The refusal of a method that cannot do without an end, with an assumption that would fit every sample."""
    suggestion = suggest_tail(*summaries)
    low, high = (end if math.isfinite(end) else None for end in known.support)
    return AssumptionViolated(
        "No assumption was stated, and this result needs one: a rare huge value that is not in the data could put the "
        "mean anywhere.",
        Remedy("If the values have a known range", low=..., high=...),
        Remedy("To cap large values instead", cap=..., low=...),
        Remedy("To say how rare large values are", tail=...),
        Remedy("For a result that is estimated, not guaranteed", tail="fit"),
        suggestion=None if suggestion is None else suggestion.within(low, high),
    )


def assumption_of(
    spec: Any, low: float | None = None, high: float | None = None, history: Any = None, cap: Any = None
) -> Assumed:
    """An assumption from its settings. `spec` is "fit" or as `parse_tail` reads it, and `cap` a number or "p99.9"."""
    if cap is not None:
        if spec is not None or high is not None:
            raise TailboundError("A cap is the whole assumption, with its floor. Leave out the tail and the ceiling.")
        return _capped(str(cap).strip(), low, history)
    if spec is not None and str(spec).strip().lower() != "fit":
        if history is not None:
            raise TailboundError("An assumption is stated, and a history would estimate one. Give one of them.")
        return parse_tail(str(spec)).within(low, high)
    if spec is not None or history is not None:
        return Fitted(low=low, high=high, history=history)
    return Bounded(-math.inf if low is None else low, math.inf if high is None else high)


def _capped(text: str, low: float | None, history: Any) -> Capped:
    is_quantile = text.lower().startswith("p")
    try:
        number = float(text[1:] if is_quantile else text)
    except ValueError:
        checks.refuse("cap", text, "a number, or a percentile of earlier data such as p99.9")
    if not is_quantile:
        return Capped(number, low=low, history=history)
    if not 0 < number < 100:
        checks.refuse("cap", text, "a percentile between p0 and p100, such as p99.9")
    return Capped(q=float(f"{number / 100:.15g}"), low=low, history=history)
