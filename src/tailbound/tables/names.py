"""Which of a table's columns the user means."""

import difflib
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import Any

import pyarrow as pa

from ..core.errors import Remedy, TailboundError
from .cells import spelling, times
from .part import Part
from .part import name_key as name_key

_LISTED = 20
_VOTERS = 100
_BARE_IDENTIFIER = re.compile(r"(?i)(.*[_ .])?id")
_IDENTIFIER_ENDINGS = {"id", "ids", "uid", "uuid", "guid", "idx", "key"}
_UNIT_NOUNS = (
    "user|customer|client|visitor|account|member|device|session|item|question|prompt|problem|doc|document|example"
    "|fork|process|pid|subject|participant|patient|student|player|household|cluster"
)
_UNIT_NAME = re.compile(rf"(?:{_UNIT_NOUNS})(?:id|no|num|number|name|index|hash)?")
_FORM_REMEDIES = (
    Remedy("To name the column", column=...),
    Remedy("If the columns were not told apart", delimiter=...),
    Remedy("If the names are in another row", header_row=...),
)


class NoColumn(TailboundError):
    """A name matches no column."""


def unnamed(column: int) -> str:
    return f"column{column + 1}"


def listed(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - _LISTED:,} more" if len(every) > _LISTED else ""
    return ", ".join(f"{name!r:.60}" for name in every[:_LISTED]) + more


def names_of(part: Part) -> list[str]:
    return [*part.names, *(name for name in part.constants if name not in part.names)]


def find_name(wanted: str, part: Part) -> str | None:
    """The part's own spelling of the name: as typed, or else apart from letter case, spaces and underscores."""
    if wanted in part.constants:
        return wanted
    alike = [part.names[place] for place in part.named(wanted)]
    alike += [name for name in part.constants if name_key(name) == name_key(wanted)]
    matches = [wanted] * alike.count(wanted) or alike
    if len(matches) > 1:
        raise TailboundError(
            f"{part.name} has {len(matches)} columns named {wanted!r}.", Remedy("Give each its own name")
        )
    return matches[0] if matches else None


def no_column(wanted: str, part: Part, also: str = "") -> NoColumn:
    key = name_key(wanted)[:200]
    likeness = {name: difflib.SequenceMatcher(None, key, name_key(name)[:200]).ratio() for name in names_of(part)}
    nearest = listed(sorted(likeness, key=lambda name: -likeness[name]))
    return NoColumn(f"{part.name} has no column {wanted!r:.200}{also}. Its columns, nearest first: {nearest}.")


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", name)]


def is_identifier(name: str) -> bool:
    """Whether a column is named as if it told who or what a row is about.

    >>> [is_identifier(name) for name in ("user", "doc_id", "testIdx", "sessions", "paid", "user_time")]
    [True, True, True, False, False, False]
    """
    words, last_part = words_of(name), name_key(name.rpartition(".")[2])
    return bool(words and words[-1] in _IDENTIFIER_ENDINGS) or _UNIT_NAME.fullmatch(last_part) is not None


def _voters(part: Part, column: int) -> list[Any]:
    """Filled cells from all over the head: enough to tell what a column holds."""
    cells = [cell for cell in part.head(column) if cell is not None and cell != ""]
    return cells[:: len(cells) // _VOTERS + 1]


def only_numeric(part: Part, taken: Collection[str]) -> str:
    """The one column of measurements."""
    free = [column for column, name in enumerate(part.names) if name not in taken]
    if len(free) == 1 and not part.head(free[0]):
        return part.names[free[0]]
    numeric = [column for column in free if spelling.holds_numbers(_voters(part, column))]
    if len(free) > 1:
        numeric = [column for column in numeric if not _is_index(part, column) and not _is_clock(part.head(column))]
        # If nothing but an identifier looks like numbers, the real column is empty or damaged.
        numeric = [] if all(_BARE_IDENTIFIER.fullmatch(part.names[column]) for column in numeric) else numeric
    if all(_counts_up(part.head(column)) for column in numeric):
        numeric += [column for column in free if column not in numeric and _holds_yes_no(part, column)]
    if len(numeric) > 1:
        names = listed(part.names[column] for column in numeric)
        raise TailboundError(
            f"{part.name} has several columns of numbers: {names}.", Remedy("To choose one", column=...)
        )
    if numeric or len(part.names) == len(free) == 1:
        return part.names[(numeric or free)[0]]
    left = f" apart from {listed(taken)}" if taken else ""
    raise TailboundError(
        f"No column of {part.name}{left} begins with measurements. Its columns: {listed(part.names)}.", *_FORM_REMEDIES
    )


def all_numeric(part: Part, taken: Collection[str], notes: list[str]) -> list[str]:
    """Every column of numbers that does not just number the rows."""
    chosen: list[str] = []
    left: list[str] = []
    for column, name in enumerate(part.names):
        cells = _voters(part, column)
        if name in taken or (name == unnamed(column) and not cells):
            continue
        numbers_rows = _is_index(part, column) or _counts_up(part.head(column)) or _BARE_IDENTIFIER.fullmatch(name)
        is_numeric = spelling.holds_numbers(cells) or _holds_yes_no(part, column)
        (chosen if is_numeric and not numbers_rows else left).append(name)
    if left:
        notes.append(f"Left out, as empty, text or row numbers: {listed(left)}.")
    return chosen


def can_label(part: Part, column: int) -> bool:
    return not any(isinstance(cell, list) or getattr(cell, "num_fields", 0) for cell in part.head(column))


def unambiguous_names(part: Part) -> list[str]:
    return [name for name in names_of(part) if name in part.constants or len(part.named(name)) == 1]


def holds_labels(cells: Sequence[Any]) -> bool:
    """Whether a column's leading cells are text, whole numbers or dates."""
    filled = [cell for cell in cells[:: len(cells) // _VOTERS + 1] if not spelling.is_missing(cell)]
    if not filled or any(isinstance(cell, list | dict) for cell in filled):
        return False
    if isinstance(filled[0], pa.DataType):
        return not filled[0].num_fields
    if times.date_order(filled) or not spelling.holds_numbers(filled):
        return True
    return not any(re.search(r"[.,][0-9]*[1-9]|[0-9]e-|:", str(cell)) for cell in filled if spelling.is_quantity(cell))


def _holds_yes_no(part: Part, column: int) -> bool:
    return spelling.all_match(_voters(part, column), f"{spelling.TRUE}|{spelling.FALSE}")


def _is_index(part: Part, column: int) -> bool:
    """Whether it is a data frame's index, saved along with the data."""
    name = part.names[column]
    if re.fullmatch(r"__index_level_\d+__|__null_dask_index__|Unnamed: 0", name):
        return True
    is_lone = name == unnamed(0) and part.names[1:2] != [unnamed(1)]
    return is_lone and all(str(cell).isdigit() for cell in part.head(column))


def _is_clock(cells: Sequence[Any]) -> bool:
    """Times of day rise, where durations need not."""
    return spelling.all_match(cells, r"[0-2][0-9]:[0-9:.]+") and list(map(str, cells)) == sorted(map(str, cells))


def _counts_up(cells: Sequence[Any]) -> bool:
    if len(cells) < 5 or not all(re.fullmatch(r"[0-9]{1,18}", str(cell)) for cell in cells):
        return False
    return all(int(after) == int(before) + 1 for before, after in pairwise(cells))
