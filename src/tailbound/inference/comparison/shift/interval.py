"""The factor by which a change multiplies every value, from the ratios of all pairs. Proof: docs/proofs/shift.md."""

import bisect
import math
from dataclasses import dataclass

import numpy as np

from ....core import checks
from ....core.arrays import Floats
from ....core.checks import Side
from ..two_sample import RelativeChange
from .factor import FactorComparison, change_from
from .ranks import least_wins, runs_for_limits

# For validity: room for the rounding of a product, a division and a subtraction.
_ROUNDING = 1e-15
# Floats that are not negative have the same order as their bits.
_BITS_OF_INFINITY = int(np.float64(np.inf).view(np.int64))


@dataclass(frozen=True, kw_only=True, repr=False)
class ShiftComparison(FactorComparison):
    """The result of `Shift`."""

    @property
    def rows_needed(self) -> int | None:
        """How many values on each side would give limits; None if there are enough."""
        alpha = math.exp(checks.log_level(self.delta, self.side))
        return None if least_wins(self.n_a, self.n_b, alpha) else runs_for_limits(alpha)

    def claim(self) -> str:
        """The comparison, and how many values a missing limit needs."""
        if (needed := self.rows_needed) is None:
            return super().claim()
        return f"{super().claim()} Limits need {needed:,} {self.row}s in each group."


def compare_shift(
    a: Floats, b: Floats, delta: float, side: Side = "two-sided", *, slack: Floats | None = None
) -> ShiftComparison:
    """No value is negative. `slack` is how far each value of a, and then of b, may be from the true one."""
    wins = least_wins(len(a), len(b), math.exp(checks.log_level(delta, side)))
    slack = np.zeros(len(a) + len(b)) if slack is None else slack
    (a_lows, a_highs), (b_lows, b_highs) = _ranges(a, slack[: len(a)]), _ranges(b, slack[len(a) :])
    medians = float(np.median(a)), float(np.median(b))
    estimate = change_from(*medians)
    low, high = -math.inf, math.inf
    if wins and side != "upper":
        low = _ranked_ratio(b_lows, a_highs, wins) * (1 - _ROUNDING) - 1 if a.any() or b.any() else 0.0
    if wins and side != "lower":
        high = change_from(_ranked_ratio(a_lows, b_highs, wins), 1 + _ROUNDING) if a.any() or b.any() else 0.0
    return ShiftComparison.of(
        RelativeChange(estimate, min(low, estimate), max(high, estimate)),
        *medians,
        n_a=len(a),
        n_b=len(b),
        paired=False,
        side=side,
        delta=delta,
        method="mann-whitney",
        _premise="the {row}s are independent, and a change multiplies all of them by one factor",
    )


def _ranges(values: Floats, slack: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest true values, each sorted. A sample of nothing but zeros is exact."""
    return np.sort(np.maximum(values - slack, 0)), np.sort(values + slack) if values.any() else values


def _ranked_ratio(tops: Floats, bottoms: Floats, rank: int) -> float:
    """The least t for which top ≤ t·bottom in `rank` pairs; infinite if there is none. So 0/0 counts as 0."""

    def has_enough(bits: int) -> bool:
        with np.errstate(over="ignore", under="ignore"):
            return bool(np.searchsorted(tops, np.int64(bits).view(np.float64) * bottoms, "right").sum() >= rank)

    return float(np.int64(bisect.bisect_left(range(_BITS_OF_INFINITY), True, key=has_enough)).view(np.float64))
