"""Parquet, a few row groups at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from . import arrow
from .table import HEAD_ROWS, Cells, Piece, Table

PIECE_CELLS = 1 << 20


def open_parquet(content: Path | bytes) -> Table:
    # Given a name, PyArrow would take one that looks like an address for a remote store.
    handle = pa.OSFile(str(content)) if isinstance(content, Path) else pa.BufferReader(content)
    file = pq.ParquetFile(handle, buffer_size=1 << 20, pre_buffer=False)
    schema = file.schema_arrow

    def batches(size: int, groups: Sequence[int] | None, names: list[str]) -> Iterator[pa.RecordBatch]:
        return file.iter_batches(size, groups, names, use_threads=False)

    def head(column: int) -> list[str]:
        kind = schema.types[column]
        kind = kind.value_type if pa.types.is_dictionary(kind) else kind
        if not file.metadata.num_rows or not (arrow.is_number(kind) or arrow.is_text(kind)):
            return []
        cells = next(batches(HEAD_ROWS, None, [schema.names[column]])).column(0).to_pylist()
        return ["" if cell is None else str(cell) for cell in cells]

    def pieces(columns: Sequence[int]) -> Iterator[Piece]:
        names = [schema.names[column] for column in columns]
        size = max(PIECE_CELLS // len(names), 1)
        for groups, rows in _runs(file.metadata, size):
            if isinstance(content, Path) and len(rows) <= 4 * size:
                yield _RowGroups(content.resolve(), file.metadata, groups, names, rows)
                continue
            # A row group may hold the whole file, and then only a stream keeps the memory small.
            for batch in batches(size, groups, names):
                yield _Batch(Cells([batch.column(name) for name in names], rows[: len(batch)]))
                rows = rows[len(batch) :]

    return Table(schema.names, head, pieces)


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
class _RowGroups:
    path: Path
    metadata: pq.FileMetaData
    groups: list[int]
    names: list[str]
    rows: range

    def cells(self, columns: Sequence[int]) -> Cells:
        with pa.OSFile(str(self.path)) as handle:
            # Labels repeat, so reading them as a dictionary saves most of the work.
            file = pq.ParquetFile(handle, metadata=self.metadata, read_dictionary=self._texts(), pre_buffer=False)
            table = file.read_row_groups(self.groups, self.names, use_threads=False)
        return Cells(arrow.columns_of(table, self.names), self.rows)

    def _texts(self) -> list[str]:
        schema = self.metadata.schema.to_arrow_schema()
        return [name for name in self.names if arrow.is_text(schema.field(name).type)]


@dataclass(frozen=True)
class _Batch:
    read: Cells

    def cells(self, columns: Sequence[int]) -> Cells:
        return self.read
