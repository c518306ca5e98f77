"""One run of a watch: it takes in rows, looks at fixed counts, and decides what the state keeps."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

from ...core.errors import AssumptionViolated, TailboundError
from ...core.text import counted
from ...guards.premises import Drifting
from ...inference.sequential.stream import every_two_percent
from ...tables.early_keys import EARLY_ROWS
from ...tables.part import RowViolation
from ..results import Found
from ..samples.remarks import reading_remarks
from .arrivals import NO_ROWS
from .estimates import Prepared
from .intake import Intake, RowRefused
from .progress import Progress
from .question import Question
from .reader import Piece, Reader
from .result import ALL_EQUAL, IN_THEIR_OWN_ORDER, Ending, Watched, readout_of, with_doubts
from .state_file import StateFile
from .stopping import StoppingRule

MOST_READ_AHEAD = 10_000_000
_IN_WORDS = {
    Ending.INPUT_ENDED: "The input ended.",
    Ending.INTERRUPTED: "Interrupted; the result is still valid.",
    Ending.INPUT_BROKE_OFF: "The input could not be read to its end; the result is still valid.",
}


@dataclass(frozen=True)
class Callbacks:
    """How a run talks to whoever started it."""

    #: Is given a sentence, and any remedies.
    note: Callable[..., None]
    update: Callable[[Watched], None] | None
    wants_stop: Callable[[], bool]
    #: Is given all the rows that come from the feed.
    rows: Callable[[Prepared], None]


class Run:
    def __init__(
        self,
        question: Question,
        reader: Reader,
        progress: Progress,
        file: StateFile,
        rule: StoppingRule,
        callbacks: Callbacks,
        replay: bool | None,
    ) -> None:
        self._question, self._reader, self._progress, self._file = question, reader, progress, file
        # A file whose mean drifts must not pass on its first rows, when it may show the opposite further on.
        self._rule = replace(rule, pass_waits=question.design.premise == Drifting() and not reader.may_wait)
        self._callbacks, self._intake = callbacks, Intake(progress, file, replay)
        self._estimates, self._guard, self._pieces = progress.estimates, progress.guard, reader.pieces()
        planned = self._estimates.planned
        self._last_look = planned.looks[-1].rows if planned else question.horizon
        self._next_look, self._has_explained_the_wait = 0, False
        self._reason: str | None = None
        #: The rows of the latest piece that come after the latest look.
        self._rest: Prepared | None = None

    def to_the_end(self) -> Watched:
        try:
            ending = self._follow()
            watched = self._readout(ending)
        except (TailboundError, OSError) as error:
            self._fail(error)
            raise
        save = self._prepare_save()
        # A stop may come before the checks have much power. The state never holds the rows after it.
        violation = self._read_ahead() if ending is Ending.STOPPED else None
        self._check_all()
        save()
        if violation is not None:
            raise violation
        return with_doubts(replace(watched, is_saved=not self._file.has_failed), self._doubts())

    def _fail(self, error: Exception) -> None:
        """The rows before a bad one are kept, unless they are refused themselves."""
        if self._file.took_back:
            return
        if isinstance(error, AssumptionViolated) and not isinstance(error, RowViolation | RowRefused):
            self._file.take_back()
            # More rows and all the checks tell better what is wrong, and which block would do.
            if self._rest is not None:
                self._read_ahead()
                self._check_all()
        else:
            self._check_all()
            self._prepare_save()()

    def _prepare_save(self) -> Callable[[], None]:
        if self._intake.replay.left:
            return lambda: None
        return self._file.prepare_save(NO_ROWS if self._rest is None else self._rest.rows)

    def _follow(self) -> Ending:
        if self._estimates.n and not self._intake.replay.left and self._look():
            return Ending.STOPPED
        for piece in self._pieces:
            if piece is not None and self._take(piece):
                return Ending.STOPPED
            if self._callbacks.wants_stop():
                # Rows that have left a pipe cannot be read again.
                waiting = filter(None, itertools.islice(self._pieces, self._reader.waiting))
                return Ending.STOPPED if any(map(self._take, waiting)) else Ending.INTERRUPTED
            if not self._intake.replay.left:
                self._file.save_if_due()
            if piece is not None and self._estimates.n and self._callbacks.update is not None:
                self._callbacks.update(readout_of(self._question, self._progress, self._found()))
        if self._reader.failure and (self._intake.replay.left or not self._estimates.n):
            raise self._reader.failure
        self._intake.replay.require_finished()
        return Ending.INPUT_BROKE_OFF if self._reader.failure else Ending.INPUT_ENDED

    def _take(self, piece: Piece) -> bool:
        """Returns whether to stop. Looking at fixed counts makes the stop the same however a pipe cut up the rows."""
        if (rows := self._intake.rows_of(piece)) is None:
            return False
        self._callbacks.rows(rows)
        old = self._intake.skip_old(rows)
        self._rest = rows.part(old)
        if old and not self._intake.replay.left and self._look():
            return True
        while len(rest := self._rest):
            n, look = self._estimates.n, self._next_count()
            count = min(rest.rows.end_of_tie(look - n), (self._last_look or look + len(rest)) - n)
            self._rest = rest.part(count)
            self._intake.add(rest.part(0, count))
            if self._estimates.n >= look and self._look():
                return True
        self._rest = None
        return False

    def _next_count(self) -> int:
        """Where the next look is: at every 2% of growth, at each planned look, and at the horizon."""
        while self._next_look <= self._estimates.n:
            self._next_look = every_two_percent(self._next_look)
        planned = self._estimates.planned.next if self._estimates.planned else None
        return min(self._next_look, planned.rows if planned else self._last_look or self._next_look)

    def _look(self) -> bool:
        self._guard.look()
        self._reason = self._last_look_reached() or (self._rule_met() if self._rule.can_be_met else None)
        return self._reason is not None

    def _last_look_reached(self) -> str | None:
        if self._last_look is None or self._estimates.n < self._last_look:
            return None
        rows = counted(self._last_look, "row")
        if self._question.horizon is None:
            return f"Stopped at the last planned look, of {rows}, since no more can be held."
        return f"Stopped at the horizon of {rows}."

    def _rule_met(self) -> str | None:
        if self._rule.met(found := self._found()) is None:
            return None
        is_in_time_order, orders = self._question.time is not None, self._guard.orders
        in_doubt = [name for name, each in orders.items() if not each.allows_stop(may_be_constant=is_in_time_order)]
        reason = self._rule.met(found, in_doubt)
        # No wait is long enough to tell a healthy stream from a sorted file that comes slowly.
        is_stuck = reason is None and self._reader.may_wait and any(orders[name].is_constant for name in in_doubt)
        if is_stuck and not self._has_explained_the_wait:
            self._has_explained_the_wait = True
            waiting = f"It could stop here, but {ALL_EQUAL}, so it waits for another value or the end."
            self._callbacks.note(waiting, IN_THEIR_OWN_ORDER)
        return reason

    def _found(self) -> Found:
        return self._estimates.found(self._progress.provenance.omitted)

    def _readout(self, ending: Ending) -> Watched:
        feed, n = self._progress.feed, self._estimates.n
        report = replace(self._reader.report, rows_in_no_block=feed.rows_in_no_block)
        left_out = reading_remarks(self._reader.table, report)
        if feed.settling:
            left_out += feed.settling.remarks(at_the_end=ending is not Ending.STOPPED)
        if not n and ending is not Ending.INTERRUPTED and not feed.rows_waiting:
            raise TailboundError(" ".join(["The input has no rows to use.", *left_out]))
        found = self._found() if n else self._question.gaps(self._question.measures, "No row has been counted yet.")
        watched = readout_of(self._question, self._progress, found)
        remarks = [*watched.remarks, _IN_WORDS.get(ending) or str(self._reason), *left_out]
        if ending is Ending.STOPPED and not self._question.has_fixed_targets:
            remarks.append(f"The period is that of the first {counted(n, 'row')}; later ones may differ.")
        remarks += self._rule.unmet_margin(found)
        return replace(watched, remarks=remarks, ending=ending, failure=self._reader.failure, notes=[*report.notes])

    def _read_ahead(self) -> RowViolation | None:
        """Shows the guard the rows after the stop. Returns the error for one that contradicts the assumption."""
        rows, feed = 0, self._progress.feed
        if self._rest is not None and len(self._rest):
            self._guard.add(self._rest)
        try:
            for piece in () if self._reader.may_wait else self._pieces:
                if piece is not None and (part := self._intake.prepared(feed.counted_rows(piece))):
                    self._guard.add(part)
                rows += 0 if piece is None else len(piece.rows)
                gains = self._estimates.n + rows < EARLY_ROWS or feed.settling or self._guard.gains_from_more
                is_due = self._sorted_heads() or (gains and rows < MOST_READ_AHEAD)
                if not is_due or self._callbacks.wants_stop():
                    break
        except RowViolation as error:
            return error
        except AssumptionViolated:
            self._file.take_back()
            raise
        except TailboundError:
            # A row that cannot be read, after the stop, does not touch the result.
            pass
        return None

    def _check_all(self) -> None:
        try:
            self._progress.feed.late_rows.check()
            self._guard.check_all()
        except AssumptionViolated:
            self._file.take_back()
            raise

    def _sorted_heads(self) -> list[str]:
        """The metrics whose rows are all equal, where no column of times shows their order to be their own."""
        orders = self._guard.orders if self._question.time is None else {}
        return [name for name, order in orders.items() if order.may_be_a_sorted_head]

    def _doubts(self) -> dict[str, str]:
        doubts = {name: doubt for name, order in self._guard.orders.items() if (doubt := order.doubt())}
        return doubts if self._reader.has_ended else doubts | dict.fromkeys(self._sorted_heads(), ALL_EQUAL)
