"""Gives any result at one look its table of ceilings. Proof: docs/proofs/ceilings.md."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, TypeVar

from ..assumptions import Bounded, Difference, Tail
from .ceiling_grid import CeilingGrid, OneCeiling
from .ceilings import Ceilings
from .interval import Interval

Tails = tuple[Tail, Tail]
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


def solved_with_ceilings(
    solve: Callable[[Tails], AnyInterval],
    tails: Tails,
    samples: Sequence[Seen],
    solve_unfitted: Callable[[Tails], AnyInterval] | None = None,
) -> AnyInterval:
    """The result under `tails`, with ceilings if it is not guaranteed or an end is unknown.

    Each ceiling puts one range in place of both `tails`. If `solve` uses anything else that was fitted, give
    `solve_unfitted`. It is called later, so its data must not change; and the result can be pickled only if it can.
    """
    in_range = partial(_in_range, solve_unfitted or solve)
    if not any(tail.is_open for tail in tails):
        result = solve(tails)
        return result if result.guaranteed else replace(result, _ceilings=Ceilings(grid_for(tails, samples), in_range))
    # The result then has no limits of its own, and its ceilings say what is shown.
    grid = grid_for(tails, samples)
    ceilings = Ceilings(grid, in_range)
    first: Any = ceilings.at(grid.largest)
    return replace(first.without_limits(), tail=_opened(first.tail, grid.known), _ceilings=ceilings)


def _in_range(solve: Callable[[Tails], AnyInterval], tail: Bounded) -> AnyInterval:
    return solve((tail, tail))


def _opened(shown: Any, known: Bounded) -> Any:
    """A result's `tail`, with what is known in place of the ceiling that was tried."""
    if isinstance(shown, tuple):
        return tuple(_opened(each, known) for each in shown)
    if isinstance(shown, Difference):
        return replace(shown, a=_opened(shown.a, known), b=_opened(shown.b, known))
    return known if isinstance(shown, OneCeiling) else shown
