"""What is asked of a table, and what comes back."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core import checks
from ..core.arrays import Floats, NanPolicy
from ..core.errors import Remedy, TailboundError
from ..guards.rows import Label as Label

MOST_GROUPS = 10_000
UNBOUNDED = (-math.inf, math.inf)
_POOLINGS = ("sum", "mean", "min", "max", "one", "all")


def tries_of(per_unit: object) -> int | None:
    """The k of "pass@k", or None for any other way to pool."""
    found = re.fullmatch(r"pass@([1-9][0-9]{0,8})", str(per_unit))
    return int(found[1]) if found else None


def check_per_unit(name: str, per_unit: object) -> None:
    if per_unit is not None and per_unit not in _POOLINGS and tries_of(per_unit) is None:
        checks.refuse(name, per_unit, f"one of {', '.join(map(repr, _POOLINGS))}, or 'pass@4' for any number of tries")


@dataclass(frozen=True)
class Column:
    """A column of numbers to read: a name or an expression, or None for the table's only one."""

    expression: str | None
    #: How a unit's rows become one value: "sum", "mean", "min", "max" or "pass@k". "one" is the mean of a random row,
    #: and so their mean. "all" is their mean too, and the batches then keep the rows as well.
    per_unit: str | None = None
    nan_policy: NanPolicy = "raise"
    #: The least and the greatest value allowed: of a unit if there are units, and otherwise of a row.
    support: tuple[float, float] = UNBOUNDED
    #: Whether it holds dates or times, which are read as seconds since 1970 in UTC. Numbers are taken as they are.
    is_time: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.expression, str | None):
            checks.refuse("column", self.expression, "a name or an expression, as text")
        check_per_unit("per_unit", self.per_unit)
        checks.one_of("nan_policy", self.nan_policy, ("raise", "omit"))


class KeptRows(NamedTuple):
    """The values of units' rows, unit after unit, and how many each unit has."""

    values: Floats
    sizes: NDArray[np.int64]

    def of_units(self, kept: NDArray[np.bool_]) -> "KeptRows":
        return KeptRows(self.values[kept.repeat(self.sizes)], self.sizes[kept])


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
    #: By their places, the rows of the columns whose `per_unit` is "all".
    rows: dict[int, KeptRows] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.values.shape[1]

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        """The number of rows of each label."""
        return np.array([len(self)]) if self.groups is None else np.bincount(self.groups, minlength=len(self.labels))

    def by_group(self) -> tuple[NDArray[np.integer] | slice, dict[Label, slice]]:
        """An order of the rows that puts each group's together, as they came; and where each group then lies."""
        if self.groups is None:
            return slice(None), {(): slice(0, len(self))} if len(self) else {}
        # Sorting each row's group and place as one number is vectorised, and twice as fast as a stable sort.
        bits = (len(self) - 1).bit_length()
        kind = "uint32" if (len(self.labels) + 1) << bits <= 2**32 else "uint64"
        packed = self.groups.astype(kind) << bits
        packed |= np.arange(len(self), dtype=kind)
        packed.sort()
        edges = packed.searchsorted(np.arange(len(self.labels) + 1, dtype=kind) << bits).tolist()
        packed &= (1 << bits) - 1
        spans = zip(self.labels, edges, edges[1:], strict=False)
        return packed, {label: slice(start, end) for label, start, end in spans if end > start}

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
    #: Units that are in more than one arm, and were left out or counted in their earliest.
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
