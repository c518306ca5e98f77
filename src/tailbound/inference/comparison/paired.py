"""The difference of two means measured on the same items. Proof: docs/proofs/comparison.md."""

import math
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ...assumptions import Difference, Tail, require_tail
from ...core.arrays import NanPolicy, as_column, present_rows
from ...core.checks import Side
from ...core.errors import TailboundError
from ..diagnostics.contradiction import check_support, checked_summary
from ..fixed.mean import mean_interval
from ..summaries.summary import Summary, summarize_column
from .two_sample import (
    Comparison,
    RelativeChange,
    Tails,
    pair_of_tails,
    relative_estimate,
    verdict_of,
)

# The share of delta that the relative change of pairs spends on the baseline's mean.
_BASELINE_SHARE = 0.02


@runtime_checkable
class _Index(Protocol):
    """The row labels of a pandas series."""

    def equals(self, other: Any) -> bool: ...

    def isin(self, other: Any) -> Any: ...


def paired_summaries(a: Any, b: Any, tails: tuple[Tail, Tail], nan_policy: NanPolicy) -> list[Summary]:
    if isinstance(a, Summary) or isinstance(b, Summary):
        raise TailboundError("A Summary forgets which rows belong together, so paired=True needs the values.")
    labels, others = getattr(a, "index", None), getattr(b, "index", None)
    if (
        isinstance(labels, _Index)
        and isinstance(others, _Index)
        and not labels.equals(others)
        and labels.isin(others).all()
        and len(a) == len(b)
    ):
        raise TailboundError(
            "a and b have the same index labels in another order, but pairs are matched by position. "
            "Pass b.loc[a.index], or use .to_numpy() if the positions are right."
        )
    a, b = as_column(a, "a"), as_column(b, "b")
    if len(a) != len(b):
        raise TailboundError(f"Paired samples must be equally long, but a has {len(a):,} rows and b has {len(b):,}.")
    for column, tail, name in zip((a, b), tails, "ab", strict=True):
        present_rows(column, name, nan_policy)
        check_support(column, tail, name)
    differences = b - a
    if (missing := np.isnan(differences)).any():
        a, b = a[~missing], b[~missing]
    return [summarize_column(column, name, nan_policy) for column, name in ((a, "a"), (b, "b"), (differences, "b - a"))]


def compare_paired(
    a: Summary,
    b: Summary,
    differences: Summary,
    tail: Tails,
    delta: float = 0.05,
    *,
    difference_tail: Tail | None = None,
    side: Side = "two-sided",
    baseline_independent: bool = True,
) -> Comparison:
    """`compare(paired=True)` from summaries of a, b and b − a."""
    tail_a, tail_b = pair_of_tails(tail)
    implied = Difference(tail_a, tail_b)
    stated = None if difference_tail is None else require_tail(difference_tail, "difference_tail")
    used = implied if stated is None else stated.within(*implied.support)
    checked_summary(a, tail_a, "a")
    checked_summary(b, tail_b, "b")
    absolute = mean_interval(
        checked_summary(differences, used, "b - a"), used, delta * (1 - _BASELINE_SHARE), side=side
    )
    relative = RelativeChange(relative_estimate(absolute.estimate, a.mean))
    baseline = mean_interval(a, tail_a, delta * _BASELINE_SHARE)
    if baseline_independent and (baseline.low > 0 or baseline.high < 0):
        ratios = [end / abs(base) for end in (absolute.low, absolute.high) for base in (baseline.low, baseline.high)]
        ratios = [ratio for ratio in ratios if not math.isnan(ratio)]
        # A mean that cannot be negative cannot fall by more than all of the baseline.
        least = -1.0 if baseline.low > 0 and tail_b.support[0] >= 0 else -math.inf
        relative = RelativeChange(relative.estimate, max(min(ratios), least), max(ratios))
    return Comparison(
        estimate=absolute.estimate,
        low=absolute.low,
        high=absolute.high,
        relative=relative,
        verdict=verdict_of(absolute.low, absolute.high),
        n_a=a.n,
        n_b=b.n,
        paired=True,
        omitted=differences.omitted,
        side=side,
        delta=float(delta),
        tail=implied if stated is None else (tail_a, tail_b, stated),
        method="best",
        estimate_a=a.mean,
        estimate_b=b.mean,
        _premise="the pairs are independent and share one pair of means, and their number was not chosen by looking",
    )
