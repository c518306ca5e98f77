"""Refuses rows of counts whose rates differ more than independent trials allow. Method: docs/proofs/checks.md."""

from collections import defaultdict

import numpy as np
from scipy import special

from ..core.arrays import Floats
from ..core.errors import FALSE_ALARM, AssumptionViolated
from .check import Check, Findings
from .premises import Independent, Randomised
from .rows import Cell, Keys, Kind, Numbering, Rows, Setting
from .split import p_text

# A smaller excess of variance does less harm than the interval has width to spare, and the test is least exact there.
_LEAST_DISPERSION = 1.1


class Dispersion(Check):
    """Rows are compared within their cell; and under random assignment, which cancels a daily cycle, within a day."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._cells: Numbering[Cell] = Numbering()
        self._seen: dict[str, list[tuple[Keys, Floats, Floats]]] = defaultdict(list)

    @staticmethod
    def applies(setting: Setting) -> bool:
        return setting.premise in (Independent(), Randomised())

    def add(self, rows: Rows) -> None:
        for subject, trials in rows.trials.items():
            groups = rows.recoded(self._cells.of(rows.cells)).astype(np.uint64)
            days = [keys for column, keys in rows.keys.items() if column.kind is Kind.DAY]
            if days and self.setting.premise == Randomised():
                groups = groups + days[0]
            kept = (trials > 0) & ~np.isnan(rows.values[subject])
            self._seen[subject].append((groups[kept], rows.values[subject][kept], trials[kept]))

    def check(self, findings: Findings) -> None:
        for subject, batches in self._seen.items():
            groups, rates, trials = map(np.concatenate, zip(*batches, strict=True))
            dispersion, p = overdispersion(np.unique(groups, return_inverse=True)[1], rates, trials)
            if dispersion > _LEAST_DISPERSION and p <= FALSE_ALARM / len(self._seen):
                raise AssumptionViolated(
                    f"The rows' rates of {subject} are overdispersed ({p_text(p)}): their variance is {dispersion:.3g} "
                    "times that of independent trials, so the trials of one row are alike.",
                    *self.setting.remedies(subject, ""),
                )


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
