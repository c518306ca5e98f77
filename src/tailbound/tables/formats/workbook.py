"""A sheet of an .xlsx workbook, with formulas at the values that were saved. DuckDB's reader is a download."""

import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice, repeat
from typing import Any

import openpyxl
from openpyxl.worksheet.cell_range import CellRange

from ...core.errors import Remedy, TailboundError
from .. import part
from ..cells.spelling import PADDING, is_quantity
from ..part import HEAD_ROWS, Cells, Hints, Part, Piece, name_key, row_error
from ..sources import File
from .frames import as_cell, from_objects
from .header import Header, Row, find_header
from .sheet_survey import awaits_calculation, check_kind, survey_of

_HEAD_CELLS = 100_000
#: What a library saves for a formula's value, in a cell with the format of a number, a text or a time.
_PLACEHOLDERS = (0, None, "", "0:00:00", "00:00:00")
#: A row's number, and its values.
SheetRow = tuple[int, list[Any]]


class _Uncalculated(float):
    """The cell of a formula that no spreadsheet has worked out. It counts as a number until it is read."""


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (TailboundError, MemoryError):
        raise
    except Exception as error:  # A damaged workbook fails in its zip, its XML or any of openpyxl's validators.
        raise TailboundError(
            f"Cannot read {name} as an .xlsx workbook: {error!s:.200}.",
            Remedy("Open it in a spreadsheet, and save it again"),
        ) from None


def _load(content: bytes, formulas: bool = False) -> Any:
    # openpyxl warns of styles and extensions that it drops, none of which holds a value.
    with warnings.catch_warnings(action="ignore"):
        return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=not formulas)


def open_workbook(file: File, hints: Hints) -> Part:
    content, name = file.plain_path().read_bytes(), file.name
    with _reading(name), zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_kind(archive, name)
        surveys = {member: survey_of(archive, member, name) for member in archive.namelist() if "sheets/" in member}
        book = _load(content)
        sheet = _choose_sheet(book.worksheets, name, hints.sheet)
        survey = surveys.get(sheet._worksheet_path) or survey_of(archive, sheet._worksheet_path, name)
        formulas = _load(content, formulas=True)[sheet.title] if survey.has_formulas else None
        placeholders = _PLACEHOLDERS if awaits_calculation(archive) else ()
        ranges = list(map(CellRange, survey.merged))

    leading, size = [], 0
    for row in islice(_rows(sheet, formulas, placeholders, name), HEAD_ROWS):
        leading.append(row)
        if (size := size + len(row[1])) > _HEAD_CELLS and len(leading) > 60:
            break
    header = _header_of(leading, hints, name)
    width = len(header.names)
    merged = [each for each in ranges if header.number < each.min_row < each.max_row and each.min_col <= width]
    spread: set[int] = set()
    body = [values for _, values in _unmerged(leading[header.number :], merged, spread) if not _is_blank(values)]

    def pieces(_: Sequence[int]) -> Iterator[Piece]:
        rows = _unmerged(islice(_rows(sheet, formulas, placeholders, name), header.number, None), merged, set())
        while block := list(islice(rows, max(part.PIECE_CELLS // (4 * width), 1))):
            yield _Block(name, block)

    notes = [f"Read the sheet {sheet.title!r} of {name}."] if len(book.worksheets) > 1 else []
    if survey.has_hidden_rows:
        notes.append(f"The hidden rows of {name} were read too.")
    spread |= {each.min_col - 1 for each in merged if each.min_row >= len(leading)}
    return Part(
        name,
        header.names,
        lambda column: [_at(values, column) for values in body],
        pieces,
        notes + header.notes,
        is_loosely_typed=True,
        pieces_hold_all_columns=True,
        other_names=header.other_names,
        merged=frozenset(header.names[column] for column in spread),
    )


def _rows(sheet: Any, formulas: Any, placeholders: tuple[Any, ...], name: str) -> Iterator[SheetRow]:
    """`formulas` is the same sheet with those in place of values, and `placeholders` stand for no value."""
    with _reading(name):
        sources = repeat(()) if formulas is None else _cells(formulas)
        for number, (cells, row) in enumerate(zip(_cells(sheet), sources, strict=False), 1):
            values = [as_cell(cell.value) for cell in cells]
            for column, source in enumerate(row):
                is_empty = values[column] is None and cells[column].data_type == "n"
                if source.data_type == "f" and (is_empty or values[column] in placeholders):
                    values[column] = _Uncalculated()
            yield number, values


def _header_of(leading: list[SheetRow], hints: Hints, name: str) -> Header:
    texts = [["" if value is None else str(value) for value in values] for _, values in leading]
    width = max((column + 1 for cells in texts for column, cell in enumerate(cells) if cell.strip()), default=0)
    return find_header([Row(at, (cells + [""] * width)[:width]) for at, cells in enumerate(texts, 1)], hints, name)


def _unmerged(rows: Iterable[SheetRow], merged: Sequence[CellRange], spread: set[int]) -> Iterator[SheetRow]:
    """A cell that spans rows labels them all, but is stored only in the first. Its column is added to `spread`."""
    starts: dict[int, list[CellRange]] = {}
    for each in merged:
        starts.setdefault(each.min_row, []).append(each)
    above: dict[int, tuple[int, Any]] = {}
    for number, values in rows:
        for column, (last, value) in above.items():
            if number <= last and not _is_blank(values):
                values += [None] * (column + 1 - len(values))
                values[column] = value
                spread.add(column)
        for each in starts.get(number, ()):
            above[each.min_col - 1] = each.max_row, _at(values, each.min_col - 1)
        yield number, values


def _at(values: list[Any], column: int) -> Any:
    return values[column] if column < len(values) else None


def _is_blank(values: list[Any]) -> bool:
    return not any(value is not None and str(value).strip(PADDING) for value in values)


@dataclass(frozen=True)
class _Block(Piece):
    source: str
    rows: list[SheetRow]

    @property
    def size(self) -> int:
        return len(self.rows)

    def _filled(self) -> list[SheetRow]:
        return [row for row in self.rows if not _is_blank(row[1])]

    def read(self, columns: Sequence[int]) -> Cells:
        filled = self._filled()
        cells = [from_objects([_at(values, column) for _, values in filled]) for column in columns]
        for number, values in filled:
            if any(isinstance(_at(values, column), _Uncalculated) for column in columns):
                raise row_error(
                    self.source,
                    number,
                    "a formula here was never calculated.",
                    Remedy("Open the workbook in a spreadsheet, and save it"),
                )
        return Cells(cells, len(self.rows) - len(filled))

    def row_number(self, index: int) -> int:
        return self._filled()[index][0]

    def before(self, row: int) -> Piece:
        return replace(self, rows=[each for each in self.rows if each[0] < row])


def _cells(sheet: Any) -> Iterator[tuple[Any, ...]]:
    # Some writers record too small a size for the sheet, and openpyxl would stop there.
    sheet.reset_dimensions()
    return sheet.iter_rows()


def _choose_sheet(sheets: list[Any], name: str, wanted: str | None) -> Any:
    if wanted is not None:
        matches = [sheet for sheet in sheets if name_key(sheet.title) == name_key(wanted)]
    else:
        matches = [sheet for sheet in sheets if len(sheets) == 1 or _has_numbers(sheet)]
    if len(matches) != 1:
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        raise TailboundError(f"{name} has the sheets {titles:.300}.", Remedy("To choose one of them", sheet=...))
    return matches[0]


def _has_numbers(sheet: Any) -> bool:
    return any(is_quantity(cell.value) for row in islice(_cells(sheet), HEAD_ROWS) for cell in row)
