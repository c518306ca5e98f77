"""Opens a source as a table. Its first bytes tell the format, so a pipe or a wrong ending makes no difference."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import TailboundError
from .sources import Source, reading
from .table import Hints, RowError, Table
from .text import decoded, first_bytes

_UNREAD = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook. Save it as .xlsx or CSV",
    b"\x1f\x8b": "compressed with gzip. Unpack it, or give it a name that ends in .gz",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard. Pipe it in through `zstd -dc`",
    b"ARROW1": "an Arrow file. Save it as Parquet",
    b"\x93NUMPY": "a NumPy file. Load it in Python and call tailbound there",
    b"SQLite format": "a database. Export the table as CSV",
}


@contextmanager
def located(name: str) -> Iterator[None]:
    """Gives the errors of reading a source its name."""
    try:
        with reading(name):
            yield
    except RowError as error:
        raise TailboundError(f"{name}, row {error.row}: {error.problem}") from None


@contextmanager
def open_table(source: Source, hints: Hints) -> Iterator[Table]:
    # Each format's library is imported only for a file that needs it.
    with located(source.name), source.open() as stream:
        start = first_bytes(stream, hints.live)
        for signature, what in _UNREAD.items():
            if start.startswith(signature):
                raise TailboundError(f"{source.name} is {what}.")
        if start.startswith(b"PAR1") and b"\0" in start:
            from .parquet import open_parquet

            yield open_parquet(source.plain_file or start + stream.read())
        elif start.startswith(b"PK\x03\x04"):
            from .workbook import open_workbook

            yield open_workbook(start + stream.read(), source.name, hints)
        else:
            blocks = decoded(start, stream, hints)
            yield _open_text(next(blocks), blocks, hints)


def _open_text(start: str, rest: Iterator[str], hints: Hints) -> Table:
    if start.count("\ufffd", 0, 1000) > 250:
        raise RowError(1, "this is not a table, or its text did not decode. Check the file, or give --encoding.")
    # A comment or a code fence above the objects is reported as such, not read as the header of a CSV file.
    if re.match(r'(?:\s*+(?://|#|```).*+)*+\s*+(?:\[\s*+)?\{\s*+["}]', start):
        from .json_lines import open_json_lines

        return open_json_lines(start, rest)
    from .delimited import open_delimited

    return open_delimited(start, rest, hints)
