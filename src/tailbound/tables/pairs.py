"""Rows of several groups, matched by a key."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..core import checks
from ..core.arrays import Floats
from ..core.errors import AssumptionViolated, Remedy, TailboundError
from ..guards.rows import Numbering
from . import arrow
from .batch import Batch, Column, Label, Report, tries_of
from .blocks import block_means, too_few_rows
from .reading import Pass
from .request import Request
from .rows import Rows
from .scan import PER_UNIT_REMEDIES, itself, named, of_single_rows
from .table import Table, as_names
from .units import Pool, pooled
from .workers import workers

MOST_VALUES = 20_000_000


@dataclass(frozen=True)
class Pairs:
    #: In the order of their first rows.
    groups: list[Label]
    #: Columns × groups × keys, with keys in the order of their first rows; or units or blocks, if the table has them.
    #: NaN marks a missing value, in a column whose `nan_policy` is "omit".
    values: Floats
    #: The keys that were left out because a group lacks them.
    unmatched: int
    #: For each of `keys`, the hash of each pair's, from its first row.
    keys: list[NDArray[np.uint64]]


class PairsByLabel(dict[Label, Pairs]):
    """The pairs for each label of `within`, and what became of the rows."""

    report: Report
    names: list[str]


def read_pairs(
    table: Table,
    columns: Sequence[Column],
    *,
    by: str | Sequence[str],
    pair_on: str | Sequence[str],
    within: str | Sequence[str] = (),
    strata: Sequence[str] = (),
    unmatched: Literal["raise", "omit"] = "raise",
    keys: Sequence[str] = (),
    early_keys: Sequence[str] = (),
    complete_rows: bool = False,
    progress: Callable[[int], None] | None = None,
) -> PairsByLabel:
    """For each label of `within`, each key's value in each group of `by`. The result is held in memory.

    A key that repeats within a group is pooled by `per_unit`. If the table has units, so then are each unit's pairs.
    With `complete_rows`, a row that lacks one value lacks them all. A unit may have one value of `strata`, which are
    among `within`.

    >>> from tailbound.tables.table import read
    >>> table = read({"model": list("aabb"), "id": [1, 2, 2, 1], "score": [0.1, 0.2, 0.7, 0.6]})
    >>> read_pairs(table, [Column("score")], by="model", pair_on="id")[()].values
    array([[[0.1, 0.2],
            [0.6, 0.7]]])
    """
    checks.one_of("unmatched", unmatched, ("raise", "omit"))
    by, pair_on, within = as_names("by", by), as_names("pair_on", pair_on), as_names("within", within)
    if not by or not pair_on:
        raise TailboundError("Pairs need a column of groups, and a column of keys that match rows across them.")
    if table.unit and any(column.per_unit is None for column in columns):
        raise TailboundError("Say how each unit's rows become one value.", *PER_UNIT_REMEDIES)
    columns = named(table, columns, (*by, *pair_on, *within))
    of_rows = tuple(of_single_rows([column])[0] if column.per_unit else column for column in columns)
    request = Request(table, of_rows, (*within, *by), (*pair_on, *table.unit), tuple(keys), complete_rows, progress)
    reading = Pass(replace(request, early_keys=tuple(early_keys)))
    result = PairsByLabel()
    result.report, result.names = reading.report, [column.expression or "" for column in columns]
    of_keys = of_single_rows(columns) if table.unit else columns
    keys_may_repeat = all(column.per_unit for column in columns)

    def pieces() -> Iterator[Rows]:
        every = reading.map(itself, team)
        return every if keys_may_repeat else _within_limit(every, table, len(columns))

    with (
        workers(table.scheduler) as team,
        pooled(pieces, of_keys, counts=True) as pool,
    ):
        keyed = _Keyed(pool, pair_on, bool(table.unit))
        if not keys_may_repeat:
            keyed.refuse_repeats()
        if strata and table.unit not in ((), pair_on):
            keyed.refuse_units_in_several([within.index(name) for name in strata], strata, table.unit)
        places: dict[Label, list[int]] = {}
        for place in keyed.groups_in_order():
            places.setdefault(pool.labels[place][: len(within)], []).append(place)
        for label, groups in places.items():
            values, entries, left_out = keyed.matched(groups, unmatched)
            if table.unit:
                units = keyed.units[entries]
                values = _by_unit(values, units, columns, lambda first: pool.name_at(first, len(pair_on)))
                entries = entries[np.sort(np.unique(units, return_index=True)[1])]
            if table.block:
                values = _by_block(values, table.block, label, reading.report)
                entries = entries[:: table.block][: values.shape[2]]
            hashes = [each[entries] for each in keyed.hashes]
            result[label] = Pairs([pool.labels[place][len(within) :] for place in groups], values, left_out, hashes)
    return result


def _check_size(values: int) -> None:
    if values > MOST_VALUES:
        raise TailboundError(f"Pairs are held in memory, and may have {MOST_VALUES:,} values. Use a random sample.")


def _within_limit(pieces: Iterable[Rows], table: Table, columns: int) -> Iterator[Rows]:
    """Where no key may repeat, each row is a value, so too many show before any are matched."""
    _check_size(table.least_rows() * columns)
    count = 0
    for rows in pieces:
        _check_size((count := count + len(rows.batch)) * columns)
        yield rows


class _Keyed:
    """One entry for each group and key, in the order of first rows."""

    def __init__(self, pool: Pool, pair_on: tuple[str, ...], has_units: bool) -> None:
        self._pool, self._pair_on, self._labels = pool, pair_on, pool.labels
        (count,) = pool.connection.sql("SELECT count(*) FROM pooled").fetchall()[0]
        _check_size(count * len(pool.columns))
        # A key is known by the place of its first row in any group, and so is a unit.
        selected = ["g", f"min(first) OVER (PARTITION BY {pool.unit()}) AS key"]
        if has_units:
            selected.append(f"min(first) OVER (PARTITION BY {pool.unit(len(pair_on))}) AS unit")
        results = list(pool.batches(*selected))
        key_at = partial(pool.name_at, stop=len(pair_on))
        self._values = np.concatenate([pool.checked_values(result, key_at) for result in results], axis=1)

        def joined(name: str, dtype: type = np.int64) -> NDArray[Any]:
            return np.concatenate([arrow.to_numpy(result[name], dtype) for result in results])

        self._groups, self._keys, self._rows = joined("g"), joined("key"), joined("rows")
        self.units = joined("unit") if has_units else self._keys
        self.hashes = [joined(key, np.uint64) for key in pool.keys]
        order = self._groups.argsort(kind="stable")
        self._entries = np.split(order, np.bincount(self._groups, minlength=len(self._labels)).cumsum()[:-1])

    def groups_in_order(self) -> list[int]:
        return sorted(
            (at for at, entries in enumerate(self._entries) if len(entries)), key=lambda at: self._entries[at][0]
        )

    def _key(self, first: int) -> str:
        return f"{', '.join(self._pair_on)} = {self._pool.name_at(int(first), 0, len(self._pair_on))!r:.80}"

    def refuse_repeats(self) -> None:
        if (repeats := self._rows > 1).any():
            at = repeats.argmax()
            group = ", ".join(self._labels[self._groups[at]])
            raise TailboundError(
                f"{self._key(self._keys[at])} is in {self._rows[at]:,} rows of the group {group!r}, so it does not "
                "tell which rows are a pair.",
                Remedy("If they are repeats, for their average", per_unit="mean"),
                Remedy("If another column tells them apart", pair_on=[*self._pair_on, "..."]),
            )

    def refuse_units_in_several(self, places: Sequence[int], strata: Sequence[str], unit: Sequence[str]) -> None:
        """`places` are those of the `strata` in a label."""
        codes = Numbering[Label]().of(tuple(label[place] for place in places) for label in self._labels)[self._groups]
        _, first, owners = np.unique(self.units, return_index=True, return_inverse=True)
        if (differs := codes != codes[first][owners]).any():
            name = self._pool.name_at(int(self.units[differs.argmax()]), len(self._pair_on))
            raise AssumptionViolated(
                f"The unit {name!r:.80} is in more than one stratum, so the strata are not independent.",
                Remedy("If those are different units that share a name", unit=[*strata, *unit]),
                Remedy("Otherwise leave out the strata and their weights"),
            )

    def matched(self, groups: list[int], unmatched: str) -> tuple[Floats, arrow.Indices, int]:
        """The values of the keys that all these groups have, the first entry of each, and the count of other keys."""
        entries = [self._entries[group] for group in groups]
        # Within one label, a key's place is that of its first row there.
        every = np.sort(np.concatenate(entries))
        keys, first, counts = np.unique(self._keys[every], return_index=True, return_counts=True)
        is_whole = counts == len(groups)
        if not is_whole.all() and (unmatched == "raise" or not is_whole.any()):
            key = keys[is_whole.argmin()]
            lacking = next(group for group in groups if key not in self._keys[self._entries[group]])
            remedy = Remedy("For an answer about the keys that every group has", unmatched="omit")
            raise TailboundError(
                f"The group {', '.join(self._labels[lacking])!r} has no row with {self._key(key)}. Of the "
                f"{len(keys):,} keys, {is_whole.sum():,} are in every group.",
                *([remedy] if is_whole.any() else []),
            )
        chosen = every[np.sort(first[is_whole])]
        lines = []
        for own in entries:
            own = own[self._keys[own].argsort()]
            lines.append(self._values[:, own[np.searchsorted(self._keys[own], self._keys[chosen])]])
        return np.stack(lines, axis=1), chosen, int(np.sum(~is_whole))


def _by_unit(values: Floats, units: arrow.Indices, columns: Sequence[Column], name_of: Callable[[int], str]) -> Floats:
    """A pair that lacks one value counts in no group, so that each unit's values stay comparable."""
    _, groups, count = values.shape
    values = np.where(np.isnan(values).any(axis=1, keepdims=True), np.nan, values)
    rows = Rows(Batch(values.reshape(-1, count), None, [()]), [arrow.from_numpy(units)])
    # The tries of a question have become its pass@k already.
    averaged = [replace(each, per_unit="mean") if tries_of(each.per_unit) else each for each in columns]
    with pooled(lambda: [rows], [column for column in averaged for _ in range(groups)]) as pool:
        lines = np.concatenate(
            [pool.checked_values(result, lambda at: name_of(units[at])) for result in pool.batches()], axis=1
        )
    return lines.reshape(len(columns), groups, -1)


def _by_block(values: Floats, length: int, label: Label, report: Report) -> Floats:
    values = np.where(np.isnan(values).any(axis=1, keepdims=True), np.nan, values)
    if values.shape[2] < length:
        raise too_few_rows(label, length)
    report.rows_in_no_block += values.shape[2] % length * values.shape[1]
    return block_means(values, length)
