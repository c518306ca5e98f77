"""A sheet of an .xlsx workbook, with formulas at the values that were saved."""

import io
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import openpyxl

from ..core.errors import TailboundError
from .layout import cells_of, find_header
from .spelling import is_number, name_key
from .table import HEAD_ROWS, Cells, Hints, Piece, Row, Table

MOST_CELLS = 20_000_000


def open_workbook(content: bytes, name: str, hints: Hints) -> Table:
    try:
        # openpyxl warns of styles and extensions that it drops, none of which holds a value.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheet = _choose_sheet(book.worksheets, name, hints.sheet)
            rows = list(_rows(sheet, name))
    except TailboundError:
        raise
    except Exception as error:  # A damaged workbook fails in its zip, its XML or any of openpyxl's validators.
        raise TailboundError(
            f"Cannot read {name} as an .xlsx workbook: {error!s:.200}. Unpack it if it is an archive, or save it again."
        ) from None
    width = max((len(row.cells) for row in rows), default=0)
    _check_size(width * len(rows), name)
    for row in rows:
        row.cells.extend([""] * (width - len(row.cells)) if row.cells else [])
    header = find_header(rows[:HEAD_ROWS], hints)
    body = rows[header.number :]

    def pieces(_: Sequence[int]) -> Iterator[Piece]:
        yield _Sheet(body, width, header.first_row)

    remarks = [f"Read the sheet {sheet.title!r} of {name}."] if len(book.worksheets) > 1 else []
    return Table(header.names, header.column, pieces, None, header.title_rows, remarks)


def _choose_sheet(sheets: list[Any], name: str, wanted: str | None) -> Any:
    if wanted is not None:
        matches = [sheet for sheet in sheets if name_key(sheet.title) == name_key(wanted)]
    elif len(sheets) > 1:
        matches = [sheet for sheet in sheets if _has_numbers(sheet, name)]
    else:
        matches = sheets
    if len(matches) != 1:
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        raise TailboundError(f"{name} has the sheets {titles:.300}. Choose one of them with --sheet.")
    return matches[0]


def _has_numbers(sheet: Any, name: str) -> bool:
    return any(is_number(cell) for row in islice(_rows(sheet, name), HEAD_ROWS) for cell in row.cells)


def _rows(sheet: Any, name: str) -> Iterator[Row]:
    # Some writers record too small a size for the sheet, and openpyxl would stop there.
    sheet.reset_dimensions()
    seen = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        _check_size(seen := seen + len(values) + 1, name)
        cells = ["" if value is None else str(value) for value in values]
        while cells and not cells[-1].strip():
            cells.pop()
        yield Row(number, cells)


def _check_size(cells: int, name: str) -> None:
    if cells > MOST_CELLS:
        raise TailboundError(f"The sheet in {name} has over {MOST_CELLS:,} cells. Save it as CSV, which has no limit.")


@dataclass(frozen=True)
class _Sheet:
    rows: list[Row]
    width: int
    first_row: list[str]

    def cells(self, columns: Sequence[int]) -> Cells:
        return cells_of(self.rows, columns, self.width, self.first_row)
