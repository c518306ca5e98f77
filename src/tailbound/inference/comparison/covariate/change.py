"""From intervals for b − g·a and for a's mean, to the difference and the change. Proof: docs/proofs/covariate.md."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ....numerics.roots import SLACK

# The grid of ratios tunes width and speed only. Its step, in logs, is this many times 1/√n, or the least step.
_STEP_ROOTS, _LEAST_STEP = 4, 0.04
#: The outermost cells reach from this ratio, and from its inverse, without end.
_LAST_RATIO = 8


class Span(NamedTuple):
    """A closed range of numbers, with arithmetic that rounds outward. It is empty if low > high."""

    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def around(cls, values: Iterable[float]) -> "Span":
        ordered = sorted(values)
        return cls(ordered[0] - SLACK * abs(ordered[0]), ordered[-1] + SLACK * abs(ordered[-1]))

    @property
    def is_empty(self) -> bool:
        return self.low > self.high

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0

    def plus(self, other: "Span") -> "Span":
        return Span.around([self.low + other.low, self.high + other.high])

    def times(self, other: "Span") -> "Span":
        # An infinite end is approached and never reached, so its product with 0 is 0.
        return Span.around(a * b if a and b else 0.0 for a in self for b in other)

    def over(self, other: "Span") -> "Span":
        return self.times(Span.around(1 / end for end in other)) if other.excludes_zero else Span()

    def meet(self, other: "Span") -> "Span":
        return Span(max(self.low, other.low), min(self.high, other.high))

    def join(self, other: "Span") -> "Span":
        return Span(min(self.low, other.low), max(self.high, other.high))


class Change(NamedTuple):
    """Ranges for mean(b) − mean(a), and for that divided by mean(a), sign and all."""

    difference: Span
    quotient: Span

    @classmethod
    def from_difference(cls, difference: Span, baseline: Span) -> "Change":
        return cls(difference, difference.over(baseline))


def narrowed_on_grid(outer: Change, baseline: Span, n: int, gap_at: Callable[[float], Span]) -> Change:
    """The part of `outer` that is left by `gap_at(g)`, an interval for mean(b) − g·mean(a), in each cell of ratios.

    Only the cell of the true ratio has to be right, so the cells share one level.
    """
    if not baseline.excludes_zero:
        return outer
    kept: Change | None = None
    for centre, cell in _cells(n):
        if (possible := cell.meet(outer.quotient)).is_empty:
            continue
        gap, offset = gap_at(centre), Span.around([centre - 1])
        quotient = offset.plus(gap.over(baseline)).meet(possible)
        if quotient.is_empty:
            continue
        difference = gap.plus(offset.times(baseline)).meet(quotient.times(baseline)).meet(outer.difference)
        if difference.is_empty:
            continue
        kept = (
            Change(difference, quotient)
            if kept is None
            else Change(kept.difference.join(difference), kept.quotient.join(quotient))
        )
    # If nothing is left, one of the intervals has missed, and any answer keeps the guarantee.
    return kept or outer


def _cells(n: int) -> Iterator[tuple[float, Span]]:
    """Each cell's own ratio g, and its range of ratio − 1. They cover the line, and depend on n alone."""
    step = max(_STEP_ROOTS / math.sqrt(n), _LEAST_STEP)
    last = int(math.log(_LAST_RATIO) / step)
    edges = [-math.inf, *(math.expm1((k + 0.5) * step) for k in range(-last, last)), math.inf]
    for k, low, high in zip(range(-last, last + 1), edges, edges[1:], strict=False):
        yield math.exp(k * step), Span(low, high)
