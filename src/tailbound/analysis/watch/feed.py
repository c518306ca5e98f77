"""From the log's rows to those that count: in time order if a column gives it, and in blocks if there are any."""

from ...core.packing import Record
from ...guards.late_rows import LateRows
from .arrivals import NO_ROWS, Arrival
from .question import Question
from .reader import Piece
from .settling import Settling


class Feed:
    """`record` holds the rows that an earlier run left waiting."""

    def __init__(self, question: Question, record: Record | None, *, is_ramped: bool) -> None:
        self._block = question.block
        time = question.time
        self.settling = None if time is None else Settling(time, question.settle, record, is_ramped=is_ramped)
        self.late_rows = LateRows(time)
        self._in_no_block = NO_ROWS

    def to_state(self, unused: Arrival) -> Record | None:
        """`unused` are rows that came from here and were not counted."""
        return None if self.settling is None else self.settling.to_state([unused, self._in_no_block])

    @property
    def rows_in_no_block(self) -> int:
        return len(self._in_no_block)

    @property
    def rows_waiting(self) -> int:
        return self.settling.n if self.settling else 0

    def counted_rows(self, piece: Piece) -> Arrival:
        """Raises `AssumptionViolated` if the log shows that slow rows come too late."""
        self.late_rows.add(piece.clocks)
        rows = self.settling.release(piece.rows) if self.settling and len(piece.rows) else piece.rows
        if self._block == 1:
            return rows
        rows = Arrival.joined([self._in_no_block, rows])
        self._in_no_block = rows[len(rows) - len(rows) % self._block :]
        return rows.in_blocks(self._block)
