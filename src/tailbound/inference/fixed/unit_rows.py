"""Rows that come in units, and their own quantiles."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats
from ...core.errors import TailboundError
from .quantile import sample_rank

# A running total of weights that is this near its target has reached it, but for rounding.
_ROUNDING = 1e-11


class SortedRows(NamedTuple):
    """Rows by rising value, each with the number of its unit and its weight."""

    values: Floats
    units: NDArray[np.intp]
    weights: Floats

    def negated(self) -> "SortedRows":
        return SortedRows(-self.values[::-1], self.units[::-1], self.weights[::-1])


@dataclass(frozen=True, eq=False)
class UnitRows:
    """The finite `values` of some rows: the first sizes[0] are one unit's, the next sizes[1] another's, and so on.

    Every size is at least 1. `weights`, if given, has a finite weight for each row.
    """

    values: Floats
    sizes: NDArray[np.integer]
    weights: Floats | None = None

    def __post_init__(self) -> None:
        if not len(self.values):
            raise TailboundError("A quantile needs at least one row.")
        if self.weights is not None and self.weights.min() < 0:
            raise TailboundError(f"A row's weight cannot be negative, but one is {self.weights.min():g}.")
        if self.weights is not None and not self.weights.any():
            raise TailboundError("There is no quantile, because every row's weight is 0.")

    @classmethod
    def weighted(cls, values: Floats, weights: Floats) -> "UnitRows":
        """Independent rows, each of which is a unit."""
        return cls(values, np.ones(len(values), dtype=np.intp), weights)

    @property
    def n(self) -> int:
        """The number of units."""
        return len(self.sizes)

    @cached_property
    def sorted(self) -> SortedRows:
        order = np.argsort(self.values)
        units = np.repeat(np.arange(self.n), self.sizes)
        if self.weights is None:
            return SortedRows(self.values[order] + 0.0, units[order], np.ones(len(order)))
        if (np.diff(self.values[order]) == 0).any():
            # Sums of weights then round alike in any order of the rows.
            order = np.lexsort((self.weights, self.values))
        return SortedRows(self.values[order] + 0.0, units[order], self.weights[order])

    @cached_property
    def totals(self) -> Floats:
        """Each unit's number of rows, or its whole weight. This is what `size_tail` describes."""
        if self.weights is None:
            return self.sizes.astype(np.float64)
        return np.bincount(self.sorted.units, self.sorted.weights, self.n).astype(np.float64, copy=False)

    @cached_property
    def divisors(self) -> Floats:
        """What turns a weight into a share of its unit. A unit with no weight has no share anywhere."""
        return np.where(self.totals > 0, self.totals, 1.0)

    def quantile_of_rows(self, q: float) -> float:
        """The sample's quantile, with every row counting by its weight."""
        if self.weights is None:
            return float(self.sorted.values[sample_rank(q, len(self.values)) - 1])
        return self._quantile(q, self.sorted.weights)

    def quantile_of_units(self, q: float) -> float:
        """The sample's quantile, with each unit counting the same."""
        if self.weights is None and self.sizes.min() == self.sizes.max():
            return self.quantile_of_rows(q)
        return self._quantile(q, self.sorted.weights / self.divisors[self.sorted.units])

    def _quantile(self, q: float, weights: Floats) -> float:
        running = weights.cumsum()
        return float(self.sorted.values[running.searchsorted(q * running[-1] * (1 - _ROUNDING))])
