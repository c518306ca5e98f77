"""A comparison whose limits are on a factor, and not on a difference."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

from ....core.checks import LARGEST
from ..two_sample import Comparison, RelativeChange, verdict_of


def change_from(old: float, new: float) -> float:
    """The relative change between values that are not negative: none from 0 to 0, and infinite from 0 to more."""
    if old == 0:
        return math.inf if new else 0.0
    if old == math.inf:
        return 0.0 if new == math.inf else -1.0
    # Rounded only once for counts, so that 5 to 6 is exactly the limit 20%, and not just under it.
    return (new - old) / old


@dataclass(frozen=True, kw_only=True, repr=False)
class FactorComparison(Comparison):
    """A `Comparison` of the relative change. The difference is what that change does to a's median value."""

    @classmethod
    def of(cls, change: RelativeChange, a: float, b: float, **fields: Any) -> Self:
        """`a` and `b` are the samples' medians."""
        return cls(estimate_a=a, estimate_b=b, scale="relative", tail=None, **_on_both_scales(change, a, b), **fields)

    def with_change(self, change: RelativeChange) -> Self:
        return replace(self, **_on_both_scales(change, self.estimate_a, self.estimate_b))


def _on_both_scales(change: RelativeChange, a: float, b: float) -> dict[str, Any]:
    # JSON's null would turn an infinite lower limit into no limit.
    change = replace(change, low=min(change.low, LARGEST))
    return {
        "estimate": change.estimate * a if a else b,
        "low": -math.inf if change.low == -math.inf else change.low * a,
        "high": math.inf if change.high == math.inf else change.high * a,
        "relative": change,
        "verdict": verdict_of(change.low, change.high),
    }
