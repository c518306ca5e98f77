"""A pipe that can be read more than once."""

import io
import select
import tempfile
import time
from contextlib import suppress
from typing import Any

_KEPT_IN_MEMORY = 1 << 24
# How long a pipe's bytes are gathered while more keep coming, and the pause that ends it.
_GATHER_SECONDS, _PAUSE_SECONDS = 0.05, 0.001


class Pipe:
    """A stream that can be read again, because what it has given is kept, on disk if it is much."""

    def __init__(self, stream: Any) -> None:
        # A thread that is waiting inside a buffered reader would abort Python as it exits.
        self._stream = getattr(stream, "raw", stream)
        self._kept = tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY)  # noqa: SIM115
        self._size = 0

    def read_at(self, position: int, size: int, keep: bool) -> bytes:
        if position < self._size:
            self._kept.seek(position)
            return self._kept.read(size)
        data = bytearray(self._stream.read(size))
        deadline = time.monotonic() + _GATHER_SECONDS
        while 0 < len(data) < size and time.monotonic() < deadline and self._has_more():
            if not (more := self._stream.read(size - len(data))):
                break
            data += more
        if keep:
            self._kept.seek(self._size)
            self._size += self._kept.write(data)
        return bytes(data)

    def _has_more(self) -> bool:
        with suppress(OSError, ValueError):
            return bool(select.select([self._stream], [], [], _PAUSE_SECONDS)[0])
        return False


class Replay(io.RawIOBase):
    def __init__(self, pipe: Pipe, keep: bool) -> None:
        self._pipe, self._keep, self._position = pipe, keep, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._pipe.read_at(self._position, len(buffer), self._keep)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
