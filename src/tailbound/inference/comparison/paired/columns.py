"""Checks of two columns whose rows belong together."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from ....assumptions import Capped, Tail
from ....core.arrays import Floats, NanPolicy, as_column, present_rows
from ....core.errors import TailboundError
from ...fitting.contradiction import check_support
from ...summaries.summary import Summary


@runtime_checkable
class _Index(Protocol):
    """The row labels of a pandas series."""

    def equals(self, other: Any) -> bool: ...

    def isin(self, other: Any) -> Any: ...


def matched_columns(
    columns: tuple[Any, Any],
    names: tuple[str, str],
    tails: tuple[Tail | None, Tail | None],
    nan_policy: NanPolicy | None,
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
            check_support(np.minimum(column, tail.high) if isinstance(tail, Capped) else column, tail, name)
    if all(rows is None for rows in present):
        return first, second, 0
    missing = np.isnan(first + second)
    return first[~missing], second[~missing], int(missing.sum())
