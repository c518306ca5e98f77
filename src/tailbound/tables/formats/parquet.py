"""Parquet, a few row groups at a time.

Arrow reads it, since it hands over labels as a dictionary and knows the types that frames write, such as durations.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from .. import arrow, part
from ..part import HEAD_ROWS, Cells, Part, Piece
from ..sources import File, reading
from . import typed

Leaf = tuple[typed.Path, pa.Field]
_WIDE, _MOST_OPENINGS = 64, 16


def _open(path: Path, metadata: pq.FileMetaData | None = None, labels: Sequence[str] = ()) -> pq.ParquetFile:
    # Given a name, PyArrow would take one that looks like an address for a remote store.
    handle = pa.OSFile(str(path))
    return pq.ParquetFile(handle, metadata=metadata, read_dictionary=labels, buffer_size=1 << 16, pre_buffer=False)


def _labels(metadata: pq.FileMetaData, groups: Sequence[int], leaves: Sequence[Leaf]) -> list[str]:
    """The columns of text to read as dictionaries. Arrow cannot do that from the delta encodings."""
    texts = {path[0] for path, field in leaves if len(path) == 1 and arrow.is_text(field.type)}
    places = {
        at: name for at in range(metadata.num_columns) if texts and (name := metadata.schema.column(at).path) in texts
    }
    return [
        name
        for at, name in places.items()
        if not any("DELTA" in each for group in groups for each in metadata.row_group(group).column(at).encodings)
    ]


def _leaves(file: pq.ParquetFile) -> list[Leaf]:
    intervals = {column.path for column in file.schema if column.converted_type == "INTERVAL"}
    return [
        (path, field.with_type(pa.month_day_nano_interval()) if ".".join(path) in intervals else field)
        for path, field in typed.leaves(file.schema_arrow)
    ]


def _names(leaves: Sequence[Leaf]) -> list[str]:
    return list(dict.fromkeys(path[0] for path, _ in leaves))


def open_parquet(source: File) -> Part:
    path = source.plain_path()
    with _open(path) as file:
        metadata, leaves = file.metadata, _leaves(file)

    def batches(size: int, groups: Sequence[int] | None, columns: Sequence[int]) -> Iterator[dict[int, pa.Array]]:
        chosen = [leaves[column] for column in columns]
        labels = [] if groups is None else _labels(metadata, groups, chosen)
        with reading(source.name), _open(path, metadata, labels) as file:
            for batch in file.iter_batches(size, groups, _names(chosen), use_threads=False):
                table = pa.Table.from_batches([batch])
                yield {column: typed.leaf(table, *leaves[column]) for column in columns}

    heads: dict[int, pa.Array] = {}

    def head(column: int) -> list[object]:
        if column not in heads and metadata.num_rows:
            # In a wide table, each opening costs as much as many columns do; but each column takes about 2 MB.
            is_wide = len(leaves) > _WIDE and len(heads) > _WIDE // 2
            size = min(HEAD_ROWS, max(part.PIECE_CELLS // len(leaves), 20)) if is_wide else HEAD_ROWS
            width = max(_WIDE, len(leaves) // _MOST_OPENINGS) if is_wide else 1
            heads.update(next(batches(size, None, range(column, min(column + width, len(leaves))))) | heads)
        return typed.head_of(heads[column]) if metadata.num_rows else []

    def pieces(columns: Sequence[int]) -> Iterator[Piece]:
        # Of a few columns, a whole row group is the quickest piece. Of many, it would take too much memory.
        cells = part.PIECE_CELLS if len(columns) > _WIDE else 4 * part.PIECE_CELLS
        size = max(min(cells // len(columns), part.PIECE_CELLS), 1)
        for groups, rows in _runs(metadata, size):
            if source.is_plain and len(rows) <= 2 * size:
                yield _RowGroups(path, metadata, groups, {column: leaves[column] for column in columns}, rows)
                continue
            # A row group may hold the whole file, and then only a stream keeps the memory small.
            for batch in batches(size, groups, columns):
                count = len(batch[columns[0]])
                yield typed.Arrays(batch, rows[:count])
                rows = rows[count:]

    notes = typed.duration_notes(field for _, field in leaves)
    return Part(source.name, [".".join(path) for path, _ in leaves], head, pieces, notes, row_count=metadata.num_rows)


def _runs(metadata: pq.FileMetaData, size: int) -> Iterator[tuple[list[int], range]]:
    """Runs of row groups with about `size` rows or more, and the numbers of those rows."""
    groups: list[int] = []
    start = stop = 1
    for group in range(metadata.num_row_groups):
        if count := metadata.row_group(group).num_rows:
            groups.append(group)
            stop += count
        if groups and (2 * (stop - start) >= size or group == metadata.num_row_groups - 1):
            yield groups, range(start, stop)
            groups, start = [], stop


@dataclass(frozen=True)
class _RowGroups(Piece):
    path: Path
    metadata: pq.FileMetaData
    groups: list[int]
    leaves: dict[int, Leaf]
    rows: range

    @property
    def size(self) -> int:
        return len(self.rows)

    def read(self, columns: Sequence[int]) -> Cells:
        chosen = [self.leaves[column] for column in columns]
        with _open(self.path, self.metadata, _labels(self.metadata, self.groups, chosen)) as file:
            table = file.read_row_groups(self.groups, _names(chosen), use_threads=False)
        return Cells([typed.leaf(table, *each) for each in chosen])

    def before(self, row: int) -> Piece:
        columns = list(self.leaves)
        return typed.Arrays(dict(zip(columns, self.read(columns).columns, strict=True)), self.rows).before(row)

    def row_number(self, index: int) -> int:
        return self.rows[index]
