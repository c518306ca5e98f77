"""A benchmark of two programs, which are timed here."""

from ...assumptions import Tail
from ...inference.comparison.two_sample import verdict_of
from ..gates import Gate
from .decision import Decision, Track
from .means import MeanChange
from .medians import Levels, MedianChange
from .pairs_file import OF_PROGRAMS, Rows
from .result import BenchResult, Pair
from .schedule import Schedule, Stop
from .timing import Timed
from .totals import Sighting


class TwoPrograms:
    header = OF_PROGRAMS

    def __init__(
        self, old: Timed, new: Timed, gate: Gate, schedule: Schedule, delta: float, tail: Tail | None, clock: str
    ) -> None:
        self.sides, self._schedule, self._delta, self._clock = (old, new), schedule, delta, clock
        levels = Levels.of(delta, 1, schedule.planned_pairs)
        self._estimates = MedianChange(levels, "the two times") if tail is None else MeanChange(tail, delta)
        self.tracks = [Track(self._estimates, gate)]
        self._pairs: list[Pair] = []

    @property
    def counted(self) -> float:
        return sum(side.counted for side in self.sides)

    def run_pair(self, *, old_first: bool) -> Rows:
        times = {side: side.time() for side in (self.sides if old_first else reversed(self.sides))}
        old, new = (times[side] for side in self.sides)
        self._pairs.append(Pair(old[-1], new[-1], "old" if old_first else "new"))
        self.tracks[0].add(Sighting(old[-1], old), Sighting(new[-1], new))
        return self._pairs[-1:]

    def result(self, decision: Decision, stopped: Stop) -> BenchResult:
        (track,), estimates = self.tracks, self._estimates
        change, (typical_old, typical_new) = track.change(decision), estimates.typical_values()
        return BenchResult(
            estimate=change.estimate,
            low=change.low,
            high=change.high,
            n=len(self._pairs),
            passed={"passed": True, "failed": False}.get(decision),
            verdict=verdict_of(change.low, change.high),
            estimate_old=typical_old,
            estimate_new=typical_new,
            total_change=track.totals.change,
            clock=self._clock,
            stopped=stopped,
            side="two-sided",
            row="pair",
            delta=self._delta,
            tail=estimates.tail if isinstance(estimates, MeanChange) else None,
            method="betting",
            _pairs=tuple(self._pairs),
            _required=track.gate.wanted,
            _slow_runs=track.totals.slow_runs() if stopped != "running" or track.is_held_up else [],
            _suggestions=self._schedule.why_cut_short(stopped),
            _is_held_up=track.is_held_up,
            _is_looped=any(side.calls > 1 for side in self.sides),
        )
