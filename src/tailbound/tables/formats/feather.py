"""Feather and Arrow's stream format. A stream from Python, or a query's result, is kept in the same form."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from .. import arrow, engine, part
from ..part import HEAD_ROWS, Part, Piece
from . import typed


def _batches(path: Path) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    handle = pa.OSFile(str(path))
    if handle.read_at(6, 0) != b"ARROW1":
        handle.seek(0)
        stream = pa.ipc.open_stream(handle)
        return stream.schema, iter(stream)
    file = pa.ipc.open_file(handle)
    return file.schema, map(file.get_batch, range(file.num_record_batches))


def open_feather(path: Path, name: str, keep_alive: Any = None) -> Part:
    schema, batches = _batches(path)
    leaves = list(typed.leaves(schema))
    first = next(arrow.recut(batches, HEAD_ROWS), None)

    def head(column: int) -> list[Any]:
        return [] if first is None else typed.head_of(typed.leaf(first, *leaves[column]))

    def pieces(columns: Sequence[int], _: Any = keep_alive) -> Iterator[Piece]:
        names, row = list({leaves[column][0][0] for column in columns}), 1
        chosen = (batch.select(names) for batch in _batches(path)[1])
        for table in arrow.recut(chosen, max(part.PIECE_CELLS // len(columns), 1)):
            yield typed.Arrays({at: typed.leaf(table, *leaves[at]) for at in columns}, range(row, row + len(table)))
            row += len(table)

    notes = typed.duration_notes(field for _, field in leaves)
    return Part(name, [".".join(path) for path, _ in leaves], head, pieces, notes)


def open_stream(stream: pa.RecordBatchReader, name: str) -> Part:
    """A stream can be read only once, and may not fit in memory."""
    copy = tempfile.NamedTemporaryFile(dir=engine.scratch_folder())  # noqa: SIM115
    with pa.ipc.new_stream(copy, stream.schema) as writer:
        for batch in stream:
            writer.write_batch(batch)
    copy.flush()
    return open_feather(Path(copy.name), name, copy)
