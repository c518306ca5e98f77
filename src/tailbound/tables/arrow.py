"""Between Arrow, NumPy and lists. PyArrow's own converters import pandas if it is installed, which is slow."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Indices = NDArray[np.integer[Any]]
TEXT = pa.large_string()
#: How Arrow stores an interval.
INTERVAL = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])


def to_numpy(array: pa.Array, dtype: type, null: float = 0) -> NDArray[Any]:
    """A read-only view where that is possible, with `null` for each null."""
    array = array.cast(pa.from_numpy_dtype(dtype), safe=False)
    if not len(array):
        return np.zeros(0, dtype)
    values: NDArray[Any] = np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]
    return np.where(to_mask(array.is_null()), null, values) if array.null_count else values


def to_mask(array: pa.Array) -> Mask:
    return to_numpy(array, np.uint8).astype(bool)


def _bits(mask: Mask) -> pa.Buffer:
    return pa.py_buffer(np.packbits(mask, bitorder="little"))


def from_numpy(values: NDArray[Any], null: Mask | None = None) -> pa.Array:
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    validity = _bits(~null) if null is not None and null.any() else None
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def from_bytes(data: bytes, offsets: Indices | list[int]) -> pa.Array:
    """The UTF-8 texts between each offset and the next."""
    buffers = [None, pa.py_buffer(np.asarray(offsets, np.int64)), pa.py_buffer(data)]
    return pa.Array.from_buffers(TEXT, len(offsets) - 1, buffers)


def from_texts(texts: Sequence[str]) -> pa.Array:
    if (joined := "".join(texts)).isascii():
        return from_bytes(joined.encode(), np.cumsum([0, *map(len, texts)], dtype=np.int64))
    encoded = [text.encode(errors="backslashreplace") for text in texts]
    return from_bytes(b"".join(encoded), np.cumsum([0, *map(len, encoded)], dtype=np.int64))


def take(array: pa.Array, indices: Indices) -> pa.Array:
    return array.take(from_numpy(indices))


def replace(array: pa.Array, where: Mask, others: pa.Array) -> pa.Array:
    """`array` with the values of `others`, in order, at the places that `where` marks."""
    return pc.replace_with_mask(array, from_numpy(where), others) if where.any() else array


def nullify(array: pa.Array, where: Mask) -> pa.Array:
    return pc.if_else(from_numpy(where), pa.nulls(len(array), array.type), array) if where.any() else array


def whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def decoded(array: pa.Array) -> pa.Array:
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array


def lengths(texts: pa.Array) -> Indices:
    return to_numpy(pc.binary_length(texts), np.int64)


def matches(texts: pa.Array, pattern: str) -> Mask:
    """Which texts match as a whole."""
    return to_mask(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def is_number(kind: pa.DataType) -> bool:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean, pa.types.is_null)
    return any(test(kind) for test in tests)


def recut(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.Table]:
    """The same rows, `size` at a time, however they were cut."""
    waiting: list[pa.RecordBatch] = []
    count = 0
    for batch in batches:
        waiting.append(batch)
        count += len(batch)
        while count >= size:
            table = pa.Table.from_batches(waiting)
            yield table[:size]
            waiting, count = table[size:].to_batches(), count - size
    if count:
        yield pa.Table.from_batches(waiting)
