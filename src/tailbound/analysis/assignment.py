"""Whether one split held from a table's first unit to its last. Why it must: docs/proofs/readout.md."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from ..core.arrays import Floats
from ..core.errors import FALSE_ALARM, AssumptionViolated, Remedy
from ..guards.order.sortedness import Sortedness
from ..guards.split import check_split
from ..tables.batch import Batch
from .labels import label_text

# These only decide which ramps are seen.
_MOST_MARKS = 64
# Arms that take turns less than this fraction as often as chance would have them were sorted, and show nothing.
_LEAST_MIXING = 0.1
# Pooled units come in the order of their first rows, which an arm that adds rows tilts. An arm's size must then be off
# by more than this factor.
_TILT_OF_UNITS = 1.25


class Assignments:
    """The arms' sizes at evenly spaced marks in the table. A batch's labels name the arm from `start` on."""

    def __init__(self, start: int) -> None:
        self._start, self._step = start, 32
        self._arms: dict[str, int] = {}
        self._sizes: Counter[str] = Counter()
        self._marks: list[Counter[str]] = []
        self._turns, self._last = 0, np.zeros(0, np.int16)
        self._orders: dict[int, Sortedness] = defaultdict(Sortedness)
        self._present: Counter[int] = Counter()

    def add(self, batch: Batch) -> None:
        assert batch.groups is not None
        codes = [self._arms.setdefault(label_text(label[self._start :]), len(self._arms)) for label in batch.labels]
        arms, seen = np.array(codes, np.int16)[batch.groups], self._sizes.total()
        if not len(arms):
            return
        self._turns += int(np.count_nonzero(np.diff(arms, prepend=self._last)))
        self._last = arms[-1:]
        for line, values in enumerate(batch.values):
            if self._orders[line].is_sorted:
                present = values[~np.isnan(values)]
                self._orders[line].add(present)
                self._present[line] += len(present)
        while (seen + len(arms)) // self._step > _MOST_MARKS:
            self._step, self._marks = 2 * self._step, self._marks[1::2]
        for stretch in np.split(arms, range(self._step - seen % self._step, len(arms), self._step)):
            self._sizes += Counter(dict(zip(self._arms, np.bincount(stretch).tolist(), strict=False)))
            if self._sizes.total() % self._step == 0:
                self._marks.append(self._sizes.copy())

    def sorted_lines(self) -> Floats:
        """For each column that was read, 1 if it is sorted beyond chance, and else 0."""
        found = [order.is_beyond_chance(self._present[line], FALSE_ALARM) for line, order in self._orders.items()]
        return np.array(found, dtype=np.float64)

    def refuse_ramp(self, shares: Mapping[str, float], *, pooled: bool = False) -> None:
        """Refuses if the units before some mark, or those after it, refute the split."""
        turns_by_chance = self._sizes.total() * (1 - sum(share**2 for share in shares.values()))
        if self._turns < max(_LEAST_MIXING * turns_by_chance, len(shares)):
            return
        stretches = [("first", mark) for mark in self._marks] + [("last", self._sizes - mark) for mark in self._marks]
        for end, sizes in stretches:
            expected = {arm: share * sizes.total() for arm, share in shares.items()}
            if pooled and all(n / _TILT_OF_UNITS <= sizes[arm] <= n * _TILT_OF_UNITS for arm, n in expected.items()):
                continue
            try:
                check_split(sizes, shares, FALSE_ALARM / len(stretches))
            except AssumptionViolated:
                seen = ", ".join(f"{sizes[arm]:,} in {arm!r}" for arm in shares)
                raise AssumptionViolated(
                    f"The {end} {sizes.total():,} units contradict the split: {seen}. If it was ramped, the arms saw "
                    "different traffic, and any change over time would pass for an effect.",
                    Remedy("For a period with one split", where=...),
                    Remedy("If it never changed, and the rows are not in order of arrival", independent=True),
                ) from None
