"""The slope by which a covariate is subtracted. Any slope is valid; a good one is narrow."""

import math
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ....assumptions import Tail
from ....core.arrays import Floats, NanPolicy
from ....core.checks import LARGEST
from ....core.errors import TailboundError
from ..paired.columns import matched_columns

# An arm gives this many times √n rows to the pilot, and at most this share. Both tune the width only.
_PILOT_ROOTS, _PILOT_SHARE = 2, 0.2


class CovariateRows(NamedTuple):
    """The metric and the covariate of each row."""

    y: Floats
    x: Floats

    @classmethod
    def of(
        cls,
        columns: tuple[Any, Any],
        names: tuple[str, str],
        nan_policy: NanPolicy,
        tails: tuple[Tail | None, Tail | None] = (None, None),
    ) -> tuple["CovariateRows", int]:
        """The rows that have both values, each within its known ends, and the number of those that were dropped."""
        y, x, omitted = matched_columns(columns, names, tails, nan_policy)
        if not len(y):
            raise TailboundError(f"{names[0]} has no rows{' with both values' if omitted else ''}.")
        return cls(y, x), omitted

    def rows(self, chosen: Any) -> "CovariateRows":
        return CovariateRows(self.y[chosen], self.x[chosen])

    def adjusted(self, slope: float, factor: float = 1.0) -> Floats:
        """factor·Y − slope·X."""
        return factor * self.y - slope * self.x


def covariate_slope(y: Any, x: Any, *, nan_policy: NanPolicy = "raise") -> float:
    """The slope with which y − slope·x varies least, for use on other rows than these.

    Parameters
    ----------
    y, x : array-like
        The metric and its covariate on earlier data, row by row.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether a row with a missing value is an error or is dropped.

    Returns
    -------
    float
        The least-squares slope, shrunk toward 0 by its own uncertainty. It is 0 if x shows no spread.

    Raises
    ------
    TailboundError
        If the columns are empty, of unequal length or not numbers.

    Examples
    --------
    >>> round(covariate_slope([1, 3, 5, 7], [0, 1, 2, 3]), 9)
    2.0
    """
    return _shrunk_slope([CovariateRows.of((y, x), ("y", "x"), nan_policy)[0]])


def slope_from_pilot(arms: Sequence[CovariateRows], rng: np.random.Generator) -> tuple[float, list[CovariateRows]]:
    """A slope from rows that are picked without seeing their values, and each arm without those rows."""
    pilots, rests = [], []
    for arm in arms:
        n = len(arm.y)
        picked = rng.choice(n, int(min(_PILOT_ROOTS * math.sqrt(n), _PILOT_SHARE * n)), replace=False)
        is_kept = np.ones(n, dtype=bool)
        is_kept[picked] = False
        pilots.append(arm.rows(picked))
        rests.append(arm.rows(is_kept))
    return _shrunk_slope(pilots), rests


def reseeded(rng: np.random.Generator, arms: Sequence[CovariateRows]) -> np.random.Generator:
    """As random as `rng`, but other data get other picks. A fixed seed would always leave out the same places, which in
    sorted rows are the same ranks. The checksum ignores units and the last digits of the values.
    """
    pattern = b"".join(np.packbits(column > column.mean()).tobytes() for arm in arms for column in arm)
    return np.random.default_rng(int(rng.integers(2**63)) ^ zlib.crc32(pattern))


def least_squares_slope(arms: Sequence[CovariateRows]) -> float:
    """One slope for all the arms, each about its own means."""
    centred = [CovariateRows(arm.y - arm.y.mean(), arm.x - arm.x.mean()) for arm in arms if len(arm.y)]
    # Equal values have no spread, whatever the rounding of their mean leaves.
    if not any(np.ptp(arm.x) > 1 / LARGEST for arm in centred):
        return 0.0
    return sum(float(arm.x @ arm.y) for arm in centred) / sum(float(arm.x @ arm.x) for arm in centred)


def _shrunk_slope(arms: Sequence[CovariateRows]) -> float:
    """A slope that is no larger than its standard error counts as 0, so that a useless covariate costs little."""
    if (slope := least_squares_slope(arms)) == 0:
        return 0.0
    x = np.concatenate([arm.x - arm.x.mean() for arm in arms if len(arm.y)])
    y = np.concatenate([arm.y - arm.y.mean() for arm in arms if len(arm.y)])
    with np.errstate(over="ignore"):
        relative_variance = float(np.sum((x / (x @ x) * (y / slope - x)) ** 2))
    return slope * (1 - relative_variance) if relative_variance < 1 else 0.0
