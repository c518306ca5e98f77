"""Refuses a column that should have one distribution in every arm, and has not. Method: docs/proofs/checks.md."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ..core.arrays import Floats
from ..core.errors import AssumptionViolated, Remedy
from .check import ANALYSTS_LEVEL, Check, Findings
from .rows import Cell, Codes, Label, Numbering, Rows, Setting, label_text
from .split import p_text

# So many of the smallest arm's values are expected beyond the clip, which keeps the statistic close to normal.
_CLIPPED = 5
_QUANTILES_FROM, _RANKS = 20_000, 16


def imbalance(values: Floats, arms: Codes, strata: Codes | None = None) -> tuple[float, int]:
    """The p-value of the hypothesis that the arms are a random split of each stratum, and the arm that is furthest off.

    It compares each arm with the others: by the mean, after clipping the most extreme values, and by the mean rank.

    >>> values = np.arange(100.0)
    >>> imbalance(values, np.arange(100) % 2)[0] > 0.5, imbalance(values, np.arange(100) // 50)[0] < 1e-9
    (True, True)
    """
    strata = np.zeros(len(values), np.int32) if strata is None else strata
    width = int(arms.max(initial=0)) + 1
    cells = strata * width + arms
    counts = np.bincount(cells, minlength=(int(strata.max(initial=0)) + 1) * width).reshape(-1, width)
    present = np.flatnonzero(counts.any(axis=0))
    if len(present) < 2:
        return 1.0, 0
    sizes = np.maximum(counts.sum(axis=1), 1)

    def scores_of(values: Floats) -> Floats:
        centred = values - (np.bincount(strata, values) / sizes)[strata]
        variances = np.bincount(strata, centred**2) / np.maximum(sizes - 1, 1)
        spreads = np.sqrt(variances @ (counts * (1 - counts / sizes[:, None])))
        # The correction for continuity keeps the level where a few ties carry all the variance.
        gaps = np.abs(np.bincount(arms, centred, width)) - np.minimum(np.ptp(values) / 2, spreads / 2)
        return np.divide(gaps, spreads, out=np.zeros(width), where=spreads > 0)

    some = values[:: math.ceil(len(values) / _QUANTILES_FROM)]
    clipped = _clipped(values, some, _CLIPPED / counts.sum(axis=0)[present].min())
    # A long tail hides a change in the mean, such as fewer buyers, that ranks show plainly.
    ranks = _steps(some).searchsorted(values).astype(np.float64)
    scores = np.maximum(scores_of(clipped), scores_of(ranks))
    tests = 4 if len(present) == 2 else 4 * len(present)
    return min(1.0, tests * float(special.ndtr(-scores.max()))), int(scores.argmax())


def _steps(values: Floats) -> Floats:
    return np.asarray(np.quantile(values, np.arange(1, _RANKS) / _RANKS))


def _clearest_difference(values: Floats, is_own: NDArray[np.bool_]) -> tuple[str, str, str]:
    """What to show of an imbalance: the means, unless the shares above some value lie much further apart."""

    def standard_gap(each: NDArray[Any]) -> float:
        return abs(each[is_own].mean() - each[~is_own].mean()) / (each.std() or math.inf)

    step = max(np.unique(_steps(values)), key=lambda step: standard_gap(values > step))
    above = values > step
    if standard_gap(above) > 2 * standard_gap(values):
        return f"its share above {step:.4g}", f"{above[is_own].mean():.2%}", f"{above[~is_own].mean():.2%}"
    return "its mean", f"{values[is_own].mean():.4g}", f"{values[~is_own].mean():.4g}"


def _clipped(values: Floats, some: Floats, share: float) -> Floats:
    """At quantiles of `some`. A column that is nearly constant keeps its rare values, which are all that it has."""
    low, high = np.quantile(some, [min(share, 0.1), 1 - min(share, 0.1)])
    return np.clip(values, low, high) if low < high else np.sign(values - low)


class Balance(Check):
    """A covariate that the arm has moved would carry the effect away with it."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._cells: Numbering[Cell] = Numbering()
        self._codes: list[Codes] = []
        self._columns: dict[str, list[Floats]] = defaultdict(list)

    @staticmethod
    def applies(setting: Setting) -> bool:
        return setting.compares

    def add(self, rows: Rows) -> None:
        if rows.covariates:
            self._codes.append(rows.recoded(self._cells.of(rows.cells)))
        for name, values in rows.covariates.items():
            self._columns[name].append(values)

    def check(self, findings: Findings) -> None:
        if not self._columns:
            return
        groups, cells = Numbering[Label](), np.concatenate(self._codes)
        arms = groups.of(cell.group for cell in self._cells.things)[cells]
        strata = Numbering[tuple[Label, Label]]().of(cell[:2] for cell in self._cells.things)[cells]
        for name, batches in self._columns.items():
            values = np.concatenate(batches)
            kept = ~np.isnan(values) if np.isnan(values.sum()) else slice(None)
            p, arm = imbalance(values[kept], arms[kept], strata[kept])
            if p <= ANALYSTS_LEVEL / len(self._columns):
                what, own, others = _clearest_difference(values[kept], arms[kept] == arm)
                raise AssumptionViolated(
                    f"The covariate {name} differs between the arms ({p_text(p)}): {what} is {own} in "
                    f"{label_text(groups.things[arm])!r} and {others} elsewhere. Adjusting for a column that the "
                    "arm has changed hides the effect.",
                    Remedy("Use a covariate from before assignment, or none"),
                    Remedy("If this one is from before, check how the arms were assigned and logged"),
                )
