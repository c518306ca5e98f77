"""Refuses rows of counts whose rates differ more than independent trials allow. Method: docs/proofs/checks.md."""

from collections import defaultdict
from functools import reduce

import numpy as np
from scipy import special

from ..core.arrays import Floats
from ..core.errors import FALSE_ALARM, AssumptionViolated
from .check import Check, Findings
from .mixing import Placement, combined
from .premises import Independent, Randomised
from .rows import Cell, Codes, KeyColumn, Keys, Kind, Label, Numbering, Rows, Setting
from .split import p_text

# A smaller excess of variance does less harm than the interval has width to spare, and the test is least exact there.
_LEAST_DISPERSION = 1.1
# Of the kinds of traffic, such as countries, at least this fraction must have rows in several arms.
_SHARED_FRACTION = 0.8


class Dispersion(Check):
    """Rows are compared within their cell. Random assignment cancels whatever the arms share, so they are then compared
    only within a day, and within a kind of traffic that every arm has a row for.
    """

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._cells: Numbering[Cell] = Numbering()
        self._codes: list[Codes] = []
        self._keys: dict[KeyColumn, list[Keys]] = defaultdict(list)
        self._counts: dict[str, list[tuple[Floats, Floats]]] = defaultdict(list)

    @staticmethod
    def applies(setting: Setting) -> bool:
        return setting.premise in (Independent(), Randomised())

    def add(self, rows: Rows) -> None:
        if not rows.trials:
            return
        self._codes.append(rows.recoded(self._cells.of(rows.cells)))
        for column, keys in rows.keys.items() if self.setting.premise == Randomised() else ():
            self._keys[column].append(keys)
        for subject, trials in rows.trials.items():
            self._counts[subject].append((rows.values[subject], trials))

    def _comparable(self) -> Keys:
        """A key that the rows share if they should have one rate."""
        cells = np.concatenate(self._codes)
        arms = Numbering[Label]().of(cell.group for cell in self._cells.things)[cells]
        columns = {column: np.concatenate(batches) for column, batches in self._keys.items()}
        days = [keys for column, keys in columns.items() if column.kind is Kind.DAY][:1]
        shared = [keys for keys in columns.values() if keys.all() and _is_in_several_arms(keys, arms)]
        if shared and _is_in_several_arms(kinds := reduce(combined, shared), arms):
            return kinds + cells.astype(np.uint64)
        return sum(days, cells.astype(np.uint64))

    def check(self, findings: Findings) -> None:
        if not self._counts:
            return
        groups = self._comparable()
        for subject, batches in self._counts.items():
            rates, trials = map(np.concatenate, zip(*batches, strict=True))
            kept = (trials > 0) & ~np.isnan(rates)
            dispersion, p = overdispersion(np.unique(groups[kept], return_inverse=True)[1], rates[kept], trials[kept])
            if dispersion > _LEAST_DISPERSION and p <= FALSE_ALARM / len(self._counts):
                raise AssumptionViolated(
                    f"The rows' rates of {subject} are overdispersed ({p_text(p)}): their variance is {dispersion:.3g} "
                    "times that of independent trials, so the trials of one row are alike.",
                    *self.setting.remedies(subject, ...),
                )


def _is_in_several_arms(keys: Keys, arms: Codes) -> bool:
    return bool(Placement.of(keys, arms).is_in_several_arms.mean() >= _SHARED_FRACTION)


def overdispersion(groups: np.typing.NDArray[np.intp], rates: Floats, trials: Floats) -> tuple[float, float]:
    """Pearson's statistic over its degrees of freedom, and its p-value by a gamma distribution with its moments."""
    totals, sizes = np.bincount(groups, trials), np.bincount(groups)
    pooled = np.bincount(groups, rates * trials) / totals
    variances = pooled * (1 - pooled)
    varies = (variances > 0) & (sizes > 1)
    if not varies.any():
        return 0.0, 1.0
    statistic = (np.bincount(groups, trials * (rates - pooled[groups]) ** 2)[varies] / variances[varies]).sum()
    freedom = (sizes - 1)[varies].sum()
    # Rows that expect few successes make the statistic vary more than a chi-squared one.
    extra = (np.bincount(groups, 1 / trials)[varies] * np.maximum(1 / variances[varies] - 6, 0)).sum()
    scale = (2 * freedom + extra) / freedom
    return float(statistic / freedom), float(special.gammaincc(freedom / scale, statistic / scale))
