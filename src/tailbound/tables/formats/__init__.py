"""One file for each format, which opens a source as a `Part`.

The first bytes tell the format, so a pipe or a wrong ending makes no difference. A format's library is imported only
for a file that needs it.
"""

import re

from ...core.errors import Remedy, TailboundError
from ..part import Hints, Part, row_error
from ..sources import File, reading
from .text import first_bytes, opening_text
from .tools import open_tool

_UNREAD = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook. Save it as .xlsx or CSV",
    b"\x93NUMPY": "a NumPy file. Load it in Python and call tailbound there",
    b"SQLite format": "an SQLite database. Export the table as CSV",
}
# A comment or a code fence above the objects is reported as such, not read as the header of a CSV file.
_JSON = re.compile(
    r'(?:\s*+(?://|#|```).*+)*+\s*+(?:(?:\[\s*+)?\{\s*+["}]|\[\s*+(?:[-\d.eE+]++\s*+[],]|[]["]|null|true|false|NaN))'
)


def is_database(file: File) -> bool:
    return first_bytes(file, Hints())[8:12] == b"DUCK"


def open_file(file: File, hints: Hints) -> Part:
    with reading(file.name):
        start = first_bytes(file, hints)
        for signature, what in _UNREAD.items():
            if start.startswith(signature):
                raise TailboundError(f"{file.name} is {what}.")
        if start[8:12] == b"DUCK" and b"\0" in start:
            raise TailboundError(f"{file.name} is a database.", Remedy("To say which rows", sql="select ... from ..."))
        if (part := open_tool(file, start, hints)) is not None:
            return part
        if start.startswith(b"PAR1") and b"\0" in start:
            from .parquet import open_parquet

            return open_parquet(file)
        if start.startswith((b"ARROW1\0", b"\xff\xff\xff\xff")):
            from .feather import open_feather

            return open_feather(file.plain_path(), file.name)
        if start.startswith(b"PK\x03\x04"):
            from .workbook import open_workbook

            return open_workbook(file, hints)
        return _open_text(file, hints)


def _open_text(file: File, hints: Hints) -> Part:
    text, hints = opening_text(file, hints)
    if text.count("\ufffd", 0, 1000) > 250:
        problem = "this is not a table, or its text did not decode."
        raise row_error(file.name, 1, problem, Remedy("If it is text", encoding=...))
    if not _JSON.match(text):
        from .delimited import open_delimited

        return open_delimited(file, text, hints)
    from .json_lines import is_json_lines, open_json_lines

    if is_json_lines(file, text, hints):
        return open_json_lines(file, text, hints)
    from .json_document import open_json_document

    return open_json_document(file, text, hints)
