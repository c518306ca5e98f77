"""Takes rows into a watch's progress: each of them once, and none that a monitor refuses."""

import copy

from ...core.errors import AssumptionViolated, Remedy, TailboundError
from .arrivals import NO_ROWS, Arrival
from .estimates import Prepared
from .progress import Progress
from .provenance import Marks, Opening, Replay
from .reader import Piece
from .settling import AFTER_THE_OLD_ROWS
from .state_file import StateFile


class RowRefused(AssumptionViolated):
    """One row contradicts the assumption, and those before it are sound."""


class Intake:
    """`replay` says whether the input starts again with the saved rows; with None, a repeat of them is refused."""

    def __init__(self, progress: Progress, file: StateFile, replay: bool | None) -> None:
        self._progress, self._file, self._may_repeat = progress, file, replay is None
        self._estimates, self._provenance = progress.estimates, progress.provenance
        self.replay = Replay(self._estimates.n if replay else 0, self._provenance)
        carried = progress.feed.settling.carried if progress.feed.settling else NO_ROWS
        self._opening = None if replay and progress.is_resumed else Opening(self._provenance, carried)
        #: The rows that have come from the feed, after those of earlier runs; and the rows that were left out.
        self._seen, self._omitted = (0, 0) if replay else (self._estimates.n, self._provenance.omitted)
        self._last: Prepared | None = None

    def rows_of(self, piece: Piece) -> Prepared | None:
        """The rows that this piece lets count, or None if there are none yet."""
        feed = self._progress.feed
        # Rows that wait to settle are in the state too, so there a repeat is known by the log's own first rows.
        if feed.settling and self._wants_opening and len(piece.rows):
            self._check_opening(Marks.of_columns(piece.rows))
        part = self.prepared(feed.counted_rows(piece))
        if part is not None and not feed.settling and self._wants_opening:
            self._check_opening(self._marks(part))
        self._omitted += piece.omitted
        self._provenance.omitted = max(self._provenance.omitted, self._omitted)
        return part

    def prepared(self, rows: Arrival) -> Prepared | None:
        before, self._seen = self._seen, self._seen + len(rows)
        return self._estimates.prepared(rows, before) if len(rows) else None

    def skip_old(self, part: Prepared) -> int:
        """Shows the guard the rows that a replay skips, and returns their number."""
        if old := self.replay.left and self.replay.skip(self._marks(part)):
            self._progress.guard.add(part.part(0, old), is_replayed=True)
        return old

    def add(self, part: Prepared) -> None:
        """A lone monitor's refusal changes nothing, so halving takes in every row before the first that is refused."""
        try:
            self._estimates.add(part)
        except AssumptionViolated as error:
            if (sequence := self._estimates.only_sequence) is None:
                raise
            if len(part) == 1:
                error.about(f"{sequence.column!r}, at its value number {self._estimates.n + 1:,}")
                if self._is_to_blame(part):
                    raise RowRefused(error.problem, *error.remedies, suggestion=error.suggestion) from None
                raise
            self.add(part.part(0, len(part) // 2))
            self.add(part.part(len(part) // 2))
            return
        self._progress.guard.add(part)
        self._provenance.add(self._marks(part))
        self._last = part

    def _is_to_blame(self, row: Prepared) -> bool:
        """Whether the monitor would accept an ordinary value in this row's place. If not, it refuses all the rows."""
        if self._last is None:
            return True
        monitors = self._estimates.monitors
        ((name, monitor),) = monitors.by_name.items()
        try:
            monitors.update(copy.deepcopy(monitor), self._last.values[name][-1:], row.rows)
        except AssumptionViolated:
            return False
        return True

    def _marks(self, part: Prepared) -> Marks:
        return Marks.of_one_monitor(part) if self._estimates.only_sequence else Marks.of_columns(part.rows)

    @property
    def _wants_opening(self) -> bool:
        return self._opening is not None and not self._opening.is_complete

    def _check_opening(self, marks: Marks) -> None:
        assert self._opening is not None
        if self._opening.add(marks) and self._may_repeat:
            self._file.take_back()
            raise TailboundError(
                "The input starts with rows that the state already holds, and counting them twice would make the "
                "interval too narrow.",
                Remedy("If it starts again from the very first row, to skip them", replay=True),
                AFTER_THE_OLD_ROWS,
                Remedy("If they only look the same", replay=False),
            )
