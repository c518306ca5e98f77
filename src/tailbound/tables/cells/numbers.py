"""A column of cells as numbers. A cell that is not one is reported, never guessed at."""

import contextlib
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Floats
from ...core.errors import Remedy
from .. import arrow
from ..part import CellError, is_mixed
from .spelling import (
    DURATION,
    FALSE,
    GROUPING,
    MARK_REMEDIES,
    MISSING,
    PADDING,
    PLAIN,
    PLAIN_SPELLING,
    TRUE,
    WITH_MARK,
    Spelling,
    is_quantity,
)

_GAP = "[ \xa0\u202f]?"


def to_numbers(cells: pa.Array, name: str, spelling: Spelling = PLAIN_SPELLING, lenient: bool = False) -> Floats:
    """The values, with NaN for each missing one. A cell that is a number already is never parsed again.

    If `lenient`, text that is not a number counts as missing.
    """
    cells = arrow.decoded(cells)
    if is_mixed(cells):
        texts, typed = cells.field("text"), arrow.to_mask(cells.field("typed"))
        if spelling.measure and (filled := typed & ~arrow.to_mask(texts.is_null())).any():
            raise _not_a_number(int(filled.argmax()), texts[filled.argmax()].as_py(), name, spelling)
        if typed.all():
            return _parsed(texts, name, PLAIN_SPELLING)
        own = _parsed(arrow.nullify(texts, ~typed), name, PLAIN_SPELLING)
        return np.where(typed, own, _parsed(arrow.nullify(texts, typed), name, spelling, lenient))
    if arrow.is_text(cells.type):
        return _parsed(cells, name, spelling, lenient)
    if pa.types.is_interval(cells.type) or pa.types.is_time(cells.type):
        return _seconds(cells, name)
    if not arrow.is_number(cells.type):
        raise CellError(0, f"{name!r} holds {cells.type}, not numbers.", Remedy("For another column", column=...))
    # Arrow's own conversion of decimals is not rounded correctly: 0.70 would come out above 0.7.
    return _floats(cells.cast(arrow.TEXT) if pa.types.is_decimal(cells.type) else cells)


def _seconds(cells: pa.Array, name: str) -> Floats:
    """The lengths of intervals, or the times since midnight."""
    if pa.types.is_time(cells.type):
        return _floats(cells.cast(pa.time64("ns")).cast(pa.int64())) / 1e9
    parts = np.frombuffer(cells.buffers()[1], arrow.INTERVAL, cells.offset + len(cells))[cells.offset :]
    is_null = arrow.to_mask(cells.is_null())
    if (has_months := (parts["months"] != 0) & ~is_null).any():
        problem = f"{name!r} counts months, which have no fixed length. For 30 days to a month, use epoch({name})."
        raise CellError(int(has_months.argmax()), problem)
    return np.where(is_null, np.nan, 86_400.0 * parts["days"] + parts["nanoseconds"] / 1e9)


def _floats(cells: pa.Array) -> Floats:
    return arrow.to_numpy(cells, np.float64, np.nan)


def _parsed(cells: pa.Array, name: str, spelling: Spelling, lenient: bool = False) -> Floats:
    if spelling.mark != "," and not spelling.measure:
        with contextlib.suppress(pa.ArrowInvalid):
            return _floats(cells)
    texts = pc.utf8_trim(cells.cast(arrow.TEXT), PADDING)
    is_number = arrow.matches(texts, _pattern(spelling))
    values = _converted(arrow.nullify(texts, ~is_number), spelling)
    others = np.flatnonzero(~is_number & ~arrow.to_mask(texts.is_null()))
    if not len(others):
        return values
    words = arrow.take(texts, others)
    true, false = (TRUE, FALSE) if spelling.is_yes_no else ("(?i:true)", "(?i:false)")
    kinds = [arrow.matches(words, pattern) for pattern in (true, false, MISSING)]
    if not lenient and not (known := np.any(kinds, axis=0)).all():
        index = others[known.argmin()]
        raise _not_a_number(index, texts[index].as_py(), name, spelling)
    values = values.copy()
    values[others] = np.select(kinds, [1, 0, np.nan], np.nan)
    return values


def _pattern(spelling: Spelling) -> str:
    if spelling.is_duration:
        return DURATION
    number = PLAIN if spelling.mark is None else WITH_MARK[spelling.mark]
    unit = re.escape(spelling.unit)
    return f"{unit}{_GAP}{number}|[-+−]{unit}{number.removeprefix('[-+−]?')}|{number}{_GAP}{unit}" if unit else number


def _converted(texts: pa.Array, spelling: Spelling) -> Floats:
    """The values of texts that match the spelling."""
    if spelling.is_duration:
        hours, minutes, seconds = map(_floats, pc.extract_regex(texts, DURATION).flatten())
        return 3600 * hours + 60 * minutes + seconds
    texts = pc.replace_substring(texts, "−", "-")
    if spelling.unit:
        texts = pc.replace_substring_regex(texts, f"{_GAP}{re.escape(spelling.unit)}{_GAP}", "")
    if spelling.mark is not None:
        texts = pc.replace_substring_regex(texts, f"[{GROUPING[spelling.mark]}]", "")
        texts = pc.replace_substring(texts, spelling.mark, ".")
    if spelling.unit == "%":
        # Moving the point is exact, where 0.7 / 100 is not 0.007.
        plain = arrow.matches(texts, "[^eE]*")
        shifted = pc.replace_substring_regex(arrow.nullify(texts, ~plain), "^(.+)$", r"\1e-2")
        return np.where(plain, _floats(shifted), _floats(texts) / 100)
    return _floats(texts)


def _not_a_number(index: int, text: str, name: str, spelling: Spelling) -> CellError:
    shown = f"{name!r} is {text!r:.80}"
    if any(re.fullmatch(_pattern(spelling._replace(mark=mark)), text) for mark in WITH_MARK):
        if spelling.mark is None:
            problem = f"{shown}, which may have a decimal comma or a separator between thousands."
            return CellError(index, problem, *MARK_REMEDIES)
        return CellError(
            index, f"{shown}, but its decimal mark is {spelling.mark!r}.", Remedy("Write every number in one way")
        )
    if spelling.measure and is_quantity(text):
        usual = "hours:minutes:seconds" if spelling.is_duration else spelling.unit
        return CellError(index, f"{shown}, but its first value is in {usual}.", Remedy("Write every value in one unit"))
    remedies = [Remedy("For an answer about the other rows only", where=...)]
    if index == 0 and name.isidentifier() and text.isalpha():
        remedies.insert(0, Remedy("If it is a grade, for the share of rows that have it", column=f"{name} = '{text}'"))
    return CellError(index, f"{shown}, which is not a finite number.", Remedy("Correct it"), *remedies)
