"""Where the table is in a sheet that people have written: below its titles, and between blank rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..core.text import counted
from .arrow import from_texts
from .spelling import holds_numbers, is_missing, is_number, is_quantity, name_key
from .table import Cells, Hints, Row, RowError
from .totals import check_first_row, check_for_totals

DECIMAL_COMMAS = "If the commas are decimal commas, add --decimal ,"
MOST_COLUMNS = 50_000
_MOST_TITLE_ROWS = 50
_COMMENT = re.compile(r"#\s*\S|```|sep=")


class Header(NamedTuple):
    names: list[str]
    #: The data begin after this row.
    number: int
    title_rows: int
    #: The leading rows of data.
    body: list[Row]

    @property
    def first_row(self) -> list[str]:
        return self.body[0].cells if self.body else []

    def column(self, column: int) -> list[str]:
        return [row.cell(column) for row in self.body]


def unnamed(column: int) -> str:
    return f"column{column + 1}"


def find_header(head: Sequence[Row], hints: Hints, delimiter: str | None = None) -> Header:
    """The header among the leading rows. Where a row could be the header or data, the user must say which."""
    rows = [row for row in head if not row.blank]
    if not rows:
        raise RowError(1, "there are no rows. Check that the export finished.")
    if len((widest := max(rows, key=lambda row: len(row.cells))).cells) > MOST_COLUMNS:
        raise RowError(widest.number, f"this row has over {MOST_COLUMNS:,} cells. Put each observation on its own row.")
    if hints.header_row is None:
        index, is_header = _guess(rows, hints.wanted, delimiter)
    else:
        index = next((index for index, row in enumerate(rows) if row.number >= hints.header_row), -1)
        is_header = hints.header_row > 0
        if is_header and rows[index].number != hints.header_row:
            raise RowError(hints.header_row, "--header-row names this row, but it is not a filled, leading row.")
    row = rows[index]
    names = [(is_header and row.cell(column)) or unnamed(column) for column in range(len(row.cells))]
    body = rows[index + is_header :]
    check_first_row(body)
    return Header(names, row.number if is_header else row.number - 1, index, body)


def _guess(rows: list[Row], wanted: Sequence[str], delimiter: str | None) -> tuple[int, bool]:
    """Which row starts the table, and whether it is a header."""
    body = rows[len(rows) // 2 :][-_MOST_TITLE_ROWS:]
    width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    used = [column for column in range(width) if 2 * sum(bool(row.cell(column)) for row in body) >= len(body)]
    numeric = [column for column in range(width) if holds_numbers(row.cell(column) for row in body)]
    leading = list(enumerate(rows[:_MOST_TITLE_ROWS]))

    def is_data(row: Row) -> bool:
        cells = [row.cell(column) for column in numeric]
        return any(cells) and all(is_quantity(cell) or is_missing(cell) for cell in cells)

    keys = set(map(name_key, wanted))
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
    if len(used) == 1 and not (start and width > 1):
        return start, False
    commas = delimiter == "," and (start > 0 or width == 2) and all(is_number(",".join(row.cells[-2:])) for row in body)
    raise RowError(
        first.number,
        f"this row has numbers where the names of {len(first.cells)} columns should be. Add --header-row N if row N "
        f"holds the names, or --header-row 0 if no row does.{f' {DECIMAL_COMMAS}' if commas else ''}",
    )


def cells_of(rows: Iterable[Row], columns: Sequence[int], width: int, first_row: Sequence[str]) -> Cells:
    """The chosen columns of the rows that are not blank. Refuses a row of another width, and a row of totals."""
    filled, blank = [], 0
    for row in rows:
        # In a file of one column, "" is how a missing value is told from a blank row.
        if row.blank and not (width == 1 and row.cells == [""]):
            blank += 1
        elif len(row.cells) == width:
            filled.append(row)
        else:
            commas = len(row.cells) > width and any(cell.isdigit() for cell in row.cells[1:])
            raise RowError(
                row.number,
                f"the table has {counted(width, 'column')}, but this row has {len(row.cells)}: {row.cells!r:.100}. "
                f"Correct the row, or give --delimiter or --header-row.{f' {DECIMAL_COMMAS}' if commas else ''}",
            )
    check_for_totals(filled, first_row)
    texts = [from_texts([row.cells[column] for row in filled]) for column in columns]
    return Cells(texts, [row.number for row in filled], blank)
