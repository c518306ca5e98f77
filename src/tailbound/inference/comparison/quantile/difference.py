"""An interval for the difference of two quantiles, with no assumption on the tails. Proof: docs/proofs/quantile.md."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....core import checks
from ....core.arrays import Floats, NanPolicy
from ....core.checks import Side
from ....core.errors import FALSE_ALARM
from ....guards.order.trace import check_order_around
from ...fixed.quantile import present_values, quantile_name, sample_rank
from ..pooled.region import Least
from ..two_sample import Comparison, Limits, verdict_of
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
        return f"{super().claim()} Finite limits need about {needed:,.0f} {self.row}s in each group."

    @property
    def rows_needed(self) -> float | None:
        """About how many rows in each group would make the limits finite; None if they are."""
        open_low, open_high = self.low == -math.inf, self.high == math.inf
        if not ((open_low and self.side != "upper") or (open_high and self.side != "lower")):
            return None
        return self._rows_for_finite_limits()

    def _rows_for_finite_limits(self) -> float:
        q, alpha = self.q, math.exp(checks.log_level(self.delta, self.side))
        # Fewer rows than this could not bound even one quantile.
        n = math.ceil(math.log(alpha) / math.log1p(-max(min(q, 1 - q), 1e-300)))
        while n < 1e9 and not all(counts.all() for counts in corners((n, q), (n, 1 - q), alpha)):
            n += 1 + n // 50
        return n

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
    q = checks.probability("q", q, 0.99)
    (first, omitted_a), (second, omitted_b) = present_values(a, "a", nan_policy), present_values(b, "b", nan_policy)
    result = compare_order_statistics(first, second, q, delta, side)
    if not independent:
        check_order_around(first, result.estimate_a, "a", false_alarm=FALSE_ALARM / 2)
        check_order_around(second, result.estimate_b, "b", false_alarm=FALSE_ALARM / 2)
    return replace(result, omitted=omitted_a + omitted_b)


def compare_order_statistics(a: Floats, b: Floats, q: float, delta: float, side: Side) -> QuantileComparison:
    """The engine of `compare_quantiles`, for checked numbers."""
    alpha = math.exp(checks.log_level(delta, side))
    a, b = np.sort(a), np.sort(b)
    # On each side, the true quantiles lie beyond one of these corners.
    a_lows = b_lows = np.array([-np.inf])
    a_highs = b_highs = np.array([np.inf])
    if side != "upper":
        from_below, from_above = corners((len(b), q), (len(a), 1 - q), alpha)
        b_lows, a_highs = _smallest(b, from_below), _largest(a, from_above)
    if side != "lower":
        from_above, from_below = corners((len(b), 1 - q), (len(a), q), alpha)
        b_highs, a_lows = _largest(b, from_above), _smallest(a, from_below)
    estimates = float(a[sample_rank(q, len(a)) - 1]), float(b[sample_rank(q, len(b)) - 1])
    lower, negated_upper = _least(b_lows, a_highs, a_lows.min()), _least(-b_highs, -a_lows, -a_highs.max())
    return QuantileComparison(
        **fields_of_comparison(q, estimates, lower, negated_upper),
        n_a=len(a),
        n_b=len(b),
        side=side,
        delta=float(delta),
        tail=None,
        method="order-statistics",
    )


def fields_of_comparison(
    q: float, estimates: tuple[float, float], lower: Least, negated_upper: Least
) -> dict[str, Any]:
    """What every `QuantileComparison` says, from the lower limits for (a, b) and those for (−a, −b)."""
    a, b = estimates
    low, high, relative = Limits.around(a, b - a, lower, negated_upper)
    return {
        "estimate": b - a,
        "low": low,
        "high": high,
        "relative": relative,
        "verdict": verdict_of(low, high),
        "q": q,
        "quantity": quantile_name(q),
        "estimate_a": a,
        "estimate_b": b,
        "paired": False,
        "_premise": "all {row}s are independent, those of each group are draws from one distribution, "
        "and the sample sizes were fixed in advance",
    }


def _smallest(ordered: Floats, ranks: Counts) -> Floats:
    return np.where(ranks > 0, ordered[ranks - 1], -np.inf)


def _largest(ordered: Floats, ranks: Counts) -> Floats:
    return np.where(ranks > 0, ordered[-ranks], np.inf)


def _least(b_lows: Floats, a_highs: Floats, a_low: float) -> Least:
    return Least(float((b_lows - a_highs).min()), float(least_changes(b_lows, a_highs, a_low).min()))


@np.errstate(all="ignore")
def least_changes(b_lows: Floats, a_highs: Floats, a_low: float) -> Floats:
    """For each corner, the least (b − a)/|a| with b ≥ b_low and a_low ≤ a ≤ a_high."""
    # On each side of 0 the change is monotone in a, and toward 0 it grows without limit.
    least = np.minimum(*(b_lows / np.abs(end) - np.sign(end) for end in (a_highs, a_low)))
    least = np.where(np.isfinite(least), least - _ROUNDING * (2 + np.abs(least)), -np.inf)
    # What is not negative has lost at most everything.
    least = np.where(b_lows >= 0, np.maximum(least, -1.0), least)
    return np.where((b_lows <= 0) & (a_low <= 0) & (a_highs >= 0), -np.inf, least)
