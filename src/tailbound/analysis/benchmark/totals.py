"""The total time of each program, which shows the rare slow runs that a median ignores."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.text import counted
from ...inference.comparison.shift.factor import change_from
from ...inference.sequential.quantile_ranks import least_count

# A run is slow if it takes this many times its program's median.
_SLOW = 1.5
#: Past this, the median of some rounds hides a part of their time that matters.
NOTABLE_DRAG = 1.2
# These only decide when to give up waiting, and how much to say.
_LOG_CHANCE_OF_A_FLUKE, _MOST_NAMED = math.log(1e-3), 5


class SlowRun(NamedTuple):
    """The pair that it was in, counting from 1, and how many times its program's median it took."""

    program: Literal["old", "new"]
    pair: int
    factor: float


class Sighting(NamedTuple):
    """One program's part of a pair."""

    #: The value that is compared with the other program's.
    value: float
    #: What counts toward the total.
    runs: Sequence[float]
    #: How many times longer the runs took on average than they count for.
    uncounted: float = 1.0

    @classmethod
    def of_rounds(cls, rounds: Floats, *, of_rates: bool) -> "Sighting":
        """A suite's run counts by its median, unless slow rounds drag it down."""
        median, factor = float(np.median(rounds)), drag(rounds, of_rates=of_rates)
        factor = factor if factor > NOTABLE_DRAG else 1.0
        uncounted = float(over_the_median(rounds, of_rates=of_rates).mean()) / factor
        return cls(median, [median / factor if of_rates else median * factor], uncounted)


def over_the_median(rounds: Floats, *, of_rates: bool) -> Floats:
    """Each round's time as a multiple of the median time. With a zero among them, none counts as slow."""
    if not rounds.min() > 0:
        return np.ones(len(rounds))
    times = 1 / rounds if of_rates else rounds
    return times / np.median(times)


def drag(rounds: Floats, *, of_rates: bool = False) -> float:
    """The mean time over the median, and at least 1. The slowest tenth, where interruptions land, is capped."""
    times = over_the_median(rounds, of_rates=of_rates)
    return max(float(np.minimum(times, np.quantile(times, 0.9, method="lower")).mean()), 1.0)


def rare_drag(old: Sequence[float] | Floats, new: Sequence[float] | Floats) -> float:
    """The factor by which slow runs raise new's mean more than old's; or 1, if interruptions could explain it.

    Each value is a time over the usual one. Interruptions fall on both sides, and each side is forgiven its worst.
    """
    a, b = (max(float(np.minimum(each, np.sort(each)[-2:][0]).mean()), 1.0) for each in (old, new))
    return b / a if b > NOTABLE_DRAG + 2 * (a - 1) else 1.0


class Totals:
    def __init__(self, *, of_rates: bool = False) -> None:
        self._of_rates, self._old_total, self._new_total = of_rates, 0.0, 0.0
        #: For each pair, as times: the value that was compared, and then the runs.
        self._old, self._new = list[list[float]](), list[list[float]]()
        self._old_uncounted, self._new_uncounted = list[float](), list[float]()

    def add(self, old: Sighting, new: Sighting) -> None:
        for pairs, seen in ((self._old, old), (self._new, new)):
            pairs.append([self._as_time(seen.value), *(self._as_time(run) * seen.uncounted for run in seen.runs)])
        self._old_total += sum(map(self._as_time, old.runs))
        self._new_total += sum(map(self._as_time, new.runs))
        self._old_uncounted.append(old.uncounted)
        self._new_uncounted.append(new.uncounted)

    def _as_time(self, value: float) -> float:
        if not self._of_rates:
            return value
        return 1 / value if value else math.inf

    @property
    def change(self) -> float:
        """For a throughput, the change in that of all the runs together."""
        old, new = self._old_total, self._new_total * rare_drag(self._old_uncounted, self._new_uncounted)
        if self._of_rates:
            old, new = self._as_time(old), self._as_time(new)
        return change_from(old, new)

    def slow_runs(self) -> list[SlowRun]:
        return [*_slow_runs("old", np.array(self._old)), *_slow_runs("new", np.array(self._new))]

    def is_lopsided(self) -> bool:
        """Whether one program has so many more slow runs that the machine's noise is hardly the cause."""
        programs = [run.program for run in self.slow_runs()]
        fewer = min(programs.count("old"), programs.count("new"))
        return fewer < least_count(len(programs), 0.5, _LOG_CHANCE_OF_A_FLUKE)


def _slow_runs(program: Literal["old", "new"], rows: Floats) -> list[SlowRun]:
    usual, times = float(np.median(rows[:, 0])), rows[:, 1:]
    pairs, places = np.nonzero(times > _SLOW * usual)
    return [
        SlowRun(program, pair + 1, time / usual if usual else math.inf)
        for pair, time in zip(pairs.tolist(), times[pairs, places].tolist(), strict=True)
    ]


def held_up_text(change: float, runs: Sequence[SlowRun]) -> str:
    finding = (
        f"The median is within the limit, but the total over all runs changed by {change:+.1%}, so it cannot pass."
    )
    return f"{finding} {slow_runs_text(runs)}".strip()


def slow_runs_text(runs: Sequence[SlowRun]) -> str:
    """Sentences that count each program's slow runs, and name the slowest."""
    sentences = []
    for program in ("new", "old"):
        own = sorted((run for run in runs if run.program == program), key=lambda run: -run.factor)
        named = ", ".join(f"pair {run.pair:,} ({run.factor:.1f}×)" for run in own[:_MOST_NAMED])
        if own:
            more = ", and others" if len(own) > _MOST_NAMED else ""
            sentences.append(f"{counted(len(own), 'slow run')} of {program}, against its median: {named}{more}.")
    return " ".join(sentences)
