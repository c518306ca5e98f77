"""An interval for a quantile, from order statistics. Proof: docs/proofs/quantile.md."""

import bisect
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from ...core import checks
from ...core.arrays import NanPolicy, as_column, drop_missing
from ...core.checks import Side
from ...core.errors import TailboundError
from ...core.text import exact
from ..interval import Interval, rows_used


@dataclass(frozen=True, kw_only=True, repr=False)
class QuantileInterval(Interval):
    """An interval for the q-quantile. An end is infinite until there are enough rows to bound it."""

    q: float
    n: int
    omitted: int = 0

    def claim(self) -> str:
        claim = self._limits_clause(f"the {exact(self.q)} quantile", rows_used(self.n, self.omitted))
        log_alpha = checks.log_level(self.delta, self.side)
        for end, value, log_miss in (("upper", self.high, math.log(self.q)), ("lower", self.low, math.log1p(-self.q))):
            if math.isinf(value) and self.side in (end, "two-sided"):
                claim += f"; a finite {end} limit needs {np.ceil((log_alpha - 1e-12) / log_miss):,.0f} rows"
        return claim + "."

    def premise(self) -> str:
        return "the rows are independent draws from one distribution"


def quantile_interval(
    x: Any, q: float, delta: float = 0.05, *, side: Side = "two-sided", nan_policy: NanPolicy = "raise"
) -> QuantileInterval:
    """An exact interval for the q-quantile of any distribution, ties included. It needs no assumption on the tail.

    >>> quantile_interval(range(1, 1001), 0.99).high
    997.0
    """
    q, alpha = checks.probability("q", q, 0.99), math.exp(checks.log_level(delta, side)) * (1 - 1e-12)
    column = as_column(x, "x")
    values = drop_missing(column, "x", nan_policy)
    if not (n := len(values)):
        raise TailboundError("x has no values.")
    # How many order statistics, counted from each end, lie beyond the quantile with probability at least 1 − α.
    ranks = range(1, n + 1)
    from_below = bisect.bisect(ranks, alpha, key=lambda k: special.betaincc(k, n - k + 1, q)) * (side != "upper")
    from_above = bisect.bisect(ranks, alpha, key=lambda k: special.betainc(n - k + 1, k, q)) * (side != "lower")
    places = [max(from_below - 1, 0), max(math.ceil(q * n) - 1, 0), min(n - from_above, n - 1)]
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
        omitted=len(column) - n,
        side=side,
        delta=float(delta),
        tail=None,
        method="order-statistics",
    )
