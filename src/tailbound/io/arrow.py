"""Between Arrow, NumPy and lists. PyArrow's own converters import pandas if it is installed, which is slow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


def to_numpy(array: pa.Array, dtype: type, null: float = 0) -> NDArray[Any]:
    """A read-only view where that is possible, with `null` for each null."""
    array = array.cast(pa.from_numpy_dtype(dtype), safe=False)
    if not len(array):
        return np.zeros(0, dtype)
    values: NDArray[Any] = np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]
    return np.where(to_mask(array.is_null()), null, values) if array.null_count else values


def to_mask(array: pa.Array) -> NDArray[np.bool_]:
    return to_numpy(array, np.uint8).astype(bool)


def take(array: pa.Array, indices: NDArray[Any]) -> pa.Array:
    positions = pa.py_buffer(np.ascontiguousarray(indices, np.int64))
    return array.take(pa.Array.from_buffers(pa.int64(), len(indices), [None, positions]))


def from_texts(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="backslashreplace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def columns_of(table: pa.Table, names: Sequence[str]) -> list[pa.Array]:
    columns = [table.column(name) for name in names]
    return [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in columns]


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)


def is_number(kind: pa.DataType) -> bool:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean, pa.types.is_null)
    return any(test(kind) for test in tests)


def has_blank(texts: pa.Array) -> bool:
    return bool(pc.min(pc.binary_length(texts)).as_py() == 0 or pc.any(pc.ascii_is_space(texts)).as_py())


def first_containing(texts: pa.Array, part: str) -> int | None:
    found = to_mask(pc.match_substring(texts, part))
    return int(found.argmax()) if found.any() else None
