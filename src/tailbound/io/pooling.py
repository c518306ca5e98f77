"""Rows that belong together, pooled into one value each: by a unit's name, or in runs of fixed length."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats
from ..core.errors import TailboundError
from ..inference.diagnostics.contradiction import outside_support
from . import arrow
from .rows import Group

PerUnit = Literal["sum", "mean"]
MOST_UNITS = 20_000_000


class Blocks:
    """Averages each group's rows in runs of `length`; or, if `thin`, keeps the first row of each run."""

    def __init__(self, length: int, thin: bool) -> None:
        self._length, self._thin = length, thin
        self._waiting: dict[str, Floats] = {}

    @property
    def rows_left(self) -> dict[str, int]:
        """By group, the last rows, which do not fill a block."""
        return {label: values.shape[1] for label, values in self._waiting.items()}

    def pool(self, batches: Iterable[dict[str, Group]]) -> Iterator[dict[str, Floats]]:
        for groups in batches:
            pooled = {label: self._pooled(label, group.values) for label, group in groups.items()}
            yield {label: values for label, values in pooled.items() if values.size}

    def _pooled(self, label: str, values: Floats) -> Floats:
        values = np.concatenate([self._waiting.get(label, values[:, :0]), values], axis=1)
        count = values.shape[1] // self._length
        self._waiting[label] = values[:, count * self._length :].copy()
        if not count:
            return values[:, :0]
        runs = values[:, : count * self._length].reshape(len(values), count, self._length)
        if self._thin:
            return runs[:, :, 0]
        # Rounding must not carry an average past the values, and so perhaps past a stated ceiling.
        return np.clip(runs.mean(axis=2), runs.min(axis=2), runs.max(axis=2))


class _Totals:
    """For each unit of one group, in the order of first appearance: the sum of each column, and the count of rows."""

    def __init__(self) -> None:
        self._units: list[pa.Array] = []
        self._sums: list[Floats] = []
        self.distinct = self._held = 0

    def add(self, group: Group) -> None:
        count = group.values.shape[1]
        self._units.append(group.units)
        self._sums.append(np.vstack([group.values, np.ones(count)]))
        self._held += count
        if self._held > 2 * self.distinct + (1 << 16):
            self.compact()

    def compact(self) -> tuple[pa.Array, Floats]:
        encoded = pa.concat_arrays(self._units).dictionary_encode()
        codes = arrow.to_numpy(encoded.indices, np.int64)
        sums = np.array([np.bincount(codes, line) for line in np.concatenate(self._sums, axis=1)], np.float64)
        self._units, self._sums = [encoded.dictionary], [sums]
        self.distinct = self._held = sums.shape[1]
        return encoded.dictionary, sums


def pool_units(
    batches: Iterable[dict[str, Group]], per_unit: PerUnit, support: tuple[float, float], disjoint: bool
) -> dict[str, Floats]:
    """One value for each unit of each group. If `disjoint`, no unit may be in two groups."""
    totals: dict[str, _Totals] = defaultdict(_Totals)
    for groups in batches:
        for label, group in groups.items():
            totals[label].add(group)
        if sum(each.distinct for each in totals.values()) > MOST_UNITS:
            raise TailboundError(f"--unit is limited to {MOST_UNITS:,} units. Export one row for each unit instead.")
    pooled, seen = {}, []
    for label, each in totals.items():
        units, sums = each.compact()
        values = sums[:-1] if per_unit == "sum" else sums[:-1] / sums[-1]
        # Three rows of 0.1 add up to a little over 0.3, which is no reason to refuse a ceiling of 0.3.
        pooled[label] = np.clip(values, *support)
        outside = np.argwhere(np.abs(pooled[label] - values) > 1e-15 * sums[-1] * np.abs(values))
        if len(outside):
            line, unit = map(int, outside[0])
            raise outside_support(f"The {per_unit} for the unit {units[unit].as_py()!r}", values[line, unit], support)
        seen.append(units)
    if disjoint and len(seen) > 1:
        _check_disjoint(seen)
    return pooled


def _check_disjoint(units_by_group: list[pa.Array]) -> None:
    encoded = pa.concat_arrays(units_by_group).dictionary_encode()
    shared = np.flatnonzero(np.bincount(arrow.to_numpy(encoded.indices, np.int64)) > 1)
    if len(shared):
        raise TailboundError(
            f"The unit {encoded.dictionary[int(shared[0])].as_py()!r} is in more than one group, so the groups are "
            "not independent. Keep each unit in one group, or put the two values in one row and use --paired."
        )
