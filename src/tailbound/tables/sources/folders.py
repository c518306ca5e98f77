"""The files that a name, a folder or a pattern stands for. Nothing is ever fetched."""

import glob
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from ...core.errors import Remedy, TailboundError
from ..log_folders import logs_among
from .files import File, reading, suffix_of

STANDARD_INPUT = "-"
# A .json file beside tables is seldom one of them, so those count only where there is nothing else.
_TABLE_SUFFIXES = ({".csv", ".tsv", ".parquet", ".pq", ".jsonl", ".ndjson", ".xlsx", ".feather", ".arrow"}, {".json"})
# Such tables keep deleted and replaced rows in their Parquet files.
_VERSIONED_TABLE_MARKS = ("_delta_log", ".hoodie", "metadata/*.metadata.json")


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


def _refuse_versioned(folder: Path) -> None:
    if any(any(folder.glob(mark)) for mark in _VERSIONED_TABLE_MARKS):
        raise TailboundError(
            f"{folder} is a versioned table, whose files hold old rows too.", Remedy("Export its current rows")
        )


def _files_in(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if folder.resolve() in above:
        raise TailboundError(
            f"{folder} links to a folder above it, so rows would count twice.", Remedy("Name the files to read")
        )
    _refuse_versioned(folder)
    for path in sorted(folder.iterdir()):
        if not path.name.startswith((".", "_", "~$")):
            yield from _files_in(path, (*above, folder.resolve())) if path.is_dir() else [path]


def _tables_in(folder: Path, notes: list[str]) -> list[Path]:
    files = list(_files_in(folder))
    if logs := logs_among(files):
        return logs
    for suffixes in _TABLE_SUFFIXES:
        if tables := [path for path in files if suffix_of(path) in suffixes]:
            if others := [path.name for path in files if suffix_of(path) not in suffixes]:
                notes.append(
                    f"Not read, for their endings: {len(others):,} of the files in {folder}, such as {others[0]}."
                )
            return tables
    raise TailboundError(
        f"{folder} holds no CSV, Parquet, JSON, Feather or .xlsx file.", Remedy("Name the files to read")
    )
