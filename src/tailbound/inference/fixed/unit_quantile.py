"""An interval for a quantile of rows that come in units, or have weights. Proof: docs/proofs/quantile.md."""

import math
from dataclasses import dataclass, replace

from ...assumptions import Tail
from ...core import checks
from ...core.checks import Side
from .quantile import QuantileInterval, order_statistic_interval
from .share_test import QuantileAbove, Weighing
from .unit_rows import UnitRows


@dataclass(frozen=True, kw_only=True, repr=False)
class _WeightedQuantileInterval(QuantileInterval):
    _has_weights: bool

    def _tail_clauses(self) -> list[str]:
        return [f"for {size_name(self.row, self._has_weights)}, {clause}" for clause in super()._tail_clauses()]


def size_name(row: str, has_weights: bool) -> str:
    """What `size_tail` describes."""
    return f"a {row}'s {'weight' if has_weights else 'number of rows'}"


def unit_quantile_interval(
    rows: UnitRows, q: float, delta: float, *, side: Side = "two-sided", size_tail: Tail | None = None
) -> QuantileInterval:
    """An interval for the q-quantile of the rows of independent units. The rows of a unit may depend on each other.

    With no `size_tail`, each unit counts the same, and nothing more is assumed. With one, every row counts by its
    weight, and `size_tail` is the assumption on `rows.totals`.
    """
    if size_tail is None and rows.weights is None and rows.n == len(rows.values):
        # On single rows, Gaffke's test is the binomial one.
        return replace(order_statistic_interval(rows.values, q, delta, side), row="unit")
    weighing = Weighing.of(rows, size_tail, delta)
    log_alpha, estimate = checks.log_level(delta - weighing.spent, side), weighing.estimate(q)
    low, high = -math.inf, math.inf
    if side != "upper":
        low = QuantileAbove(weighing, q, estimate, log_alpha, negated=False).limit
    if side != "lower":
        high = 0.0 - QuantileAbove(weighing, q, estimate, log_alpha, negated=True).limit
    return _WeightedQuantileInterval(
        estimate=estimate,
        low=low,
        high=high,
        q=q,
        n=rows.n,
        row="unit",
        side=side,
        delta=float(delta),
        tail=size_tail,
        method="unit-shares",
        _fullness=weighing.fullness,
        _has_weights=rows.weights is not None,
    )
