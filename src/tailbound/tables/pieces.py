"""A part's pieces, marked where they hold its first or last rows."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from .part import Cells, Part, Piece

_ENOUGH_FOR_A_FOOTER = 10_000


def placed(part: Part, columns: Sequence[int], is_endless: bool = False) -> Iterator[tuple[Piece, bool, bool]]:
    """Each piece, whether it is the first, and whether it is the last."""
    waiting: deque[Piece] = deque()
    is_first = True
    for piece in part.pieces(columns):
        waiting.append(piece)
        if is_endless or len(waiting) > 2:
            yield waiting.popleft(), is_first, False
            is_first = False
    if len(waiting) == 2 and waiting[1].size >= _ENOUGH_FOR_A_FOOTER:
        yield waiting.popleft(), is_first, False
        is_first = False
    if waiting:
        yield _Joined(waiting[0], waiting[1], columns) if len(waiting) == 2 else waiting[0], is_first, True


@dataclass(frozen=True)
class _Joined(Piece):
    """The last two pieces as one, so that a footer is seen whole where the last is short."""

    first: Piece
    second: Piece
    columns: Sequence[int]

    @property
    def size(self) -> int:
        return self.first.size + self.second.size

    def read(self, columns: Sequence[int]) -> Cells:
        first, second = self.first.read(columns), self.second.read(columns)
        pairs = zip(first.columns, second.columns, strict=True)
        joined = [pa.concat_arrays([a, b.cast(a.type)]) if len(a) else b for a, b in pairs]
        return Cells(joined, first.blank_rows + second.blank_rows, first.comments + second.comments)

    def row_number(self, index: int) -> int:
        count = len(self.first.read(self.columns[:1]).columns[0])
        return self.first.row_number(index) if index < count else self.second.row_number(index - count)

    def before(self, row: int) -> Piece:
        return _Joined(self.first.before(row), self.second.before(row), self.columns)
