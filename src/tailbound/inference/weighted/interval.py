"""The result for a weighted sum of means."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...assumptions import Bounded, Tail, shown_tails
from ...core.checks import Side
from ..ceilings import Ceilings
from ..comparison.pooled.region import Range
from ..interval import MeanInterval, rows_used
from ..open_ends import Seen, grid_for
from .box import Term
from .sums import estimate_of, limits_of_sum


@dataclass(frozen=True, kw_only=True, repr=False)
class WeightedInterval(MeanInterval):
    """A `MeanInterval` for a weighted sum of means. `n` counts the rows of all the samples.

    Examples
    --------
    >>> import tailbound as tb
    >>> result = tb.weighted_mean([[0, 1] * 50, [1] * 300], [0.5, 0.5], tb.Bounded(0, 1), independent=True)
    >>> result.estimate, result.n
    (0.75, 400)
    """

    #: What the limits enclose, and the premise, with {row} for what is counted.
    _subject: str
    _premise: str
    #: Where the rows came from, such as " in 4 strata".
    _sources: str = ""
    #: What each of several assumptions or caps describes.
    _names: tuple[str, ...] = ()

    def claim(self) -> str:
        """The limits, the estimate and the rows behind them."""
        rows, dropped, missing = rows_used(self.n, self.omitted, self.row).partition(";")
        return self._limits_clause(self._subject, rows + self._sources + dropped + missing) + "."

    def premise(self) -> str:
        """What is assumed besides the tails."""
        return self._premise.format(row=self.row)

    def _subjects(self) -> list[str]:
        return list(self._names)

    def _groups(self) -> tuple[str, ...]:
        return self._names


#: The same result at any delta and side, with one assumption for every sample.
Solve = Callable[[float, Side, Tail], WeightedInterval]


def interval_of_terms(
    terms: Sequence[Term], support: Range, delta: float, side: Side, *, subject: str, premise: str, sources: str
) -> WeightedInterval:
    """The interval for a sum that must lie in `support`."""
    low, high = limits_of_sum(terms, support, delta, side)
    return WeightedInterval(
        estimate=estimate_of(terms, support),
        low=low,
        high=high,
        n=sum(term.summary.n for term in terms),
        omitted=sum(term.summary.omitted for term in terms),
        side=side,
        delta=float(delta),
        tail=shown_tails([term.tail for term in terms]),
        method="best",
        _subject=subject,
        _premise=premise,
        _sources=sources,
    )


def with_own_ceilings(
    result: WeightedInterval, solve: Solve, tails: Sequence[Tail], samples: Sequence[Seen]
) -> WeightedInterval:
    """The result, with ceilings if an end is unknown or a tail was fitted. It keeps any limit that needs none."""
    if all(tail.guaranteed and not tail.is_open for tail in tails):
        return result
    grid = grid_for(tails, samples)
    without_ceiling = partial(solve, result.delta, result.side, grid.known)
    row = partial(_row, solve, result.delta, result.side, grid.known)
    return replace(result, _ceilings=Ceilings(grid, row, without_ceiling))


def _row(solve: Solve, delta: float, side: Side, known: Bounded, tail: Tail) -> WeightedInterval:
    """A limit that needs no ceiling serves in each row too, since a second one would be a second chance to miss."""
    if not known.is_open:
        return solve(delta, side, tail)
    free = solve(delta, side, known)
    has_low, has_high = side != "upper" and math.isfinite(free.low), side != "lower" and math.isfinite(free.high)
    if not (has_low or has_high):
        return solve(delta, side, tail)
    if side != "two-sided":
        return replace(free, tail=tail)
    if has_low:
        return replace(free, high=solve(delta / 2, "upper", tail).high, tail=tail)
    return replace(free, low=solve(delta / 2, "lower", tail).low, tail=tail)
