"""CSV, TSV and bare lists of numbers. DuckDB reads the cells; `csv` shows the head, and finds a row's number."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.errors import Remedy, TailboundError
from ...core.text import counted
from .. import arrow, engine
from ..cells.spelling import holds_numbers, is_number, is_quantity
from ..names import name_key
from ..part import HEAD_ROWS, Cells, Hints, Part, Piece, row_error
from ..sources import File
from .header import QUOTE_COMMAS, Row, columns_of, find_header
from .text import LONGEST_ROW, Lines, count_of, end_of_last_line, lines_of, whole_rows

# In order of preference: a file with semicolons in every row may well have commas in every row too.
_DELIMITERS = "\t;,| "
_ONE_COLUMN = "\x1f"
_COMMENT = r"#(?:[ \t][^\n]*)?"
_SAMPLED_ROWS = 100

csv.field_size_limit(LONGEST_ROW)


def open_delimited(file: File, start: str, hints: Hints) -> Part:
    # Only a file that opens with a comment is taken to have more of them.
    has_comments = re.match(rf"{_COMMENT}\n", start) is not None
    sample = re.sub(rf"(?m)^{_COMMENT}\n", "", start) if has_comments else start
    delimiter = hints.delimiter or _delimiter_of(sample[: 1 << 18], hints)
    rows = _rows(_tidy(start, delimiter), 1, delimiter)
    if has_comments and hints.header_row is None:
        rows = _without_comments(list(rows), start)
    header = find_header(list(islice(rows, HEAD_ROWS)), hints, file.name, delimiter)
    width = len(header.names)

    heads = columns_of(header.body, width)

    def pieces(_: Sequence[int]) -> Iterator[Piece]:
        numeric = tuple(column for column in range(min(width, 20)) if holds_numbers(heads[column][:_SAMPLED_ROWS]))
        cut = partial(_end_of_last_row, delimiter=delimiter)
        for line, text in whole_rows(file, hints, header.notes, header.number, cut):
            yield _Block(file.name, line, text, delimiter, width, numeric, has_comments)

    return Part(file.name, header.names, heads.__getitem__, pieces, header.notes, delimiter, is_text=True)


def _without_comments(rows: list[Row], text: str) -> Iterator[Row]:
    """Leaves the comments above the table, of which the last may be its header, as NumPy writes it."""
    lines = text.split("\n")
    is_comment = [re.fullmatch(_COMMENT, lines[row.number - 1]) is not None for row in rows]
    first = is_comment.index(False) if False in is_comment else 0
    yield from rows[max(first - 20, 0) : first]
    yield from (row for row, skip in zip(rows[first:], is_comment[first:], strict=True) if not skip)


def _delimiter_of(text: str, hints: Hints) -> str:
    """The one that splits the most rows evenly. DuckDB's sniffer splits decimal commas, and trips on titles."""
    if stated := re.match(r'"?sep=(.)"?\n', text):
        return stated[1]
    scores = {}
    for delimiter in _DELIMITERS:
        rows = [row for row in islice(_rows(_tidy(text, delimiter), 1, delimiter), _SAMPLED_ROWS) if not row.blank]
        if delimiter == hints.decimal and rows and is_quantity(delimiter.join(rows[-1].cells)):
            continue
        # Titles say nothing of the delimiter, and they are in the first half.
        middle = len(rows) // 2
        width, count = (Counter(len(row.cells) for row in rows[middle:]).most_common(1) or [(1, 0)])[0]
        if width > 1 and 2 * count >= len(rows) - middle and (delimiter != " " or _is_spaced(rows, width, hints)):
            is_quoted_well = not any(cell.count('"') % 2 for row in rows[middle:] for cell in row.cells)
            runs = (len(list(run)) for size, run in groupby(len(row.cells) for row in rows) if size == width)
            scores[delimiter] = (delimiter != " ", max(runs), is_quoted_well)
    return max(scores, key=lambda delimiter: scores[delimiter], default=_ONE_COLUMN)


def _is_spaced(rows: list[Row], width: int, hints: Hints) -> bool:
    """Whether spaces part columns, and are not just inside one: 12 ms, or 1 234 under a single name."""
    first = next((index for index, row in enumerate(rows) if any(map(is_number, row.cells))), None)
    if first is None or any(len(row.cells) != width for row in rows[first:]):
        return False
    last = " ".join(rows[-1].cells)
    if not first:
        return not is_quantity(last) or (is_number(last) and hints.decimal is None)
    is_one_name = name_key(" ".join(rows[first - 1].cells)) in map(name_key, hints.wanted)
    has_unit = is_quantity(last) and not is_number(last)
    is_full = len(rows[first - 1].cells) == width or (len(rows[first - 1].cells) == width - 1 and not is_quantity(last))
    return is_full and not is_one_name and not has_unit


def _tidy(text: str, delimiter: str) -> str:
    """Columns that are lined up with spaces, with one space between them."""
    return re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", text)) if delimiter == " " else text


def _end_of_last_row(text: str, delimiter: str) -> int:
    """A line break inside quotes does not end a row. A quote inside a cell, as in 5" disk, opens nothing."""
    end = end_of_last_line(text)
    if '"' not in text or count_of('"', text[:end]) % 2 == 0:
        return end
    inside_a_cell = rf'(?<=[^\n{re.escape(delimiter)}])(?<!{re.escape(delimiter)} )"'
    rows = re.match(rf'(?:(?:[^"\n]++|{inside_a_cell}|"(?:[^"]++|"")*+")*+\n)*+', text)
    return rows.end() if rows else 0


def _requoted(text: str, delimiter: str) -> str:
    """Quotes each cell that only begins with a quotation, as in `"No" she said`, so that it keeps its own quotes."""
    ends = rf"\n{re.escape(delimiter)}"
    cell = rf'(?<![^{ends}])(?: ?"(?:[^"]|"")*+" *(?=[{ends}])|("[^"{ends}]*"[^"{ends}][^{ends}]*))'
    return re.sub(cell, lambda found: '"' + found[1].replace('"', '""') + '"' if found[1] else found[0], text)


def _rows(text: str, first_line: int, delimiter: str, strict: bool = False) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != " ", strict=strict)
    for cells in reader:
        yield Row(first_line - 1 + reader.line_num, cells)


@dataclass(frozen=True)
class _Block(Lines):
    delimiter: str
    width: int
    numeric: tuple[int, ...]
    has_comments: bool

    def _filled(self) -> tuple[bytes, arrow.Indices, int, int]:
        """The text without blank rows and comments; the numbers of the lines that are left; the two counts."""
        data = _tidy(self.text, self.delimiter).encode()
        lines, starts = lines_of(data)
        numbers = np.arange(self.first_line, self.first_line + len(lines))
        characters = np.frombuffer(data, np.uint8)
        opens_a_gap = np.zeros(256, bool)
        opens_a_gap[list(f'\n \t#"\xa0{self.delimiter}'.encode())] = True
        doubtful = np.flatnonzero(opens_a_gap.take(characters.take(starts)))
        # A line that opens with a quoted cell is blank only if that cell is empty.
        first, second = (characters.take(starts[doubtful] + at, mode="clip") == ord('"') for at in (0, 1))
        doubtful = doubtful[~first | second]
        if not len(doubtful):
            return data, numbers, 0, 0
        # In a file of one column, "" is how a missing value is told from a blank row.
        gap = rf"(?:[ \t\xa0]|\x{{{ord(self.delimiter):x}}}" + '|""' * (self.width > 1) + r")*\n"
        texts = arrow.take(lines, doubtful)
        blank, comment = arrow.matches(texts, gap), arrow.matches(texts, rf"{_COMMENT}\n") & self.has_comments
        if blank.any() or comment.any():
            quotes = np.flatnonzero(characters == ord('"'))
            above = np.searchsorted(quotes, starts[doubtful])
            within = np.searchsorted(quotes, starts[doubtful] + arrow.lengths(texts)) - above
            is_in_quotes = above % 2 == 1
            for at in np.flatnonzero(comment & (within % 2 == 1)):
                # A comment's own quote opens nothing.
                is_in_quotes[at + 1 :] ^= not is_in_quotes[at]
            comment &= ~is_in_quotes
            blank &= ~is_in_quotes | (arrow.lengths(texts) > 1) | (self.width == 1)
        if not len(dropped := doubtful[blank | comment]):
            return data, numbers, 0, 0
        kept = arrow.take(lines, np.delete(np.arange(len(lines)), dropped))
        data = kept.buffers()[2].to_pybytes()[: arrow.lengths(kept).sum()]
        return data, np.delete(numbers, dropped), int(blank.sum()), int(comment.sum())

    def read(self, columns: Sequence[int]) -> Cells:
        data, numbers, blank_rows, comments = self._filled()
        if not data:
            return Cells([arrow.from_texts([])] * len(columns), blank_rows, comments)
        try:
            cells = self._parsed(data, columns)
        except engine.QueryFailed as failure:
            if (mended := _requoted(self.text, self.delimiter)) != self.text:
                return replace(self, text=mended).read(columns)
            raise self._fault() or TailboundError(f"Cannot read {self.source}: {failure}.") from None
        if len(cells[0]) < len(numbers) and self._may_hide_rows(data) and (fault := self._fault()):
            raise fault
        return Cells(cells, blank_rows, comments)

    def _parsed(self, data: bytes, columns: Sequence[int]) -> list[pa.Array]:
        types = ", ".join(f"c{column}: 'VARCHAR'" for column in range(self.width))
        size = max(len(data) + 1, 1 << 16)
        sql = f"""SELECT {", ".join(f"c{column}" for column in columns)} FROM read_csv(
            ?, delim = ?, columns = {{{types}}}, auto_detect = false, header = false, quote = '"', escape = '"',
            new_line = '\\n', strict_mode = true, hive_partitioning = false,
            max_line_size = {size}, buffer_size = {size})"""
        with engine.as_file(data) as name:
            return engine.query(sql, [name, self.delimiter])

    def _may_hide_rows(self, data: bytes) -> bool:
        """Whether two lines have an unmatched quote and yet the cells of a whole row."""
        lines = lines_of(data)[0]
        quotes, gaps = (arrow.to_numpy(pc.count_substring(lines, each), np.int64) for each in ('"', self.delimiter))
        whole = gaps[quotes % 2 == 1] == self.width - 1
        return self.width > 1 and bool((whole[1:] & whole[:-1]).any())

    def row_number(self, index: int) -> int:
        data, numbers, _, _ = self._filled()
        rows = (row for row in _rows(data.decode(), 0, self.delimiter) if row.cells)
        return int(numbers[next(islice(rows, index, None), Row(-1, [])).number])

    def _fault(self) -> TailboundError | None:
        data, numbers, _, _ = self._filled()
        lines, start = data.decode().split("\n"), 0
        try:
            for row in _rows(data.decode(), 0, self.delimiter, strict=True):
                if row.cells and len(row.cells) != self.width and not self._has_trailing_gaps(row):
                    return self._wrong_width(int(numbers[row.number]), row.cells)
                if row.number > start and all(map(self._is_whole_row, lines[start : row.number + 1])):
                    problem = (
                        f"a quote opens here and closes in row {numbers[row.number]}, but each of these lines looks "
                        "like a row of its own. Remove the quote, or save the file with its quotes escaped."
                    )
                    return row_error(self.source, int(numbers[start]), problem)
                start = row.number + 1
        except csv.Error as error:
            problem = f"a quote is left open or is followed by more text ({error}). Close it, or double it."
            return row_error(self.source, int(numbers[start]), problem)
        return None

    def _has_trailing_gaps(self, row: Row) -> bool:
        return len(row.cells) > self.width and not any(row.cells[self.width :])

    def _is_whole_row(self, line: str) -> bool:
        cells = line.split(self.delimiter)
        return len(cells) == self.width and bool(self.numeric) and all(is_quantity(cells[at]) for at in self.numeric)

    def _wrong_width(self, number: int, cells: list[str]) -> TailboundError:
        commas = self.delimiter == "," and len(cells) > self.width and any(cell.isdigit() for cell in cells[1:])
        return row_error(
            self.source,
            number,
            f"the table has {counted(self.width, 'column')}, but this row has {len(cells)}: {cells!r:.100}."
            + QUOTE_COMMAS * commas,
            Remedy("If the columns were not told apart", delimiter=...),
            Remedy("If the names are in another row", header_row=...),
        )
