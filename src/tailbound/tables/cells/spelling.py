"""How a column of text writes its numbers. The patterns suit both Python's and Arrow's regular expressions."""

import re
import statistics
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from ...core.errors import Remedy, TailboundError

PADDING = " \t\n\r\0\xa0\u202f\u3000\ufeff\u200b"
MISSING = r"(?i:|na|n/a|#n/a|-?nan|null|none|<na>|\\N)"
TRUE, FALSE = r"(?i:true|t|yes|y)", r"(?i:false|f|no|n)"
DURATION = r"(?P<hours>[0-9]+):(?P<minutes>[0-5][0-9]):(?P<seconds>[0-5][0-9](?:\.[0-9]+)?)"
_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
_SPACES = " \xa0\u202f\u2009'’"
#: What may stand between thousands, for each decimal mark.
GROUPING = {".": "," + _SPACES, ",": "." + _SPACES}
PLAIN = rf"[-+−]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+){_EXPONENT}"
# In India, only the last group has three digits.
_WHOLE = {
    mark: rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{between}][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}})"
    if mark == "."
    else rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{between}][0-9]{{3}})+)"
    for mark, between in GROUPING.items()
}
WITH_MARK = {mark: rf"[-+−]?(?:{_WHOLE[mark]}(?:[{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}" for mark in GROUPING}
_ANY_NUMBER = rf"(?:{WITH_MARK['.']}|{WITH_MARK[',']}|[+-]?(?i:inf|infinity))"
_NUMBER = re.compile(rf"{_ANY_NUMBER}|(?i:true|false)")
_QUANTITY = re.compile(
    rf"[-+−<>~(]?(?P<before>[A-Z]{{0,2}}[$€£¥₹]|[A-Z]{{3}}\s)?\s?(?P<number>{_ANY_NUMBER})\s?"
    r"(?P<after>[^\W\d]{1,3}(?:/[a-z]{1,3})?|[%$€£¥₹]|°[CF])?\)?"
)
_MISSING = re.compile(MISSING)
_PLAIN_COLUMN = re.compile(r"(?:-?[0-9]++(?:\.[0-9]++)?+(?:\n|$))++")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")
# 5k may be five thousand, and 7B a name.
_MULTIPLIERS = {"k", "K", "M", "B", "bn", "mn", "mio", "Mio", "e", "E"}
MARK_REMEDIES = (Remedy("If the decimal mark is a point", decimal="."), Remedy("If it is a comma", decimal=","))


class Spelling(NamedTuple):
    #: The decimal mark. With None, only plain numbers pass.
    mark: str | None = None
    #: What stands before or after every number, such as $ or ms.
    unit: str = ""
    is_duration: bool = False
    #: Whether yes, no, t and f count, as true and false always do.
    is_yes_no: bool = False
    #: Whether each point that was taken for the decimal mark could also stand between thousands.
    has_doubtful_points: bool = False

    @property
    def measure(self) -> str:
        """What two files must agree on."""
        return "s" if self.is_duration else self.unit

    def notes(self, name: str) -> list[str]:
        if self.unit == "%":
            return [f"{name!r} is in percent, and was read as a share: 10% is 0.1."]
        if self.is_duration:
            return [f"{name!r} holds durations, which were read in seconds."]
        return [f"{name!r} is in {self.unit}."] if self.unit else []


PLAIN_SPELLING = Spelling()


def is_missing(cell: Any) -> bool:
    if isinstance(cell, str):
        return _MISSING.fullmatch(cell.strip(PADDING)) is not None
    return cell is None or cell != cell


def is_number(cell: str) -> bool:
    """Whether it is a number in some spelling; true and false count."""
    return _NUMBER.fullmatch(cell.strip(PADDING)) is not None


def is_quantity(cell: Any) -> bool:
    """Whether it was meant as a number, even if it cannot be read as one: 12 ms, <5."""
    if not isinstance(cell, str):
        return isinstance(cell, int | float | Decimal)
    cell = cell.strip(PADDING)
    return is_number(cell) or bool(_QUANTITY.fullmatch(cell) or re.fullmatch(DURATION, cell))


def _are_plain(cells: Sequence[Any]) -> bool:
    """Whether there are only digits and points, which in a table of many columns saves looking at each cell."""
    return set(map(type, cells)) == {str} and _PLAIN_COLUMN.fullmatch("\n".join(cells)) is not None


def holds_numbers(cells: Sequence[Any]) -> bool:
    """Whether at least half of a column's filled cells were meant as numbers."""
    if _are_plain(cells):
        return True
    votes = [is_quantity(cell) for cell in cells if not is_missing(cell)]
    return any(votes) and 2 * sum(votes) >= len(votes)


def all_match(cells: Iterable[Any], pattern: str) -> bool:
    """Whether there are filled cells, and each is a text of this form."""
    fits = (isinstance(c, str) and re.fullmatch(pattern, c.strip(PADDING)) for c in cells if not is_missing(c))
    return bool(next(fits, False)) and all(fits)


def spelling_of(
    head: Sequence[Any], decimal: str | None, delimiter: str | None, what: str, notes: list[str]
) -> Spelling:
    """The spelling that the leading cells show. Cells that are numbers already say nothing of it."""
    if _are_plain(head) and decimal is None:
        return Spelling(has_doubtful_points=_check_points(head, delimiter, what, notes))
    texts = [cell.strip(PADDING) for cell in head if isinstance(cell, str) and not is_missing(cell)]
    quantities = [match for text in texts if (match := _QUANTITY.fullmatch(text))]
    has_own_numbers = any(is_quantity(cell) for cell in head if not isinstance(cell, str) and not is_missing(cell))
    if not quantities:
        is_duration = not has_own_numbers and any(re.fullmatch(DURATION, text) for text in texts)
        return Spelling(decimal, is_duration=is_duration, is_yes_no=all_match(texts, f"{TRUE}|{FALSE}"))
    units = [(match["before"] or match["after"] or "").strip() for match in quantities]
    # Among plain numbers, the cell with a unit is the odd one.
    unit = "" if has_own_numbers or "" in units or units[0] in _MULTIPLIERS else units[0]
    numbers = [match["number"] for match in quantities]
    mark = decimal or _decimal_mark(numbers)
    return Spelling(mark, unit, has_doubtful_points=mark is None and _check_points(numbers, delimiter, what, notes))


def _decimal_mark(numbers: list[str]) -> str | None:
    """The mark of a column that has more than plain numbers, if its cells leave no doubt. Otherwise None."""
    if all(re.fullmatch(PLAIN, number) for number in numbers):
        return None
    fitting = [[mark for mark, pattern in WITH_MARK.items() if re.fullmatch(pattern, each)] for each in numbers]
    marks = {each[0] for each in fitting if len(each) == 1}
    if not marks and not any("," in number or "." in number for number in numbers):
        return "."
    return marks.pop() if len(marks) == 1 else None


def _check_points(numbers: Sequence[str], delimiter: str | None, what: str, notes: list[str]) -> bool:
    """In much of the world, 1.234 is over a thousand. Refuses if that seems meant, and tells whether it could be."""
    pointed = [number for number in numbers if "." in number]
    if not pointed or not all(map(_THOUSANDS.fullmatch, pointed)):
        return False
    whole = [abs(float(number)) for number in numbers if re.fullmatch(r"[+-]?[0-9]{1,3}", number)]
    doubt = f"In {what}, {pointed[0]!r} may have a decimal point or a point between thousands."
    # A program that writes 980 for 980.000 would write 2.5 for 2.500; and 980 sits oddly among values near 1.
    keeps_zeros = any(whole) and any(number.endswith("0") for number in pointed)
    sizes_clash = (
        bool(whole) and statistics.median(whole) > statistics.median(abs(float(each)) for each in pointed) * 10
    )
    if keeps_zeros or sizes_clash or (whole and delimiter == ";"):
        raise TailboundError(doubt, *MARK_REMEDIES)
    if delimiter == ";":
        notes.append(f"{doubt} It was read as a decimal point.")
    return True
