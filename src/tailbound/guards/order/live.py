"""The order of a stream's values, checked at many looks. Reasons and levels: docs/proofs/watching.md.

Whoever may stop at any row is harmed by an order that does no harm at a fixed n: a sorted file would decide a gate on
its smallest values alone.
"""

from ...core.arrays import Floats
from ...core.errors import FALSE_ALARM
from ...core.packing import Record
from ...core.text import counted
from ..premises import Drifting, Independent, Premise, is_vouched
from .blocks import check_block
from .trace import OrderTrace, RowsDependent, rows_to_refuse_sorted

# Looks come at every 2% of growth, so 10¹⁸ rows have fewer than this.
_MOST_LOOKS = 2000
#: Half of the false alarms go to the check at the end, and half to the looks.
AT_THE_END, AT_A_LOOK = FALSE_ALARM / 2, FALSE_ALARM / 2 / _MOST_LOOKS
_MOST_TRACES = 3
LEAST_ROWS = rows_to_refuse_sorted(AT_THE_END / _MOST_TRACES)


class LiveOrder:
    """Traces the values of all runs, those of this run alone, and with blocks the rows that they were made of.

    A sorted file that follows sound rows is plain only in this run's trace, and many short runs only in the whole.
    With `only_sorted`, or under random assignment, which cancels a cycle, only sorted values are refused.
    """

    def __init__(self, premise: Premise, block: int, record: Record | None, *, only_sorted: bool = False) -> None:
        self._is_vouched, self._block = is_vouched(premise), block
        self._refuses_sorted = not self._is_vouched and premise != Drifting()
        self._refuses_alike = premise == Independent() and not only_sorted
        self._whole = OrderTrace.from_state(record["values"]) if record else OrderTrace()
        self._unblocked = OrderTrace.from_state(record["unblocked"]) if record else OrderTrace()
        self._traces = [self._whole, OrderTrace()] if self._whole.n else [self._whole]
        self._blocks_in_doubt = self._refuses_alike and block > 1

    def to_state(self) -> Record:
        return {"values": self._whole.to_state(), "unblocked": self._unblocked.to_state()}

    def add(self, values: Floats, unblocked: Floats) -> None:
        for trace in self._traces:
            trace.add(values)
        if self._block > 1:
            self._unblocked.add(unblocked)

    def check(self, name: str, false_alarm: float, *, is_last: bool) -> None:
        """Raises `RowsDependent`. Call it at counts that are fixed in advance, and once at the end."""
        level = false_alarm / _MOST_TRACES
        if self._refuses_alike and self._block > 1:
            self._check_block(name, level, is_last)
        for trace in self._traces:
            if self._refuses_alike or (self._refuses_sorted and trace.is_sorted):
                trace.check(name, false_alarm=level, block=self._block, sorted_ok=False)

    def _check_block(self, name: str, false_alarm: float, is_last: bool) -> None:
        try:
            check_block(self._unblocked, self._block, name, false_alarm=false_alarm, live=True)
            self._blocks_in_doubt = False
        except RowsDependent as error:
            # More rows may yet show that a block is long enough, unless it is far too short.
            if is_last or (error.least_block or 0) > 2 * self._block:
                raise
            self._blocks_in_doubt = True

    @property
    def gains_from_more(self) -> bool:
        """Whether later rows could still make `check` refuse."""
        return self._refuses_alike or (self._refuses_sorted and any(trace.is_sorted for trace in self._traces))

    @property
    def is_constant(self) -> bool:
        """Whether enough rows to stop on, of this run or of all, have shown only one value."""
        return any(each.n >= LEAST_ROWS and each.is_sorted and not each.is_sorted_and_varies for each in self._traces)

    @property
    def may_be_a_sorted_head(self) -> bool:
        """Whether the values are all equal where sorted ones would be refused."""
        return self._refuses_sorted and self.is_constant

    def allows_stop(self, *, may_be_constant: bool) -> bool:
        """Even under drift, which allows a steady rise, a run does not stop on the head of one."""
        if self._is_vouched:
            return True
        if self._whole.n < LEAST_ROWS or self._blocks_in_doubt:
            return False
        return not any(
            each.is_sorted_and_varies if may_be_constant else each.n and each.is_sorted for each in self._traces
        )

    def doubt(self) -> str | None:
        """Why, with no more rows to come, no gate is decided on these."""
        if not self._refuses_sorted:
            return None
        if self._whole.n < LEAST_ROWS:
            return f"the check of the rows' order has seen {counted(self._whole.n, 'row')}, and needs {LEAST_ROWS}"
        if any(trace.n >= LEAST_ROWS and trace.is_sorted_and_varies for trace in self._traces):
            return "the rows are sorted"
        return None
