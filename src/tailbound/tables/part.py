"""What every format is turned into: named columns, in pieces that can be read side by side."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from ..core.errors import AssumptionViolated, Remedy, TailboundError
from .layout import Layout
from .options import Hints as Hints

#: How many leading rows decide where the header is, which columns hold numbers, and how those are written.
HEAD_ROWS = 1000
#: About how many cells are read at a time.
PIECE_CELLS = 1 << 20
MOST_COLUMNS = 50_000


def name_key(name: str) -> str:
    """What two spellings of one column's name have in common. NumPy puts # before the first."""
    return re.sub(r"^#(?=.)|[\s_\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name).casefold())


class Cells(NamedTuple):
    """Columns of text, of one Arrow type, or of both (see `mixed`)."""

    columns: list[pa.Array]
    blank_rows: int = 0
    comments: int = 0


def mixed(texts: pa.Array, typed: pa.Array) -> pa.Array:
    """A column whose cells each have their own type. Those that `typed` marks are numbers, written as Python would."""
    return pa.StructArray.from_arrays([texts, typed], ["text", "typed"])


def is_mixed(cells: pa.Array) -> bool:
    return pa.types.is_struct(cells.type) and cells.type.names == ["text", "typed"]


class Piece(ABC):
    """Some consecutive rows. It can be pickled, and the costly part of reading them is left to `read`."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of rows; or in text, of lines."""

    @abstractmethod
    def read(self, columns: Sequence[int]) -> Cells: ...

    @abstractmethod
    def row_number(self, index: int) -> int:
        """The number by which the user would find a row. It may take a second read, so it is for errors only."""

    @abstractmethod
    def before(self, row: int) -> "Piece":
        """The rows that come before the one with this number."""

    def mentions(self, word: str) -> bool:
        """Whether the word is known to occur, without reading the cells."""
        return False


@dataclass
class Part:
    """One file or frame."""

    name: str
    names: list[str]
    #: The leading cells of a column: a str for text, None for nothing, and otherwise a value of the cell's own type.
    head: Callable[[int], list[Any]]
    #: The rows, given every column that may be read.
    pieces: Callable[[Sequence[int]], Iterator[Piece]]
    notes: list[str] = field(default_factory=list)
    delimiter: str | None = None
    #: Where each row names its own columns: adds those of later rows to `names`, given one that is missed.
    find_more_names: Callable[[str], None] = lambda wanted: None
    layout: Layout | None = None
    #: The number of rows, where it is known without reading them.
    row_count: int | None = None
    #: Whether a column that begins with numbers or with nothing may go on with text.
    is_loosely_typed: bool = False
    #: Whether any column can be read from a piece, and not only those that `pieces` was given.
    pieces_hold_all_columns: bool = False
    #: The `name_key` of each text that would name a column if the header were elsewhere.
    other_names: frozenset[str] = frozenset()
    #: The columns of a sheet in which one cell spans several rows.
    merged: frozenset[str] = frozenset()
    #: Columns that have the same text in every row: from the names of folders, or of groups of files.
    constants: dict[str, str] = field(default_factory=dict)

    _places: dict[str, list[int]] = field(default_factory=dict)
    _indexed: int = 0

    def named(self, name: str) -> list[int]:
        """The places of the columns that have this name, in any spelling."""
        if self._indexed != len(self.names):
            self._places, self._indexed = {}, len(self.names)
            for place, each in enumerate(self.names):
                self._places.setdefault(name_key(each), []).append(place)
        return self._places.get(name_key(name), [])

    def origin(self, name: str) -> int | str:
        """The place of a column, or the text of its every cell."""
        if name in self.constants:
            return self.constants[name]
        return next(place for place in self.named(name) if self.names[place] == name)

    def leading_cells(self, name: str) -> list[Any]:
        origin = self.origin(name)
        return self.head(origin) if isinstance(origin, int) else [origin]


class NoRows(TailboundError):
    """A table or a group has no rows."""


class CellError(Exception):
    """A problem with the cell at `index` of an array, which does not know where it came from."""

    def __init__(self, index: int, problem: str, *remedies: Remedy) -> None:
        super().__init__(index, problem, *remedies)
        self.index, self.problem, self.remedies = int(index), problem, remedies

    def at(self, source: str, row: int) -> "RowError":
        return row_error(source, row, self.problem, *self.remedies)


class RowError(TailboundError):
    """A problem with the row that the user would find by the number `row`."""

    row = 0


class RowViolation(RowError, AssumptionViolated):
    """A row's value contradicts the assumption."""


class CellViolation(CellError):
    """A cell's value contradicts the assumption."""

    def at(self, source: str, row: int) -> RowError:
        return row_error(source, row, self.problem, kind=RowViolation)


def merged_error(name: str, part: Part, *remedies: Remedy) -> TailboundError:
    problem = f"{name!r} of {part.name} has merged cells, whose one value would count for several rows."
    return TailboundError(problem, Remedy("Unmerge them, and give each row its own value"), *remedies)


def row_error(source: str, row: int, problem: str, *remedies: Remedy, kind: type[RowError] = RowError) -> RowError:
    error = kind(f"{source}, row {row}: {problem}", *remedies)
    error.row = row
    return error
