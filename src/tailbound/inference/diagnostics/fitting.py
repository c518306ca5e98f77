"""Assumptions estimated from data. Nothing built on them is a guarantee."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...assumptions import Tail, require_tail
from ...assumptions.rarity import rarity
from ...core.arrays import Floats, NanPolicy
from ...core.errors import TailboundError
from ...core.result import Result
from ...core.text import counted
from ..interval import INDEPENDENT_ROWS
from ..summaries.bins import Bins
from ..summaries.summary import Summary, summarize
from .contradiction import checked_summary
from .covering_tail import covering_tail, estimated_tail, least_sigma, observed_tail

LEAST_ROWS = 30
_REMEDY = "Collect more rows, fit on a longer history of the same kind, or state a known floor and ceiling."


def suggest_tail(summary: Summary) -> Tail | None:
    """A first assumption to try, marked as estimated; None if the values are all equal."""
    return covering_tail(summary.bins) if summary.n else None


def fit_tail(x: Any, low: float | None = None, high: float | None = None, *, nan_policy: NanPolicy = "raise") -> Tail:
    """A cautious sub-Weibull assumption that covers the sample, marked as estimated. Method: docs/assumptions.md.

    `low` and `high` add a floor or ceiling that you know. A sample that shows too little of its tail is refused.

    >>> import tailbound as tb
    >>> tb.fit_tail(range(100), low=0).guaranteed
    False
    """
    summary = summarize(x, nan_policy=nan_policy)
    if summary.n < LEAST_ROWS:
        raise TailboundError(f"A fit needs at least {LEAST_ROWS} rows, but there are {summary.n}. {_REMEDY}")
    witnesses = _witnesses(summary.bins)
    # The fewer values show the tail, the more of it may be unseen.
    tail = estimated_tail((1.25 + 5 / witnesses) * least_sigma(summary.bins)) if witnesses else None
    if tail is None:
        raise TailboundError(f"The {summary.n:,} values show no spread, so they say nothing of the tail. {_REMEDY}")
    if witnesses < (needed := min(max(round(math.sqrt(summary.n) / 3), 10), 30)):
        raise TailboundError(
            f"The sample shows too little of its tail: its spread comes from about {counted(int(witnesses), 'value')} "
            f"of {summary.n:,}, and a fit needs {needed}. Larger values may well be missing. {_REMEDY}"
        )
    tail = tail.within(low, high)
    if summary.min < tail.support[0] or summary.max > tail.support[1]:
        checked_summary(x, tail, "x", nan_policy)
    return tail


def _witnesses(bins: Bins) -> float:
    """How many values the spread effectively rests on: (Σd)²/Σd², for distances d from the median."""
    distances = np.abs((bins.lows - bins.middle()) + bins.sums / bins.counts)
    if not distances.any():
        return 0.0
    distances /= distances.max()
    return float((bins.counts @ distances) ** 2 / (bins.counts @ distances**2))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TailReport(Result):
    """For each distance from the mean, the share of values at least that far out, and the share that `tail` allows."""

    tail: Tail
    flags: str
    meaning: str
    distances: Floats
    observed: Floats
    allowed: Floats
    n: int

    def claim(self) -> str:
        return f"{self.flags} fits the {counted(self.n, 'row')}. It means: {self.meaning}."

    def premise(self) -> str:
        return INDEPENDENT_ROWS


def tail_report(
    x: Any,
    tail: Tail | None = None,
    low: float | None = None,
    high: float | None = None,
    *,
    nan_policy: NanPolicy = "raise",
) -> TailReport:
    """The observed tail beside an assumption, which by default is `fit_tail`'s. Draw it with `plot`."""
    summary = summarize(x, nan_policy=nan_policy)
    tail = fit_tail(summary, low, high) if tail is None else require_tail(tail).within(low, high)
    checked_summary(summary, tail, "x")
    all_distances, shares = observed_tail(summary.bins)
    wanted = np.geomspace(0.5, 1 / summary.n, max(2, min(12, math.ceil(math.log2(summary.n)))))
    distances = np.unique(all_distances[np.minimum(shares.searchsorted(wanted * (1 - 1e-9)), len(shares) - 1)])
    return TailReport(
        flags=tail.flags,
        meaning=rarity(tail),
        distances=distances,
        observed=shares[np.searchsorted(-all_distances, -distances, side="right") - 1],
        allowed=tail.survival(distances),
        n=summary.n,
        delta=math.nan,
        tail=tail,
        method="fit" if tail.estimated else "stated",
    )
