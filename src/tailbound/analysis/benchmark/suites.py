"""A benchmark of two suites, in which each run gives one value of every benchmark. Proof: docs/proofs/bench.md."""

import math
from dataclasses import replace
from statistics import geometric_mean

from ...core.errors import Remedy
from ...core.text import counted
from ...inference.comparison.shift.factor import FactorComparison
from ...inference.comparison.two_sample import RelativeChange
from ..entries import Entry, Gap
from ..gates import Gate
from ..labels import label_text
from .decision import Decision, Track
from .measures import Measure, gate_on_worsening, measure_of_all
from .medians import PREMISE_OF_SUITES, Levels, MedianChange
from .pairs_file import OF_SUITES, Rows
from .readout import BenchmarkReadout, Key
from .roster import Roster, Values
from .schedule import Schedule, Stop, Suggestion
from .suite_runs import Suite
from .totals import held_up_text


class TwoSuites:
    header, counted = OF_SUITES, 0.0

    def __init__(self, old: Suite, new: Suite, gate: Gate, schedule: Schedule, delta: float) -> None:
        self.sides, self._gate, self._schedule, self._delta = (old, new), gate, schedule, delta
        self._tracks: dict[Key, Track] = {}

    @property
    def tracks(self) -> list[Track]:
        return list(self._tracks.values())

    def run_pair(self, *, old_first: bool) -> Rows:
        runs = {side: side.run() for side in (self.sides if old_first else reversed(self.sides))}
        if not self._tracks:
            self._begin(Roster(*(runs[side] for side in self.sides)))
        old, new = (self._roster.values(runs[side]) for side in self.sides)
        for key, track in self._tracks.items():
            track.add(old[key], new[key])
        for column, (keys, estimates) in list(self._means.items()):
            if all(old[key].value > 0 and new[key].value > 0 for key in keys):
                estimates.add(self._mean(keys, old), self._mean(keys, new))
            else:
                del self._means[column]
        first, pair = "old" if old_first else "new", self._schedule.pairs + 1
        return [(pair, label_text(key[1]), key[0], old[key].value, new[key].value, first) for key in self._tracks]

    def _begin(self, roster: Roster) -> None:
        self._roster, columns = roster, dict.fromkeys(column for column, _ in roster.matched)
        by_column = {column: [key for key in roster.matched if key[0] == column] for column in columns}
        several = {column: keys for column, keys in by_column.items() if len(keys) > 1}
        self._levels = levels = Levels.of(self._delta, len(roster.matched) + len(several), self._schedule.planned_pairs)
        for key in roster.matched:
            estimates = MedianChange(levels, f"new to old for {label_text(key[1]) or key[0]!r}")
            self._tracks[key] = Track(estimates, self._gate_of(key), of_rates=roster.measures[key].better == "higher")
        self._means = {column: (keys, MedianChange(levels, "the geometric means")) for column, keys in several.items()}

    def _gate_of(self, key: Key) -> Gate:
        return gate_on_worsening(self._gate, self._roster.measures[key], key[0])

    def _measure_of_mean(self, keys: list[Key]) -> Measure:
        return measure_of_all(self._roster.measures[key] for key in keys)

    def _mean(self, keys: list[Key], values: Values) -> float:
        measure = self._measure_of_mean(keys)
        own = ((values[key].value, self._roster.measures[key]) for key in keys)
        return geometric_mean(value if each == measure else 1 / value for value, each in own)

    def result(self, decision: Decision, stopped: Stop) -> BenchmarkReadout:
        roster, entries, remarks = self._roster, [], []
        for key, track in self._tracks.items():
            (column, name), change = key, track.change(decision)
            if track.is_held_up:
                # A gate's status is read from its interval, which may always be widened.
                total = track.totals.change
                change = replace(change, low=min(change.low, total), high=max(change.high, total))
                remarks.append(f"{label_text(name) or column}: {held_up_text(total, track.totals.slow_runs())}")
            result = self._compared(change, track.estimates.typical_values(), repr(column))
            entries.append(Entry(column, ("new",), name, result, track.gate))
        means = {
            column: (
                self._compared(each.change(), each.typical_values(), f"the geometric mean of {column!r}"),
                self._measure_of_mean(keys),
            )
            for column, (keys, each) in self._means.items()
        }
        gaps = [Gap(key[0], ("new",), key[1], "It is not in new.", self._gate_of(key)) for key in roster.vanished]
        gaps += [Gap(column, ("new",), name, "It is not in old.") for column, name in roster.added]
        return BenchmarkReadout(
            entries=entries,
            gaps=gaps,
            delta=self._delta,
            by=("group",),
            segment=tuple(roster.columns),
            remarks=[*remarks, *roster.remarks],
            suggestions=self._suggestions(stopped),
            notes=[],
            measures=roster.measures,
            geometric_means=means,
            stopped=stopped,
        )

    def _compared(self, change: RelativeChange, typical: tuple[float, float], quantity: str) -> FactorComparison:
        n = self._schedule.pairs
        return FactorComparison.of(
            change,
            *typical,
            n_a=n,
            n_b=n,
            paired=True,
            labels=("old", "new"),
            quantity=quantity,
            row="run",
            side="two-sided",
            delta=self._levels.delta,
            method="betting",
            _premise=PREMISE_OF_SUITES,
        )

    def _suggestions(self, stopped: Stop) -> list[Suggestion]:
        schedule, found = self._schedule, self._schedule.why_cut_short(stopped)
        needed = schedule.planned_pairs or self._levels.pairs_for_limits()
        each = schedule.seconds / schedule.pairs
        if stopped in ("time", "running") and (needed - 1) * each >= schedule.max_seconds:
            finding = (
                f"A pair takes {each:.3g} seconds, and this needs at least {counted(needed, 'pair')}, so the limit of "
                f"{schedule.max_seconds:g} seconds is too short. Shorten the runs by giving "
                f"{self._roster.layout.tool} {self._roster.layout.shorter_runs}."
            )
            return [(finding, Remedy("Or, to wait longer", max_seconds=math.ceil(2 * needed * each)))]
        if stopped == "pairs" and self._gate.is_set and schedule.pairs < needed:
            return [(f"Limits for this suite need {needed:,} pairs.", Remedy("To allow more", max_pairs=2 * needed))]
        return found
