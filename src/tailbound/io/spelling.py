"""How numbers and missing values are written. The patterns suit both Python's and Arrow's regular expressions."""

import re
import unicodedata
from collections.abc import Iterable

MISSING = r"(?i:|na|n/a|#n/a|nan|null|none|<na>|\\N)"
TRUTH = r"(?i:true|false)"
_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
_SPACES = " \xa0\u202f'’"
#: What may stand between thousands, for each decimal mark.
GROUPING = {".": "," + _SPACES, ",": "." + _SPACES}
PLAIN = rf"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+){_EXPONENT}"
_WHOLE = {mark: rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{between}][0-9]{{3}})+)" for mark, between in GROUPING.items()}
WITH_MARK = {mark: rf"[+-]?(?:{_WHOLE[mark]}(?:[{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}" for mark in GROUPING}
_ANY_NUMBER = rf"(?:{WITH_MARK['.']}|{WITH_MARK[',']}|[+-]?(?i:inf|infinity))"
_NUMBER = re.compile(rf"{_ANY_NUMBER}|{TRUTH}")
_QUANTITY = re.compile(rf"[-+<>~$€£¥(−]{{0,2}} ?{_ANY_NUMBER}\s?(?:[^\W\d]{{1,3}}|[%$€£¥)])?")
_MISSING = re.compile(MISSING)
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def is_missing(cell: str) -> bool:
    return _MISSING.fullmatch(cell.strip()) is not None


def is_number(cell: str) -> bool:
    """Whether it is a number in some spelling; true and false count."""
    return _NUMBER.fullmatch(cell.strip()) is not None


def is_quantity(cell: str) -> bool:
    """Whether it was meant as a number, even if it cannot be read as one: 12 ms, $5."""
    return is_number(cell) or _QUANTITY.fullmatch(cell.strip()) is not None


def holds_numbers(cells: Iterable[str]) -> bool:
    """Whether at least half of a column's filled cells were meant as numbers."""
    votes = [is_quantity(cell) for cell in cells if not is_missing(cell)]
    return any(votes) and 2 * sum(votes) >= len(votes)


def may_be_thousands(cell: str) -> bool:
    """1,234 and 1.234 are each a thousand times larger in one country than in another."""
    return _THOUSANDS.fullmatch(cell.strip()) is not None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of a column that has more than plain numbers, if its cells leave no doubt. Otherwise None."""
    marks = set()
    plain = True
    for cell in map(str.strip, cells):
        fitting = [mark for mark, pattern in WITH_MARK.items() if re.fullmatch(pattern, cell)]
        if len(fitting) == 1:
            marks.update(fitting)
            plain &= re.fullmatch(PLAIN, cell) is not None
    return None if plain or len(marks) != 1 else marks.pop()


def name_key(name: str) -> str:
    """What two spellings of one column's name have in common."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())
