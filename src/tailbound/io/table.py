"""What every file format is turned into: named columns, in pieces that can be read side by side."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol, Self

import pyarrow as pa

# How many leading rows decide where the header is, which columns hold numbers, and the decimal mark.
HEAD_ROWS = 1000


@dataclass(frozen=True)
class Hints:
    """What the user has said of a file's form. None leaves the matter to the file."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    #: The names of the columns that were asked for, which show where the header is.
    wanted: tuple[str, ...] = ()
    #: Hand rows on as they arrive, not in large blocks.
    live: bool = False


class Row(NamedTuple):
    #: The last line of the file that it takes up, counting from 1.
    number: int
    cells: list[str]

    @property
    def blank(self) -> bool:
        return not "".join(self.cells).strip()

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""


class Cells(NamedTuple):
    columns: list[pa.Array]
    #: The number by which the user would find each row.
    rows: Sequence[int]
    blank_rows: int = 0


class Piece(Protocol):
    """Some consecutive rows. It can be pickled, and the costly part of reading them is left to `cells`."""

    def cells(self, columns: Sequence[int]) -> Cells: ...


@dataclass(frozen=True)
class Lines:
    """A piece of a text format."""

    first_line: int
    text: str
    lines: int

    def halves(self) -> tuple[Self, Self]:
        count = self.lines // 2
        rest = self.text.split("\n", count)[-1]
        first = replace(self, text=self.text[: -len(rest)], lines=count)
        return first, replace(self, first_line=self.first_line + count, text=rest, lines=self.lines - count)


class RowError(Exception):
    """A problem at a row of a piece, which does not know its file's name."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row, self.problem = row, problem


@dataclass(frozen=True)
class Table:
    names: list[str]
    #: The leading cells of a column, as text.
    head: Callable[[int], list[str]]
    #: The rows, given the columns that will be read.
    pieces: Callable[[Sequence[int]], Iterator[Piece]]
    delimiter: str | None = None
    #: How many rows of titles were passed over.
    title_rows: int = 0
    remarks: list[str] = field(default_factory=list)
