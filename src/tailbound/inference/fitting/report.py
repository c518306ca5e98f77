"""The observed tail of a sample beside an assumption."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...assumptions import Tail, require_tail
from ...assumptions.rarity import rarity
from ...core.arrays import Floats, NanPolicy
from ...core.result import Result, jsonable
from ...core.text import counted
from ..interval import INDEPENDENT_ROWS
from ..summaries.summary import summarize
from .contradiction import checked_summary
from .fit import fit_tail
from .observed import ObservedTail, observed_sides, observed_tail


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
