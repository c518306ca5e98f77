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
from .layout import Row, cells_of, find_header, names_a_total
from .table import HEAD_ROWS, Cells, Hints, Piece, RowError, Table
from .text import LONGEST_ROW, end_of_last_line, whole_rows

# In order of preference: a file with semicolons in every row may well have commas in every row too.
_DELIMITERS = "\t;,|"
_ONE_COLUMN = "\x1f"
_QUOTED = r'"(?:[^"]++|"")*+"'

csv.field_size_limit(LONGEST_ROW)


def open_delimited(start: str, rest: Iterator[str], hints: Hints) -> Table:
    delimiter = hints.delimiter or _sniff(start, hints.decimal)
    parts = whole_rows(chain([start], rest), partial(_end_of_last_row, delimiter=delimiter))
    _, text, lines = next(parts, (1, "", 0))
    head = list(islice(_rows(text, 1, delimiter, strict=False), HEAD_ROWS))
    header = find_header(head, hints, delimiter)
    body = [row for row in head if row.number > header.number and not row.blank]
    first = header.number + 1, text.split("\n", header.number)[-1], lines - header.number

    def pieces(_: Sequence[int]) -> Iterator[Piece]:
        return (_Block(*part, delimiter, len(header.names)) for part in chain([first], parts) if part[1])

    return Table(header.names, lambda column: [row.cell(column) for row in body], pieces, delimiter, header.title_rows)


def _sniff(start: str, decimal: str | None) -> str:
    unquoted = re.sub(rf"(?<![^\n {_DELIMITERS}]){_QUOTED}|['\"]", "", start[: 1 << 18])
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
class _Block:
    first_line: int
    text: str
    lines: int
    delimiter: str
    width: int

    def cells(self, columns: Sequence[int]) -> Cells:
        return self._regular_cells(columns) or cells_of(
            _rows(self.text, self.first_line, self.delimiter), columns, self.width
        )

    def _regular_cells(self, columns: Sequence[int]) -> Cells | None:
        """The cells at Arrow's speed, if each line is one full row of data. Arrow cannot locate any other line."""
        last_line = self.text[self.text.rfind("\n", 0, -1) + 1 :]
        if last_line.count('"') % 2 or any(
            names_a_total(cell.strip(' "\n')) for cell in last_line.split(self.delimiter)
        ):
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
        cells = arrow.columns_of(table, chosen)
        if table.num_rows != self.lines or self._has_blank_row(cells[0]):
            return None
        return Cells(cells, range(self.first_line, self.first_line + self.lines))

    def _has_blank_row(self, column: pa.Array) -> bool:
        blank = rf'(?m)^(?:[^\S\n]|["{re.escape(self.delimiter)}])*+\n'
        return arrow.has_blank(column) and re.search(blank, self.text) is not None
