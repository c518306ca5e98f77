"""Limits for the median change over pairs of runs, which hold after every pair. Proof: docs/proofs/bench.md."""

import bisect
import math
from functools import lru_cache
from itertools import count
from typing import NamedTuple, Self

from scipy import special

from ...core.errors import FALSE_ALARM, AssumptionViolated, Remedy
from ...inference.comparison.shift.factor import change_from
from ...inference.comparison.two_sample import RelativeChange
from ...inference.sequential.quantile_ranks import least_count

_STEADY_LOAD = (
    "each pair's ratio new/old has the same median, as it does if the machine's load is steady over a pair and slows "
    "both programs alike"
)
#: A program's timed run follows a lead-in, and a suite's does not.
PREMISE_OF_PROGRAMS = f"{_STEADY_LOAD}, and no run affects more than the next one"
PREMISE_OF_SUITES = f"{_STEADY_LOAD}, and no run affects the timings of the next"
# With no gate, the planned last look takes this share of δ. The rest is for a benchmark that stops before it.
_LAST_LOOK_SHARE = 0.8
# For validity: room for the rounding of binomial probabilities.
_MARGIN = 1 - 1e-9


class Levels(NamedTuple):
    """The chances of error that one median may spend, each on one side."""

    #: Of the limits at every pair, and of those at the planned last pair.
    sequence: float
    last_look: float
    planned_pairs: int | None
    #: Of the tests that pass its gate.
    passing: float
    false_alarm: float

    @classmethod
    def of(cls, delta: float, medians: int, planned_pairs: int | None) -> Self:
        """`planned_pairs` is None if there is a gate."""
        side, false_alarm = delta / medians / 2, FALSE_ALARM / medians / 2
        if planned_pairs is not None:
            return cls((1 - _LAST_LOOK_SHARE) * side, _LAST_LOOK_SHARE * side, planned_pairs, 0, false_alarm)
        # One median's tests are its own limits. Several take half of δ for their joint pass, undivided.
        return cls(side if medians == 1 else side / 2, 0, None, delta / 2, false_alarm)

    @property
    def delta(self) -> float:
        """The chance that the interval misses."""
        return 2 * (self.sequence + self.last_look)

    def pairs_for_limits(self) -> int:
        return next(n for n in count(1) if _rank_at_any_time(n, self.sequence))


@lru_cache(maxsize=16_384)
def _rank_at_any_time(n: int, alpha: float) -> int:
    return least_count(n, 0.5, math.log(alpha)) if alpha else 0


def _rank_at_one_time(n: int, alpha: float) -> int:
    return bisect.bisect(range(n), alpha * _MARGIN, key=lambda count: special.bdtr(count, n, 0.5))


class MedianChange:
    """`subject` is what an error calls it."""

    def __init__(self, levels: Levels, subject: str) -> None:
        self.levels, self._subject = levels, subject
        #: Each is sorted.
        self._changes, self._old, self._new = list[float](), list[float](), list[float]()
        self._tested = self._possible = (-math.inf, math.inf)

    def add(self, old: float, new: float) -> None:
        for values, value in ((self._changes, change_from(old, new)), (self._old, old), (self._new, new)):
            bisect.insort(values, value)
        self._tested = self._narrowed(self._tested, self.levels.passing)
        self._possible = least, most = self._narrowed(self._possible, self.levels.false_alarm)
        if least > most:
            raise AssumptionViolated(
                f"The ratio of {self._subject} has moved during the benchmark, so no one median fits it.",
                Remedy("If a program takes long to warm up", warmup=100),
                Remedy("If it leaves state behind that grows", prepare="COMMAND"),
            )

    def _limits(self, rank: int) -> tuple[float, float]:
        return (self._changes[rank - 1], self._changes[-rank]) if rank else (-1.0, math.inf)

    def _narrowed(self, limits: tuple[float, float], alpha: float) -> tuple[float, float]:
        low, high = self._limits(_rank_at_any_time(len(self._changes), alpha))
        return max(limits[0], low), min(limits[1], high)

    def change(self) -> RelativeChange:
        n, estimate = len(self._changes), _median(self._changes)
        rank = _rank_at_any_time(n, self.levels.sequence)
        if n == self.levels.planned_pairs:
            rank = max(rank, _rank_at_one_time(n, self.levels.last_look))
        low, high = self._limits(rank)
        return RelativeChange(estimate, min(low, estimate), max(high, estimate))

    def tested(self) -> RelativeChange:
        """A value beyond these limits has been rejected at some pair, at the level for passing."""
        return RelativeChange(_median(self._changes), *self._tested)

    def typical_values(self) -> tuple[float, float]:
        return _median(self._old), _median(self._new)


def _median(ordered: list[float]) -> float:
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
