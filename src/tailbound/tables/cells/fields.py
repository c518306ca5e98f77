"""What a column's leading cells show that it holds, and its cells as an expression or a query sees them."""

import contextlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from .. import arrow, engine, names
from ..part import Cells, Hints, Part, Piece, is_mixed
from . import spelling, times
from .labels import to_texts
from .numbers import to_numbers
from .spelling import PLAIN_SPELLING, Spelling
from .syntax import Use

Holds = Literal["numbers", "integers", "truths", "times of day", "text", "lists of numbers", "lists"]
_AS_TEXT = ("text", "time or text", "time of day", "attempted time")
_WITHOUT_ZONE = pa.timestamp("us")
_TRUTH = "(?i:true|false)"
_EXACT_IN_A_FLOAT = 2**53
# A total is named in one of the first columns of short text.
_LABEL_COLUMNS, _SEARCHED_COLUMNS, _LONGEST_LABEL = 6, 50, 80


@dataclass(frozen=True)
class Field:
    """One column of one part."""

    name: str
    #: Its place in the part, or the text of every cell.
    origin: int | str
    holds: Holds = "text"
    spelling: Spelling = PLAIN_SPELLING
    #: How its dates are written, if it holds dates or times.
    dates: times.DateOrder | None = None
    time_type: pa.DataType = times.INSTANT


def field_of(name: str, part: Part, hints: Hints, notes: list[str], as_number: bool = True) -> Field:
    origin, head = part.origin(name), part.leading_cells(name)
    if dates := times.date_order(head):
        return Field(name, origin, dates=dates, time_type=times.type_shown(head))
    if not {str, list, bool} & set(map(type, head)):
        is_whole = set(map(type, head)) - {type(None)} == {int}
        return Field(name, origin, "integers" if is_whole else "numbers", Spelling(hints.decimal))
    holds = _what_it_holds(head)
    if not as_number:
        return Field(name, origin, holds, Spelling(is_duration=spelling.all_match(head, spelling.DURATION)))
    written = spelling.spelling_of(head, hints.decimal, part.delimiter, f"{name!r} of {part.name}", notes)
    notes += written.notes(name) if holds == "numbers" else []
    return Field(name, origin, holds, written)


def _what_it_holds(head: list[Any]) -> Holds:
    if set(map(type, head)) == {bool}:
        return "truths"
    if lists := [cell for cell in head if isinstance(cell, list)]:
        return "lists of numbers" if all(type(each) in (int, float) for cell in lists for each in cell) else "lists"
    if spelling.all_match((str(cell) for cell in head if cell is not None), _TRUTH):
        return "truths"
    if spelling.all_match((str(cell) for cell in head if cell is not None), "-?[0-9]+"):
        return "integers"
    is_yes_no = spelling.all_match(head, f"{spelling.TRUE}|{spelling.FALSE}")
    if is_yes_no or spelling.holds_numbers(head) or all(map(spelling.is_missing, head)):
        return "numbers"
    return "times of day" if spelling.all_match(head, times.TIME_OF_DAY) else "text"


def columns_naming_totals(part: Part, measured: Collection[str]) -> tuple[tuple[Field, list[str]], ...]:
    """The columns in which a total would be named, with their leading cells."""
    chosen = []
    for column, name in enumerate(part.names[:_SEARCHED_COLUMNS]):
        if name in measured or name in part.constants or part.origin(name) != column:
            continue
        head = part.head(column)
        texts = [cell.strip() for cell in head if isinstance(cell, str)]
        is_short = sum(map(len, texts)) <= _LONGEST_LABEL * len(texts)
        is_text = bool(texts) and not spelling.holds_numbers(head[:20])
        # The first column may number the rows, and still say Total in the last.
        is_first = not column and (bool(texts) or (part.is_loosely_typed and set(map(type, head)) <= {int, type(None)}))
        if is_short and (is_text or is_first) and names.can_label(part, column):
            chosen.append((Field(name, column), texts))
        if len(chosen) == _LABEL_COLUMNS:
            break
    return tuple(chosen)


def operand(cells: pa.Array, field: Field, use: Use) -> pa.Array:
    """The cells as an expression sees them: numbers as numbers, and null for what is missing."""
    cells = arrow.decoded(cells)
    if arrow.is_text(cells.type) or is_mixed(cells):
        return _as_times(cells, field, use) if _is_time(field, use) else _from_text(cells, field, use)
    if use == "zoned time" and times.is_time_type(cells.type):
        return cells.cast(times.INSTANT, safe=False)
    if use == "time of day" and pa.types.is_timestamp(cells.type):
        return cells.cast(_WITHOUT_ZONE, safe=False)
    if pa.types.is_floating(cells.type):
        return arrow.nullify(cells, arrow.to_mask(cells.is_nan()))
    # A truth value can then be added and multiplied, and a narrow integer does not overflow.
    is_narrow = pa.types.is_integer(cells.type) and cells.type.bit_width < 64
    return cells.cast(pa.int64()) if is_narrow or (pa.types.is_boolean(cells.type) and use not in _AS_TEXT) else cells


def _is_time(field: Field, use: Use) -> bool:
    if use in ("text", "presence"):
        return False
    if use == "attempted time":
        # DuckDB knows some of the other forms, such as those with the name of a zone.
        return field.dates not in (None, "other")
    return bool(field.dates) or field.holds == "times of day" or use in ("time", "zoned time")


def _as_times(cells: pa.Array, field: Field, use: Use) -> pa.Array:
    if field.holds == "times of day" or (field.spelling.is_duration and not field.dates):
        return times.to_times_of_day(cells, field.name)
    order = field.dates or "year first"
    if use == "attempted time":
        return times.to_instants(cells, field.name, order, lenient=order != "unclear").cast(_WITHOUT_ZONE)
    kind = {"zoned time": times.INSTANT, "time of day": _WITHOUT_ZONE}.get(use, field.time_type)
    return times.to_type(cells, field.name, order, kind)


def _from_text(cells: pa.Array, field: Field, use: Use) -> pa.Array:
    if field.holds.startswith("lists"):
        kind = "DOUBLE[]" if field.holds == "lists of numbers" else "VARCHAR[]"
        return engine.query(f"SELECT try_cast(try_cast(t AS JSON) AS {kind}) FROM cells", t=to_texts(cells, ""))[0]
    if field.holds in ("text", "times of day") or (use in _AS_TEXT and field.holds != "truths"):
        return to_texts(cells, field.name)
    if use == "presence":
        texts = to_texts(cells, field.name)
        return arrow.nullify(texts, arrow.matches(texts, spelling.MISSING))
    values = to_numbers(cells, field.name, field.spelling, lenient=use == "attempt")
    missing = np.isnan(values)
    if use in _AS_TEXT:
        return arrow.from_numpy(values == 1, missing)
    if (np.abs(values) >= _EXACT_IN_A_FLOAT).any():
        for exact in (pa.int64(), pa.decimal128(38)) if field.holds == "integers" else ():
            with contextlib.suppress(pa.ArrowInvalid):
                return arrow.nullify(to_texts(cells, field.name), missing).cast(exact)
    elif field.holds != "numbers" and np.all((values == np.floor(values)) | missing):
        values = np.nan_to_num(values).astype(np.int64)
    return arrow.from_numpy(values, missing)


def cells_of(piece: Piece, fields: Sequence[Field]) -> tuple[dict[str, pa.Array], Cells]:
    places = list(dict.fromkeys(each.origin for each in fields if isinstance(each.origin, int))) or [0]
    read = piece.read(places)
    by_place = dict(zip(places, read.columns, strict=True))

    def column(origin: int | str) -> pa.Array:
        if isinstance(origin, int):
            return by_place[origin]
        zeros = arrow.from_numpy(np.zeros(len(read.columns[0]), np.int32))
        return pa.DictionaryArray.from_arrays(zeros, arrow.from_texts([origin]))

    return {each.name: column(each.origin) for each in fields}, read
