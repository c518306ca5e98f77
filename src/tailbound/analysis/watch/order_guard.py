"""Whether the order of a watched stream's rows is sound, and whether enough of it has been seen to act on.

A sequence may stop at any row, so rows out of order do harm that they could not do at a fixed n: a sorted file would
decide a gate on its smallest values alone. Reasons and limits: docs/watch.md.
"""

from enum import Enum, auto
from typing import NamedTuple, Self

from ...core.arrays import Floats
from ...core.errors import FALSE_ALARM
from ...core.packing import Record
from ...core.text import counted
from ...guards.order.blocks import check_block
from ...guards.order.trace import OrderTrace, RowsDependent, rows_to_refuse_sorted
from ...guards.rows import Keys
from .identifier_guard import IdentifierGuard

# Half of the false alarms go to the check at the end, and half to the looks, of which 10¹⁸ rows have fewer than this.
# Each check tests up to three traces.
_MOST_LOOKS = 2000
_AT_THE_END = FALSE_ALARM / 2 / 3
_AT_A_LOOK = _AT_THE_END / _MOST_LOOKS
LEAST_ROWS = rows_to_refuse_sorted(_AT_THE_END)


class Arrival(NamedTuple):
    """Rows as a subject takes them, and for each the values that it was made of: a block's, or its own."""

    rows: Floats
    unblocked: Floats
    #: For each column of identifiers, a hash of each row's.
    keys: dict[str, Keys]

    @property
    def marks(self) -> Floats:
        """What the same input gives again in any run, unlike a block's random pick."""
        return self.rows if self.unblocked.shape[1] == 1 else self.unblocked.sum(axis=1, keepdims=True)

    def part(self, start: int, stop: int | None = None) -> Self:
        keys = {name: each[start:stop] for name, each in self.keys.items()}
        return type(self)(self.rows[start:stop], self.unblocked[start:stop], keys)


class Order(Enum):
    """What the premise of the result lets the order of the rows look like."""

    INDEPENDENT = auto()
    #: Random assignment cancels any cycle, but not a sorting by the outcome.
    NOT_SORTED = auto()
    #: Even a steady rise is allowed, so nothing is refused; but a run does not stop on the head of one.
    DRIFTING = auto()
    VOUCHED_FOR = auto()


class OrderGuard:
    """Traces the values of all runs, those of this run alone, and with blocks the rows that they were made of.

    A sorted file that follows sound rows is plain only in this run's trace, and many short runs only in the whole.
    """

    def __init__(self, order: Order, block: int, record: Record | None) -> None:
        self.order, self._block = order, block
        self._whole = OrderTrace.from_state(record["values"]) if record else OrderTrace()
        self._unblocked = OrderTrace.from_state(record["unblocked"]) if record else OrderTrace()
        self._this_run = OrderTrace() if self._whole.n else self._whole
        self._blocks_in_doubt = block > 1
        self._identifiers = IdentifierGuard()

    def to_state(self) -> Record:
        return {"values": self._whole.to_state(), "unblocked": self._unblocked.to_state()}

    def add(self, arrival: Arrival) -> None:
        for trace in self._traces():
            trace.add(arrival.rows[:, 0])
        if self._block > 1:
            self._unblocked.add(arrival.unblocked.ravel())
        self._identifiers.add(arrival.rows, arrival.keys)

    def check(self, name: str, *, is_last: bool) -> None:
        """Raises `AssumptionViolated`. Call it at counts that are fixed in advance, and once at the end."""
        false_alarm = _AT_THE_END if is_last else _AT_A_LOOK
        if self.order is Order.INDEPENDENT and self._block > 1:
            self._check_block(name, false_alarm, is_last)
        for trace in self._traces():
            if self.order is Order.INDEPENDENT or (self.order is Order.NOT_SORTED and trace.is_sorted):
                trace.check(name, false_alarm=false_alarm, block=self._block, sorted_ok=False)
        self._identifiers.check(name, is_last=is_last)

    @property
    def gains_from_more(self) -> bool:
        """Whether later rows could still make `check` refuse."""
        if self.order is Order.NOT_SORTED and any(trace.is_sorted for trace in self._traces()):
            return True
        return self.order is Order.INDEPENDENT or self._identifiers.has_columns

    @property
    def rows_are_all_equal(self) -> bool:
        """Whether enough rows to stop on, of this run or of all, have shown only one value."""
        return any(
            trace.n >= LEAST_ROWS and trace.is_sorted and not trace.is_sorted_and_varies for trace in self._traces()
        )

    @property
    def may_be_a_sorted_head(self) -> bool:
        """Whether they are all equal where sorted ones would be refused."""
        return self.rows_are_all_equal and self.order in (Order.INDEPENDENT, Order.NOT_SORTED)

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
    def allows_stop(self) -> bool:
        """Rows that are all equal count as sorted."""
        if self.order is Order.VOUCHED_FOR:
            return True
        if self._whole.n < LEAST_ROWS or (self.order is Order.INDEPENDENT and self._blocks_in_doubt):
            return False
        return not any(trace.n and trace.is_sorted for trace in self._traces())

    def doubt(self) -> str | None:
        """Why, with no more rows to come, no gate is decided on these."""
        if self.order in (Order.VOUCHED_FOR, Order.DRIFTING):
            return None
        if self._whole.n < LEAST_ROWS:
            return f"the check of the rows' order has seen {counted(self._whole.n, 'row')}, and needs {LEAST_ROWS}."
        if self._whole.is_sorted_and_varies or (self._this_run.n >= LEAST_ROWS and self._this_run.is_sorted_and_varies):
            return "the rows are sorted."
        return None

    def _traces(self) -> list[OrderTrace]:
        return [self._whole] if self._this_run is self._whole else [self._whole, self._this_run]
