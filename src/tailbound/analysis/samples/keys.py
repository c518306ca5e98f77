"""The columns of a table that an analysis does not use, and that may show its rows to belong together."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ...guards.mixing import combined
from ...guards.rows import KeyColumn, Keys, Kind
from ...tables.early_keys import Clock, seconds_in
from ...tables.names import words_of
from ...tables.table import Table

# Each costs some of the reading, so a very wide table is judged on its likeliest columns.
_MOST_CANDIDATES, _MOST_CLOCKS = 24, 2
#: Numbers or text that stand for days all the same: `exposure_day` and `week_no`, but not `orders_per_day`.
_PERIOD = re.compile(
    r"(?!.*\b(per|first|next|same|last|\d+) )(.* )?"
    r"(day|date|dt|ds|week|month|phase|period|wave)( (no|num|number|index))?"
)
#: Numbers that may count from 1970.
_STAMP = re.compile(r"(.* )?(ts|time|timestamp|at|epoch)( (s|ms|us|unix))?")
# Such a number is a time if it is within these years, 2001 to 2096, in seconds or some thousandth of them.
_FIRST_STAMP, _LAST_STAMP = 1e9, 4e9
_DAY = 86_400


@dataclass(frozen=True)
class KeyColumns:
    """Identifiers are read in every row, and the other candidates only in the first ones."""

    identifiers: tuple[KeyColumn, ...] = ()
    others: tuple[KeyColumn, ...] = ()
    #: Columns that are read as times. Those of numbers give their days too.
    clocks: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, table: Table, used: Iterable[str | None], pair_on: Sequence[str] = (), ignore: Sequence[str] = ()
    ) -> Self:
        """One part of a unit or a key of several columns may name what several of them share, so it counts."""
        whole, inner = (table.unit, pair_on) if table.unit else (pair_on, ())
        jobs = [*filter(None, used), *(whole if len(whole) == 1 else ()), *(key for key in inner if key not in whole)]
        taken = {table.resolve(name) for name in (*jobs, *ignore)}
        identifiers = [name for name in table.identifier_columns() if name not in taken]
        # An evaluation log has its key a second time, under a name that means the same in every task.
        identifiers = [name for name in identifiers if table.layout is None or name != table.layout.key]
        # A tool's log says for itself which rows belong together.
        if table.layout is not None or table.block:
            return cls(tuple(map(KeyColumn, identifiers)))
        taken |= {*identifiers, *(name for job in jobs for name in table.columns_in(job))}
        times = set(table.time_columns(readable=True))
        others = [_candidate(table, name, name in times) for name in table.label_columns() if name not in taken]
        if len(others) > _MOST_CANDIDATES:
            others.sort(key=lambda column: _unlikeliness(table.leading_cells(column.name)))
        others.sort(key=lambda column: column.kind is not Kind.DAY)
        return cls(tuple(map(KeyColumn, identifiers)), tuple(others[:_MOST_CANDIDATES]))

    def with_clocks(self, table: Table) -> Self:
        """For a comparison, whose arms may have taken turns by the hour."""
        times = set(table.time_columns(readable=True))
        names = [each.name for each in self.others if each.name in times or _STAMP.fullmatch(_spaced(each.name))]
        return replace(self, clocks=tuple(names[:_MOST_CLOCKS]))

    @property
    def options(self) -> dict[str, Any]:
        """For a scan."""
        early = [*(each.name for each in self.others), *map(Clock, self.clocks)]
        return {"keys": [each.name for each in self.identifiers], "early_keys": early}

    def named(self, keys: Sequence[Keys]) -> dict[KeyColumn, Keys]:
        """The keys of one of that scan's batches."""
        clocks = [KeyColumn(name, Kind.CLOCK) for name in self.clocks]
        found = dict(zip((*self.identifiers, *self.others, *clocks), keys, strict=True))
        for clock in clocks:
            seconds = found[clock] = _whole_seconds(found[clock])
            if KeyColumn(clock.name, Kind.OTHER) in found:
                days = combined(seconds // np.uint64(_DAY), np.ones_like(seconds)) if seconds.any() else seconds
                found[KeyColumn(clock.name, Kind.DAY, ...)] = days
        return found


def _spaced(name: str) -> str:
    return " ".join(words_of(name))


def _candidate(table: Table, name: str, is_time: bool) -> KeyColumn:
    if is_time and re.search(r":|^timestamp", str(next(filter(None, table.leading_cells(name)), ""))):
        quoted = name if re.fullmatch(r"[A-Za-z_]\w*", name) else '"' + name.replace('"', '""') + '"'
        return KeyColumn(name, Kind.DAY, f"{quoted}::date")
    return KeyColumn(name, Kind.DAY if is_time or _PERIOD.fullmatch(_spaced(name)) else Kind.OTHER)


def _unlikeliness(cells: Sequence[Any]) -> int:
    """A column of clusters begins with many values, or with one if the table is sorted by it. A flag has a few."""
    distinct = len(set(map(str, cells)))
    return 0 if distinct >= 10 else 1 if distinct == 1 else 2


def _whole_seconds(clock: Keys) -> Keys:
    """Since 1970, or 0 for a number that is no time."""
    if not clock.any():
        return clock
    seconds = np.nan_to_num(seconds_in(clock))
    for _ in ("ms", "us", "ns"):
        seconds = np.where(seconds > _LAST_STAMP, seconds / 1000, seconds)
    return np.where((seconds >= _FIRST_STAMP) & (seconds <= _LAST_STAMP), seconds, 0).astype(np.uint64)
