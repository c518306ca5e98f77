"""Where the table is in a sheet or a text file that people have written: below its titles."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, repeat
from typing import NamedTuple

from ...core.errors import Remedy
from ...core.text import counted
from ..cells.spelling import PADDING, holds_numbers, is_missing, is_number, is_quantity
from ..names import name_key, unnamed
from ..part import MOST_COLUMNS, Hints, NoRows, row_error

QUOTE_COMMAS = " If it has decimal commas, save the file with quotes or semicolons."
_MOST_TITLE_ROWS = 50
_LETTER = re.compile(r"[^\W\d]")
_COMMENT = re.compile(r"#\s*\S|```|sep=")


class Row(NamedTuple):
    #: The last line of the file that it takes up, counting from 1.
    number: int
    cells: list[str]

    @property
    def blank(self) -> bool:
        return not "".join(self.cells).strip(PADDING)

    def cell(self, column: int) -> str:
        return self.cells[column].strip(PADDING) if column < len(self.cells) else ""


def columns_of(rows: Sequence[Row], width: int) -> list[list[str]]:
    """The cells of each column, without padding. A row that stops short has empty ones."""
    filled = (row.cells[:width] + [""] * (width - len(row.cells)) for row in rows)
    return [list(map(str.strip, cells, repeat(PADDING))) for cells in zip(*filled, strict=True)] or [[]] * width


class Header(NamedTuple):
    names: list[str]
    #: The data begin after this row.
    number: int
    #: The leading rows of data.
    body: list[Row]
    notes: list[str]
    #: The `name_key` of each text that would name a column if the header were elsewhere, or were one cell.
    other_names: frozenset[str]


def find_header(head: Sequence[Row], hints: Hints, source: str, delimiter: str | None = None) -> Header:
    """The header among the leading rows. Where a row could be the header or data, the user must say which."""
    rows = [row for row in head if not row.blank]
    if not rows:
        raise NoRows(f"{source} has no rows.", Remedy("Check that the export finished"))
    if len((widest := max(rows, key=lambda row: len(row.cells))).cells) > MOST_COLUMNS:
        raise row_error(
            source,
            widest.number,
            f"this row has over {MOST_COLUMNS:,} cells.",
            Remedy("Put each observation on its own row"),
        )
    if hints.header_row is None:
        index, is_header = _guess(rows, hints.wanted, source, delimiter)
    else:
        index = next((index for index, row in enumerate(rows) if row.number >= hints.header_row), -1)
        is_header = hints.header_row > 0
        if is_header and rows[index].number != hints.header_row:
            raise row_error(source, hints.header_row, "this is named as the header, but is not a filled, leading row.")
    row, body = rows[index], rows[index + is_header :]
    cells = (_aligned(row, body, delimiter) or row.cells) if is_header else [""] * len(row.cells)
    names = [cell.strip(PADDING) or unnamed(column) for column, cell in enumerate(cells)]
    notes = [f"Passed over {counted(index, 'row')} above the table in {source}."] if index else []
    texts = [cell for each in rows[:_MOST_TITLE_ROWS] for cell in each.cells] + [" ".join(row.cells)]
    other_names = frozenset(map(name_key, filter(_LETTER.search, texts))) - set(map(name_key, names))
    return Header(names, row.number if is_header else row.number - 1, body, notes, other_names)


def _aligned(header: Row, body: list[Row], delimiter: str | None) -> list[str] | None:
    """The names, if the header has one cell more or less than every row, and there is no doubt which."""
    widths = {len(row.cells) for row in body}
    if widths == {len(header.cells) - 1} and not header.cells[-1].strip():
        return header.cells[:-1]
    if widths == {len(header.cells) - 1} and header.cells[0] == "#":
        return header.cells[1:]
    if widths != {len(header.cells) + 1}:
        return None
    if not any(row.cells[-1].strip() for row in body):
        return [*header.cells, ""]
    # R gives its row names no heading. But a decimal comma, too, makes one cell more.
    pairs = (",".join(pair) for pair in pairwise(body[0].cells))
    if delimiter == "," and any(map(is_number, pairs)):
        return None
    row_names = [row.cell(0) for row in body]
    are_numbers = all(name.isdigit() for name in row_names) and all(int(a) < int(b) for a, b in pairwise(row_names))
    return ["", *header.cells] if are_numbers and row_names[0] == "1" else None


def _may_be_name(first: Row, others: list[Row], column: int) -> bool:
    """Whether a list of fractions begins with a year, or with the 0 by which pandas names a column that has no name."""
    are_fractions = len(others) >= 10 and all(re.search(r"[.e]", row.cell(column)) for row in others)
    return are_fractions and re.fullmatch(r"0|19\d\d|20\d\d", first.cell(column)) is not None


def _guess(rows: list[Row], wanted: Sequence[str], source: str, delimiter: str | None) -> tuple[int, bool]:
    """Which row starts the table, and whether it is a header."""
    body = rows[len(rows) // 2 :][-_MOST_TITLE_ROWS:]
    width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    columns = columns_of(body, width)
    used = [column for column, cells in enumerate(columns) if 2 * cells.count("") <= len(body)]
    numeric = [column for column, cells in enumerate(columns) if holds_numbers(cells)]
    leading = list(enumerate(rows[:_MOST_TITLE_ROWS]))
    keys = set(map(name_key, wanted))

    def is_data(row: Row) -> bool:
        cells = [row.cell(column) for column in numeric]
        if not any(cells) or not all(is_quantity(cell) or is_missing(cell) for cell in cells):
            return False
        # Above plain numbers, 7B and 13B are names.
        are_names = not any(is_number(cell) or is_missing(cell) for cell in cells) and (
            len(cells) > 1 or name_key(cells[0]) in keys
        )
        return not (are_names and all(is_number(body[-1].cell(column)) for column in numeric))

    for index, row in leading:
        is_wide = len(row.cells) >= width and sum(map(bool, row.cells)) >= min(len(used), 2)
        if keys and is_wide and keys <= set(map(name_key, row.cells)) and not is_data(row):
            return index, True

    # A title stops short of the table's last column, or is a comment, or stands apart from a row of names.
    start = next((index for index, row in leading if not used or row.cell(used[-1])), 0)
    for index, row in leading[start:]:
        if is_data(row):
            break
        is_apart = index > start and (row.number > rows[index - 1].number + 1 or _COMMENT.match(rows[start].cell(0)))
        names = [row.cell(column) for column in numeric]
        if is_apart and names and not any(is_missing(name) or re.search(r"\d", name) for name in names):
            start = index

    first = rows[start]
    if not is_data(first):
        return start, True
    if start and _aligned(rows[start - 1], rows[start:], delimiter):
        return start - 1, True
    if len(used) == 1 and not (start and width > 1) and not _may_be_name(first, rows[start + 1 :], used[0]):
        return start, False
    commas = delimiter == "," and (start > 0 or width == 2) and all(is_number(",".join(row.cells[-2:])) for row in body)
    problem = f"this row has numbers where the names of {counted(len(first.cells), 'column')} should be."
    remedies = [Remedy("If it holds the names", header_row=first.number), Remedy("If no row does", header_row=0)]
    if commas and width > 2:
        problem += QUOTE_COMMAS
    if commas and width == 2:
        remedies.insert(0, Remedy("If the commas are decimal commas", decimal=","))
    raise row_error(source, first.number, problem, *remedies)
