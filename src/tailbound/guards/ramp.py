"""Refuses a split that changed over time, though the totals fit it. Why that matters: docs/proofs/readout.md."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
from scipy import special

from ..core.arrays import Floats
from ..core.errors import FALSE_ALARM, AssumptionViolated, Remedy
from .check import Check, Findings
from .order.sortedness import Sortedness
from .premises import Randomised, drifts
from .rows import Cell, Codes, KeyColumn, Keys, Kind, Label, Numbering, Rows, Setting, label_text
from .split import p_text, split_p_value
from .switchback import Turns

# These only decide which ramps are seen.
_MOST_MARKS, _MOST_STRATA, _LEAST_EXPECTED = 64, 64, 5
# Arms that take turns less than this fraction as often as chance would have them were sorted, and show nothing.
_LEAST_MIXING = 0.1
# A pooled unit has the place and the day of its first row, which an arm that adds rows tilts. An arm's size must then
# be off by more than this factor.
_TILT_OF_UNITS = 1.25
#: Dates such as `last_seen`, which an arm that works may well change.
_OUTCOME = re.compile(r"(?i)(^|[\W_])(last|latest|churn|cancel|unsubscrib|updated)")
_HARM = "If it was ramped, the arms saw different traffic, and any change over time would pass for an effect."


def _is_within_tilt(seen: Floats, expected: Floats) -> bool:
    return bool(np.all((expected / _TILT_OF_UNITS <= seen) & (seen <= expected * _TILT_OF_UNITS)))


class RampByDay(Check):
    """Whether an arm's share differs between the days of a date column, in whatever order the table is."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._cells: Numbering[Cell] = Numbering()
        self._seen: dict[KeyColumn, list[tuple[Keys, Codes, Floats]]] = defaultdict(list)

    @staticmethod
    def applies(setting: Setting) -> bool:
        """That the rows were only sorted afterwards explains no ramp, and a drift engine follows the split itself."""
        return isinstance(setting.premise, Randomised) and not drifts(setting.premise) and setting.shares is not None

    def add(self, rows: Rows) -> None:
        for column, days in rows.keys.items():
            if column.kind is Kind.DAY and not _OUTCOME.search(column.name) and (dated := days > 0).any():
                cells = rows.recoded(self._cells.of(rows.cells))
                weights = np.ones(len(rows)) if rows.weights is None else rows.weights
                self._seen[column].append((days[dated], cells[dated], weights[dated]))

    def check(self, findings: Findings) -> None:
        arm_of_cell = Numbering[Label]().of(cell.group for cell in self._cells.things)
        stratum_of_cell = Numbering[Label]().of(cell.stratum for cell in self._cells.things)
        for column, batches in self._seen.items():
            days, cells, weights = map(np.concatenate, zip(*batches, strict=True))
            strata = np.argsort(-np.bincount(stratum_of_cell[cells]))[:_MOST_STRATA]
            for stratum in strata:
                if (own := stratum_of_cell[cells] == stratum).any():
                    day = np.unique(days[own], return_inverse=True)[1]
                    counts = np.zeros((day.max() + 1, arm_of_cell.max() + 1))
                    np.add.at(counts, (day, arm_of_cell[cells[own]]), weights[own])
                    self._check_days(column, counts, FALSE_ALARM / len(strata) / len(self._seen))

    def _check_days(self, column: KeyColumn, counts: Floats, level: float) -> None:
        """Pearson's test, on the days that have enough rows for it."""
        counts = counts[:, counts.any(axis=0)]
        shares = counts.sum(axis=0) / counts.sum()
        counts = counts[counts.sum(axis=1) * shares.min(initial=1) >= _LEAST_EXPECTED]
        counts = counts[:, counts.any(axis=0)]
        if min(counts.shape) < 2:
            return
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        p = special.chdtrc((len(counts) - 1) * (counts.shape[1] - 1), ((counts - expected) ** 2 / expected).sum())
        if p <= level and not (self.setting.pooled and _is_within_tilt(counts, expected)):
            name, days = column.name, column.days or column.name
            smallest = counts[:, counts.sum(axis=0).argmin()] / counts.sum(axis=1)
            raise AssumptionViolated(
                f"The split differs between the days of {name!r} ({p_text(p)}): one arm's share goes from "
                f"{smallest.min():.0%} to {smallest.max():.0%}. {_HARM}",
                Remedy(
                    "If those are the days of assignment, to compare within each, with no split stated", strata=days
                ),
                Remedy(f"If {name!r} comes after assignment, so that the arm can change it", ignore=name),
            )


class RampByPosition(Check):
    """Whether the units before some mark in the table, or those after it, refute the split."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._turns, self._step = Turns(), 32
        self._places: Numbering[tuple[Label, Label]] = Numbering()
        #: The size of each arm in each stratum: so far, and at evenly spaced marks.
        self._sizes: Counter[tuple[Label, Label]] = Counter()
        self._marks: list[Counter[tuple[Label, Label]]] = []
        self._orders: dict[str, Sortedness] = defaultdict(Sortedness)
        self._present: Counter[str] = Counter()

    @staticmethod
    def applies(setting: Setting) -> bool:
        """A drift engine follows the split itself."""
        return setting.premise == Randomised() and setting.shares is not None

    def add(self, rows: Rows) -> None:
        if rows.weights is not None:
            return
        seen = self._turns.rows
        self._turns.add(rows)
        for subject, values in rows.values.items():
            if self._orders[subject].is_sorted:
                self._orders[subject].add(present := values[~np.isnan(values)])
                self._present[subject] += len(present)
        while self._turns.rows // self._step > _MOST_MARKS:
            self._step, self._marks = 2 * self._step, self._marks[1::2]
        places = rows.recoded(self._places.of((cell.stratum, cell.group) for cell in rows.cells))
        for stretch in np.split(places, range(self._step - seen % self._step, len(places), self._step)):
            self._sizes += Counter(dict(zip(self._places.things, np.bincount(stretch).tolist(), strict=False)))
            if self._sizes.total() % self._step == 0:
                self._marks.append(self._sizes.copy())

    def check(self, findings: Findings) -> None:
        assert self.setting.shares is not None
        groups = {group for _, group in self._sizes}
        # In a table that is sorted by a metric, an effect would pass for a ramp.
        is_sorted = any(
            order.is_beyond_chance(self._present[each], FALSE_ALARM) for each, order in self._orders.items()
        )
        if is_sorted or self._turns.count < max(_LEAST_MIXING * self._turns.by_chance, len(groups)):
            return
        strata = list(dict.fromkeys(stratum for (stratum, _), _ in self._sizes.most_common()))[:_MOST_STRATA]
        stretches = [("first", mark) for mark in self._marks] + [("last", self._sizes - mark) for mark in self._marks]
        for stratum in strata:
            shares = self.setting.shares(stratum, groups)
            for end, sizes in stretches:
                own = Counter({label_text(group): sizes[stratum, group] for group in groups if sizes[stratum, group]})
                self._check_stretch(end, own, shares, FALSE_ALARM / len(stretches) / len(strata))

    def _check_stretch(self, end: str, sizes: Counter[str], shares: Mapping[str, float], level: float) -> None:
        seen, expected = np.array([(sizes[arm], share * sizes.total()) for arm, share in shares.items()]).T
        if not (self.setting.pooled and _is_within_tilt(seen, expected)) and split_p_value(sizes, shares) <= level:
            listed = ", ".join(f"{sizes[arm]:,} in {arm!r}" for arm in shares)
            raise AssumptionViolated(
                f"The {end} {sizes.total():,} units contradict the split: {listed}. {_HARM}",
                Remedy("If a column names the phases, to compare within each, with no split stated", strata=...),
                Remedy("For a period with one split", where=...),
                Remedy("If it never changed, and the rows are not in order of arrival", independent=True),
            )
