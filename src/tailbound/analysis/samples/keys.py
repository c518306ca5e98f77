"""The columns of a table that an analysis does not use, and that may show its rows to belong together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from ...guards.rows import KeyColumn, Keys, Kind
from ...tables.names import name_key
from ...tables.table import Table

# Each costs some of the reading, so a very wide table is judged on its first columns.
_MOST_CANDIDATES = 24
#: Columns of numbers or text that stand for days all the same.
_PERIODS = {"day", "date", "week", "phase", "period"}


@dataclass(frozen=True)
class KeyColumns:
    """Identifiers are read in every row, and the other candidates only in the first ones."""

    identifiers: tuple[KeyColumn, ...] = ()
    others: tuple[KeyColumn, ...] = ()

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
        days = set(table.time_columns(readable=True))
        others = [
            KeyColumn(name, Kind.DAY if name in days or name_key(name) in _PERIODS else Kind.OTHER)
            for name in table.label_columns()
            if name not in taken
        ]
        others.sort(key=lambda column: column.kind is not Kind.DAY)
        return cls(tuple(map(KeyColumn, identifiers)), tuple(others[:_MOST_CANDIDATES]))

    @property
    def options(self) -> dict[str, Any]:
        """For a scan."""
        return {"keys": [each.name for each in self.identifiers], "early_keys": [each.name for each in self.others]}

    def named(self, keys: Sequence[Keys]) -> dict[KeyColumn, Keys]:
        """The keys of one of that scan's batches."""
        return dict(zip((*self.identifiers, *self.others), keys, strict=True))
