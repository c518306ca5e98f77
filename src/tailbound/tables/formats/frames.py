"""Tables in memory: pandas, Polars, Arrow, DuckDB relations, dicts of columns, lists of records, and bare arrays."""

import datetime
import json
import numbers
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from ...core import checks
from ...core.errors import TailboundError
from .. import arrow, engine, part
from ..names import unnamed
from ..part import Part, Piece, mixed
from . import typed
from .feather import open_stream
from .json_lines import flattened

_KINDS = "a path, a data frame, an Arrow table, a DuckDB relation or a dict of columns"


def open_frame(source: Any, name: str = "the table") -> Part:
    library = type(source).__module__.partition(".")[0].lstrip("_")
    if library == "polars":
        source = source.to_frame() if type(source).__name__ == "Series" else source
        source = source.lazy().collect().to_arrow()
    if library == "duckdb" and hasattr(source, "__arrow_c_stream__"):
        try:
            with engine.failures():
                return open_stream(engine.stream(source), name)
        except engine.QueryFailed as failure:
            raise TailboundError(f"Cannot read {name}: {failure}.") from None
    if isinstance(source, pa.RecordBatchReader):
        return open_stream(source, name)
    columns = _columns_of(source, library)
    if len(counts := {len(cells) for _, cells in columns}) != 1:
        sizes = ", ".join(f"{key!r} has {len(cells):,}" for key, cells in columns[:20]) or "it has none"
        raise TailboundError(f"The columns of {name} must have the same number of rows, but {sizes}.")
    count = counts.pop()
    columns = [each for key, cells in columns for each in _unnested(key, cells)]

    @cache
    def cells_of(column: int) -> pa.Array:
        return _to_arrow(columns[column][1])

    def pieces(chosen: Sequence[int]) -> Iterator[Piece]:
        size = max(part.PIECE_CELLS // len(chosen), 1)
        for start in range(0, count, size):
            cells = {column: cells_of(column)[start : start + size] for column in chosen}
            yield typed.Arrays(cells, range(start + 1, min(start + size, count) + 1))

    durations = (
        key
        for key, cells in columns
        if str(getattr(cells, "dtype", getattr(cells, "type", ""))).startswith(("timedelta", "duration"))
    )
    notes = typed.duration_notes(pa.field(key, pa.duration("s")) for key in durations)
    return Part(
        name,
        [key for key, _ in columns],
        lambda column: typed.head_of(cells_of(column)),
        pieces,
        notes,
        row_count=count,
    )


def _columns_of(source: Any, library: str) -> list[tuple[str, Any]]:
    if library == "pandas" and hasattr(source, "index"):
        frame = source.to_frame(source.name or unnamed(0)) if source.ndim == 1 else source
        # An index with a name is a column, as it is in a file that pandas writes.
        levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
        index = [(str(level), frame.index.get_level_values(level).to_series()) for level in levels]
        return index + [
            (".".join(map(str, key)) if isinstance(key, tuple) else str(key), cells) for key, cells in frame.items()
        ]
    if isinstance(source, Mapping):
        for key, cells in source.items():
            if (
                isinstance(cells, str | bytes | Mapping)
                or not hasattr(cells, "__len__")
                or getattr(cells, "ndim", 1) != 1
            ):
                checks.refuse(f"The column {key!r}", cells, "a list or an array with one cell for each row")
        return [(str(key), cells) for key, cells in source.items()]
    if isinstance(source, list | tuple) and source and all(isinstance(row, Mapping) for row in source):
        return [
            (str(key), [row.get(key) for row in source]) for key in dict.fromkeys(key for row in source for key in row)
        ]
    if isinstance(source, pa.Array | pa.ChunkedArray | list | tuple | range):
        return [(unnamed(0), source)]
    if isinstance(source, np.ndarray) and source.dtype.names and source.ndim == 1:
        return [(key, source[key]) for key in source.dtype.names]
    if isinstance(source, np.ndarray) and source.ndim in (1, 2):
        return [(unnamed(column), cells) for column, cells in enumerate(source.T if source.ndim == 2 else [source])]
    if not hasattr(source, "__arrow_c_stream__"):
        checks.refuse("The source", type(source).__name__, _KINDS)
    table = pa.RecordBatchReader.from_stream(source).read_all()
    return list(zip(table.column_names, table.columns, strict=True))


def _unnested(key: str, cells: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        if pa.types.is_struct(cells.type):
            for field, inner in zip(cells.type, cells.flatten(), strict=True):
                yield from _unnested(f"{key}.{field.name}", inner)
            return
    elif getattr(cells, "dtype", object) == object and isinstance(next((c for c in cells if c is not None), 0), dict):  # noqa: E721
        records = [dict(flattened(cell)) if isinstance(cell, dict) else {} for cell in cells]
        for path in dict.fromkeys(path for record in records for path in record):
            yield ".".join((key, *path)), [record.get(path) for record in records]
        return
    yield key, cells


def _to_arrow(cells: Any) -> pa.Array:
    if type(cells) is np.ndarray and cells.dtype.kind in "biuf" and cells.dtype.isnative and cells.itemsize <= 8:
        cells = arrow.from_numpy(cells)
    elif hasattr(cells, "to_arrow"):
        cells = cells.to_arrow()
    elif not isinstance(cells, pa.Array | pa.ChunkedArray):
        try:
            cells = pa.array(cells, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError):
            return from_objects(list(cells))
    return typed.plain(arrow.whole(cells) if isinstance(cells, pa.ChunkedArray) else cells, {})


def from_objects(cells: Sequence[Any]) -> pa.Array:
    """Python's values, of any mixture of types."""
    values = [as_cell(cell) for cell in cells]
    is_typed = np.array([not isinstance(value, str) for value in values], bool)
    texts = arrow.from_texts([value if isinstance(value, str) else json.dumps(value) for value in values])
    is_null = np.array([value is None for value in values], bool)
    return mixed(arrow.nullify(texts, is_null), arrow.from_numpy(is_typed & ~is_null))


def as_cell(value: Any) -> str | float | None:
    """A value as text, a number or nothing."""
    if value is None or type(value) in (str, int, bool):
        return value
    if type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if isinstance(value, np.bool_ | np.integer):
        return value.item()
    if isinstance(value, numbers.Real | Decimal):
        return float(value) if value == value else None
    if isinstance(value, datetime.timedelta) and value.days >= 0:
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".removesuffix(".000000")
    return str(value).removesuffix(" 00:00:00")
