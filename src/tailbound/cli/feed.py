"""Feeds a live scan to a monitor until there is a reason to stop, saving as it goes."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from ..core.errors import TailboundError
from ..core.text import ESTIMATED, counted, round_outward
from .data import Stream
from .reading import about, progress, subject

if TYPE_CHECKING:
    from ..core.arrays import Floats
    from ..inference.sequential.monitor import Monitor
    from ..io.scan import Scan

_PROVENANCE = "watch"
MOST_PLOTTED = 10_000_000
_SECONDS_BETWEEN_SAVES = 0.5


class Feed:
    def __init__(
        self,
        monitor: "Monitor",
        scan: "Scan",
        data: Stream,
        reason_to_stop: Callable[[], str | None],
        save: Callable[["Monitor"], None],
        *,
        replay: bool | None,
        keep: bool,
    ) -> None:
        from ..storage.provenance import Provenance

        self._provenance = Provenance.from_record(monitor.metadata.get(_PROVENANCE), data.block or 1)
        self._may_repeat, self._replayed = replay is None, 0
        self._monitor, self._scan, self._data = monitor, scan, data
        self._reason_to_stop, self._save = reason_to_stop, save
        self._to_skip = monitor.n if replay else 0
        self._keep = keep
        self._kept: list[Floats] = []
        self._seen = self._checked = 0
        self._saved = monitor.n
        # Held while the monitor changes or is saved.
        self._lock = threading.Lock()

    def run(self) -> tuple[str, bool]:
        """Why it ended, and whether that was Ctrl-C."""
        try:
            with self._saving(), progress("Watching") as show:
                ending = self._reason_to_stop() if self._monitor.n and not self._to_skip else None
                return ending or self._follow(show), False
        except KeyboardInterrupt:
            return "Interrupted; the interval is still valid.", True

    def _follow(self, show: Callable[[str], None]) -> str:
        for groups in self._scan.digests(lambda values: values[0], may_be_empty=self._monitor.n > 0):
            for values in groups.values():
                if ending := self._take(values):
                    self._check_order()
                    return ending
                interval = self._monitor.interval
                low, estimate, high = round_outward(interval.low, interval.estimate, interval.high)
                caveat = "" if interval.guaranteed else f" ({ESTIMATED})"
                show(f"{counted(interval.n, 'row')}, mean {estimate}, from {low} to {high}{caveat}")
        if self._to_skip:
            raise TailboundError(
                f"The input has fewer rows than the {self._monitor.n:,} that --replay skips. Check it."
            )
        self._check_order()
        return "The input ended."

    def _take(self, values: "Floats") -> str | None:
        from ..inference.diagnostics.dependence import LEADING_ROWS

        if self._seen < (MOST_PLOTTED if self._keep else LEADING_ROWS):
            self._kept.append(values)
        elif self._keep:
            raise TailboundError(f"--plot keeps every row, and takes at most {MOST_PLOTTED:,}. Leave it out.")
        if not self._seen:
            self._check_opening(values)
        self._seen += len(values)
        if self._seen >= 2 * self._checked:
            self._check_order()
        skipped = min(self._to_skip, len(values))
        if skipped:
            self._skip(values[:skipped])
        values = values[skipped:]
        ending = self._reason_to_stop() if skipped and not self._to_skip else None
        # Looking at each refresh makes the stop the same however the pipe cut up the rows.
        while len(values) and not ending:
            count = self._monitor.next_refresh - self._monitor.n
            with _uninterrupted(), self._lock, about(subject(self._scan)):
                self._monitor.update(values[:count])
                self._provenance.add(values[:count])
                ending = self._reason_to_stop()
            values = values[count:]
        return ending

    def _check_opening(self, values: "Floats") -> None:
        self._provenance.check_column(self._scan.names[0])
        if self._may_repeat and self._provenance.opened_before(values):
            raise TailboundError(
                "The input starts with rows that the state already holds, and counting them twice would make the "
                "interval too narrow. Add --replay to skip them, or --new-rows if they only look the same."
            )
        if not self._to_skip:
            self._provenance.note_opening(values)

    def _skip(self, values: "Floats") -> None:
        from ..storage.provenance import checksum

        self._to_skip, self._replayed = self._to_skip - len(values), checksum(values, self._replayed)
        # A monitor that was also updated from Python has rows of which there is no record.
        if not self._to_skip and self._provenance.rows == self._monitor.n and self._replayed != self._provenance.crc:
            raise TailboundError(
                f"The input does not start with the {self._monitor.n:,} rows that the state holds, as --replay says. "
                "Check the input, or name another state file."
            )

    def _check_order(self) -> None:
        import numpy as np

        from ..inference.diagnostics.dependence import LEADING_ROWS

        if self._checked >= min(self._seen, LEADING_ROWS) or self._data.independent:
            return
        leading, self._checked = np.concatenate(self._kept)[:LEADING_ROWS], self._seen
        self._data.check_independence({subject(self._scan): leading})
        # A sorted file does no harm at a fixed n, but here it could decide a gate on its smallest values alone.
        steps = np.sign(np.diff(leading))
        if abs(steps.sum()) == np.count_nonzero(steps) >= 10:
            raise TailboundError(
                f"The rows of {subject(self._scan)} are sorted, but `watch` needs them in the order in which they "
                "arrived. Use `tailbound mean`, for which order does not matter."
            )

    def sequence(self) -> Any:
        """The limits after each row, if the rows were kept."""
        import numpy as np

        from ..inference.sequential.sequence import mean_sequence

        monitor = self._monitor
        if not self._keep or self._seen < monitor.n:
            return None
        return mean_sequence(np.concatenate(self._kept)[: monitor.n], monitor.tail, monitor.delta, side=monitor.side)

    @contextmanager
    def _saving(self) -> Iterator[None]:
        """Saves on a timer, since the rows that came last must be saved even if no more ever come."""
        done = threading.Event()

        def keep_saving() -> None:
            # A failure that lasts is reported by the last save.
            while not done.wait(_SECONDS_BETWEEN_SAVES):
                with suppress(TailboundError):
                    self._save_changes()

        saver = threading.Thread(target=keep_saving, daemon=True)
        saver.start()
        try:
            yield
        finally:
            done.set()
            with _uninterrupted():
                saver.join()
                self._save_changes()

    def _save_changes(self) -> None:
        with self._lock:
            if self._saved != self._monitor.n:
                self._monitor.metadata[_PROVENANCE] = self._provenance.to_record()
                self._save(self._monitor)
                self._saved = self._monitor.n


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds Ctrl-C back until the end, so that it cannot leave an update half done."""
    presses: list[int] = []
    usual = signal.signal(signal.SIGINT, lambda number, frame: presses.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if presses:
        signal.raise_signal(signal.SIGINT)
