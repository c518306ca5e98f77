"""One run of a watch: it passes rows to the monitor, looks at fixed counts, and decides what the state keeps."""

import copy
import itertools
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.errors import AssumptionViolated, Remedy, Speller, TailboundError
from ...core.text import counted
from ...guards.order.trace import RowsDependent
from ...inference.interval import Interval
from ...inference.sequential.stream import every_two_percent
from .arrivals import Input
from .order_guard import Arrival, Order, OrderGuard
from .progress import Keeper, Progress
from .provenance import Opening, Replay
from .stopping import StoppingRule
from .subjects import Subject

MOST_ROWS = 10_000_000
_INPUT_ENDED, _INTERRUPTED = "The input ended.", "Interrupted; the result is still valid."
_CUT_OFF = "The input could not be read to its end; the result is still valid."
_ALL_EQUAL = "the rows so far are all equal, as at the head of a sorted file"
_VOUCH = Remedy("If they come as they arose", independent=True)


@dataclass(frozen=True)
class Onlooker:
    """How a run talks to whoever started it. `show` is given the count of rows and the latest results."""

    note: Callable[[str], None]
    show: Callable[[int, dict[str, Interval]], None] | None
    interrupts: Callable[[], bool]
    spell: Speller


class Ending(NamedTuple):
    #: Why the run ended, and then what it left out.
    remarks: list[str]
    was_interrupted: bool
    #: Why no gate may be decided on these rows, as the end of a sentence.
    doubt: str | None


class Run:
    def __init__(
        self,
        source: Input,
        subject: Subject,
        rule: StoppingRule,
        progress: Progress,
        keeper: Keeper,
        onlooker: Onlooker,
        *,
        replay: bool | None,
        keep_values: bool,
    ) -> None:
        self._source, self._subject, self._rule = source, subject, rule
        self._monitor, self._provenance, self._guard = progress.monitor, progress.provenance, progress.guard
        self._keeper, self._onlooker = keeper, onlooker
        self._may_repeat = replay is None
        self._replay = Replay(self._monitor.n if replay else 0, self._provenance)
        self._omitted_before = 0 if replay else self._provenance.omitted
        self._kept: list[Floats] | None = [] if keep_values else None
        self._arrivals = source.arrivals()
        self._opening = None if self._replay.left else Opening(self._provenance)
        self._next_look, self._last_value = 0, 0.0
        self._has_explained_the_wait = False
        self._rest_at_the_stop: Arrival | None = None

    def to_the_end(self) -> Ending:
        try:
            reason = self._follow()
        except (TailboundError, OSError):
            # The rows before a bad one are kept, unless they are refused themselves.
            if not self._keeper.took_back:
                self._check_order(self._guard, is_last=True)
                self._keeper.save()
            raise
        self._count_omitted()
        remarks = [reason, *self._source.remarks()]
        if self._rest_at_the_stop is not None and self._subject.order is not Order.INDEPENDENT:
            remarks.append(f"The period is that of the first {counted(self._monitor.n, 'row')}; later ones may differ.")
        # A stop may come before the check of order has much power.
        guard = self._guard_with(self._rest_at_the_stop)
        self._check_order(guard, is_last=True)
        self._keeper.save()
        doubt = guard.doubt()
        if guard.may_be_a_sorted_head and not self._source.has_ended:
            doubt = f"{_ALL_EQUAL}. {_VOUCH.worded(self._onlooker.spell)}"
        return Ending(remarks, reason == _INTERRUPTED, doubt)

    def values(self) -> Floats | None:
        return np.concatenate(self._kept)[: self._monitor.n] if self._kept and not self._replay.left else None

    def _follow(self) -> str:
        if self._monitor.n and not self._replay.left and (reason := self._look(None)):
            return reason
        for arrival in self._arrivals:
            if arrival is not None and (reason := self._take(arrival)):
                return reason
            if self._onlooker.interrupts():
                # Rows that have left a pipe cannot be read again.
                for waiting in itertools.islice(self._arrivals, self._source.waiting):
                    if waiting is not None and (reason := self._take(waiting)):
                        return reason
                return _INTERRUPTED
            self._keeper.save_if_due()
            if arrival is not None and self._onlooker.show is not None:
                self._onlooker.show(self._monitor.n, self._results())
        if self._source.failure and (self._replay.left or not self._monitor.n):
            raise self._source.failure
        self._replay.require_finished()
        return _CUT_OFF if self._source.failure else _INPUT_ENDED

    def _take(self, arrival: Arrival) -> str | None:
        self._count_omitted()
        self._check_provenance(arrival.marks)
        if self._kept is not None:
            self._kept.append(arrival.rows[:, 0])
            if self._monitor.n + len(arrival.rows) > MOST_ROWS:
                raise TailboundError(f"A plot keeps every row, and takes at most {MOST_ROWS:,}. Leave it out.")
        reason, start = None, self._replay.skip(arrival.marks)
        if start:
            self._guard.add(arrival.part(0, start))
            reason = None if self._replay.left else self._look(arrival.part(start))
        # Looking at fixed counts makes the stop the same however the pipe cut up the rows.
        while start < len(arrival.rows) and not reason:
            while self._next_look <= self._monitor.n:
                self._next_look = every_two_percent(self._next_look)
            look = min(self._next_look, self._rule.horizon or self._next_look)
            part = arrival.part(start, start + look - self._monitor.n)
            self._update(part)
            start += len(part.rows)
            reason = self._look(arrival.part(start)) if self._monitor.n == look else None
        return reason

    def _count_omitted(self) -> None:
        self._provenance.omitted = max(self._provenance.omitted, self._omitted_before + self._source.omitted)

    def _check_provenance(self, rows: Floats) -> None:
        self._provenance.check_column(str(self._source.name))
        if self._opening is None:
            return
        self._opening.add(rows)
        if self._may_repeat and self._opening.is_a_repeat:
            self._keeper.take_back()
            raise TailboundError(
                "The input starts with rows that the state already holds, and counting them twice would make the "
                "interval too narrow.",
                Remedy("To skip them", replay=True),
                Remedy("If they only look the same", new_rows=True),
            )

    def _update(self, part: Arrival) -> None:
        """A refused update changes nothing, so halving it takes in every row before the first that is refused."""
        try:
            self._subject.update(self._monitor, part.rows)
        except AssumptionViolated as error:
            if len(part.rows) == 1:
                if not self._is_to_blame(part.rows):
                    self._check_order(self._guard, is_last=True)
                    self._keeper.take_back()
                raise error.about(f"{self._name}, at its value number {self._monitor.n + 1:,}") from None
            self._update(part.part(0, len(part.rows) // 2))
            self._update(part.part(len(part.rows) // 2))
            return
        self._guard.add(part)
        self._provenance.add(part.marks)
        self._last_value = part.rows[-1, 0]

    def _is_to_blame(self, row: Floats) -> bool:
        """Whether the monitor would accept an ordinary value in this row's place. If not, it refuses all the rows."""
        if self._monitor.n == self._keeper.rows_at_start:
            return True
        ordinary = row.copy()
        ordinary[0, 0] = self._last_value
        try:
            self._subject.update(copy.deepcopy(self._monitor), ordinary)
        except AssumptionViolated:
            return False
        return True

    def _look(self, rest: Arrival | None) -> str | None:
        """`rest` is what remains of the latest arrival."""
        try:
            self._check_order(self._guard, is_last=False)
        except RowsDependent:
            # More rows tell better what is wrong, and which block would do.
            self._check_order(self._guard_with(rest), is_last=True)
            raise
        if reason := self._rule.reached(self._monitor.n) or self._reason_to_stop():
            self._rest_at_the_stop = rest
        return reason

    def _reason_to_stop(self) -> str | None:
        reason = self._rule.met(self._results().values()) if self._rule.can_be_met else None
        if reason is None or self._guard.allows_stop:
            return reason
        # No wait is long enough to tell a healthy stream from a sorted file that comes slowly.
        if self._source.table.is_pipe and self._guard.rows_are_all_equal and not self._has_explained_the_wait:
            self._has_explained_the_wait = True
            waiting = f"It could stop here, but {_ALL_EQUAL}, so it waits for another value or the end."
            self._onlooker.note(f"{waiting} {_VOUCH.worded(self._onlooker.spell)}")
        return None

    def _guard_with(self, rest: Arrival | None) -> OrderGuard:
        """A guard that has also seen `rest`, and what follows that in a file. The state never holds those rows."""
        if rest is None:
            return self._guard
        guard, rows = copy.deepcopy(self._guard), 0
        # A bad row after the stop does not touch the result.
        with suppress(TailboundError):
            for arrival in itertools.chain([rest], () if self._source.table.is_pipe else self._arrivals):
                if arrival is not None:
                    guard.add(arrival)
                    rows += len(arrival.rows)
                reads_on = guard.may_be_a_sorted_head or (guard.gains_from_more and rows < MOST_ROWS)
                if not reads_on or self._onlooker.interrupts():
                    break
        return guard

    def _check_order(self, guard: OrderGuard, *, is_last: bool) -> None:
        try:
            guard.check(self._name, is_last=is_last)
        except AssumptionViolated as error:
            self._keeper.take_back()
            raise self._subject.with_remedies(error) if isinstance(error, RowsDependent) else error from None

    def _results(self) -> dict[str, Interval]:
        return self._subject.results(self._monitor, self._source.table)

    @property
    def _name(self) -> str:
        return repr(self._source.name or self._provenance.column or "the state")
