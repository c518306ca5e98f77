"""Requests to end, for a command that must finish its step first."""

import math
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SECONDS_TO_OBEY = 2.0


@contextmanager
def noting_signals() -> Iterator[list[int]]:
    """Yields the list of requests to end. They are only noted, unless repeated, so that no update is left half done."""
    received: list[int] = []
    first_at = math.inf

    def note_signal(number: int, frame: object) -> None:
        nonlocal first_at
        # Fitting on a long history does not look at the list. Some programs send each signal twice at once.
        if time.monotonic() - first_at > _SECONDS_TO_OBEY:
            raise KeyboardInterrupt
        first_at = min(first_at, time.monotonic())
        received.append(number)

    # A shell's background job ignores Ctrl-C, and should go on doing so.
    heard = [number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) is not signal.SIG_IGN]
    usual = {number: signal.signal(number, note_signal) for number in heard}
    try:
        yield received
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
