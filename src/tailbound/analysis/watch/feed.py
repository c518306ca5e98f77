"""From the log's rows to those that count: in time order if a column gives it, and in blocks if there are any."""

from ...core.errors import Remedy, TailboundError
from ...core.packing import Record
from ...guards.late_rows import LateRows
from .arrivals import NO_ROWS, Arrival
from .question import Question
from .reader import Piece
from .settling import Settling


class Feed:
    """`record` holds the rows that an earlier run left waiting."""

    def __init__(self, question: Question, record: Record | None, *, is_replay: bool) -> None:
        self._block, self._split = question.block, question.split
        is_ramped = record is not None and record["split"] != question.split
        if is_ramped and is_replay:
            raise TailboundError(
                "A replay does not show which of the rows that had not settled got their arms with the old split.",
                Remedy("For an input of only the rows that were logged after the split changed", replay=False),
            )
        time, record = question.time, None if is_replay else record
        self.settling = None if time is None else Settling(time, question.settle, record, is_ramped=is_ramped)
        self.late_rows = LateRows(time)
        self._in_no_block = NO_ROWS

    def to_state(self, unused: Arrival) -> Record | None:
        """`unused` are rows that came from here and were not counted."""
        if self.settling is None:
            return None
        return self.settling.to_state([unused, self._in_no_block]) | {"split": self._split}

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
