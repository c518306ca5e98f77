"""Each unit's value of a measure: in its window, before its exposure, or up to a look."""

from typing import NamedTuple

import numpy as np

from ....core.arrays import Floats
from ....tables.arrow import Indices, Mask
from ..schedule import DAY


class Chosen(NamedTuple):
    """Some events: each one's unit, and its value."""

    unit: Indices
    value: Floats

    def where(self, kept: Mask | slice | Indices) -> "Chosen":
        return Chosen(self.unit[kept], self.value[kept])

    def pooled(self, per_unit: str, units: int) -> Floats:
        """One value for each unit, which is 0 if it has no event."""
        if per_unit == "sum":
            return np.bincount(self.unit, self.value, units).astype(np.float64, copy=False)
        if per_unit == "any":
            return np.minimum(np.bincount(self.unit[self.value != 0], minlength=units), 1.0)
        if per_unit == "mean":
            return self.pooled("sum", units) / np.maximum(np.bincount(self.unit, minlength=units), 1)
        extremes = np.zeros(units)
        extremes[self.unit] = self.value
        (np.minimum if per_unit == "min" else np.maximum).at(extremes, self.unit, self.value)
        return extremes


class Fixed(NamedTuple):
    """Values that are the same at every look at which their unit counts."""

    values: Floats

    def until(self, cutoff: float) -> Floats:
        return self.values


class Growing:
    """Values with no window, which take in more events at each look."""

    def __init__(self, events: Chosen, times: Floats, per_unit: str, units: int) -> None:
        self._first_day = times.min() // DAY if len(times) else 0.0
        days = (np.floor(times / DAY) - self._first_day).astype(np.int32)
        # On 16 bits, a stable sort is a radix sort.
        order = days.astype(np.min_scalar_type(days.max(initial=0))).argsort(kind="stable")
        self._events, self._days, self._per_unit, self._units = events.where(order), days[order], per_unit, units

    def until(self, cutoff: float) -> Floats:
        """`cutoff` is a midnight."""
        count = self._days.searchsorted(np.int32(cutoff // DAY - self._first_day))
        return self._events.where(slice(count)).pooled(self._per_unit, self._units)
