"""What is asked of a table, and what comes back."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..core import checks
from ..core.arrays import Floats, NanPolicy
from ..core.errors import Remedy, TailboundError

Label = tuple[str, ...]
PerUnit = Literal["sum", "mean", "min", "max", "one"]
MOST_GROUPS = 10_000
UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True)
class Column:
    """A column of numbers to read: a name or an expression, or None for the table's only one."""

    expression: str | None
    #: How a unit's rows become one value. "one" picks a row at random, without seeing the values.
    per_unit: PerUnit | None = None
    nan_policy: NanPolicy = "raise"
    #: The least and the greatest value allowed: of a unit if there are units, and otherwise of a row.
    support: tuple[float, float] = UNBOUNDED
    per_block: Literal["mean", "one"] = "mean"
    #: Whether it holds dates or times, which are read as seconds since 1970 in UTC. Numbers are taken as they are.
    is_time: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.expression, str | None):
            checks.refuse("column", self.expression, "a name or an expression, as text")
        if self.per_unit is not None:
            checks.one_of("per_unit", self.per_unit, ("sum", "mean", "min", "max", "one"))
        checks.one_of("nan_policy", self.nan_policy, ("raise", "omit"))
        checks.one_of("per_block", self.per_block, ("mean", "one"))


@dataclass
class Batch:
    """Consecutive rows, units or blocks."""

    #: One line for each column. NaN marks a missing value, in a column whose `nan_policy` is "omit".
    values: Floats
    #: For each row, its place in `labels`; None if rows are not grouped.
    groups: NDArray[np.int32] | None
    #: Their order differs from batch to batch, and some may have no rows in this one.
    labels: list[Label]
    #: For each key that was asked for, a hash of each row's; 0 if it has none.
    keys: list[NDArray[np.uint64]] = field(default_factory=list)

    def __len__(self) -> int:
        return self.values.shape[1]

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        """The number of rows of each label."""
        return np.array([len(self)]) if self.groups is None else np.bincount(self.groups, minlength=len(self.labels))

    def by_group(self) -> tuple[NDArray[np.intp] | slice, dict[Label, slice]]:
        """An order of the rows that puts each group's together, as they came; and where each group then lies."""
        if self.groups is None:
            return slice(None), {(): slice(0, len(self))} if len(self) else {}
        # On 16 bits, a stable sort is a radix sort.
        order = self.groups.astype(np.int16 if len(self.labels) > 256 else np.uint8).argsort(kind="stable")
        ends = self.sizes.cumsum().tolist()
        spans = zip(self.labels, [0, *ends], ends, strict=False)
        return order, {label: slice(start, end) for label, start, end in spans if end > start}

    def split(self) -> dict[Label, Floats]:
        """The values of each group that has rows here, in their order."""
        order, spans = self.by_group()
        values = self.values if isinstance(order, slice) else self.values.take(order, axis=1)
        return {label: values[:, span] for label, span in spans.items()}


@dataclass
class Report:
    """What became of the rows."""

    #: All rows of data, before `where`.
    rows_read: int = 0
    #: Rows for which `where` is false, and those for which it is null.
    rows_filtered: int = 0
    rows_where_null: int = 0
    #: Rows left out because their group or unit is missing.
    rows_unlabelled: int = 0
    rows_in_no_block: int = 0
    #: Units left out because they are in more than one arm.
    shared_units: int = 0
    #: By group, the rows that were used, before any pooling; and for each column, how many of those have no value.
    rows: Counter[Label] = field(default_factory=Counter)
    missing: dict[Label, list[int]] = field(default_factory=dict)
    #: What was passed over or decided that the user may want to check.
    notes: list[str] = field(default_factory=list)


def check_group_count(count: int, names: tuple[str, ...]) -> None:
    if count > MOST_GROUPS:
        raise TailboundError(
            f"{' with '.join(map(repr, names))} has over {MOST_GROUPS:,} groups, which is the limit.",
            Remedy("For one answer over all of them, if they are users or sessions", unit=names[-1]),
        )
