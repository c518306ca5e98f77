"""Which of a table's columns the user means, and how each writes its numbers."""

import difflib
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from ..core.errors import TailboundError
from . import spelling
from .layout import unnamed
from .table import Table

_LISTED = 20
_IDENTIFIER = re.compile(r"(?i)(.*[_ .])?id")


def listed(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - _LISTED:,} more" if len(every) > _LISTED else ""
    return ", ".join(f"{name!r:.60}" for name in every[:_LISTED]) + more


def find_name(wanted: str, names: Sequence[str], where: str, noun: str = "column") -> int:
    """The place of the name, as typed or else apart from letter case and spaces."""
    key = spelling.name_key(wanted)
    matches = [place for place, name in enumerate(names) if name == wanted]
    matches = matches or [place for place, name in enumerate(names) if spelling.name_key(name) == key]
    if len(matches) > 1:
        raise TailboundError(f"{where} has {len(matches)} {noun}s named {wanted!r}. Give each its own name.")
    if not matches:
        likeness = {name: difflib.SequenceMatcher(None, key, spelling.name_key(name)[:200]).ratio() for name in names}
        nearest = sorted(names, key=lambda name: -likeness[name])
        raise TailboundError(f"{where} has no {noun} {wanted!r}. Its {noun}s, nearest first: {listed(nearest)}.")
    return matches[0]


def only_numeric(table: Table, taken: Collection[int], where: str) -> int:
    """The one column of numbers, apart from an index that has no name."""
    free = [column for column in range(len(table.names)) if column not in taken]
    if len(free) == 1 and not table.head(free[0]):
        return free[0]
    numeric = [column for column in free if spelling.holds_numbers(table.head(column))]
    if len(free) > 1:
        numeric = [column for column in numeric if not _is_index(table, column)]
        # If nothing but an identifier looks like numbers, the real column is empty or damaged.
        numeric = [] if all(_IDENTIFIER.fullmatch(table.names[column]) for column in numeric) else numeric
    if not numeric and len(free) == 1 and any(spelling.holds_numbers(table.head(column)) for column in taken):
        raise TailboundError(
            f"{table.names[free[0]]!r}, the only column of {where} left for values, does not begin with numbers. "
            "Check --by and --unit, or give --column."
        )
    if len(numeric or free) == 1:
        return (numeric or free)[0]
    if not numeric:
        raise TailboundError(
            f"No column of {where} begins with measurements. Its columns: {listed(table.names)}. "
            "Check that it has rows; then give --column, --delimiter or --header-row."
        )
    names = listed(table.names[column] for column in numeric)
    raise TailboundError(f"{where} has several columns of numbers: {names}. Choose one with --column.")


def all_numeric(table: Table, taken: Collection[int], where: str, notes: list[str]) -> list[int]:
    """Every column of numbers that does not just number the rows."""
    chosen: list[int] = []
    left: list[int] = []
    for column, name in enumerate(table.names):
        cells = table.head(column)
        if column in taken or (name == unnamed(column) and not any(cells)):
            continue
        numbers_rows = _is_index(table, column) or _counts_up(cells) or _IDENTIFIER.fullmatch(name)
        (chosen if spelling.holds_numbers(cells) and not numbers_rows else left).append(column)
    if left:
        names = listed(table.names[column] for column in left)
        notes.append(f"Left out, as empty, text or row numbers: {names}. --column chooses the columns.")
    if len(chosen) < 2:
        raise TailboundError(
            f"{where} needs a column of numbers for each of two or more models. Its columns: {listed(table.names)}. "
            "Give --column for each model, or --delimiter or --header-row."
        )
    return chosen


def _is_index(table: Table, column: int) -> bool:
    """Whether it is a data frame's index, saved along with the data."""
    name = table.names[column]
    if re.fullmatch(r"__index_level_\d+__|__null_dask_index__|Unnamed: 0", name):
        return True
    return name == unnamed(0) and table.names[1:2] != [unnamed(1)] and all(map(str.isdigit, table.head(column)))


def _counts_up(cells: Sequence[str]) -> bool:
    if len(cells) < 5 or not all(re.fullmatch(r"[0-9]{1,18}", cell) for cell in cells):
        return False
    return all(int(after) == int(before) + 1 for before, after in pairwise(cells))


def decimal_mark(table: Table, column: int, where: str, notes: list[str]) -> str | None:
    """The column's decimal mark, or None for plain numbers."""
    cells = table.head(column)
    mark = spelling.decimal_mark(cells)
    pointed = [cell for cell in cells if "." in cell]
    # Semicolons come from the countries where 1.234 is over a thousand.
    if mark is None and table.delimiter == ";" and pointed and all(map(spelling.may_be_thousands, pointed)):
        doubt = f"In {where}, {pointed[0]!r} in {table.names[column]!r} may have a decimal point or a thousands point."
        if any(cell.lstrip("-").isdigit() for cell in cells):
            raise TailboundError(f"{doubt} Give the decimal mark: --decimal . or ,")
        notes.append(f"{doubt} It was read as a decimal point; --decimal , says otherwise.")
    return mark
