"""Rows that sum up the others, which would pass for one huge observation."""

import re
from collections.abc import Sequence

import numpy as np

from ..numerics.arrays import Floats
from .table import Row, RowError

#: How far from the end a total is looked for, since lines of notes may follow it.
LAST_ROWS = 4
_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|sum|summe|gesamt|gesamtergebnis|somme|totale|totaal|suma|average|avg|mean|mittelwert"
    r"|итого|合计|合計|总计)\s?(:|\(.*\))?",
    re.IGNORECASE,
)


def names_a_total(cell: str) -> bool:
    return _TOTAL.fullmatch(cell.strip()) is not None


def check_last_rows(rows: Sequence[Row], first_row: Sequence[str]) -> None:
    """`rows` end a piece of a table whose data begin with `first_row`."""
    for row in reversed(rows[-LAST_ROWS:]):
        _check(row, rows, first_row)
        if sum(bool(cell.strip()) for cell in row.cells) > 1:
            return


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
            raise RowError(
                row.number,
                f"this row is labelled {cell.strip()!r}, so it seems to sum up the others. Remove it and any "
                "subtotals; if it is an observation, give it another label.",
            )


def ends_with_its_sum(values: Floats) -> bool:
    """Whether the last value is a total that has no label: too exact a sum of too many values to be chance."""
    if len(values) < 9 or not values[-1] > 2 * values[-2] or not values[:-1].min() >= 0:
        return False
    total = values[:-1].sum()
    return bool(abs(values[-1] - total) <= 1e-9 * total) and len(np.unique(values)) >= 9
