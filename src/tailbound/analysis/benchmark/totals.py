"""The total time of each program, which shows the rare slow runs that a median ignores."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ...core.text import counted
from ...inference.comparison.shift.factor import change_from
from ...inference.sequential.quantile_ranks import least_count

# A run is slow if it takes this many times its program's median.
_SLOW = 1.5
# These only decide when to give up waiting, and how much to say.
_LOG_CHANCE_OF_A_FLUKE, _MOST_NAMED = math.log(1e-3), 5


class SlowRun(NamedTuple):
    """The pair that it was in, counting from 1, and how many times its program's median it took."""

    program: Literal["old", "new"]
    pair: int
    factor: float


class Totals:
    def __init__(self, *, of_rates: bool = False) -> None:
        self._of_rates, self._old_total, self._new_total = of_rates, 0.0, 0.0
        #: For each pair, the times of its runs.
        self._old, self._new = list[list[float]](), list[list[float]]()

    def add(self, old: Sequence[float], new: Sequence[float]) -> None:
        for pairs, values in ((self._old, old), (self._new, new)):
            pairs.append([1 / value if value else math.inf for value in values] if self._of_rates else list(values))
        self._old_total += sum(self._old[-1])
        self._new_total += sum(self._new[-1])

    @property
    def change(self) -> float:
        """For a throughput, the change in that of all the runs together."""
        old, new = self._old_total, self._new_total
        return 0.0 if old == new else change_from(new, old) if self._of_rates else change_from(old, new)

    def slow_runs(self) -> list[SlowRun]:
        return [*_slow_runs("old", np.array(self._old)), *_slow_runs("new", np.array(self._new))]

    def is_lopsided(self) -> bool:
        """Whether one program has so many more slow runs that the machine's noise is hardly the cause."""
        programs = [run.program for run in self.slow_runs()]
        fewer = min(programs.count("old"), programs.count("new"))
        return fewer < least_count(len(programs), 0.5, _LOG_CHANCE_OF_A_FLUKE)


def _slow_runs(program: Literal["old", "new"], times: np.ndarray) -> list[SlowRun]:
    usual = float(np.median(times))
    pairs, places = np.nonzero(times > _SLOW * usual)
    return [
        SlowRun(program, pair + 1, 1 + change_from(usual, time))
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
