"""One file for each format, which opens a source as a `Part`.

The first bytes tell the format, so a pipe or a wrong ending makes no difference. A format's library is imported only
for a file that needs it.
"""

import re

from ...core.errors import Remedy, TailboundError
from ..options import JSON, TEXT, WORKBOOK, Hints
from ..part import Part, row_error
from ..sources import File, reading
from .text import first_bytes, opening_text
from .tools import open_tool

PARQUET, FEATHER, DATABASE = "Parquet", "Feather", "a database"
_SIGNATURES = {
    PARQUET: rb"(?s)PAR1.*\0",
    FEATHER: rb"ARROW1\0|\xff\xff\xff\xff",
    WORKBOOK: rb"PK\x03\x04",
    DATABASE: rb"(?s).{8}DUCK.*\0",
}
_UNREAD = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook. Save it as .xlsx or CSV",
    b"\x93NUMPY": "a NumPy file. Load it in Python and call tailbound there",
    b"SQLite format": "an SQLite database. Export the table as CSV",
}
# A comment or a code fence above the objects is reported as such, not read as the header of a CSV file.
_JSON = re.compile(
    r'(?:\s*+(?://|#|```).*+)*+\s*+(?:(?:\[\s*+)?\{\s*+["}]|\[\s*+(?:[-\d.eE+]++\s*+[],]|[]["]|null|true|false|NaN))'
)


def _binary_format(start: bytes, name: str) -> str | None:
    for signature, what in _UNREAD.items():
        if start.startswith(signature):
            raise TailboundError(f"{name} is {what}.")
    return next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, start)), None)


def format_of(file: File, hints: Hints) -> str:
    if kind := _binary_format(first_bytes(file, hints), file.name):
        return kind
    return JSON if _JSON.match(opening_text(file, hints)[0]) else TEXT


def open_file(file: File, hints: Hints) -> Part:
    with reading(file.name):
        start = first_bytes(file, hints)
        kind = _binary_format(start, file.name)
        if kind == DATABASE:
            raise TailboundError(f"{file.name} is a database.", Remedy("To say which rows", sql="select ... from ..."))
        if (part := open_tool(file, start, hints)) is not None:
            return part
        if kind == PARQUET:
            from .parquet import open_parquet

            return open_parquet(file)
        if kind == FEATHER:
            from .feather import open_feather

            return open_feather(file.plain_path(), file.name)
        if kind == WORKBOOK:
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

    return open_json_document(file, hints)
