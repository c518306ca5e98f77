"""Checks of two columns whose rows belong together."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from ....assumptions import Tail
from ....core.arrays import Floats, NanPolicy, as_column, present_rows
from ....core.errors import TailboundError
from ....guards.order.trace import check_order
from ...fitting.contradiction import check_support
from ...summaries.summary import Summary


@runtime_checkable
class _Index(Protocol):
    """The row labels of a pandas series."""

    def equals(self, other: Any) -> bool: ...

    def isin(self, other: Any) -> Any: ...


def matched_columns(
    columns: tuple[Any, Any], names: tuple[str, str], tails: tuple[Tail | None, Tail | None], nan_policy: NanPolicy
) -> tuple[Floats, Floats, int]:
    """Both columns without the rows in which either is missing, and the number of those rows."""
    if any(isinstance(column, Summary) for column in columns):
        raise TailboundError(
            f"A Summary forgets which rows belong together, so pass the values of {' and '.join(names)}."
        )
    labels, others = (getattr(column, "index", None) for column in columns)
    if (
        isinstance(labels, _Index)
        and isinstance(others, _Index)
        and not labels.equals(others)
        and labels.isin(others).all()
        and len(columns[0]) == len(columns[1])
    ):
        raise TailboundError(
            f"{names[0]} and {names[1]} have the same index labels in another order, but rows are matched by position. "
            "Put one in the other's order with .loc, or use .to_numpy() if the positions are right."
        )
    first, second = as_column(columns[0], names[0]), as_column(columns[1], names[1])
    if len(first) != len(second):
        raise TailboundError(
            f"Columns whose rows belong together must be equally long, "
            f"but {names[0]} has {len(first):,} rows and {names[1]} has {len(second):,}."
        )
    present = []
    for column, tail, name in zip((first, second), tails, names, strict=True):
        present.append(present_rows(column, name, nan_policy))
        if tail is not None:
            check_support(column, tail, name)
    if all(rows is None for rows in present):
        return first, second, 0
    missing = np.isnan(first + second)
    return first[~missing], second[~missing], int(missing.sum())


def check_order_of_rows(values: Floats, columns: tuple[Floats, Floats], name: str, false_alarm: float) -> None:
    """Checks values made from two columns, unless the rows were sorted by one of those, which hides their order."""
    if not any(map(_was_sorted, columns)):
        check_order(values, name, false_alarm=false_alarm)


def _was_sorted(column: Floats) -> bool:
    if column[0] == column[-1]:
        return False
    rising = column if column[0] < column[-1] else column[::-1]
    return bool((rising[1:] >= rising[:-1]).all())
