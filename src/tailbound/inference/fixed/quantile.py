"""An interval for a quantile, from order statistics. Proof: docs/proofs/quantile.md."""

import bisect
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from ...core import checks
from ...core.arrays import Floats, NanPolicy, as_column, drop_missing
from ...core.checks import Side
from ...core.errors import TailboundError
from ...core.text import exact
from ...guards.order.trace import check_order_around
from ..interval import Interval, rows_used

# For validity: room for the rounding of binomial probabilities.
LOG_MARGIN = 1e-12


@dataclass(frozen=True, kw_only=True, repr=False)
class QuantileInterval(Interval):
    """An interval for the q-quantile. An end is infinite until there are enough rows to bound it.

    Attributes
    ----------
    estimate, low, high : float
        The sample's quantile, and the limits of the distribution's.
    q : float
        The share of the distribution that lies below the quantile.
    n, omitted : int
        The rows used, and the missing ones that were dropped.

    Examples
    --------
    >>> quantile_interval(range(100), 0.99).high
    inf
    """

    q: float
    n: int
    omitted: int = 0
    #: Where units have weights, their mean over the most that one may have.
    _fullness: float = 1.0

    def claim(self) -> str:
        """The limits, and how many rows an infinite one needs."""
        claim = self._limits_clause(quantile_name(self.q), rows_used(self.n, self.omitted, self.row))
        for end, count in self._rows_for_open_ends().items():
            claim += f"; a finite {end} limit needs {count:,.0f} {self.row}s"
        return claim + "."

    @property
    def rows_needed(self) -> float | None:
        """How many rows would make the limits finite; None if they are."""
        return max(self._rows_for_open_ends().values(), default=None)

    def _rows_for_open_ends(self) -> dict[str, float]:
        log_alpha = checks.log_level(self.delta, self.side) - LOG_MARGIN
        ends = ("upper", self.high, 1 - self.q), ("lower", self.low, self.q)
        return {
            end: rows_for_a_limit(share_beyond, log_alpha, self._fullness)
            for end, value, share_beyond in ends
            if math.isinf(value) and self.side in (end, "two-sided")
        }

    def premise(self) -> str:
        """All that is assumed."""
        return f"the {self.row}s are independent draws from one distribution, and the sample size was fixed in advance"


@np.errstate(all="ignore")
def rows_for_a_limit(share_beyond: float, log_alpha: float, fullness: float) -> float:
    """How many rows make the sample's extreme a limit for a quantile that has `share_beyond` of the rows beyond it."""
    odds = np.divide(share_beyond, 1 - share_beyond)
    return max(float(np.ceil(-log_alpha / np.log1p(fullness * odds))), 1.0)


def quantile_name(q: float) -> str:
    return f"the {exact(q)} quantile"


def sample_rank(q: float, n: int) -> int:
    """Which of n ordered values, counting from 1, is their own q-quantile."""
    return max(math.ceil(q * n), 1)


def present_values(x: Any, name: str, nan_policy: NanPolicy) -> tuple[Floats, int]:
    """The values, of which there must be some, and how many missing ones were dropped."""
    column = as_column(x, name)
    values = drop_missing(column, name, nan_policy)
    if not len(values):
        raise TailboundError(f"{name} has no values.")
    return values, len(column) - len(values)


def quantile_interval(
    x: Any,
    q: float,
    delta: float = 0.05,
    *,
    side: Side = "two-sided",
    nan_policy: NanPolicy = "raise",
    independent: bool = False,
) -> QuantileInterval:
    """An exact interval for the q-quantile of any distribution, ties included. It needs no assumption on the tail.

    Parameters
    ----------
    x : array-like
        One column of independent rows, whose number was not chosen by looking at them.
    q : float
        Which quantile: 0.5 for the median, 0.99 for p99.
    delta : float
        The most probability that the interval misses.
    side : {"two-sided", "upper", "lower"}
        Which limits are wanted. One alone gets all of `delta`.
    nan_policy : {"raise", "omit"}
        Whether a missing value is an error, or is dropped and counted.
    independent : bool
        States that the rows were drawn independently and only reordered afterwards, so their order is not checked.
        Nor is that of a column that is fully sorted.

    Returns
    -------
    QuantileInterval
        With `low`, `high`, `estimate` and `n`.

    Raises
    ------
    AssumptionViolated
        If the order of the rows shows that they are dependent.
    TailboundError
        If `x` is empty, or a value or an option is not allowed.

    Examples
    --------
    >>> quantile_interval(range(1, 1001), 0.99).high
    997.0
    """
    q = checks.probability("q", q, 0.99)
    values, omitted = present_values(x, "x", nan_policy)
    result = order_statistic_interval(values, q, delta, side)
    if not independent:
        check_order_around(values, result.estimate, "x")
    return replace(result, omitted=omitted)


def order_statistic_interval(values: Floats, q: float, delta: float, side: Side) -> QuantileInterval:
    """The engine of `quantile_interval`, for checked numbers."""
    n, alpha = len(values), math.exp(checks.log_level(delta, side) - LOG_MARGIN)
    # How many order statistics, counted from each end, lie beyond the quantile with probability at least 1 − α.
    ranks = range(1, n + 1)
    from_below = from_above = 0
    if side != "upper":
        from_below = bisect.bisect(ranks, alpha, key=lambda k: special.betaincc(k, n - k + 1, q))
    if side != "lower":
        from_above = bisect.bisect(ranks, alpha, key=lambda k: special.betainc(n - k + 1, k, q))
    middle = sample_rank(q, n) - 1
    places = [from_below - 1 if from_below else middle, middle, n - from_above if from_above else middle]
    ordered = values.copy()
    # One cheap selection leaves only the short run between the limits to sort.
    first, last = min(places), max(places)
    ordered.partition(first)
    ordered[first:].partition(last - first)
    ordered[first : last + 1].sort()
    low, estimate, high = ordered[places].tolist()
    return QuantileInterval(
        estimate=estimate,
        low=min(low, estimate) if from_below else -math.inf,
        high=max(high, estimate) if from_above else math.inf,
        q=q,
        n=n,
        side=side,
        delta=float(delta),
        tail=None,
        method="order-statistics",
    )
