"""Where the cells and rows of delimited text end.

Arrow parses standard CSV (RFC 4180), but takes a stray quote in silence. So text is first checked to be standard, and
any that is not is split by the rules here.
"""

import re
from collections.abc import Iterator
from functools import cache

from .. import arrow
from .header import Row
from .text import count_of, end_of_last_line

COMMENT = r"#(?:[ \t][^\n]*)?"
_DOUBLED, _BACKSLASHED = r'(?:[^"]++|"")*+', r'(?:[^"\\]++|\\.)*+'


@cache
def _cell(delimiter: str) -> re.Pattern[str]:
    """One cell, and what ends it. A quote that is not its first character, as in 5" disk, opens nothing."""
    ends, padding = rf"\n{re.escape(delimiter)}", " *+" if delimiter != " " else ""
    forms = (
        rf'(?!{padding}")(?P<plain>[^{ends}]*+)',
        rf'{padding}"(?P<doubled>{_DOUBLED})"{padding}',
        rf'{padding}"(?P<backslashed>{_BACKSLASHED})"{padding}',
        # As in: "No" she said
        rf'{padding}(?P<quotation>"[^"{ends}]*+"[^"{ends}][^{ends}]*+)',
        rf'{padding}(?P<broken>"{_DOUBLED}"?[^{ends}]*+)',
    )
    return re.compile(rf"(?s)(?:{'|'.join(forms)})(?:[{ends}]|\Z)")


def row_at(text: str, start: int, delimiter: str) -> tuple[list[str], int, bool]:
    """The cells of the row that begins at `start`, where it ends, and whether its quotes are closed properly."""
    line_end = text.find("\n", start) + 1 or len(text)
    if '"' not in (line := text[start:line_end]):
        return line.removesuffix("\n").split(delimiter), line_end, True
    cells, is_closed = [], True
    for found in _cell(delimiter).finditer(text, start):
        cell = found[form := found.lastgroup or ""]
        if form == "doubled":
            cell = cell.replace('""', '"')
        elif form == "backslashed":
            cell = re.sub(r'\\(["\\])', r"\1", cell)
        cells.append(cell)
        is_closed &= form != "broken"
        if not found[0].endswith(delimiter):
            break
    return cells, found.end(), is_closed


def rows_of(text: str, delimiter: str) -> Iterator[Row]:
    start = line = 0
    while start < len(text):
        cells, end, _ = row_at(text, start, delimiter)
        line += text.count("\n", start, end - 1) + 1
        yield Row(line, cells)
        start = end


def end_of_last_row(text: str, delimiter: str) -> int:
    """A line break inside quotes does not end a row."""
    end = end_of_last_line(text)
    if '"' in text and count_of('"', text, end) % 2:
        ends = rf"\n{re.escape(delimiter)}"
        quoted = rf' *+"{_DOUBLED}"(?=[{ends}])| *+"{_BACKSLASHED}"(?=[{ends}])'
        cell = rf'(?>{quoted}|(?: *+"{_DOUBLED}"|(?! *"))[^{ends}]*+)'
        end = re.match(rf"(?s)(?:{cell}(?:{re.escape(delimiter)}{cell})*+\n)*+", text).end()  # type: ignore[union-attr]
    return end


def is_standard(data: bytes, delimiter: str, has_comments: bool) -> bool:
    """Whether every quote is as in RFC 4180, and no row is blank or may be a comment. It takes one quick scan."""
    gap = rf"\x{{{ord(delimiter):x}}}"
    cell = rf'(?:"(?:[^"]|"")*"| *(?:[^ "\n{gap}][^\n{gap}]*)?)'
    comment = "#" if has_comments else ""
    filled = rf'(?:"(?:[^"]|"")+"| *[^ \t\xa0"{comment}\n{gap}][^\n{gap}]*)'
    if delimiter == " ":
        cell = filled = r'(?:"(?:[^"]|"")+"|[^ \t\xa0"#\n][^ \n]*)'
    rows = rf'(?:(?:(?:"")?{gap})*{filled}(?:{gap}{cell})*\n)*'
    return bool(arrow.matches(arrow.from_bytes(data, [0, len(data)]), rows)[0])


@cache
def blank_row(delimiter: str, width: int) -> re.Pattern[str]:
    """In a file of one column, "" is a missing value."""
    empty_cell = '|""' if width > 1 else ""
    return re.compile(rf"(?:[ \t\xa0{re.escape(delimiter)}]{empty_cell})*+\n")


@cache
def standard_lines(delimiter: str, width: int, has_comments: bool) -> re.Pattern[str]:
    """A run of lines that are each a standard row of this width."""
    gap, padding = re.escape(delimiter), " *" if delimiter != " " else ""
    cell = rf'(?:"(?:[^"\n]++|"")*+"|(?!{padding}")[^\n{gap}]*+)'
    passed_over = blank_row(delimiter, width).pattern + (rf"|{COMMENT}\n" if has_comments else "")
    return re.compile(rf"(?:(?!{passed_over}){cell}(?:{gap}{cell}){{{width - 1}}}\n)*+")


def single_spaced(text: str, delimiter: str) -> str:
    """Columns that are lined up with spaces, with one space between them."""
    return re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", text)) if delimiter == " " else text
