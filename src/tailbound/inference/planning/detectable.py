"""The size of effect that `compare` can show with a number of units. Method: docs/proofs/planning.md."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from ...assumptions import Tail
from ...core.checks import Side
from ...core.errors import AssumptionViolated, TailboundError
from ...core.text import counted
from ...numerics.roots import least_where
from ..comparison.independent import compare
from ..summaries.summary import Summary
from .margin import MOST_ROWS, least_n
from .typical_arms import Population

# Pairs of offsets for the two arms' quantiles. They decide which of the history's rarest values an arm gets to see.
_OFFSETS = (np.array([(0, 4), (1, 1), (2, 6), (3, 3), (4, 0), (5, 5), (6, 2), (7, 7)]) + 0.5) / 8
_TOLERANCE = 0.005
_MOST_ROUNDS = 25


@dataclass(frozen=True)
class Design:
    """One variant against the baseline. `sign` is that of the effect."""

    baseline: Population
    support: tuple[float, float]
    tail_of: Callable[[Summary], Tail]
    relative: bool
    sign: float
    power: float
    delta: float
    side: Side

    def variant(self, size: float) -> Population | None:
        return self.baseline.moved(self.sign * size, self.support, by_factor=self.relative)

    def size_shown(self, n: int, variant: Population) -> float:
        """The size of effect that passes the interval's margin with the wanted power, if the arms look like these."""
        # The margin is taken where an experiment just fails, since the luck that lowers the estimate also moves it.
        variance_a, variance_b = self.baseline.variance, variant.variance
        luck = self.sign * float(special.ndtri(self.power)) / math.sqrt(n * (variance_a + variance_b))
        a, b = self.baseline.with_luck(luck * variance_a), variant.with_luck(-luck * variance_b)
        margins = np.array([self._margin(a.sample(n, u), b.sample(n, v)) for u, v in _OFFSETS])
        spreads = [math.hypot(self.baseline.sample(n, u).sd, variant.sample(n, v).sd) for u, v in _OFFSETS]
        errors = np.maximum(np.divide(spreads, math.sqrt(n)), math.ulp(0))
        with np.errstate(all="ignore"):
            return float(least_where(lambda size: special.ndtr((size - margins) / errors).mean() >= self.power))

    def _margin(self, a: Summary, b: Summary) -> float:
        """How far the deciding limit is from the estimate."""
        try:
            tails = self.tail_of(a), self.tail_of(b)
        except TailboundError:
            # A fit that is refused decides nothing.
            return math.inf
        # The limit on the other side decides nothing, and leaving it out halves the time.
        alpha = self.delta / 2 if self.side == "two-sided" else self.delta
        try:
            found = compare(a, b, tails, alpha, side="lower" if self.sign > 0 else "upper")
        except AssumptionViolated as refusal:
            raise refusal.about(f"arms of {counted(a.n, 'unit')} that resemble the history") from None
        return found.estimate - found.low if self.sign > 0 else found.high - found.estimate


def units_needed(design: Design, size: float, reach: float) -> int:
    if (variant := design.variant(size)) is None:
        raise TailboundError(
            f"Values like the history's cannot have a mean of {design.baseline.mean + design.sign * size:.4g}. "
            "Ask for a smaller effect."
        )
    start = math.ceil(min(reach / size, math.sqrt(MOST_ROWS)) ** 2)
    found = least_n(lambda n: design.size_shown(n, variant), size, start=max(start, 2), tolerance=_TOLERANCE)
    if found is None:
        raise TailboundError(f"So small an effect needs more than {MOST_ROWS:.0e} units. Ask for a larger one.")
    return max(found, 2)


def least_size(design: Design, n: int, start: float) -> float:
    """The variant's spread depends on the effect, so the effect is fed back until it shows itself."""
    size = start / 2
    for _ in range(_MOST_ROUNDS):
        variant = design.variant(size) if math.isfinite(size) else None
        if variant is None:
            break
        if (shown := design.size_shown(n, variant)) <= size * (1 + _TOLERANCE / 2):
            return shown
        size = shown
    raise TailboundError(
        f"{counted(n, 'unit')} in each arm are too few to show an effect with this power. Plan for more."
    )
