"""A result under every round ceiling at once. Proof: docs/proofs/ceilings.md."""

import copy
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from ..assumptions import Bounded
from ..core import checks
from ..core.result import jsonable
from .ceiling_grid import CeilingGrid

if TYPE_CHECKING:
    from .interval import Interval

# The table reaches at least ten times its first ceiling.
_LEAST_ROWS = 4
# A finding that survives a ceiling 10¹² times the largest value is not followed further.
_MOST_ROWS = 37


class CeilingRow(NamedTuple):
    """The limits that hold if `ceiling` is true."""

    ceiling: float
    low: float
    high: float


class Ceilings:
    """What the data show under each round ceiling. Except with probability `delta`, every true one's row is right.

    A result has one as `.ceilings` if an end of the values is unknown, or their tail was fitted. With no floor, a
    ceiling H says that every value is between −H and H. Each row is computed when it is first needed.

    Attributes
    ----------
    largest : float
        The largest value seen; with no floor, the largest size.
    rows : list of (ceiling, low, high)
        The limits for the ceilings 1, 2, 5, 10, … from there upward, until the finding is lost.
    holds_up_to : float or None
        The greatest ceiling that still shows the verdict, or the gate's. None if none does, and inf if all do.

    Examples
    --------
    >>> import math, tailbound as tb
    >>> result = tb.compare([0] * 300 + [40] * 100, [0] * 200 + [40] * 200, tb.Bounded(0, math.inf))
    >>> result.ceilings.largest, result.ceilings.rows[0].ceiling, result.ceilings.holds_up_to
    (40.0, 50.0, 1000.0)
    """

    def __init__(
        self,
        grid: CeilingGrid,
        solve: Callable[[Bounded], "Interval"],
        without_ceiling: Callable[[], "Interval"] | None = None,
    ) -> None:
        self.grid, self._solve = grid, solve
        #: Validity: any finite limit of this result must be that of every row. With both ends known, it is a row.
        self._without_ceiling = without_ceiling if grid.known.is_open else None
        #: By step. Copies share it, and threads that race only repeat each other's work.
        self._hulls: dict[int, Interval] = {}
        self._shows: Callable[[Any], bool] | None = None
        #: What `holds_up_to` is about, if not the verdict; and what a sentence calls the values.
        self.finding = self.name = ""

    def about(self, shows: Callable[[Any], bool], finding: str) -> "Ceilings":
        """The same table, with `holds_up_to` about a finding such as "the gate passes".

        `shows` is given the result under a ceiling. If it is true of an interval, it must be true of any narrower one.
        """
        other = copy.copy(self)
        other._shows, other.finding = shows, finding
        return other

    def named(self, name: str) -> "Ceilings":
        """The same table, whose sentences speak of "no value of `name`"."""
        other = copy.copy(self)
        other.name = name
        return other

    @property
    def largest(self) -> float:
        """The largest value seen; with no floor, the largest size."""
        return self.grid.largest

    @property
    def rows(self) -> list[CeilingRow]:
        """The ceilings and their limits, up to the first that loses the finding."""
        return [self._row(step) for step in self._existing(range(max(self._steps_that_hold() + 1, _LEAST_ROWS)))]

    @property
    def holds_up_to(self) -> float | None:
        """The greatest ceiling that still shows the finding."""
        if self._needs_no_ceiling():
            return math.inf
        if not (steps := self._steps_that_hold()):
            return None
        last = self._ceiling(steps - 1)
        return math.inf if self.grid.is_certain(last) else last

    def at(self, ceiling: float) -> "Interval":
        """The whole result under the least row's ceiling that is at or above this one."""
        checks.at_least("ceiling", ceiling, self.largest)
        step = 0
        while self._ceiling(step) < ceiling and not self.grid.is_certain(self._ceiling(step)):
            step += 1
            if self.grid.ceiling(step) is None:
                checks.refuse("ceiling", ceiling, f"at most {self._ceiling(step - 1):g}")
        return self._hull(step)

    def shown(self) -> list[tuple[float, "Interval"]]:
        """The rows that a reader needs: the first, the last that shows the finding, and the next."""
        held = self._steps_that_hold()
        has_question = self._shows is not None or hasattr(self._hull(0), "verdict")
        steps = sorted({0, max(held - 1, 0), held}) if has_question else range(_LEAST_ROWS)
        return [(self._ceiling(step), self._hull(step)) for step in self._existing(steps)]

    def condition(self, ceiling: float | None = None) -> str:
        """A ceiling in words, as a clause. With none, the heading of a table."""
        return self.grid.condition(ceiling, self.name)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, with the rows of `shown`. `holds_for_all` tells an infinite `holds_up_to` from none."""
        limits = ("low", "high", "relative", "verdict")
        rows = [
            {"ceiling": ceiling, **{name: getattr(hull, name) for name in limits if hasattr(hull, name)}}
            for ceiling, hull in self.shown()
        ]
        holds_up_to = self.holds_up_to
        return jsonable(
            {
                "largest": self.largest,
                "least_seen": self.grid.least_seen,
                "bounds": self.grid.bounds,
                "heading": f"if {self.condition()}",
                "finding": self.finding or None,
                "holds_up_to": holds_up_to,
                "holds_for_all": holds_up_to == math.inf,
                "rows": rows,
            }
        )

    def _existing(self, steps: Any) -> list[int]:
        return [step for step in steps if self.grid.ceiling(step) is not None]

    def _ceiling(self, step: int) -> float:
        ceiling = self.grid.ceiling(step)
        assert ceiling is not None
        return ceiling

    def _row(self, step: int) -> CeilingRow:
        return CeilingRow(self._ceiling(step), self._hull(step).low, self._hull(step).high)

    def _hull(self, step: int) -> "Interval":
        """Validity: the least true ceiling may be any of the earlier ones, so a row must hold all of their limits."""
        for each in range(len(self._hulls), step + 1):
            solved = self._solve(self.grid.range_under(self._ceiling(each)))
            self._hulls[each] = solved.spanning(self._hulls[each - 1]) if each else solved
        return self._hulls[step]

    def _is_shown(self, result: "Interval") -> bool:
        return getattr(result, "verdict", "undecided") != "undecided" if self._shows is None else self._shows(result)

    def _needs_no_ceiling(self) -> bool:
        return self._shows is not None and self._without_ceiling is not None and self._shows(self._without_ceiling())

    def _steps_that_hold(self) -> int:
        if self._needs_no_ceiling():
            return 0
        step = 0
        while step < _MOST_ROWS and self.grid.ceiling(step) is not None and self._is_shown(self._hull(step)):
            step += 1
        return step

    def __repr__(self) -> str:
        rows = ", ".join(f"({row.ceiling:g}, {row.low:.6g}, {row.high:.6g})" for row in self.rows)
        return f"Ceilings(largest={self.largest:g}, holds_up_to={self.holds_up_to}, rows=[{rows}])"
