"""A comparison whose limits are on a factor, and not on a difference."""

import math
from dataclasses import dataclass
from typing import Any, Self

from ....core.checks import LARGEST
from ..two_sample import Comparison, RelativeChange, verdict_of


def change_from(old: float, new: float) -> float:
    """The relative change between values that are not negative: none from 0 to 0, and infinite from 0 to more."""
    if old == 0:
        return math.inf if new else 0.0
    return new / old - 1


@dataclass(frozen=True, kw_only=True, repr=False)
class FactorComparison(Comparison):
    """A `Comparison` of the relative change. The difference is what that change does to a's median value."""

    @classmethod
    def of(cls, change: RelativeChange, a: float, b: float, **fields: Any) -> Self:
        """`a` and `b` are the samples' medians."""
        # JSON's null would turn an infinite lower limit into no limit.
        change = RelativeChange(change.estimate, min(change.low, LARGEST), change.high)
        return cls(
            estimate=change.estimate * a if a else b,
            low=-math.inf if change.low == -math.inf else change.low * a,
            high=math.inf if change.high == math.inf else change.high * a,
            relative=change,
            verdict=verdict_of(change.low, change.high),
            estimate_a=a,
            estimate_b=b,
            scale="relative",
            tail=None,
            **fields,
        )
