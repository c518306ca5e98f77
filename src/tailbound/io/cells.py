"""A column of cells as numbers or as labels. A cell that is neither is reported, never guessed at."""

import contextlib
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..core.arrays import Floats
from . import arrow, spelling
from .table import RowError

_PADDING = " \t\n\r\0\xa0\u202f\u3000\ufeff"


def to_numbers(cells: pa.Array, rows: Sequence[int], name: str, mark: str | None) -> Floats:
    """The values, with NaN for each missing one. With no decimal `mark`, only plain numbers pass."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if arrow.is_text(cells.type):
        cells = _parsed(cells, rows, name, mark)
    elif not arrow.is_number(cells.type):
        raise RowError(rows[0], f"{name!r} holds {cells.type}, not numbers. Convert it, or choose another --column.")
    return arrow.to_numpy(cells, np.float64, np.nan)


def _parsed(cells: pa.Array, rows: Sequence[int], name: str, mark: str | None) -> pa.Array:
    if mark != ",":
        with contextlib.suppress(pa.ArrowInvalid):
            return cells.cast(pa.float64())
    texts = pc.utf8_trim(cells.cast(pa.large_string()), _PADDING)
    pattern = spelling.PLAIN if mark is None else spelling.WITH_MARK[mark]
    is_number = _matches(texts, pattern)
    others = np.flatnonzero(~is_number & ~arrow.to_mask(texts.is_null()))
    if len(others):
        known = _matches(arrow.take(texts, others), f"{spelling.MISSING}|{spelling.TRUTH}")
        if not known.all():
            index = int(others[known.argmin()])
            problem = _why_not_a_number(texts[index].as_py(), name, mark)
            may_be_header = index == 0 and 1 < rows[0] < 50 and not spelling.is_quantity(texts[0].as_py())
            raise RowError(rows[index], problem + " If the header is lower down, give --header-row." * may_be_header)
        for word, number in ((spelling.MISSING, "nan"), ("(?i:true)", "1"), ("(?i:false)", "0")):
            texts = pc.replace_substring_regex(texts, f"^{word}$", number, max_replacements=1)
    if mark is not None:
        for separator in spelling.GROUPING[mark]:
            texts = pc.replace_substring(texts, separator, "")
        texts = pc.replace_substring(texts, mark, ".")
    return texts.cast(pa.float64())


def _matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return arrow.to_mask(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def _why_not_a_number(text: str, name: str, mark: str | None) -> str:
    if not any(re.fullmatch(pattern, text) for pattern in spelling.WITH_MARK.values()):
        remedy = "which is not a finite number. Correct it, or remove the row."
    elif mark is None:
        remedy = "which may have a decimal comma or a thousands separator. Give the decimal mark: --decimal , or ."
    else:
        remedy = f"but the column's decimal mark is {mark!r}. Write every number in one way."
    return f"{name!r} is {text!r:.80}, {remedy}"


def to_labels(cells: pa.Array, rows: Sequence[int], name: str) -> tuple[NDArray[np.int32], pa.Array]:
    """For each row its place in an array of distinct labels, or -1 if it has none; and that array.

    Labels that differ only in padding, or in how their accents are stored, are the same label.
    """
    if pa.types.is_nested(cells.type):
        raise RowError(rows[0], f"{name!r} holds {cells.type}, which cannot name a group. Choose another column.")
    if not pa.types.is_dictionary(cells.type):
        cells = (cells.cast(pa.string()) if pa.types.is_null(cells.type) else cells).dictionary_encode()
    spellings = cells.dictionary
    absent = arrow.to_mask(spellings.is_null(nan_is_null=True))
    texts = pc.utf8_normalize(pc.utf8_trim(_as_text(spellings), _PADDING), "NFD")
    absent |= arrow.to_numpy(pc.binary_length(texts), np.int64) == 0
    labels = texts.dictionary_encode()
    places = np.append(np.where(absent, -1, arrow.to_numpy(labels.indices, np.int32)), -1).astype(np.int32)
    return places[arrow.to_numpy(cells.indices, np.int32, -1)], labels.dictionary


def _as_text(labels: pa.Array) -> pa.Array:
    try:
        return labels.cast(pa.large_string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        # Binary identifiers, such as UUIDs.
        return arrow.from_texts([str(label) for label in labels.to_pylist()])
