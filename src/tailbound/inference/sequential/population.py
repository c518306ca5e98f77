"""The mean of a fixed set of items that are scored in a random order. Proof: docs/proofs/population.md."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ...assumptions import Tail
from ...core import checks
from ...core.arrays import Floats, NanPolicy, as_batch, locate, present_rows
from ...core.checks import Side
from ...core.errors import FALSE_ALARM, AssumptionViolated, TailboundError
from ...core.packing import Record, pack, require, unpack
from ...core.text import counted, round_down, round_outward, round_up
from ..fitting.contradiction import check_support
from ..interval import MeanInterval
from .population_bets import PopulationBets

LARGEST_POPULATION = 10**15
_DIGITS_OF_THE_RANGE = 6
_FIRST_LOOK = 8
_ROWS_AT_ONCE = 4096


def in_random_order(population: int) -> str:
    """The premise of every result about a fixed set of items."""
    return (
        f"each of the {counted(population, 'item')} has a fixed value, and they come in a uniformly random order "
        "with none twice (the result is about these items, not about others like them)"
    )


@dataclass(frozen=True, kw_only=True, repr=False)
class PopulationInterval(MeanInterval):
    """An interval for the mean of a fixed set of items, from the `n` that have been scored.

    It stays valid however often you look, and says nothing of other items.

    Attributes
    ----------
    low, high, estimate : float
        The limits, and the mean of the items scored so far.
    n, population : int
        How many items have been scored, and how many there are.

    Examples
    --------
    >>> import tailbound as tb
    >>> monitor = tb.Monitor(tb.Bounded(0, 1), population=4)
    >>> monitor.update([1, 0, 1, 1])
    >>> monitor.interval.low, monitor.interval.high
    (0.75, 0.75)
    """

    population: int
    tail: Tail

    def claim(self) -> str:
        """The limits, and which items they are about."""
        subject = f"{self.quantity or 'the mean'} over these {counted(self.population, 'item')}"
        if self.n == self.population:
            return f"With every item scored, {subject} is {self.rounded()[1]}."
        return (
            replace(self, quantity=subject)._limits_clause(subject, f"{self.n:,} of them") + ", however often you look."
        )

    def premise(self) -> str:
        """The order is random."""
        return in_random_order(self.population)

    def rounded(self) -> tuple[str, str, str]:
        """The low limit, the estimate and the high limit as text, never narrower than they are."""
        if self.n < self.population:
            return round_outward(self.low, self.estimate, self.high)
        # No width is left to set the digits, so the range of the values does.
        floor, ceiling = self.tail.support
        digits = _DIGITS_OF_THE_RANGE + int(math.log10(max(abs(self.estimate) / (ceiling - floor), 1)))
        return round_down(self.low, digits), f"{self.estimate:.{digits}g}", round_up(self.high, digits)


@dataclass(frozen=True)
class PopulationSequence:
    """What is known after `n` of `population` items. It never changes: `extended` gives the next one."""

    tail: Tail
    population: int
    #: The bets on the heights above the floor, and on the depths below the ceiling, as shares of the range.
    above: PopulationBets
    below: PopulationBets
    #: The means that no look at the order has yet ruled out.
    survivors: tuple[float, float]
    n: int = 0
    #: The sum of the heights above the floor, and whether it is free of rounding.
    total: float = 0.0
    exact: bool = True

    @classmethod
    def start(cls, tail: Tail, population: int) -> Self:
        """Before the first item."""
        population = checks.count("population", population)
        if population > LARGEST_POPULATION:
            checks.refuse("population", population, f"at most {LARGEST_POPULATION:g}")
        floor, ceiling = tail.support
        if math.isinf(ceiling - floor):
            raise TailboundError(
                "A fixed population needs a known floor and ceiling, since one unseen item could otherwise move its "
                "mean anywhere. State both ends, or leave the population out for a result about items like these."
            )
        exact = floor == round(floor) and population * (abs(floor) + abs(ceiling)) < 2**52
        return cls(tail, population, PopulationBets.start(), PopulationBets.start(), tail.support, exact=exact)

    @property
    def mean(self) -> float:
        """The mean of the items so far."""
        return (self.n * self.tail.support[0] + self.total) / self.n if self.n else math.nan

    def extended(self, data: Any, name: str, nan_policy: NanPolicy | None = None) -> Self:
        """The sequence after one more value, or a batch. A missing value is refused under either `nan_policy`."""
        values = as_batch(data, name)
        if (present := present_rows(values, name, "omit")) is not None:
            raise TailboundError(
                f"{locate(name, int(present.argmin()))} is missing, and the mean of a fixed population needs a value "
                "for every item. Give it the value that a failure should count as."
            )
        check_support(values, self.tail, name)
        if (reached := self.n + len(values)) > self.population:
            raise TailboundError(
                f"{name} would make {reached:,} values from a population of {self.population:,}. "
                "Give each item once, or correct the population."
            )
        after = self
        while after.n < reached:
            next_look = max(1 << after.n.bit_length(), _FIRST_LOOK)
            stop = min(next_look, after.n + _ROWS_AT_ONCE, reached)
            after = after._including(values[after.n - self.n : stop - self.n])
            # The mean of a whole population does not depend on its order.
            if after.n == next_look and reached < self.population:
                after = after._after_a_look(name)
        return after

    def _including(self, values: Floats) -> Self:
        floor, ceiling = self.tail.support
        return replace(
            self,
            above=self.above.extended((values - floor) / (ceiling - floor), self.n, self.population),
            below=self.below.extended((ceiling - values) / (ceiling - floor), self.n, self.population),
            n=self.n + len(values),
            total=self.total + float((values - floor).sum()),
            exact=self.exact and bool(np.all(values == values.round())),
        )

    def _after_a_look(self, name: str) -> Self:
        low, high = self._unordered_limits(math.log(FALSE_ALARM / 2), "two-sided")
        low, high = max(low, self.survivors[0]), min(high, self.survivors[1])
        if low > high:
            raise AssumptionViolated(
                f"No one mean fits the first {self.n:,} values{'' if name == 'x' else f' of {name}'}, so the items "
                "are not in a random order. Shuffle them, and start again."
            )
        return replace(self, survivors=(low, high))

    def limits(self, log_alpha: float, side: Side = "two-sided") -> tuple[float, float]:
        """Limits for the population's mean, each of which is ever wrong with probability at most α."""
        if not self.n:
            return self.tail.support
        low, high = self._unordered_limits(log_alpha, side)
        return min(low, self.mean), max(high, self.mean)

    def _unordered_limits(self, log_alpha: float, side: Side) -> tuple[float, float]:
        floor, ceiling = self.tail.support
        span, ulps = ceiling - floor, 4 * math.ulp(max(abs(floor), abs(ceiling)))
        # The unseen items may all be at the floor, or all at the ceiling.
        least = (self.population * floor + self.total) / self.population
        low, high = least, least + span * ((self.population - self.n) / self.population)
        if not (self.exact and self.n == self.population):
            rounding = ulps + self.n * math.ulp(self.total) / self.population
            low = max(low - rounding, floor + span * self.above.limit(log_alpha, self.n) - ulps, floor)
            high = min(high + rounding, ceiling - span * self.below.limit(log_alpha, self.n) + ulps, ceiling)
        return (floor if side == "upper" else low), (ceiling if side == "lower" else high)

    def interval(self, delta: float, side: Side = "two-sided") -> PopulationInterval:
        """The limits as a result."""
        low, high = self.limits(checks.log_level(delta, side), side)
        return PopulationInterval(
            estimate=self.mean,
            low=low,
            high=high,
            n=self.n,
            population=self.population,
            side=side,
            delta=delta,
            tail=self.tail,
            method="betting-without-replacement",
        )

    def to_state(self) -> Record:
        """All but the assumption, which its owner saves."""
        return {
            "population": self.population,
            "n": self.n,
            "total": self.total,
            "exact": self.exact,
            "survivors": pack(self.survivors),
            "above": self.above.to_state(),
            "below": self.below.to_state(),
        }

    @classmethod
    def from_state(cls, record: Record, tail: Tail) -> Self:
        """The sequence that `to_state` described."""
        start = cls.start(tail, record["population"])
        n, total = checks.count("n", record["n"], 0), checks.at_least("total", record["total"], 0)
        low, high = unpack(record["survivors"], math.inf).tolist()
        floor, ceiling = tail.support
        require(n <= start.population and total <= n * (ceiling - floor) * (1 + 1e-6) and low <= high, "population")
        return replace(
            start,
            above=PopulationBets.from_state(record["above"]),
            below=PopulationBets.from_state(record["below"]),
            survivors=(low, high),
            n=n,
            total=total,
            exact=start.exact and record["exact"] is True,
        )
