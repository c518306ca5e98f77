"""CSV, TSV and bare lists of numbers. Arrow parses the cells, a block of lines at a time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...core.errors import Remedy, TailboundError
from ...core.text import counted
from .. import arrow
from ..cells.spelling import holds_numbers, is_quantity
from ..part import HEAD_ROWS, Cells, Hints, Part, Piece, row_error
from ..sources import File
from . import csv_syntax
from .csv_syntax import COMMENT
from .delimiters import delimiter_of
from .header import QUOTE_COMMAS, Row, columns_of, find_header
from .text import Lines, count_of, lines_of, whole_rows

_SAMPLED_CHARACTERS, _SAMPLED_ROWS, _SAMPLED_COLUMNS = 1 << 18, 100, 20


def open_delimited(file: File, start: str, hints: Hints) -> Part:
    # Only a file that opens with a comment is taken to have more of them.
    has_comments = re.match(rf"{COMMENT}\n", start) is not None
    sample = re.sub(rf"(?m)^{COMMENT}\n", "", start) if has_comments else start
    delimiter = hints.delimiter or delimiter_of(sample[:_SAMPLED_CHARACTERS], hints)
    rows = csv_syntax.rows_of(csv_syntax.single_spaced(start, delimiter), delimiter)
    if has_comments and hints.header_row is None:
        rows = _without_comments(list(rows), start)
    header = find_header(list(islice(rows, HEAD_ROWS)), hints, file.name, delimiter)
    width = len(header.names)
    heads = columns_of(header.body, width)
    numeric = tuple(at for at, cells in enumerate(heads[:_SAMPLED_COLUMNS]) if holds_numbers(cells[:_SAMPLED_ROWS]))
    form = _Form(delimiter, width, numeric, has_comments)

    def pieces(_: Sequence[int]) -> Iterator[Piece]:
        cut = partial(csv_syntax.end_of_last_row, delimiter=delimiter)
        for line, text in whole_rows(file, hints, header.notes, header.number, cut):
            yield _Block(file.name, line, text, form)

    return Part(
        file.name,
        header.names,
        heads.__getitem__,
        pieces,
        header.notes,
        delimiter,
        other_names=header.other_names,
        pieces_hold_all_columns=True,
    )


def _without_comments(rows: list[Row], text: str) -> Iterator[Row]:
    """Leaves the comments above the table, of which the last may be its header, as NumPy writes it."""
    lines = text.split("\n")
    is_comment = [re.fullmatch(COMMENT, lines[row.number - 1]) is not None for row in rows]
    first = is_comment.index(False) if False in is_comment else 0
    yield from rows[max(first - 20, 0) : first]
    yield from (row for row, skip in zip(rows[first:], is_comment[first:], strict=True) if not skip)


@dataclass(frozen=True)
class _Form:
    delimiter: str
    width: int
    #: Some of the columns that hold numbers.
    numeric: tuple[int, ...]
    has_comments: bool


@dataclass
class _StandardRows:
    """A block's rows as standard CSV, without blank rows and comments."""

    texts: list[str] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    blank_rows: int = 0
    comments: int = 0


@dataclass(frozen=True)
class _Block(Lines):
    form: _Form

    def read(self, columns: Sequence[int]) -> Cells:
        delimiter = self.form.delimiter
        data = csv_syntax.single_spaced(self.text, delimiter).encode()
        if delimiter.isascii() and csv_syntax.is_standard(data, delimiter, self.form.has_comments):
            cells = self._parsed(data, delimiter, columns)
            if cells and (len(cells[0]) == count_of("\n", data) or not self._may_hide_rows(data)):
                return Cells(cells)
        rows = self._standard_rows()
        cells = self._parsed("".join(rows.texts).encode(), self._separator, columns)
        if cells is None:
            raise TailboundError(f"Cannot read {self.source} as a table from row {self.first_line} on.")
        return Cells(cells, rows.blank_rows, rows.comments)

    def row_number(self, index: int) -> int:
        return self._standard_rows().numbers[index]

    @property
    def _separator(self) -> str:
        """Arrow takes only one byte for a delimiter."""
        return self.form.delimiter if self.form.delimiter.isascii() else ","

    def _parsed(self, data: bytes, delimiter: str, columns: Sequence[int]) -> list[pa.Array] | None:
        """None if a row has the wrong number of cells."""
        if not data:
            return [arrow.from_texts([])] * len(columns)
        names, chosen = list(map(str, range(self.form.width))), list(map(str, columns))
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
                pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(
                    include_columns=chosen,
                    column_types=dict.fromkeys(chosen, arrow.TEXT),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        return [arrow.whole(column) for column in table.columns]

    def _may_hide_rows(self, data: bytes) -> bool:
        """Whether two lines have an unmatched quote and yet the cells of a whole row."""
        lines = lines_of(data)[0]
        quotes, gaps = (arrow.to_numpy(pc.count_substring(lines, each), int) for each in ('"', self.form.delimiter))
        whole = gaps[quotes % 2 == 1] == self.form.width - 1
        return self.form.width > 1 and bool((whole[1:] & whole[:-1]).any())

    def _standard_rows(self) -> _StandardRows:
        """Refuses the first row that does not fit the table."""
        form, rows = self.form, _StandardRows()
        text = csv_syntax.single_spaced(self.text, form.delimiter)
        standard = csv_syntax.standard_lines(form.delimiter, form.width, form.has_comments)
        blank, comment = csv_syntax.blank_row(form.delimiter, form.width), re.compile(rf"{COMMENT}\n")
        start, line = 0, self.first_line
        while start < len(text):
            if form.delimiter.isascii() and (found := standard.match(text, start)) and found[0]:
                end = found.end()
                rows.texts.append(found[0])
                rows.numbers += range(line, line + found[0].count("\n"))
            elif form.has_comments and (found := comment.match(text, start)):
                end = found.end()
                rows.comments += 1
            elif found := blank.match(text, start):
                end = found.end()
                rows.blank_rows += 1
            else:
                cells, end = self._checked_row(text, start, line)
                rows.texts.append(self._separator.join('"' + cell.replace('"', '""') + '"' for cell in cells) + "\n")
                rows.numbers.append(line + text.count("\n", start, end - 1))
            start, line = end, line + text.count("\n", start, end)
        return rows

    def _checked_row(self, text: str, start: int, line: int) -> tuple[list[str], int]:
        width = self.form.width
        cells, end, is_closed = csv_syntax.row_at(text, start, self.form.delimiter)
        lines = text[start : end - 1].split("\n")
        last_line = line + len(lines) - 1
        if not is_closed:
            problem = "a quote is left open or is followed by more text."
            raise row_error(self.source, line, problem, Remedy("Close it, or double it"))
        if len(cells) < width or any(cells[width:]):
            raise self._wrong_width(last_line, cells, has_backslashes='\\"' in text[start:end])
        if len(lines) > 1 and all(map(self._is_whole_row, lines)):
            problem = f"a quote opens here and closes in row {last_line}, but each of these lines looks like a row."
            raise row_error(
                self.source, line, problem, Remedy("Remove the quote, or save the file with quotes doubled")
            )
        return cells[:width], end

    def _is_whole_row(self, line: str) -> bool:
        cells, numeric = line.split(self.form.delimiter), self.form.numeric
        return (
            len(cells) == self.form.width
            and bool(numeric)
            and all(is_quantity(cells[at].strip('" ')) for at in numeric)
        )

    def _wrong_width(self, number: int, cells: list[str], has_backslashes: bool) -> TailboundError:
        width = self.form.width
        problem = f"the table has {counted(width, 'column')}, but this row has {len(cells)}: {cells!r:.100}."
        if has_backslashes:
            problem += " A backslash before a quote leaves the end of a cell unclear."
            return row_error(self.source, number, problem, Remedy('Save the file with "" for each quote in a cell'))
        if self.form.delimiter == "," and len(cells) > width and any(cell.isdigit() for cell in cells[1:]):
            problem += QUOTE_COMMAS
        return row_error(
            self.source,
            number,
            problem,
            Remedy("If the columns were not told apart", delimiter=...),
            Remedy("If the names are in another row", header_row=...),
        )
