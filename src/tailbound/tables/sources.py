"""The local files that the user names, and their bytes. Nothing is ever fetched."""

import bz2
import errno
import glob
import gzip
import io
import lzma
import os
import re
import select
import shutil
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from ..core.errors import TailboundError
from . import engine
from .log_folders import logs_among

STANDARD_INPUT = "-"
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda stream: io.BufferedReader(pa.CompressedInputStream(stream, "zstd")),
}
_COMPRESSED_SUFFIXES = {".gz", ".bz2", ".xz", ".zst"}
# A .json file beside tables is seldom one of them, so those count only where there is nothing else.
_TABLE_SUFFIXES = ({".csv", ".tsv", ".parquet", ".pq", ".jsonl", ".ndjson", ".xlsx", ".feather", ".arrow"}, {".json"})
# Such tables keep deleted and replaced rows in their Parquet files.
_VERSIONED_TABLE_MARKS = ("_delta_log", ".hoodie", "metadata/*.metadata.json")
_KEPT_IN_MEMORY = 1 << 24
# How long a pipe's bytes are gathered while more keep coming, and the pause that ends it.
_GATHER_SECONDS, _PAUSE_SECONDS = 0.05, 0.001


class _Pipe:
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


class _Replay(io.RawIOBase):
    def __init__(self, pipe: _Pipe, keep: bool) -> None:
        self._pipe, self._keep, self._position = pipe, keep, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._pipe.read_at(self._position, len(buffer), self._keep)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class File:
    """A file, or standard input if `path` is None. It can be opened any number of times."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.name = "standard input" if path is None else str(path)
        self.is_pipe = path is None or not path.is_file()

    @cached_property
    def _pipe(self) -> _Pipe:
        return _Pipe(sys.stdin.buffer if self.path is None else self.path.open("rb", buffering=0))

    def _open_packed(self, keep: bool = True) -> Any:
        return io.BufferedReader(_Replay(self._pipe, keep)) if self.is_pipe else Path(self.name).open("rb")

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
    def suffix(self) -> str:
        return "" if self.path is None else _suffix(self.path)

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
        raise TailboundError(f"Cannot read {name}: {cause:.200}. Check that the file is whole and readable.") from None


def find_files(argument: str | os.PathLike[str], notes: list[str]) -> list[File]:
    """The files of a name, a folder or a pattern, in order. A name that exists is never read as a pattern."""
    if argument == STANDARD_INPUT:
        if sys.stdin is None or sys.stdin.isatty():
            raise TailboundError("Name a file, or pipe rows in.")
        return [File(None)]
    name = os.fspath(argument)
    with reading(name):
        exists = bool(name) and Path(name).exists()
        matches = [name] if exists else sorted(glob.glob(os.path.expanduser(name), recursive=True))  # noqa: PTH111, PTH207
        if not matches:
            remedy = "Only local files are read, so download it first." if "://" in name else "Check the name."
            raise TailboundError(f"There is no file {name!r}. {remedy}")
        if not exists:
            for folder in {folder for match in matches for folder in Path(match).parents}:
                _refuse_versioned(folder)
        paths = map(Path, matches)
        return [File(each) for path in paths for each in (_tables_in(path, notes) if path.is_dir() else [path])]


def _suffix(path: Path) -> str:
    return (Path(path.stem) if path.suffix.lower() in _COMPRESSED_SUFFIXES else path).suffix.lower()


def _refuse_versioned(folder: Path) -> None:
    if any(any(folder.glob(mark)) for mark in _VERSIONED_TABLE_MARKS):
        raise TailboundError(f"{folder} is a versioned table, whose files hold old rows too. Export its current rows.")


def _files_in(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if folder.resolve() in above:
        raise TailboundError(f"{folder} links to a folder above it, so rows would count twice. Name the files to read.")
    _refuse_versioned(folder)
    for path in sorted(folder.iterdir()):
        if not path.name.startswith((".", "_", "~$")):
            yield from _files_in(path, (*above, folder.resolve())) if path.is_dir() else [path]


def _tables_in(folder: Path, notes: list[str]) -> list[Path]:
    files = list(_files_in(folder))
    if logs := logs_among(files):
        return logs
    for suffixes in _TABLE_SUFFIXES:
        if tables := [path for path in files if _suffix(path) in suffixes]:
            if others := [path.name for path in files if _suffix(path) not in suffixes]:
                notes.append(
                    f"Not read, for their endings: {len(others):,} of the files in {folder}, such as {others[0]}."
                )
            return tables
    raise TailboundError(f"{folder} holds no CSV, Parquet, JSON, Feather or .xlsx file. Name the files to read.")
