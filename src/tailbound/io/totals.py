"""Rows that sum up the others, which would pass for one huge observation."""

import math
import re
from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from ..core.arrays import Floats
from .table import Row, RowError

#: How far from the end a total is looked for, since other statistics and notes may follow it.
LAST_ROWS = 8
_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|sum|summe|gesamt|gesamtergebnis|somme|totale|totaal|suma|average|avg|mean|mittelwert"
    r"|итого|合计|合計|总计)\s?(:|\(.*\))?",
    re.IGNORECASE,
)
# Such as "East total". Ordinary text may look like that too, so it counts only if the row does add up.
_PARTIAL_TOTAL = re.compile(r"(?i)(?:grand |sub-?)?total\b.*|.*\btotal:?")


def may_name_a_total(cell: str) -> bool:
    return names_a_total(cell) or _PARTIAL_TOTAL.fullmatch(cell.strip()) is not None


def names_a_total(cell: str) -> bool:
    return _TOTAL.fullmatch(cell.strip()) is not None


def check_for_totals(rows: Sequence[Row], first_row: Sequence[str]) -> None:
    """`rows` are a piece of a table whose data begin with `first_row`."""
    for row in reversed(rows[-LAST_ROWS:]):
        _check(row, rows, first_row)
        # A label that the first row has too shows that the footer has not begun.
        if any(cell in first_row for cell in row.cells if any(map(str.isalpha, cell))):
            break
    start = 0
    for place, row in enumerate(rows):
        for cell in row.cells if "total" in "".join(row.cells).casefold() else ():
            if may_name_a_total(cell) and cell not in first_row:
                if _adds_up(row, rows[start:place]):
                    _refuse(row, cell)
                start = place + 1


def _adds_up(row: Row, above: Sequence[Row]) -> bool:
    """Whether one of the row's numbers is the sum of all the rows above, of which at least two are not 0."""
    for column in range(len(row.cells)):
        values = [_number(each.cell(column)) for each in above]
        if sum(map(bool, values)) > 1 and math.isclose(sum(values), _number(row.cell(column))):
            return True
    return False


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def check_first_row(rows: Sequence[Row]) -> None:
    """Web analytics put the total first. There, `mean` or `sum` is more likely to name a group."""
    if len(rows) > 1:
        _check(Row(rows[0].number, [cell * ("total" in cell.casefold()) for cell in rows[0].cells]), rows, ())


def _check(row: Row, rows: Sequence[Row], first_row: Sequence[str]) -> None:
    for column, cell in enumerate(row.cells):
        # A label that other rows share is the name of a group.
        if (
            names_a_total(cell)
            and cell not in first_row
            and sum(each.cell(column) == cell.strip() for each in rows) == 1
        ):
            _refuse(row, cell)


def _refuse(row: Row, label: str) -> NoReturn:
    raise RowError(
        row.number,
        f"this row is labelled {label.strip()!r:.60}, so it seems to sum up the others. Remove it and any "
        "subtotals; if it is an observation, give it another label.",
    )


def ends_with_its_sum(values: Floats) -> bool:
    """Whether the last value is a total that has no label: too exact a sum of too many values to be chance."""
    if len(values) < 9 or not values[-1] > 2 * values[-2] or not values[:-1].min() >= 0:
        return False
    total = values[:-1].sum()
    return bool(abs(values[-1] - total) <= 1e-9 * total) and len(np.unique(values)) >= 9
