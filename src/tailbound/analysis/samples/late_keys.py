"""Tables whose first rows, in which the guard sees the unused columns, do not stand for the rest.

A table may be sorted by arm, each arm may have a file, or a condition may pass only later rows. The guard is then shown
a random sample of all the rows, from a second reading.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from ...guards.key_sample import MOST_ROWS
from ...tables.batch import Batch, Label
from ...tables.early_keys import EARLY_ROWS
from .collector import Collector
from .keys import KeyColumns

# A group is missed if the first rows have under this fraction of its due, and that is at least so many rows.
_MISSED_FRACTION, _LEAST_DUE = 0.1, 50


class KeyedCounts:
    """Each group's number of rows in which those columns were read."""

    def __init__(self, keys: KeyColumns) -> None:
        self._keys, self._counts = keys, Counter[Label]()

    def add(self, batch: Batch) -> Batch:
        if early := [keys > 0 for keys in batch.keys[len(self._keys.identifiers) :] if keys.any()]:
            has_key = np.logical_or.reduce(early)
            counts = [has_key.sum()] if batch.groups is None else np.bincount(batch.groups[has_key])
            self._counts.update(dict(zip(batch.labels or [()], map(int, counts), strict=False)))
        return batch

    def misses_a_group(self, collector: Collector) -> bool:
        share = EARLY_ROWS / max(collector.scan.report.rows_read, 1)
        if not self._keys.others or share >= 1:
            return False
        due = {label: share * count for label, count in collector.counts.items()}
        return any(each >= _LEAST_DUE and self._counts[label] < _MISSED_FRACTION * each for label, each in due.items())


def thinned(batches: Iterable[Batch], total: int) -> Iterator[Batch]:
    """About as many of the `total` rows as the guard holds, each taken with the same chance."""
    rng = np.random.default_rng(0)
    return (some_rows(batch, rng.random(len(batch)) < 0.95 * MOST_ROWS / total) for batch in batches)


def some_rows(batch: Batch, taken: NDArray[np.bool_]) -> Batch:
    groups = None if batch.groups is None else batch.groups[taken]
    return Batch(batch.values[:, taken], groups, batch.labels, [keys[taken] for keys in batch.keys])
