"""The result of every method that gives an interval for one mean."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ..core.checks import Side
from ..core.result import Result
from ..core.text import confidence, counted, round_outward
from ..reports.document import Document
from ..reports.results import interval_document
from .capping import Cut, cuts_sentence
from .ceilings import Ceilings


def independent_rows(row: str = "row") -> str:
    return f"the {row}s are independent and share one mean, and the sample size was fixed in advance"


INDEPENDENT_ROWS = independent_rows()
_NO_LIMIT = "has no finite limit"


@dataclass(frozen=True, kw_only=True, repr=False)
class Interval(Result):
    """Limits that enclose a quantity, except with probability `delta`.

    Attributes
    ----------
    estimate : float
        The quantity in the sample.
    low, high : float
        The limits. One that the data cannot give is infinite.
    side : {"two-sided", "upper", "lower"}
        Which limits were asked for.
    quantity : str or None
        What they enclose, in the user's words, such as "the mean of 'ms'". None leaves it to the method.
    row : str
        What one of the counted values is: a row, a unit or a block.
    ceilings : Ceilings or None
        What each possible ceiling would give, if an end is unknown or the tail was fitted.
    cuts : tuple
        Under a cap, what it cut from each group: the count `above` it, and the `share` of the total.

    Examples
    --------
    >>> import tailbound as tb
    >>> round(tb.mean_interval([0] * 40, tb.Bounded(0, 1)).width, 4)
    0.0881
    """

    estimate: float
    low: float
    high: float
    side: Side
    quantity: str | None = None
    row: str = "row"
    #: What the caller states, in place of the method's own premise, which follows from it.
    _stated_premise: str | None = None
    #: What a readout should say beside it.
    _remark: str | None = None
    #: Why its premise may be false, where the user has not stated it. That voids the guarantee.
    _doubt: str | None = None

    @property
    def guaranteed(self) -> bool:
        """False if an assumption was estimated from data, or if a premise is in doubt."""
        return super().guaranteed and self._doubt is None

    cuts: tuple[Cut | None, ...] = ()
    _ceilings: Ceilings | None = field(default=None, compare=False)

    @property
    def ceilings(self) -> Ceilings | None:
        """What each possible ceiling would give, if an end is unknown or the tail was fitted."""
        return self._ceilings

    @property
    def width(self) -> float:
        """The distance between the limits."""
        return self.high - self.low

    def to_document(self) -> Document:
        """The statement, a table of one row, and the assumptions."""
        return interval_document(self.to_dict())

    def spanning(self, other: Self) -> Self:
        """This result, widened to hold the limits of another for the same quantity."""
        return replace(self, low=min(self.low, other.low), high=max(self.high, other.high))

    def without_limits(self) -> Self:
        """This result's estimate, with nothing claimed of it."""
        return replace(self, low=-math.inf, high=math.inf)

    def statement(self) -> str:
        """The claim; then what a cap cut, and what depends on a ceiling."""
        parts = [super().statement(), cuts_sentence(self.cuts, self._groups()), self.ceiling_sentence()]
        return " ".join(filter(None, parts))

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, with null for an infinite end. It has `ceilings` where the statement speaks of them."""
        ceilings = self._telling_ceilings()
        return super().to_dict() | {"ceilings": ceilings and ceilings.to_dict()}

    def ceiling_sentence(self) -> str:
        """Such as "b is higher if no value can exceed 5,000; the largest seen is 412.", or nothing."""
        ceilings = self._telling_ceilings()
        if ceilings is None:
            return ""
        seen, holds_up_to = ceilings.grid.seen(), ceilings.holds_up_to
        if holds_up_to is None:
            return f"{self._without_finding(ceilings)}; {seen}."
        finding = ceilings.finding or self._finding(ceilings.shown()[0][1])
        opening = f"With {confidence(self.delta)} confidence," if self.guaranteed else "Without the estimated tail,"
        if holds_up_to == math.inf:
            return f"{opening} {finding}, whatever the ceiling."
        return f"{opening} {finding} if {ceilings.condition(holds_up_to)}; {seen}."

    def _telling_ceilings(self) -> Ceilings | None:
        """The ceilings, if they have a finding to confirm, or a limit to give that was asked for and is missing."""
        ceilings = self._ceilings
        asked = {"lower": self.low, "upper": self.high, "two-sided": self.width}[self.side]
        lacks_a_limit = self.guaranteed and math.isinf(asked)
        return ceilings if ceilings and (lacks_a_limit or ceilings.finding or self._finding(self)) else None

    def _finding(self, result: Any) -> str:
        """The verdict of a result of this kind, in this one's words; empty if it has none."""
        return ""

    def _without_finding(self, ceilings: Ceilings) -> str:
        shown = ceilings.shown()
        if ceilings.finding or self._finding(self):
            finding = ceilings.finding or self._finding(self)
            return f"It is not guaranteed that {finding}, even if {ceilings.condition(shown[0][0])}"
        ends = dict([shown[0], shown[-1]])
        clauses = [f"{hull._where()} if {ceilings.condition(ceiling)}" for ceiling, hull in ends.items()]
        return f"{self._opening_of_rows()} {', and '.join(clauses)}"

    def _opening_of_rows(self) -> str:
        return f"With {confidence(self.delta)} confidence, it"

    def _groups(self) -> tuple[str, ...]:
        """The names of the samples, if there are several."""
        return ()

    def assumptions(self) -> list[str]:
        """All that the claim rests on, as clauses: the premise, and then the tails."""
        premise, *tails = super().assumptions()
        return [self._stated_premise or premise, *tails]

    def _tail_clauses(self) -> list[str]:
        clauses, count = super()._tail_clauses(), len(self._tails())
        if len(clauses) != 1 or count == 1:
            return clauses
        # A clause without subjects would be read as one about the first of them alone.
        *others, last = self._subjects()[:count]
        return [f"for {', '.join(others)} and {last} alike, {clauses[0]}"]

    def _where(self) -> str:
        low, _, high = round_outward(self.low, self.estimate, self.high)
        has_low = self.side != "upper" and math.isfinite(self.low)
        has_high = self.side != "lower" and math.isfinite(self.high)
        return {
            (True, True): f"is between {low} and {high}",
            (True, False): f"is at least {low}",
            (False, True): f"is at most {high}",
            (False, False): _NO_LIMIT,
        }[has_low, has_high]

    def _limits_clause(self, subject: str, source: str) -> str:
        estimate, subject = round_outward(self.low, self.estimate, self.high)[1], self.quantity or subject
        if self.ceilings and self.guaranteed and self._where() == _NO_LIMIT:
            return f"In the data, {subject} is {estimate} (from {source})"
        basis = f"estimate {estimate}, from {source}" if math.isfinite(self.estimate) else f"from {source}"
        return f"With {confidence(self.delta)} confidence, {subject} {self._where()} ({basis})"


def rows_used(n: int, omitted: int, row: str = "row") -> str:
    return counted(n, row) + (f"; {omitted:,} missing dropped" if omitted else "")


@dataclass(frozen=True, kw_only=True, repr=False)
class MeanInterval(Interval):
    """An `Interval` for a mean.

    Attributes
    ----------
    n : int
        The rows that were used.
    omitted : int
        The missing ones that were dropped on request.

    Examples
    --------
    >>> import tailbound as tb
    >>> result = tb.mean_interval([0, 1, None, 1], tb.Bounded(0, 1), nan_policy="omit")
    >>> result.n, result.omitted
    (3, 1)
    """

    n: int
    omitted: int = 0

    def claim(self) -> str:
        return self._limits_clause("the mean", rows_used(self.n, self.omitted, self.row)) + "."

    def premise(self) -> str:
        return independent_rows(self.row)
