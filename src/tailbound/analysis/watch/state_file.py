"""The file in which one run keeps its progress."""

import time
from collections.abc import Callable
from pathlib import Path

from ...core.errors import TailboundError
from ...core.text import counted
from ...storage import envelope
from .arrivals import NO_ROWS, Arrival
from .progress import Progress

_SECONDS_BETWEEN_SAVES = 0.5
# A large state is saved less often, so that saving takes at most a tenth of the time.
_SECONDS_PER_SECOND_OF_SAVING = 9


class StateFile:
    """Saves the progress of one run, and can take it all back. The caller holds the file's lock."""

    def __init__(self, path: Path | None, progress: Progress, note: Callable[[str], None]) -> None:
        self._path, self._progress, self._note = path, progress, note
        self._at_start = self._saved = self._counts()
        self._due = time.monotonic() + _SECONDS_BETWEEN_SAVES
        self.has_failed = self.took_back = False
        if path is not None:
            self._text_at_start = path.read_text(encoding="utf-8") if progress.is_resumed else progress.as_text()
            if not progress.is_resumed:
                self._write(path, self._text_at_start)

    def _counts(self) -> tuple[int, int]:
        return self._progress.estimates.n, self._progress.feed.rows_waiting

    def save_if_due(self) -> None:
        if (start := time.monotonic()) >= self._due:
            self.prepare_save()()
            now = time.monotonic()
            self._due = now + max(_SECONDS_BETWEEN_SAVES, _SECONDS_PER_SECOND_OF_SAVING * (now - start))

    def prepare_save(self, unused: Arrival = NO_ROWS) -> Callable[[], None]:
        """The step that saves the progress as it is now. A failure is reported, and the next save tries again."""
        path, counts = self._path, self._counts()
        if path is None or counts == self._saved:
            return lambda: None
        text = self._progress.as_text(unused)

        def save() -> None:
            if self._write(path, text):
                self._saved = counts

        return save

    def take_back(self) -> None:
        """For rows that are refused as a whole, of which earlier saves may hold some."""
        was_done, self.took_back = self.took_back, True
        if self._path is None or was_done:
            return
        if self._saved == self._at_start or self._write(self._path, self._text_at_start):
            self._note(f"{self._path} keeps none of this run's rows, and holds {counted(self._at_start[0], 'row')}.")
        else:
            self._note(f"{self._path} still holds rows that were refused. Do not resume from it.")

    def _write(self, path: Path, text: str) -> bool:
        try:
            envelope.write(text, path)
        except TailboundError as error:
            if not self.has_failed:
                self._note(f"The state is not saved. {error.problem} It holds {counted(self._saved[0], 'row')}.")
            self.has_failed = True
            return False
        if self.has_failed:
            self._note(f"The state is saved in {path} again.")
        self.has_failed = False
        return True
