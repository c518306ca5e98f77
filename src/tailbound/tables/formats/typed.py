"""What Parquet, Feather and data frames share: Arrow's types, as the few that the other modules know."""

import bisect
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .. import arrow
from ..part import HEAD_ROWS, Cells, Piece, is_mixed

#: A column's name, and then the names of the fields that lead to a nested value.
Path = tuple[str, ...]
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_PERIOD_UNITS = {"M": "M", "D": "D", "h": "h", "min": "m", "s": "s", "Y-DEC": "Y", "A-DEC": "Y"}


def leaves(fields: Iterable[pa.Field], above: Path = ()) -> Iterator[tuple[Path, pa.Field]]:
    for field in fields:
        if pa.types.is_struct(field.type):
            yield from leaves(field.type, (*above, field.name))
        else:
            yield (*above, field.name), field


def duration_notes(fields: Iterable[pa.Field]) -> list[str]:
    durations = (each for each in fields if pa.types.is_duration(each.type) or pa.types.is_interval(each.type))
    return [f"The durations in {each.name!r} are in seconds." for each in durations]


def leaf(table: pa.Table, path: Path, field: pa.Field) -> pa.Array:
    cells = arrow.whole(table.column(path[0]))
    cells = pc.struct_field(cells, list(path[1:])) if path[1:] else cells
    if pa.types.is_interval(field.type) and pa.types.is_fixed_size_binary(cells.type):
        return _parquet_intervals(cells)
    return plain(cells, field.metadata or {})


def _parquet_intervals(cells: pa.Array) -> pa.Array:
    """Arrow leaves them as Parquet stores them: months, days and milliseconds, in four bytes each."""
    stored = np.frombuffer(cells.buffers()[1], "<u4", 3 * (cells.offset + len(cells))).reshape(-1, 3)[cells.offset :]
    parts = np.empty(len(cells), arrow.INTERVAL)
    months, days, milliseconds = stored.astype(np.int64).T
    parts["months"], parts["days"], parts["nanoseconds"] = months, days, milliseconds * 10**6
    intervals = pa.Array.from_buffers(pa.month_day_nano_interval(), len(cells), [None, pa.py_buffer(parts.tobytes())])
    return arrow.nullify(intervals, arrow.to_mask(cells.is_null()))


def plain(cells: pa.Array, metadata: dict[bytes, bytes]) -> pa.Array:
    """`metadata` tells an extension type that only pandas would have registered."""
    kind = cells.type
    if getattr(kind, "extension_name", None) == "pandas.period":
        return _periods(cells.storage, kind.freq)
    if getattr(kind, "extension_name", None) == "pandas.interval":
        return _intervals(cells.storage, kind.closed)
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        return _periods(cells, json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    if pa.types.is_dictionary(kind):
        return pa.DictionaryArray.from_arrays(cells.indices, plain(cells.dictionary, {}), safe=False)
    if pa.types.is_duration(kind):
        seconds = arrow.to_numpy(cells.cast(pa.int64()), np.float64, np.nan) / _PER_SECOND[kind.unit]
        return arrow.from_numpy(seconds, np.isnan(seconds))
    if pa.types.is_string_view(kind):
        return cells.cast(arrow.TEXT)
    return cells.cast(pa.float32()) if pa.types.is_float16(kind) else cells


def _intervals(ends: pa.StructArray, closed: str) -> pa.Array:
    """The bins of `pandas.cut`, spelt as pandas spells them."""
    left, right = (end.cast(pa.string()) for end in ends.flatten())
    opening, closing = "[" if closed in ("left", "both") else "(", "]" if closed in ("right", "both") else ")"
    return pc.binary_join_element_wise(opening, left, ", ", right, closing, "")


def _periods(ordinals: pa.Array, frequency: str) -> pa.Array:
    """Pandas counts periods from 1970. Those that NumPy has no name for keep their counts."""
    encoded = ordinals.dictionary_encode()
    counts = encoded.dictionary.to_pylist()
    if frequency in _PERIOD_UNITS:
        texts = [str(np.datetime64(count, _PERIOD_UNITS[frequency])) for count in counts]  # type: ignore[call-overload]
    elif frequency == "Q-DEC":
        texts = [f"{1970 + count // 4}Q{count % 4 + 1}" for count in counts]
    else:
        texts = [f"{frequency} period {count}" for count in counts]
    return pa.DictionaryArray.from_arrays(encoded.indices, arrow.from_texts(texts))


def head_of(cells: pa.Array) -> list[Any]:
    cells = arrow.decoded(cells[:HEAD_ROWS])
    if is_mixed(cells):
        pairs = zip(cells.field("text").to_pylist(), cells.field("typed").to_pylist(), strict=True)
        return [json.loads(text) if typed else text for text, typed in pairs]
    if pa.types.is_interval(cells.type):
        return [each and 86_400 * each.days + each.nanoseconds / 1e9 for each in cells.to_pylist()]
    # Only numbers and text are looked at, and Python has no type for some of the others.
    is_plain = arrow.is_number(cells.type) or arrow.is_text(cells.type)
    return cells.to_pylist() if is_plain else [cells.type] * len(cells)


@dataclass(frozen=True)
class Arrays(Piece):
    """Rows that have been read already."""

    columns: dict[int, pa.Array]
    rows: range

    @property
    def size(self) -> int:
        return len(self.rows)

    def read(self, columns: Sequence[int]) -> Cells:
        return Cells([self.columns[column] for column in columns])

    def row_number(self, index: int) -> int:
        return self.rows[index]

    def before(self, row: int) -> "Arrays":
        count = bisect.bisect_left(self.rows, row)
        return Arrays({at: each[:count] for at, each in self.columns.items()}, self.rows[:count])

    def __reduce__(self) -> tuple[Any, ...]:
        # A slice would be sent with the whole of its array.
        return Arrays, ({at: pa.concat_arrays([each]) for at, each in self.columns.items()}, self.rows)
