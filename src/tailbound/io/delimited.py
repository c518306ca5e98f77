"""CSV, TSV and bare lists of numbers."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import pyarrow as pa
import pyarrow.csv

from . import arrow
from .layout import cells_of, find_header
from .table import HEAD_ROWS, Cells, Hints, Lines, Piece, Row, RowError, Table
from .text import LONGEST_ROW, end_of_last_line, whole_rows
from .totals import LAST_ROWS, may_name_a_total

# In order of preference: a file with semicolons in every row may well have commas in every row too.
_DELIMITERS = "\t;,|"
_ONE_COLUMN = "\x1f"
_QUOTED = r'"(?:[^"]++|"")*+"'
_WHOLE_CELL_TOTAL = re.compile(r'(?:Total|Subtotal)[:",;|\t\n]')

csv.field_size_limit(LONGEST_ROW)


def open_delimited(start: str, rest: Iterator[str], hints: Hints) -> Table:
    delimiter = hints.delimiter or _sniff(start, hints.decimal)
    parts = whole_rows(chain([start], rest), partial(_end_of_last_row, delimiter=delimiter))
    _, text, lines = next(parts, (1, "", 0))
    head = list(islice(_rows(text, 1, delimiter, strict=False), HEAD_ROWS))
    header = find_header(head, hints, delimiter)
    first = header.number + 1, text.split("\n", header.number)[-1], lines - header.number

    def pieces(_: Sequence[int]) -> Iterator[Piece]:
        return (
            _Block(*part, delimiter, len(header.names), header.first_row) for part in chain([first], parts) if part[1]
        )

    return Table(header.names, header.column, pieces, delimiter, header.title_rows)


def _sniff(start: str, decimal: str | None) -> str:
    unquoted = re.sub(rf"(?<![^\n {_DELIMITERS}]){_QUOTED}|['\"]", "q", start[: 1 << 18])
    lines = [line for line in unquoted.split("\n")[:100] if line.strip()]
    # Titles say nothing of the delimiter, and they are in the first half.
    body = lines[len(lines) // 2 :]
    candidates = [
        each for each in _DELIMITERS if each != decimal and 2 * sum(each in line for line in body) >= len(body)
    ]
    if len(candidates) < 2 or not body:
        return candidates[0] if candidates else _ONE_COLUMN
    sniffer = csv.Sniffer()
    sniffer.preferred = candidates
    sample = ["".join(re.findall(f"[{''.join(candidates)}]", line)) for line in lines]
    try:
        return sniffer.sniff("\n".join(filter(None, sample)), "".join(candidates)).delimiter
    except csv.Error:
        choices = " or ".join(map(repr, candidates))
        raise RowError(1, f"the columns may be separated by {choices}. Say which with --delimiter.") from None


def _end_of_last_row(text: str, delimiter: str) -> int:
    """A line break inside quotes does not end a row. A quote inside a cell, as in 5" disk, opens nothing."""
    end = end_of_last_line(text)
    if '"' not in text or text.count('"', 0, end) % 2 == 0:
        return end
    rows = re.match(rf'(?:(?:[^"\n]++|(?<=[^\n{re.escape(delimiter)}])"|{_QUOTED})*+\n)*+', text)
    return rows.end() if rows else 0


def _rows(text: str, first_line: int, delimiter: str, strict: bool = True) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=strict)
    line = first_line - 1
    try:
        for cells in reader:
            line = first_line - 1 + reader.line_num
            yield Row(line, cells)
    except csv.Error as error:
        problem = f"a quote is left open or is followed by more text ({error}). Close it, or double it."
        raise RowError(line + 1, problem) from None


@dataclass(frozen=True)
class _Block(Lines):
    delimiter: str
    width: int
    first_row: list[str]

    def cells(self, columns: Sequence[int]) -> Cells:
        return self._regular_cells(columns) or cells_of(
            _rows(self.text, self.first_line, self.delimiter), columns, self.width, self.first_row
        )

    def _regular_cells(self, columns: Sequence[int]) -> Cells | None:
        """The cells at Arrow's speed, if each line is one full row of data. Arrow cannot locate any other line."""
        ending = self.text.rsplit("\n", LAST_ROWS + 1)[-LAST_ROWS - 1 :]
        cells = (cell.strip(' "') for line in ending for cell in line.split(self.delimiter))
        if any(line.count('"') % 2 for line in ending) or any(map(may_name_a_total, cells)):
            return None
        if "otal" in self.text and _WHOLE_CELL_TOTAL.search(self.text):
            return None
        data = self.text.encode()
        names = [str(column) for column in range(self.width)]
        chosen = [names[column] for column in columns]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                pyarrow.csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(
                    include_columns=chosen, column_types=dict.fromkeys(chosen, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            return None
        texts = arrow.columns_of(table, chosen)
        if table.num_rows != self.lines or self._has_blank_row(texts[0]):
            return None
        return Cells(texts, range(self.first_line, self.first_line + self.lines))

    def _has_blank_row(self, column: pa.Array) -> bool:
        blank = rf'(?m)^(?:[^\S\n]|["{re.escape(self.delimiter)}])*+\n'
        return arrow.has_blank(column) and re.search(blank, self.text) is not None
