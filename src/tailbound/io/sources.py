"""The local files that the user's arguments name, and their bytes. Nothing is ever fetched."""

import bz2
import glob
import gzip
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote

import pyarrow as pa

from ..core.errors import TailboundError

STANDARD_INPUT = "-"
_DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TABLE_SUFFIXES = {".csv", ".tsv", ".parquet", ".pq", ".jsonl", ".ndjson", ".xlsx"}
# Such tables keep deleted and replaced rows in their Parquet files.
_VERSIONED_TABLE_MARKS = ("_delta_log", ".hoodie", "metadata/*.metadata.json")


@dataclass(frozen=True)
class Source:
    """A file, or standard input if `path` is None."""

    path: Path | None

    @property
    def name(self) -> str:
        return "standard input" if self.path is None else str(self.path)

    @property
    def plain_file(self) -> Path | None:
        """The path, if it can be read from any position."""
        if self.path is None or self.path.suffix.lower() in _DECOMPRESSORS or not self.path.is_file():
            return None
        return self.path

    @property
    def partitions(self) -> dict[str, str]:
        """The columns that a warehouse wrote into folder names, as in variant=A/part-0.parquet."""
        folders = () if self.path is None else self.path.parent.parts
        pairs = (unquote(folder).partition("=") for folder in folders if "=" in folder)
        return {key: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for key, _, value in pairs}

    @contextmanager
    def open(self) -> Iterator[BufferedIOBase]:
        if self.path is None:
            opened: Any = nullcontext(sys.stdin.buffer)
        else:
            opened = _DECOMPRESSORS.get(self.path.suffix.lower(), open)(self.path, "rb")
        with opened as stream:
            yield cast(BufferedIOBase, stream)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns the errors of a damaged or unreadable file into one message."""
    try:
        yield
    except (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or str(error).strip().rstrip(".")
        raise TailboundError(f"Cannot read {name}: {cause:.200}. Check that the file is whole and readable.") from None


def find_sources(arguments: Sequence[str], notes: list[str]) -> list[Source]:
    """Files, folders and patterns, in order. A name that exists is never read as a pattern."""
    if not arguments and sys.stdin.isatty():
        raise TailboundError("Name a file, or pipe rows in.")
    sources: dict[object, Source] = {}
    for argument in arguments or [STANDARD_INPUT]:
        with reading(argument):
            for path in [None] if argument == STANDARD_INPUT else _expand(argument, notes):
                identity = path and path.resolve()
                if identity in sources:
                    raise TailboundError(f"{Source(path).name} is named twice, so its rows would count twice.")
                sources[identity] = Source(path)
    return list(sources.values())


def _expand(argument: str, notes: list[str]) -> list[Path]:
    exists = bool(argument) and Path(argument).exists()
    matches = [argument] if exists else sorted(glob.glob(argument, recursive=True))  # noqa: PTH207
    if not matches:
        remedy = "Only local files are read, so download it first." if "://" in argument else "Check the name."
        raise TailboundError(f"There is no file {argument!r}. {remedy}")
    return [file for path in map(Path, matches) for file in (_tables_in(path, notes) if path.is_dir() else [path])]


def _tables_in(folder: Path, notes: list[str]) -> list[Path]:
    if any(any(folder.glob(mark)) for mark in _VERSIONED_TABLE_MARKS):
        raise TailboundError(f"{folder} is a versioned table, whose files hold old rows too. Export its current rows.")
    tables: list[Path] = []
    others: list[Path] = []
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not any(part.startswith((".", "_", "~$")) for part in path.relative_to(folder).parts):
            inner = Path(path.stem) if path.suffix.lower() in _DECOMPRESSORS else path
            (tables if inner.suffix.lower() in _TABLE_SUFFIXES else others).append(path)
    if not tables:
        raise TailboundError(f"{folder} holds no CSV, Parquet, JSON Lines or .xlsx file. Name the files to read.")
    if others:
        notes.append(
            f"Not read, for their endings: {len(others):,} of the files in {folder}, such as {others[0].name}."
        )
    return tables
