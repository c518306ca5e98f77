"""Identifiers as 64-bit hashes, the same in every run. DuckDB has a hash too, but takes long to start."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .. import arrow

Hashes = NDArray[np.uint64]
# Enough rows to be quick, and few enough to stay in the cache.
_RUN = 1 << 13


def hashes(key: pa.Array) -> Hashes:
    """A hash of each identifier, the same whether a whole number came as text or not; 0 for null."""
    if not arrow.is_text(key.type):
        mixed = _mixed(arrow.to_numpy(key, np.int64).view(np.uint64))
    else:
        mixed = np.empty(len(key), np.uint64)
        for start in range(0, len(key), _RUN):
            mixed[start : start + _RUN] = _text_hashes(key[start : start + _RUN].cast(arrow.TEXT))
        if len(places := np.flatnonzero(arrow.matches(key, r"0|-?[1-9][0-9]{0,18}"))):
            fits = np.abs(arrow.to_numpy(arrow.take(key, places), np.float64)) < 2.0**63
            mixed[places[fits]] = hashes(arrow.take(key, places[fits]).cast(pa.int64()))
    return np.where(arrow.to_mask(key.is_null()), np.uint64(0), mixed) if key.null_count else mixed


def _mixed(words: Hashes) -> Hashes:
    """The finaliser of SplitMix64, which gives each word its own hash."""
    words = words + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words ^= words >> np.uint64(shift)
        words *= np.uint64(factor)
    return words ^ (words >> np.uint64(31))


def _text_hashes(texts: pa.Array) -> Hashes:
    """Each text is cut into words of 8 bytes. Each word is hashed with the count of bytes left, and those are added."""
    offsets = np.frombuffer(texts.buffers()[1], np.int64)[texts.offset : texts.offset + len(texts) + 1]
    data = texts.buffers()[2][offsets[0] : offsets[-1]].to_pybytes() + bytes(8)
    offsets = offsets - offsets[0]
    word_at = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    counts = np.diff(offsets) // 8 + 1
    firsts = counts.cumsum() - counts
    starts = np.repeat(offsets[:-1] - 8 * firsts, counts) + 8 * np.arange(counts.sum())
    bytes_left = (np.repeat(offsets[1:], counts) - starts).astype(np.uint64)
    words = word_at[starts]
    last = firsts + counts - 1
    words[last] &= (np.uint64(1) << np.uint64(8) * bytes_left[last]) - np.uint64(1)
    return np.add.reduceat(_mixed(words ^ _mixed(bytes_left)), firsts)
