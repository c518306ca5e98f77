"""The result of every method that gives an interval for one mean."""

import math
from dataclasses import dataclass

from ..core.checks import Side
from ..core.result import Result
from ..core.text import confidence, counted, round_outward
from ..reports.document import Document
from ..reports.results import interval_document


def independent_rows(row: str = "row") -> str:
    return f"the {row}s are independent and share one mean, and their number was not chosen by looking at them"


INDEPENDENT_ROWS = independent_rows()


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

    @property
    def width(self) -> float:
        """The distance between the limits."""
        return self.high - self.low

    def to_document(self) -> Document:
        """The statement, a table of one row, and the assumptions."""
        return interval_document(self.to_dict())

    def _tail_clauses(self) -> list[str]:
        clauses, count = super()._tail_clauses(), len(self._tails())
        if len(clauses) != 1 or count == 1:
            return clauses
        # A clause without subjects would be read as one about the first of them alone.
        *others, last = self._subjects()[:count]
        return [f"for {', '.join(others)} and {last} alike, {clauses[0]}"]

    def _limits_clause(self, subject: str, source: str) -> str:
        low, estimate, high = round_outward(self.low, self.estimate, self.high)
        has_low = self.side != "upper" and math.isfinite(self.low)
        has_high = self.side != "lower" and math.isfinite(self.high)
        where = {
            (True, True): f"is between {low} and {high}",
            (True, False): f"is at least {low}",
            (False, True): f"is at most {high}",
            (False, False): "has no finite limit",
        }[has_low, has_high]
        basis = f"estimate {estimate}, from {source}" if math.isfinite(self.estimate) else f"from {source}"
        return f"With {confidence(self.delta)} confidence, {self.quantity or subject} {where} ({basis})"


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
