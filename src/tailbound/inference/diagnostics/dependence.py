"""A test of whether neighbouring rows are alike. Proof: docs/proofs/checks.md."""

import math
from typing import Any

import numpy as np
from scipy import special

from ...core.arrays import as_column
from ...core.errors import FALSE_ALARM

LEADING_ROWS = 50_000


def neighbours_alike(values: Any) -> float | None:
    """The rank correlation of neighbouring rows if it is too high for independent rows, else None.

    A column that is fully sorted says nothing about dependence, and passes.
    """
    column = as_column(values, "values")[:LEADING_ROWS]
    n, steps = len(column), np.diff(column)
    if n < 10 or np.all(steps >= 0) or np.all(steps <= 0):
        return None
    _, which, ties = np.unique(column, return_inverse=True, return_counts=True)
    ranks = (ties.cumsum() - ties / 2 - n / 2)[which]
    ranks /= math.sqrt(ranks @ ranks / n)
    correlation = float(ranks[1:] @ ranks[:-1]) / n
    # With few values off the commonest one, chance neighbours are Poisson-like and the normal tail is too thin.
    # So the statistic is matched to a scaled Poisson law with at least its skewness, which tends to the normal law.
    skewness = max(float(np.mean(np.abs(ranks) ** 3)) ** 2 / math.sqrt(n), 1e-3)
    rate, z = skewness**-2, correlation * math.sqrt(n)
    events = rate + z * math.sqrt(rate)
    return correlation if z > 0 and special.gammainc(events, rate) < FALSE_ALARM / 2 else None
