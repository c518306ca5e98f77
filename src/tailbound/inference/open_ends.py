"""Gives any result at one look its table of ceilings. Proof: docs/proofs/ceilings.md."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from ..assumptions import Bounded, Difference, Tail
from .ceiling_grid import CeilingGrid, OneCeiling
from .ceilings import Ceilings
from .interval import Interval

AnyInterval = TypeVar("AnyInterval", bound=Interval)


class Seen(Protocol):
    """The extremes of a sample that is not empty, as a `Summary` has them."""

    @property
    def min(self) -> float: ...

    @property
    def max(self) -> float: ...


def grid_for(tails: Sequence[Tail], samples: Sequence[Seen]) -> CeilingGrid:
    """One ceiling serves all the samples, so an end counts as known only if it is known for each."""
    floors, ceilings = zip(*map(_known_ends, tails), strict=True)
    return CeilingGrid(min(floors), max(ceilings), min(each.min for each in samples), max(each.max for each in samples))


def _known_ends(tail: Tail) -> tuple[float, float]:
    """The ends of an estimated range were read off data. Those around any other estimate were stated."""
    return (-math.inf, math.inf) if isinstance(tail, Bounded) and tail.estimated else tail.support


def with_ceilings(
    result: AnyInterval, solve: Callable[[Bounded], Interval], tails: Sequence[Tail], samples: Sequence[Seen]
) -> AnyInterval:
    """A result that was found under `tails`, with ceilings if it is not guaranteed.

    `solve` gives the same result with one range in place of all the `tails`, and must use nothing that was fitted.
    It is called later, so its data must not change; and the result can be pickled only if `solve` can.
    """
    return result if result.guaranteed else replace(result, _ceilings=Ceilings(grid_for(tails, samples), solve))


def under_ceilings(
    solve: Callable[[Bounded], AnyInterval], tails: Sequence[Tail], samples: Sequence[Seen]
) -> AnyInterval:
    """The result where an end is unknown: it has no limits of its own, and its ceilings say what is shown."""
    grid = grid_for(tails, samples)
    ceilings = Ceilings(grid, solve)
    first: Any = ceilings.at(grid.largest)
    return replace(first.without_limits(), tail=_opened(first.tail, grid.known), _ceilings=ceilings)


def _opened(shown: Any, known: Bounded) -> Any:
    """A result's `tail`, with what is known in place of the ceiling that was tried."""
    if isinstance(shown, tuple):
        return tuple(_opened(each, known) for each in shown)
    if isinstance(shown, Difference):
        return replace(shown, a=_opened(shown.a, known), b=_opened(shown.b, known))
    return known if isinstance(shown, OneCeiling) else shown
