"""An interval for the difference of two quantiles, with no assumption on the tails. Proof: docs/proofs/quantile.md."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ....core import checks
from ....core.arrays import Floats, NanPolicy
from ....core.checks import Side
from ....core.errors import FALSE_ALARM
from ....guards.order.trace import check_order_around
from ...fixed.quantile import present_values, quantile_name, sample_rank
from ..two_sample import Comparison, RelativeChange, relative_estimate, verdict_of
from .frontier import Counts, corners

# For validity: room for the rounding of one division and one subtraction.
_ROUNDING = 1e-15


@dataclass(frozen=True, kw_only=True, repr=False)
class QuantileComparison(Comparison):
    """A `Comparison` of two quantiles. An end is infinite until there are enough rows to bound it.

    Attributes
    ----------
    q : float
        Which quantile is compared.

    Examples
    --------
    >>> compare_quantiles([1, 2, 3], [4, 5, 6], 0.5).verdict
    'undecided'
    """

    q: float

    def claim(self) -> str:
        """The comparison, and how many rows an infinite limit needs."""
        if (needed := self.rows_needed) is None:
            return super().claim()
        return f"{super().claim()} Finite limits need about {needed:,} {self.row}s in each group."

    @property
    def rows_needed(self) -> int | None:
        """About how many rows in each group would make the limits finite; None if they are."""
        open_low, open_high = self.low == -math.inf, self.high == math.inf
        if not ((open_low and self.side != "upper") or (open_high and self.side != "lower")):
            return None
        return _rows_for_finite_limits(self.q, math.exp(checks.log_level(self.delta, self.side)))

    def premise(self) -> str:
        """All that is assumed."""
        return self._premise.format(row=self.row)


def compare_quantiles(
    a: Any,
    b: Any,
    q: float,
    delta: float = 0.05,
    *,
    side: Side = "two-sided",
    nan_policy: NanPolicy = "raise",
    independent: bool = False,
) -> QuantileComparison:
    """An interval for b's q-quantile minus a's, with a verdict and the relative change, for any two distributions.

    Parameters
    ----------
    a, b : array-like
        Two independent samples, of any sizes that were not chosen by looking at them. `a` is the baseline.
    q : float
        Which quantile: 0.5 for the median, 0.99 for p99.
    delta : float
        The most probability that the difference or the relative change is outside its limits.
    side : {"two-sided", "upper", "lower"}
        Which limits are wanted. One alone gets all of `delta`.
    nan_policy : {"raise", "omit"}
        Whether a missing value is an error, or is dropped and counted.
    independent : bool
        States that the rows were drawn independently and only reordered afterwards, so their order is not checked.

    Returns
    -------
    Comparison
        With `low`, `high`, `verdict` and `relative`.

    Raises
    ------
    AssumptionViolated
        If the order of a sample's rows shows that they are dependent.
    TailboundError
        If a sample is empty, or a value or an option is not allowed.

    Examples
    --------
    >>> result = compare_quantiles(range(100, 200), range(130, 230), 0.5)
    >>> result.estimate, result.verdict
    (30.0, 'higher')
    """
    q, alpha = checks.probability("q", q, 0.99), math.exp(checks.log_level(delta, side))
    first, second = (_Sample.of(x, name, q, nan_policy, independent) for x, name in ((a, "a"), (b, "b")))
    n_a, n_b = len(first.ordered), len(second.ordered)
    # On each side, the true quantiles lie beyond one of these corners.
    a_lows = b_lows = np.array([-np.inf])
    a_highs = b_highs = np.array([np.inf])
    if side != "upper":
        from_below, from_above = corners((n_b, q), (n_a, 1 - q), alpha)
        b_lows, a_highs = second.smallest(from_below), first.largest(from_above)
    if side != "lower":
        from_above, from_below = corners((n_b, 1 - q), (n_a, q), alpha)
        b_highs, a_lows = second.largest(from_above), first.smallest(from_below)
    estimate = second.quantile - first.quantile
    low, high = min(float((b_lows - a_highs).min()), estimate), max(float((b_highs - a_lows).max()), estimate)
    change = relative_estimate(estimate, first.quantile)
    least_change = _least_change(b_lows, a_highs, a_lows.min())
    most_change = 0.0 - _least_change(-b_highs, -a_lows, -a_highs.max())
    return QuantileComparison(
        estimate=estimate,
        low=low,
        high=high,
        relative=RelativeChange(change, min(least_change, change), max(most_change, change)),
        verdict=verdict_of(low, high),
        q=q,
        quantity=quantile_name(q),
        estimate_a=first.quantile,
        estimate_b=second.quantile,
        n_a=n_a,
        n_b=n_b,
        paired=False,
        omitted=first.omitted + second.omitted,
        side=side,
        delta=float(delta),
        tail=None,
        method="order-statistics",
        _premise="all {row}s are independent, those of each group are draws from one distribution, and their numbers "
        "were not chosen by looking at them",
    )


class _Sample(NamedTuple):
    ordered: Floats
    quantile: float
    omitted: int

    @classmethod
    def of(cls, x: Any, name: str, q: float, nan_policy: NanPolicy, independent: bool) -> "_Sample":
        values, omitted = present_values(x, name, nan_policy)
        ordered = np.sort(values)
        quantile = float(ordered[sample_rank(q, len(values)) - 1])
        if not independent:
            check_order_around(values, quantile, name, false_alarm=FALSE_ALARM / 2)
        return cls(ordered, quantile, omitted)

    def smallest(self, ranks: Counts) -> Floats:
        return np.where(ranks > 0, self.ordered[ranks - 1], -np.inf)

    def largest(self, ranks: Counts) -> Floats:
        return np.where(ranks > 0, self.ordered[-ranks], np.inf)


@np.errstate(all="ignore")
def _least_change(b_lows: Floats, a_highs: Floats, a_low: float) -> float:
    """The least (b − a)/|a| with b ≥ b_low and a_low ≤ a ≤ a_high, over the corners."""
    if np.any((b_lows <= 0) & (a_low <= 0) & (a_highs >= 0)):
        return -math.inf
    # On each side of 0 the change is monotone in a, and toward 0 it grows without limit.
    ends = np.array([b_lows / np.abs(end) - np.sign(end) for end in (a_highs, a_low)])
    least = float(np.nan_to_num(ends, nan=-np.inf, posinf=np.inf, neginf=-np.inf).min())
    least = least - _ROUNDING * (2 + abs(least)) if math.isfinite(least) else -math.inf
    # What is not negative has lost at most everything.
    return max(least, -1.0) if b_lows.min() >= 0 else least


def _rows_for_finite_limits(q: float, alpha: float) -> int:
    # Fewer rows than this could not bound even one quantile.
    n = math.ceil(math.log(alpha) / math.log1p(-max(min(q, 1 - q), 1e-300)))
    while n < 1e9 and not all(counts.all() for counts in corners((n, q), (n, 1 - q), alpha)):
        n += 1 + n // 50
    return n
