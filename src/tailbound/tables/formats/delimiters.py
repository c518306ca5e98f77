"""Which character parts the columns of a text file."""

import re
from collections import Counter
from itertools import groupby, islice

from ..cells.spelling import is_number, is_quantity
from ..part import Hints, name_key
from .csv_syntax import rows_of, single_spaced
from .header import Row

# In order of preference: a file with semicolons in every row may well have commas in every row too.
_DELIMITERS = "\t;,| "
_ONE_COLUMN = "\x1f"
_SAMPLED_ROWS = 100


def delimiter_of(text: str, hints: Hints) -> str:
    """The one that splits the most rows evenly. DuckDB's sniffer splits decimal commas, and trips on titles."""
    if stated := re.match(r'"?sep=(.)"?\n', text):
        return stated[1]
    scores = {}
    for delimiter in _DELIMITERS:
        if delimiter not in text:
            continue
        sample = islice(rows_of(single_spaced(text, delimiter), delimiter), _SAMPLED_ROWS)
        rows = [row for row in sample if not row.blank]
        if delimiter == hints.decimal and rows and is_quantity(delimiter.join(rows[-1].cells)):
            continue
        # Titles say nothing of the delimiter, and they are in the first half.
        middle = len(rows) // 2
        width, count = (Counter(len(row.cells) for row in rows[middle:]).most_common(1) or [(1, 0)])[0]
        if width > 1 and 2 * count >= len(rows) - middle and (delimiter != " " or _is_spaced(rows, width, hints)):
            is_quoted_well = not any(cell.count('"') % 2 for row in rows[middle:] for cell in row.cells)
            runs = (len(list(run)) for size, run in groupby(len(row.cells) for row in rows) if size == width)
            scores[delimiter] = (delimiter != " ", max(runs), is_quoted_well)
    return max(scores, key=lambda delimiter: scores[delimiter], default=_ONE_COLUMN)


def _is_spaced(rows: list[Row], width: int, hints: Hints) -> bool:
    """Whether spaces part columns, and are not just inside one: 12 ms, or 1 234 under a single name."""
    first = next((index for index, row in enumerate(rows) if any(map(is_number, row.cells))), None)
    if first is None or any(len(row.cells) != width for row in rows[first:]):
        return False
    last = " ".join(rows[-1].cells)
    if not first:
        return not is_quantity(last) or (is_number(last) and hints.decimal is None)
    is_one_name = name_key(" ".join(rows[first - 1].cells)) in map(name_key, hints.wanted)
    has_unit = is_quantity(last) and not is_number(last)
    is_full = len(rows[first - 1].cells) == width or (len(rows[first - 1].cells) == width - 1 and not is_quantity(last))
    return is_full and not is_one_name and not has_unit
