"""A local file or a pipe, and its bytes, decompressed."""

import bz2
import errno
import gzip
import io
import lzma
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from ...core.errors import Remedy, TailboundError
from .. import engine
from .pipes import Pipe, Replay

_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda stream: io.BufferedReader(pa.CompressedInputStream(stream, "zstd")),
}
_COMPRESSED_SUFFIXES = {".gz", ".bz2", ".xz", ".zst"}


class File:
    """A file, or standard input if `path` is None. It can be opened any number of times."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.name = "standard input" if path is None else str(path)
        self.is_pipe = path is None or not path.is_file()

    @cached_property
    def _pipe(self) -> Pipe:
        return Pipe(sys.stdin.buffer if self.path is None else self.path.open("rb", buffering=0))

    def _open_packed(self, keep: bool = True) -> Any:
        return io.BufferedReader(Replay(self._pipe, keep)) if self.is_pipe else Path(self.name).open("rb")

    @cached_property
    def _decompressor(self) -> Callable[[Any], Any] | None:
        with self._open_packed() as stream:
            start = stream.peek()
        return next((each for signature, each in _DECOMPRESSORS.items() if re.match(signature, start)), None)

    @contextmanager
    def open(self, last_time: bool = False) -> Iterator[io.BufferedReader]:
        """The bytes, decompressed. A pipe may be endless, so one that is read for the `last_time` is not kept."""
        with reading(self.name):
            decompressor = self._decompressor
            with self._open_packed(keep=not last_time) as stream:
                yield stream if decompressor is None else decompressor(stream)

    @property
    def is_plain(self) -> bool:
        """Whether its bytes can be read from any position, by any process."""
        return not self.is_pipe and self._decompressor is None

    @cached_property
    def _copy(self) -> Any:
        copy = tempfile.NamedTemporaryFile(dir=engine.scratch_folder())  # noqa: SIM115
        with self.open() as stream:
            shutil.copyfileobj(stream, copy)
        copy.flush()
        return copy

    def plain_path(self) -> Path:
        """A path to the bytes, for formats that are not read from start to end."""
        return Path(self.name if self.is_plain else self._copy.name).resolve()

    @property
    def version(self) -> tuple[int, int] | None:
        """What changes when the file is written again."""
        with reading(self.name):
            status = None if self.is_pipe else Path(self.name).stat()
        return status and (status.st_mtime_ns, status.st_size)

    @property
    def suffix(self) -> str:
        return "" if self.path is None else suffix_of(self.path)

    @property
    def partitions(self) -> dict[str, str]:
        """The columns that a warehouse wrote into folder names, as in variant=A/part-0.parquet."""
        folders = () if self.path is None else self.path.parent.parts
        pairs = (unquote(folder).partition("=") for folder in folders if "=" in folder)
        return {key: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for key, _, value in pairs}


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns the errors of a damaged or unreadable file into one message."""
    try:
        yield
    except (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError, pa.ArrowException) as error:
        if isinstance(error, MemoryError):
            raise
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
            # The source is not at fault.
            raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from None
        cause = getattr(error, "strerror", None) or str(error).strip().rstrip(".")
        raise TailboundError(
            f"Cannot read {name}: {cause:.200}.", Remedy("Check that the file is whole and readable")
        ) from None


def suffix_of(path: Path) -> str:
    return (Path(path.stem) if path.suffix.lower() in _COMPRESSED_SUFFIXES else path).suffix.lower()
