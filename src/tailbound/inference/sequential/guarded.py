"""A base for objects that several threads may update and read."""

import copy
import threading
from typing import Any


class Guarded:
    """Gives `_lock`, for every public method to hold. A copy or pickle is taken between updates, with its own lock."""

    def __init__(self) -> None:
        # Re-entrant, so that a signal handler can read what its own thread holds.
        self._lock = threading.RLock()

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return copy.deepcopy({name: value for name, value in vars(self).items() if name != "_lock"})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())
