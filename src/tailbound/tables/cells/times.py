"""A column of cells as dates and times, in UTC. A time with no zone is taken to be in UTC already."""

import contextlib
import re
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Floats
from ...core.errors import Remedy
from .. import arrow
from ..part import CellError
from .labels import to_texts
from .spelling import MISSING, PADDING, is_missing

#: How a column's dates are written. In "unclear", the day and the month are both numbers, and either may be first.
DateOrder = Literal["year first", "day first", "month first", "day, month name", "month name, day", "unclear", "other"]
#: These are known for dates, so that they are refused and not compared as text.
UNREADABLE = ("unclear", "other")
INSTANT = pa.timestamp("us", "UTC")
SECONDS_IN_A_DAY = 86_400

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR, _MONTH, _DAY = r"(?P<year>\d{4})", r"(?P<month>0?[1-9]|1[0-2])", r"(?P<day>0?[1-9]|[12]\d|3[01])"
_MONTH_NAME = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_ANY_MONTH = f"(?:{'|'.join(_MONTHS)})"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? +)?"
_CLOCK = (
    r"(?:(?:[T:_]|,? +)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d+))?)?"
    "(?:[ \u202f]?(?P<half>[ap]m))?"
    r" ?(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?(?: [a-z]{3,5})?)?)?"
)
_DATES: dict[DateOrder, str] = {
    "year first": rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}",
    "day first": rf"{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}",
    "month first": rf"{_MONTH}[-/.]{_DAY}[-/.]{_YEAR}",
    "day, month name": rf"{_WEEKDAY}{_DAY}[-/ ]{_MONTH_NAME}[-/ ]{_YEAR}",
    "month name, day": rf"{_WEEKDAY}{_MONTH_NAME} +{_DAY},? {_YEAR}",
    # With a year of two digits, even the year may be first.
    "unclear": r"\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d",
    # As in 21-Mar-24; Thu Mar 21 18:00:00 2024; and 2024-03-21 18:00 EST, whose zone has several meanings.
    "other": (
        rf"\d\d?[-/ ]{_ANY_MONTH}[-/ ]\d\d|{_WEEKDAY}{_ANY_MONTH} +\d\d? \d\d:.*"
        rf"|[-/.\d]{{8,10}} [:.\d]{{4,}} [a-z/_]{{3,}}"
    ),
}
_PATTERNS = {order: rf"(?i)^\[?(?:{date}){_CLOCK}\]?$" for order, date in _DATES.items()}
TIME_OF_DAY = r"(?i)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[ap]m)?"
_TRACE_OF_A_DATE = r"\d[-/. ]\w+\.?[-/. ]\d|\d,? \d{4}|\d \d\d:"
_ZONE = r"(?i):\d\d(?:[.,]\d+)? ?(?:z|utc|gmt|[-+]\d\d)"
_OFFSET = r"(?i):\d\d(?:\.\d+)?(?: ?[-+][0:]*[1-9]| (?!utc|gmt)[a-z]{3})"


def is_time_type(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind) or pa.types.is_date(kind)


def is_time_of_day(text: str) -> bool:
    return re.fullmatch(TIME_OF_DAY, text) is not None


def has_zone(text: str) -> bool:
    return re.search(_ZONE, text) is not None


def has_offset(text: str) -> bool:
    """Whether it names a zone that may not be UTC."""
    return re.search(_OFFSET, text) is not None


def date_order(head: Sequence[Any]) -> DateOrder | None:
    """What a column's leading cells show; None unless at least half of those that are filled are dates."""
    filled = [cell for cell in head if not is_missing(cell)]
    if filled and isinstance(filled[0], pa.DataType):
        return "year first" if is_time_type(filled[0]) else None
    texts = [cell.strip(PADDING) for cell in filled if isinstance(cell, str)]
    # A few cells rule out most columns.
    sample = [text for text in texts[:: len(texts) // 8 + 1] if re.search(_TRACE_OF_A_DATE, text)]
    orders = [order for order, pattern in _PATTERNS.items() if any(re.match(pattern, text) for text in sample)]
    if not orders:
        return None
    cells = arrow.from_texts(texts)
    fits = {order: arrow.matches(cells, _PATTERNS[order]) for order in orders}
    if 2 * np.any(list(fits.values()), axis=0).sum() < len(filled):
        return None
    best = max(fits, key=lambda order: fits[order].sum())
    if best in ("day first", "month first"):
        day_first, month_first = (arrow.matches(cells, _PATTERNS[order]) for order in ("day first", "month first"))
        only_day_first, only_month_first = (day_first & ~month_first).any(), (month_first & ~day_first).any()
        return "unclear" if only_day_first == only_month_first else "day first" if only_day_first else "month first"
    return best


def type_shown(head: Sequence[Any]) -> pa.DataType:
    """The type in which Parquet would store a column of text that begins with these dates or times."""
    text = "\n".join(cell for cell in head if isinstance(cell, str))
    return INSTANT if has_zone(text) else pa.timestamp("us") if ":" in text else pa.date32()


def to_type(cells: pa.Array, name: str, order: DateOrder, kind: pa.DataType) -> pa.Array:
    instants = to_instants(cells, name, order)
    if pa.types.is_date(kind):
        has_time = arrow.to_numpy(instants.cast(pa.int64()), np.int64) % (SECONDS_IN_A_DAY * 10**6) != 0
        if has_time.any():
            problem = f"{name!r} has a time of day here, but only dates in its first rows."
            raise CellError(int(has_time.argmax()), problem, Remedy(f'Write it as "{name}"::varchar::timestamptz'))
    return instants.cast(pa.timestamp("us")).cast(kind)


def to_times_of_day(cells: pa.Array, name: str) -> pa.Array:
    texts = to_texts(cells, name)
    instants = _parsed(pc.replace_substring_regex(texts, "^(.)", r"1970-01-01 \1"), "year first")
    _check_all_read(instants, texts, name, "year first")
    return instants.cast(pa.int64()).cast(pa.time64("us"))


def to_instants(cells: pa.Array, name: str, order: DateOrder, lenient: bool = False) -> pa.Array:
    """The times, with null for each missing one. If `lenient`, text that is not a time counts as missing."""
    cells = arrow.decoded(cells)
    if is_time_type(cells.type):
        return cells.cast(INSTANT, safe=False)
    texts = to_texts(cells, name)
    if order == "year first":
        # Arrow reads ISO 8601 many times as fast, if all cells have a zone or none has.
        for kind in (pa.timestamp("us"), INSTANT):
            with contextlib.suppress(pa.ArrowInvalid):
                texts[:16].cast(kind)
                return texts.cast(kind).cast(INSTANT)
    instants = pa.nulls(len(texts), INSTANT) if order in UNREADABLE else _parsed(texts, order)
    if not lenient:
        _check_all_read(instants, texts, name, order)
    return instants


def to_seconds(cells: pa.Array, name: str, order: DateOrder) -> Floats:
    """Seconds since 1970, with NaN for each missing time."""
    return arrow.to_numpy(to_instants(cells, name, order).cast(pa.int64()), np.float64, np.nan) / 1e6


def to_days(cells: pa.Array, order: DateOrder) -> pa.Array:
    """Something that is the same for the times of one day; null for a cell that is not a time."""
    if order in UNREADABLE:
        # Which day it is does not matter here.
        return pc.replace_substring_regex(to_texts(cells, ""), r"(?:[T:_]|,? +)\d\d?:.*", "")
    instants = to_instants(cells, "", order, lenient=True).cast(pa.int64())
    days = arrow.to_numpy(instants, np.int64) // (SECONDS_IN_A_DAY * 10**6)
    return arrow.from_numpy(days, arrow.to_mask(instants.is_null()))


def _parsed(texts: pa.Array, order: DateOrder) -> pa.Array:
    found = pc.extract_regex(texts, _PATTERNS[order])
    parts = dict(zip(found.type.names, found.flatten(), strict=True))

    def number(name: str) -> arrow.Indices:
        return arrow.to_numpy(pc.ascii_lpad(parts[name], 1, "0"), np.int64)

    def is_word(name: str, word: str) -> arrow.Mask:
        return arrow.matches(parts[name], f"(?i){word}")

    if "name" in order:
        names = pc.ascii_lower(parts["month"])
        month = arrow.to_numpy(pc.index_in(names, value_set=arrow.from_texts(_MONTHS)), np.int64)
    else:
        month = number("month") - 1
    months = (12 * (number("year") - 1970) + month).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (number("day") - 1)
    hour = number("hour")
    hour = np.select([is_word("half", "am"), is_word("half", "pm")], [hour % 12, hour % 12 + 12], hour)
    zone = np.where(is_word("sign", "-"), -1, 1) * (60 * number("zone_hours") + number("zone_minutes"))
    seconds = SECONDS_IN_A_DAY * days.astype(np.int64) + 3600 * hour + 60 * (number("minute") - zone) + number("second")
    fraction = pc.ascii_rpad(pc.utf8_slice_codeunits(parts["fraction"], 0, 6), 6, "0")
    # 30 February would otherwise be a day in March.
    is_no_time = arrow.to_mask(found.is_null()) | (days.astype("datetime64[M]") != months)
    is_no_time |= is_word("half", "am") & (number("hour") > 12)
    return arrow.from_numpy(seconds * 10**6 + arrow.to_numpy(fraction, np.int64), is_no_time).cast(INSTANT)


def _check_all_read(instants: pa.Array, texts: pa.Array, name: str, order: DateOrder) -> None:
    unread = arrow.to_mask(instants.is_null()) & arrow.to_mask(texts.is_valid())
    if unread.any() and (unread := unread & ~arrow.matches(texts, MISSING)).any():
        raise _not_a_time(int(unread.argmax()), texts[unread.argmax()].as_py(), name, order)


def _not_a_time(index: int, text: str, name: str, order: DateOrder) -> CellError:
    problem = "which is not a date or a time"
    if order in ("day first", "month first"):
        problem += f" with the {order}, as in the rows above"
    elif order in UNREADABLE:
        problem = "whose order of day and month is unclear" if order == "unclear" else "a form of time that is not read"
    remedies = [Remedy(f"To state the format, write the column as strptime(\"{name}\", '%d/%m/%Y %H:%M')")]
    if order == "year first" and index:
        remedies.append(Remedy(f'To take such cells as missing, write it as try_cast("{name}" as timestamptz)'))
    return CellError(index, f"{name!r} is {text!r:.80}, {problem}.", *remedies)
