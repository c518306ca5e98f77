"""A sheet of an .xlsx workbook, with formulas at the values that were saved. DuckDB's reader is a download."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, repeat
from typing import Any, NamedTuple

import openpyxl

from ...core.errors import Remedy, TailboundError
from .. import part
from ..cells.spelling import PADDING, is_quantity
from ..names import name_key
from ..part import HEAD_ROWS, Hints, Part, Piece, row_error
from ..sources import File
from .frames import as_cell, from_objects
from .header import Row, find_header
from .typed import Arrays

MOST_CELLS = 20_000_000
_HEAD_CELLS = 100_000


class _Uncalculated(float):
    """The cell of a formula that no spreadsheet has worked out. It counts as a number until it is read."""


class _Survey(NamedTuple):
    has_formulas: bool
    #: Whether every formula has the 0 that libraries write for want of a value.
    all_zero: bool


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (TailboundError, MemoryError):
        raise
    except Exception as error:  # A damaged workbook fails in its zip, its XML or any of openpyxl's validators.
        raise TailboundError(
            f"Cannot read {name} as an .xlsx workbook: {error!s:.200}. Unpack it if it is an archive, or save it again."
        ) from None


def _load(content: bytes, formulas: bool = False) -> Any:
    # openpyxl warns of styles and extensions that it drops, none of which holds a value.
    with warnings.catch_warnings(action="ignore"):
        return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=not formulas)


def open_workbook(file: File, hints: Hints) -> Part:
    content, name = file.plain_path().read_bytes(), file.name
    with _reading(name), zipfile.ZipFile(io.BytesIO(content)) as archive:
        surveys = {member: _survey(archive, member, name) for member in archive.namelist() if "sheets/" in member}
        book = _load(content)
        sheet = _choose_sheet(book.worksheets, name, hints.sheet)
        survey = surveys.get(sheet._worksheet_path) or _survey(archive, sheet._worksheet_path, name)
        unworked = _load(content, formulas=True)[sheet.title] if survey.has_formulas else None

    def rows() -> Iterator[tuple[int, list[Any]]]:
        with _reading(name):
            formulas = repeat(()) if unworked is None else _cells(unworked)
            for number, (cells, sources) in enumerate(zip(_cells(sheet), formulas, strict=False), 1):
                values = [as_cell(cell.value) for cell in cells]
                for column, source in enumerate(sources):
                    is_empty = values[column] is None and cells[column].data_type == "n"
                    if source.data_type == "f" and (is_empty or survey.all_zero):
                        values[column] = _Uncalculated()
                yield number, values

    leading, size = {}, 0
    for number, values in islice(rows(), HEAD_ROWS):
        leading[number] = values
        if (size := size + len(values)) > _HEAD_CELLS and number > 60:
            break
    texts = [["" if value is None else str(value) for value in values] for values in leading.values()]
    width = max((column + 1 for cells in texts for column, cell in enumerate(cells) if cell.strip()), default=0)
    header = find_header([Row(at, (cells + [""] * width)[:width]) for at, cells in enumerate(texts, 1)], hints, name)

    def head(column: int) -> list[Any]:
        return [_at(leading[row.number], column) for row in header.body]

    def pieces(columns: Sequence[int]) -> Iterator[Piece]:
        body = islice(rows(), header.number, None)
        while block := list(islice(body, max(part.PIECE_CELLS // (4 * width), 1))):
            yield _piece(block, columns, name)

    notes = [f"Read the sheet {sheet.title!r} of {name}."] * (len(book.worksheets) > 1) + header.notes
    return Part(name, header.names, head, pieces, notes, is_loosely_typed=True)


def _at(values: list[Any], column: int) -> Any:
    return values[column] if column < len(values) else None


def _piece(block: list[tuple[int, list[Any]]], columns: Sequence[int], name: str) -> Arrays:
    filled = [row for row in block if any(value is not None and str(value).strip(PADDING) for value in row[1])]
    for number, values in filled:
        if any(isinstance(_at(values, column), _Uncalculated) for column in columns):
            problem = "a formula here was never calculated. Open the workbook in a spreadsheet, and save it."
            raise row_error(name, number, problem)
    cells = {column: from_objects([_at(values, column) for _, values in filled]) for column in columns}
    return Arrays(cells, [number for number, _ in filled], len(block) - len(filled))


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


def _survey(archive: zipfile.ZipFile, member: str, name: str) -> _Survey:
    """Searching the bytes is many times quicker than parsing them, so a sheet that is too large is refused here."""
    cells, has_formulas, has_values = 0, False, False
    with archive.open(member) as xml:
        while block := xml.read(1 << 22):
            block += xml.readline(1 << 12)
            if (cells := cells + block.count(b"</c>") + block.count(b":c>")) > MOST_CELLS:
                raise TailboundError(f"A sheet in {name} has over {MOST_CELLS:,} cells. Save it as CSV.")
            if b"f" in block and (b"f>" in block or b"<f " in block):
                has_formulas = True
                has_values = has_values or re.search(rb"(?:f>|<f [^>]*/>)\s*<(?:\w+:)?v>(?!0?<)", block) is not None
    return _Survey(has_formulas, not has_values and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml"))
