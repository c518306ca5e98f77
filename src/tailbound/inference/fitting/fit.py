"""Assumptions estimated from data. Nothing built on them is a guarantee."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...assumptions import Tail, require_tail
from ...assumptions.rarity import rarity
from ...core.arrays import Floats, NanPolicy
from ...core.errors import TailboundError
from ...core.result import Result, jsonable
from ...core.text import counted
from ..interval import INDEPENDENT_ROWS
from ..summaries.bins import Bins
from ..summaries.summary import Summary, summarize
from .contradiction import checked_summary
from .covering_tail import covering_tail
from .observed import ObservedTail, observed_sides, observed_tail

LEAST_ROWS = 30
_REMEDY = "Collect more rows, fit on a longer history of the same kind, or state a known floor and ceiling."


def suggest_tail(*summaries: Summary) -> Tail | None:
    """What `fit_arms` gives, but never refused; None if the values are all equal."""
    samples = [summary.bins for summary in summaries if summary.n]
    return covering_tail(*samples) if samples else None


def fit_tail(x: Any, low: float | None = None, high: float | None = None, *, nan_policy: NanPolicy = "raise") -> Tail:
    """A cautious assumption that covers each side of the sample, marked as estimated. Method: docs/assumptions.md.

    It may be used on the same rows, or on later ones of the same kind. No result built on it is a guarantee.

    Parameters
    ----------
    x : array-like or Summary
        One column of numbers.
    low, high : float, optional
        A floor or ceiling that you know, and have not merely seen.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether a missing value is an error or is dropped.

    Returns
    -------
    Tail
        A `TwoSided` assumption, within `low` and `high`.

    Raises
    ------
    TailboundError
        If there are fewer than 30 rows, or the spread rests on too few of them to show the tail.
    AssumptionViolated
        If a value is below `low` or above `high`.

    Examples
    --------
    >>> import numpy as np
    >>> import tailbound as tb
    >>> tail = tb.fit_tail(np.random.default_rng(0).exponential(20, size=10_000), low=0)
    >>> tail.guaranteed
    False
    >>> tail.survival_below(100) < 1e-6 < tail.survival_above(100)
    np.True_
    """
    summary = summarize(x, nan_policy=nan_policy)
    tail = _fitted([summary]).within(low, high)
    _check_ends(x, summary, tail, nan_policy)
    return tail


def fit_arms(summaries: Sequence[Summary], low: float | None = None, high: float | None = None) -> Tail:
    """One fit for all the arms of a comparison, since an outlier in one could as well have fallen in another.

    It covers each arm's distances from its own mean, so those values need no check against it.
    """
    filled = [summary for summary in summaries if summary.n]
    tail = _fitted(filled).within(low, high)
    for summary in filled:
        _check_ends(summary, summary, tail, "raise")
    return tail


def _check_ends(x: Any, summary: Summary, tail: Tail, nan_policy: NanPolicy) -> None:
    if summary.min < tail.support[0] or summary.max > tail.support[1]:
        checked_summary(x, tail, "x", nan_policy)


def _fitted(summaries: Sequence[Summary]) -> Tail:
    n = sum(summary.n for summary in summaries)
    if n < LEAST_ROWS:
        raise _refusal(f"A fit needs at least {LEAST_ROWS} rows, but there are {n}.")
    effective = _effective_count([summary.bins for summary in summaries])
    if not effective or (tail := suggest_tail(*summaries)) is None:
        raise _refusal(f"The {n:,} values show no spread, so they say nothing of the tail.")
    if effective < (needed := min(max(round(math.sqrt(n) / 3), 10), 30)):
        raise _refusal(
            f"The sample shows too little of its tail: its spread comes from about {counted(int(effective), 'value')} "
            f"of {n:,}, and a fit needs {needed}. Larger values may well be missing."
        )
    return tail


def _refusal(cause: str) -> TailboundError:
    return TailboundError(f"{cause} {_REMEDY}")


def _effective_count(samples: Sequence[Bins]) -> float:
    """How many values the spread effectively rests on: (Σd)²/Σd², for distances d from each sample's median."""
    distances = np.abs(np.concatenate([(bins.lows - bins.middle()) + bins.sums / bins.counts for bins in samples]))
    if not distances.any():
        return 0.0
    counts, distances = np.concatenate([bins.counts for bins in samples]), distances / distances.max()
    return float((counts @ distances) ** 2 / (counts @ distances**2))


@dataclass(frozen=True, eq=False)
class TailSide:
    """One side of the mean in a `TailReport`.

    Attributes
    ----------
    distances : ndarray
        Rising distances from the sample mean.
    observed, allowed : ndarray
        The share of all values that lie at least that far out on this side, and the share that the assumption allows.

    Examples
    --------
    >>> import tailbound as tb
    >>> side = tb.tail_report(range(100)).above
    >>> float(side.distances[-1]), float(side.observed[-1])
    (49.5, 0.01)
    """

    distances: Floats
    observed: Floats
    allowed: Floats

    def to_dict(self) -> dict[str, list[float]]:
        """The three columns, as lists."""
        return jsonable(vars(self))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TailReport(Result):
    """The observed tail of a sample beside what an assumption allows.

    Attributes
    ----------
    tail : Tail
        The assumption, fitted or stated.
    flags : str
        The command-line flags that state it.
    meaning : str
        How far out it lets a rare value be.
    distances, observed, allowed : ndarray
        Rising distances from the sample mean, the share of values at least that far out on either side, and the
        share that `tail` allows.
    below, above : TailSide
        The same for each side alone.
    n : int
        The number of rows.

    Examples
    --------
    >>> import tailbound as tb
    >>> report = tb.tail_report(range(100))
    >>> bool((report.below.observed <= report.below.allowed).all())
    True
    """

    tail: Tail
    flags: str
    meaning: str
    distances: Floats
    observed: Floats
    allowed: Floats
    below: TailSide
    above: TailSide
    n: int

    def claim(self) -> str:
        """The flags, and what they mean."""
        return f"{self.flags} fits the {counted(self.n, 'row')}. It means: {self.meaning}."

    def premise(self) -> str:
        """What is assumed besides the tail."""
        return INDEPENDENT_ROWS


def tail_report(
    x: Any,
    tail: Tail | None = None,
    low: float | None = None,
    high: float | None = None,
    *,
    nan_policy: NanPolicy = "raise",
) -> TailReport:
    """The observed tail beside an assumption. Draw it with `plot`.

    Parameters
    ----------
    x : array-like or Summary
        One column of numbers.
    tail : Tail, optional
        The assumption to hold against the data. By default it is `fit_tail`'s.
    low, high : float, optional
        A floor or ceiling that you know.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether a missing value is an error or is dropped.

    Returns
    -------
    TailReport

    Raises
    ------
    TailboundError
        If no assumption is given and `fit_tail` refuses the sample.
    AssumptionViolated
        If the data contradict the assumption.

    Examples
    --------
    >>> import tailbound as tb
    >>> tb.tail_report(range(100), tb.SubGaussian(40)).flags
    '--tail subgaussian:sigma=40'
    """
    summary = summarize(x, nan_policy=nan_policy)
    tail = fit_tail(summary, low, high) if tail is None else require_tail(tail).within(low, high)
    checked_summary(summary, tail, "x")
    either, below, above = (
        _thinned(each, summary.n) for each in (observed_tail(summary.bins), *observed_sides(summary.bins))
    )
    return TailReport(
        flags=tail.flags,
        meaning=rarity(tail),
        distances=either.distances,
        observed=either.shares,
        allowed=tail.survival(either.distances),
        below=TailSide(*below, tail.survival_below(below.distances)),
        above=TailSide(*above, tail.survival_above(above.distances)),
        n=summary.n,
        delta=math.nan,
        tail=tail,
        method="fit" if tail.estimated else "stated",
    )


def _thinned(observed: ObservedTail, n: int) -> ObservedTail:
    """At most a dozen rising distances, at shares that fall by a steady factor."""
    distances, shares = observed
    wanted = np.geomspace(0.5, 1 / n, max(2, min(12, math.ceil(math.log2(n)))))
    kept = np.unique(distances[np.minimum(shares.searchsorted(wanted * (1 - 1e-9)), len(shares) - 1)])
    return ObservedTail(kept, shares[np.searchsorted(-distances, -kept, side="right") - 1])
