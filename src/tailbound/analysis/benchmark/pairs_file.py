"""The raw values of a benchmark as CSV, which never take the place of other data."""

import csv
import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from ...core.errors import Remedy, TailboundError
from ...core.files import write_whole

OF_PROGRAMS = ("old", "new", "first")
OF_SUITES = ("pair", "benchmark", "measure", *OF_PROGRAMS)
Rows = Iterable[Sequence[object]]


@contextmanager
def recording(name: str | os.PathLike[str] | None, header: Sequence[str]) -> Iterator[Callable[[Rows], None]]:
    """A new file gets the pairs as they come. Earlier pairs are replaced only once the benchmark has ended well."""
    path, draft = Path(os.devnull if name is None else name), io.StringIO()
    with ExitStack() as stack:
        file: TextIO = draft
        try:
            if has_content := path.is_file() and path.stat().st_size > 0:
                _refuse_other_data(path)
            else:
                file = stack.enter_context(path.open("w", buffering=1, encoding="utf-8", errors="replace", newline=""))
        except OSError as error:
            raise TailboundError(f"Cannot write {path}: {error.strerror}.") from error
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        yield lambda rows: writer.writerows(map(_as_text, row) for row in rows)
    if has_content:
        write_whole(path, draft.getvalue().encode(errors="replace"))


def _refuse_other_data(path: Path) -> None:
    # Opened for writing too, so that a file that cannot be replaced is refused before any run.
    with path.open("r+b") as file:
        first_line = file.readline(100).decode(errors="replace").rstrip()
    if tuple(first_line.split(",")) not in (OF_PROGRAMS, OF_SUITES):
        raise TailboundError(
            f"{path} exists, and does not hold the pairs of an earlier benchmark.",
            Remedy("Name another file for the pairs"),
        )


def _as_text(cell: object) -> object:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
