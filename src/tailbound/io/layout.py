"""Where the table is in a sheet that people have written: titles above it, totals below it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..numerics.arrays import Floats
from .arrow import from_texts
from .spelling import holds_numbers, is_missing, is_number, is_quantity, name_key
from .table import Cells, Hints, RowError

DECIMAL_COMMAS = "If the commas are decimal commas, add --decimal ,"
_MOST_TITLE_ROWS = 50
_COMMENT = re.compile(r"#\s*\S|```|sep=")
_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|sum|summe|gesamt|gesamtergebnis|somme|totale|totaal|suma|average|avg|mean|mittelwert"
    r"|итого|合计|合計|总计)\s?(:|\(.*\))?",
    re.IGNORECASE,
)


class Row(NamedTuple):
    #: The last line of the file that it takes up, counting from 1.
    number: int
    cells: list[str]

    @property
    def blank(self) -> bool:
        return not "".join(self.cells).strip()

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""


class Header(NamedTuple):
    names: list[str]
    #: The data begin after this row.
    number: int
    title_rows: int


def unnamed(column: int) -> str:
    return f"column{column + 1}"


def find_header(head: Sequence[Row], hints: Hints, delimiter: str | None = None) -> Header:
    """The header among the leading rows. Where a row could be the header or data, the user must say which."""
    rows = [row for row in head if not row.blank]
    if not rows:
        raise RowError(1, "there are no rows. Check that the export finished.")
    if hints.header_row is None:
        index, is_header = _guess(rows, hints.wanted, delimiter)
    else:
        index = next((index for index, row in enumerate(rows) if row.number >= hints.header_row), -1)
        is_header = hints.header_row > 0
        if is_header and rows[index].number != hints.header_row:
            raise RowError(hints.header_row, "--header-row names this row, but it is not a filled, leading row.")
    row = rows[index]
    names = [(is_header and row.cell(column)) or unnamed(column) for column in range(len(row.cells))]
    return Header(names, row.number if is_header else row.number - 1, index)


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
    commas = delimiter == "," and all(is_number(",".join(row.cells[-2:])) for row in body)
    raise RowError(
        first.number,
        f"this row has numbers where the names of {len(first.cells)} columns should be. Add --header-row N if row N "
        f"holds the names, or --header-row 0 if no row does.{f' {DECIMAL_COMMAS}' if commas else ''}",
    )


def names_a_total(cell: str) -> bool:
    return _TOTAL.fullmatch(cell.strip()) is not None


def cells_of(rows: Iterable[Row], columns: Sequence[int], width: int) -> Cells:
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
                f"the table has {width} columns, but this row has {len(row.cells)}: {row.cells!r:.100}. Correct the "
                f"row, or give --delimiter or --header-row.{f' {DECIMAL_COMMAS}' if commas else ''}",
            )
    for column, cell in enumerate(filled[-1].cells if filled else []):
        # A label that other rows share is the name of a group.
        if names_a_total(cell) and sum(row.cells[column] == cell for row in filled) == 1:
            raise RowError(
                filled[-1].number,
                f"the last row is labelled {cell.strip()!r}, so it seems to sum up the others. Remove it and any "
                "subtotals; if it is an observation, move it up.",
            )
    texts = [from_texts([row.cells[column] for row in filled]) for column in columns]
    return Cells(texts, [row.number for row in filled], blank)


def ends_with_its_sum(values: Floats) -> bool:
    """Whether the last value is a total that has no label: too exact a sum of too many values to be chance."""
    if len(values) < 9 or not values[-1] > 2 * values[-2] or not values[:-1].min() >= 0:
        return False
    total = values[:-1].sum()
    return bool(abs(values[-1] - total) <= 1e-9 * total) and len(np.unique(values)) >= 9
