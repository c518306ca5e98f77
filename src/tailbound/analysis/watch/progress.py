"""A watched monitor with its record of the input, and the file that keeps them."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ...assumptions import Tail
from ...core.errors import Remedy, TailboundError
from ...core.text import counted
from ...storage import envelope
from ...tables.table import Table
from .order_guard import Order, OrderGuard
from .provenance import Provenance
from .subjects import AnyMonitor, Subject

_SECONDS_BETWEEN_SAVES = 0.5
# Keys in the monitor's metadata.
_PROVENANCE, _ORDER = "watch", "watch_order"


@dataclass
class Progress:
    """All that a later run needs."""

    monitor: AnyMonitor
    provenance: Provenance
    guard: OrderGuard

    @classmethod
    def of(cls, monitor: AnyMonitor, order: Order, block: int, *, is_replay: bool) -> Self:
        """A replay traces the order of the old rows again, which also serves a state that has no trace."""
        provenance = _provenance_of(monitor) or Provenance(block=block)
        with _reading_a_record():
            guard = OrderGuard(order, block, None if is_replay else monitor.metadata.get(_ORDER))
        if provenance.block != block:
            if provenance.block == 1:
                raise TailboundError("The state was started with no blocks. Do the same, or name another file.")
            raise TailboundError(
                "The state was started with other blocks.", Remedy("To resume", block=provenance.block)
            )
        return cls(monitor, provenance, guard)

    def as_text(self) -> str:
        self.monitor.metadata |= {_PROVENANCE: self.provenance.to_state(), _ORDER: self.guard.to_state()}
        return envelope.as_text(self.monitor)


@contextmanager
def _reading_a_record() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError):
        raise TailboundError("The state's record of its input is damaged. Name another file.") from None


def _provenance_of(monitor: AnyMonitor) -> Provenance | None:
    record = monitor.metadata.get(_PROVENANCE)
    with _reading_a_record():
        return None if record is None else Provenance.from_state(record)


def resumed_monitor(path: Path | None, subject: Subject, table: Table) -> AnyMonitor:
    """The monitor in the file if it has rows, and else a new one."""
    saved = envelope.load(path) if path is not None and envelope.holds_something(path) else None
    if saved is not None and not isinstance(saved, AnyMonitor):
        raise TailboundError(f"{path} holds a {type(saved).__name__}, not a monitor to watch. Name another file.")
    if saved is None or not saved.n:
        return subject.new_monitor(table)
    if not isinstance(saved, subject.kind):
        raise TailboundError(
            f"{path} was started for another kind of question ({type(saved).__name__}). Ask the same one, or name "
            "another file."
        )
    # The saved rows may decide a gate before any row is read.
    if subject.stated_name is not None and (provenance := _provenance_of(saved)):
        provenance.check_column(subject.stated_name)
    then, now = subject.settings(saved), subject.settings(subject.new_monitor(table, saved))
    if changed := [name for name in then if _plain(then[name]) != _plain(now[name])]:
        was = ", ".join(f"{'another' if then[name] else 'no'} {name}" for name in changed)
        given = {name: then[name] for name in changed if then[name]}
        raise TailboundError(
            f"{path} was started with {was}, and a change after a look at the interval would void it. Do as before, "
            "or name another file.",
            *([Remedy("To resume", **given)] if given else []),
        )
    return saved


def _plain(setting: Any) -> Any:
    return setting.to_dict() if isinstance(setting, Tail) else setting


class Keeper:
    """Saves the progress of one run, and can take it all back. The caller holds the file's lock."""

    def __init__(self, path: Path | None, progress: Progress, note: Callable[[str], None]) -> None:
        self._path, self._progress, self._note = path, progress, note
        self.rows_at_start = self._rows_saved = progress.monitor.n
        self._due = time.monotonic() + _SECONDS_BETWEEN_SAVES
        self.has_failed = self.took_back = False
        if path is not None:
            self._at_start = path.read_text(encoding="utf-8") if self.rows_at_start else progress.as_text()
            if not self.rows_at_start:
                self._write(path, self._at_start)

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()
            self._due = time.monotonic() + _SECONDS_BETWEEN_SAVES

    def save(self) -> None:
        """A failure is reported at once, and the next save tries again."""
        n = self._progress.monitor.n
        if self._path is not None and n != self._rows_saved and self._write(self._path, self._progress.as_text()):
            self._rows_saved = n

    def take_back(self) -> None:
        """For rows that are refused as a whole, of which earlier saves may hold some."""
        was_done, self.took_back = self.took_back, True
        if self._path is None or was_done:
            return
        if self._rows_saved == self.rows_at_start or self._write(self._path, self._at_start):
            self._note(f"{self._path} keeps none of this run's rows, and holds {counted(self.rows_at_start, 'row')}.")
        else:
            self._note(f"{self._path} still holds rows that were refused. Do not resume from it.")

    def _write(self, path: Path, text: str) -> bool:
        try:
            envelope.write(text, path)
        except TailboundError as error:
            if not self.has_failed:
                self._note(f"The state is not saved. {error.problem} It holds {counted(self._rows_saved, 'row')}.")
            self.has_failed = True
            return False
        if self.has_failed:
            self._note(f"The state is saved in {path} again.")
        self.has_failed = False
        return True
