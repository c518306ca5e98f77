"""Units that are in more than one arm or stratum: refused, left out, or counted in their earliest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from ..core.errors import AssumptionViolated, Remedy, TailboundError
from ..core.text import counted
from ..guards.check import ANALYSTS_LEVEL
from ..guards.rows import Codes, Keys, Numbering, label_text
from ..guards.split import split_p_value
from . import arrow
from .batch import Column, Label
from .cells.hashing import hashes
from .part import NoRows
from .reading import Pass
from .request import Request
from .rows import Rows
from .table import Table
from .units import Pool, pooled
from .workers import workers

SharedUnits = Literal["raise", "omit", "first"]
# Arms whose sizes differ by less than this factor count as even, since the bias is then a small part of the width.
_EVEN = 1.05
_FIRST = Remedy("To count each in its earliest arm, by a column of times", shared_units="first", time=...)
# An odd number, so that each part of a unit's name changes its hash.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Apart:
    """The columns in which each unit may have only one value, and what becomes of a unit that has several."""

    arms: tuple[str, ...] = ()
    strata: tuple[str, ...] = ()
    policy: SharedUnits = "raise"
    time: str | None = None
    #: Whether the stated split is even, or None if there is none.
    is_even: bool | None = None

    @property
    def time_column(self) -> Column:
        return Column(self.time, "min", is_time=True)

    def separate(self, pool: Pool, table: Table, by: Sequence[str]) -> int:
        """Refuses shared units, or leaves them out and returns their number."""
        count, first = _find_shared(pool, _parts(pool.labels, by, self.arms)) if self.arms else (0, "")
        if count:
            self._refuse_unless_omitted(count, first, self._allows_omitting(pool, by), table.unit[0])
            _drop_shared(pool)
        if self.strata and (found := _find_shared(pool, _parts(pool.labels, by, self.strata)))[0]:
            raise AssumptionViolated(
                f"The unit {found[1]!r:.80} is in more than one stratum{_others(found[0])}, so the strata are not "
                "independent.",
                Remedy("If those are different units that share a name", unit=[*self.strata, *table.unit]),
                Remedy("If the strata are periods, to count each unit in its first", shared_units="first", time=...),
            )
        return count

    def _refuse_unless_omitted(self, count: int, first: str, may_omit: bool, unit: str) -> None:
        if self.policy == "omit" and not may_omit:
            raise TailboundError(
                "Leaving out the units that are in two arms biases an uneven split, because a busy unit is likelier to "
                "stay wholly in the large arm.",
                _FIRST,
            )
        if self.policy == "raise":
            omit = Remedy(f"For an answer about the other units, without {counted(count, 'unit')}", shared_units="omit")
            raise TailboundError(
                f"The unit {first!r:.80} is in more than one group{_others(count)}, so the groups are not independent.",
                _FIRST,
                *([omit] if may_omit else []),
                *([Remedy("If each unit was measured in every group", pair_on=unit)] if self.is_even is None else []),
            )

    def _allows_omitting(self, pool: Pool, by: Sequence[str]) -> bool:
        if self.is_even is not None:
            return self.is_even
        groups, units = np.array(pool.connection.sql("SELECT g, count(*) FROM pooled GROUP BY g").fetchall()).T
        sizes = np.bincount(_parts(pool.labels, by, self.arms)[groups], units)
        counts = dict(enumerate(map(int, sizes[sizes > 0])))
        is_close = max(counts.values()) <= _EVEN * min(counts.values())
        return is_close or split_p_value(counts, dict.fromkeys(counts, 1)) > ANALYSTS_LEVEL

    def earliest(self, table: Table, by: Sequence[str]) -> "Earliest":
        """Reads the table's times, to find the first arm and stratum of each unit that has several."""
        names = tuple(dict.fromkeys([*self.arms, *self.strata]))
        reading = Pass(Request(table, (self.time_column,), names, table.unit))
        with workers(table.scheduler) as team, pooled(lambda: reading.map(_named, team), [self.time_column]) as pool:
            found = pool.connection.sql(
                f"""SELECT any_value(k0), arg_min(g, v0), min(first), min(v0, 2)[1] = min(v0, 2)[2]
                FROM pooled GROUP BY {pool.unit()} HAVING count(*) > 1 ORDER BY 1"""
            ).fetchnumpy()
            keys, groups, firsts, is_tied = found.values()
            if is_tied.any():
                raise TailboundError(
                    f"The unit {pool.name_at(int(firsts[is_tied].min()))!r:.80} is in two groups at its earliest "
                    f"{self.time!r}{_others(int(is_tied.sum()))}, so neither came first.",
                    Remedy("For a column of finer times", time=...),
                )
            return Earliest(keys, groups.astype(np.int32), pool.labels, [by.index(name) for name in names])


@dataclass(frozen=True)
class Earliest:
    """The sorted hashes of the shared units, and for each the place in `labels` of its first arm and stratum."""

    keys: Keys
    places: Codes
    labels: list[Label]
    #: Where the parts of those labels belong in a row's whole label.
    positions: list[int]

    @property
    def count(self) -> int:
        return len(self.keys)

    def moved(self, rows: Rows) -> Rows:
        """The rows, each with the first arm and stratum of its unit."""
        batch, own = rows.batch, _hashes(rows.units)
        if not self.count or batch.groups is None:
            return rows
        found = np.minimum(self.keys.searchsorted(own), self.count - 1)
        shared = np.flatnonzero(self.keys[found] == own)
        moves, move = np.unique([batch.groups[shared], self.places[found[shared]]], axis=1, return_inverse=True)
        labels: Numbering[Label] = Numbering()
        groups = labels.of(batch.labels)[batch.groups]
        groups[shared] = labels.of(self._label(batch.labels[old], self.labels[new]) for old, new in moves.T)[move]
        return Rows(replace(batch, groups=groups, labels=labels.things), rows.units)

    def _label(self, label: Label, first: Label) -> Label:
        parts = dict(zip(self.positions, first, strict=True))
        return tuple(parts.get(position, part) for position, part in enumerate(label))


def _hashes(units: Sequence[pa.Array]) -> Keys:
    mixed = hashes(units[0])
    for part in units[1:]:
        mixed = mixed * _MIXER + hashes(part)
    return mixed


def _named(rows: Rows) -> Rows:
    rows.batch.keys = [_hashes(rows.units)]
    return rows


def _others(count: int) -> str:
    return f", as are {count - 1:,} more" if count > 1 else ""


def _parts(labels: Sequence[Label], by: Sequence[str], names: Sequence[str]) -> Codes:
    """For each label, the number of its values in these columns."""
    return Numbering[Label]().of(tuple(label[by.index(name)] for name in names) for label in labels)


def _find_shared(pool: Pool, part_of_group: Codes) -> tuple[int, str]:
    """How many units are in more than one part, and the first of them. They are kept in the table `shared`."""
    parts = [arrow.from_numpy(np.array(each, np.int16)) for each in (range(len(part_of_group)), part_of_group)]
    pool.connection.register("parts", pa.RecordBatch.from_arrays(parts, ["g", "part"]).__arrow_c_stream__())
    pool.connection.execute(
        f"""CREATE OR REPLACE TABLE shared AS SELECT {pool.unit()}, min(first) AS first
        FROM pooled JOIN parts USING (g) GROUP BY {pool.unit()} HAVING min(part) < max(part)"""
    )
    count, first = pool.connection.sql("SELECT count(*), min(first) FROM shared").fetchall()[0]
    return count, pool.name_at(first) if count else ""


def _drop_shared(pool: Pool) -> None:
    def groups() -> set[int]:
        return {group for (group,) in pool.connection.sql("SELECT DISTINCT g FROM pooled").fetchall()}

    same, before = " AND ".join(f"pooled.{name} = shared.{name}" for name in pool.unit().split(", ")), groups()
    pool.connection.execute(f"DELETE FROM pooled USING shared WHERE {same}")
    if emptied := before - groups():
        raise NoRows(f"Every unit of the group {label_text(pool.labels[min(emptied)])!r} is in another group too.")
