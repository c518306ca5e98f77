"""The monitors of all the metrics that have a sequence, and their results. Proof: docs/proofs/watching.md."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...assumptions import Tail
from ...core.arrays import Floats
from ...core.checks import Side
from ...core.errors import AssumptionViolated
from ...inference.comparison.live.experiment import ExperimentMonitor
from ...inference.interval import Interval
from ...inference.sequential.quantile_monitor import QuantileMonitor
from ...storage.watch_state import AnyMonitor
from ..entries import Entry
from ..gates import Verdict
from ..labels import Label
from ..results import cut_at_its_limits
from ..shares import level_of_a_pass
from .arrivals import Arrival
from .question import Question
from .sequences import Sequence


class Monitors:
    """`deltas` are the sequences' shares, by name. `saved` are the monitors of an earlier run."""

    def __init__(
        self, sequences: list[Sequence], question: Question, deltas: Mapping[str, float], saved: Mapping[str, Any]
    ) -> None:
        self.sequences, self._question = sequences, question
        total = sum(deltas[each.measure.name] for each in sequences)
        limits = sum(len(each.measure.gate.requirements) for each in sequences)
        # A sequence for a mean that moves must divide δ, since the unmet gate can change.
        may_pass_jointly = question.has_fixed_targets and question.design.side == "two-sided"
        self._level = level_of_a_pass(limits, 1, total) if may_pass_jointly else 0.0
        self.by_name: dict[str, AnyMonitor] = {}
        self._names: dict[str, list[str]] = {}
        for each in sequences:
            name = each.measure.name
            wanted: dict[str, tuple[float, Side]] = {
                name: (deltas[name] * (1 - self._level / total), question.design.side)
            }
            for requirement in each.measure.gate.requirements if self._level else ():
                wanted[_test_of(name, requirement.side)] = self._level, requirement.side
            self._names[name] = list(wanted)
            for key, (delta, side) in wanted.items():
                self.by_name[key] = each.new_monitor(delta, side, saved.get(key, self.by_name.get(name)))

    def add(self, rows: Arrival, values: Mapping[str, Floats]) -> None:
        """`values` are each sequence's. A refusal changes nothing in the monitor that makes it."""
        for name, keys in self._names.items():
            try:
                for key in keys:
                    self.update(self.by_name[key], values[name], rows)
            except AssumptionViolated as error:
                raise error if len(self._question.measures) == 1 else error.about(repr(name)) from None

    def update(self, monitor: AnyMonitor, values: Floats, rows: Arrival) -> None:
        if not isinstance(monitor, ExperimentMonitor):
            monitor.update(values, nan_policy="omit")
            return
        places = np.array([monitor.labels.index(arm) for arm in self._question.split])
        monitor.update_indexed(values, places[rows.arms], split=self._question.split, nan_policy="omit")

    def entries(self) -> list[Entry]:
        entries = [entry for each in self.sequences for entry in self._entries_of(each)]
        return list(map(cut_at_its_limits, entries)) if self._level and self._all_pass(entries) else entries

    def _entries_of(self, sequence: Sequence) -> Iterator[Entry]:
        measure, design = sequence.measure, self._question.design
        quantity = measure.needs.quantity
        about = quantity if self._question.has_fixed_targets else f"{quantity} over the period observed"
        words = {"quantity": quantity, "row": measure.needs.row or design.row, **sequence.words}
        for label, result in _results(self.by_name[measure.name]).items():
            yield Entry(measure.name, label, (), replace(result, **words), measure.gate, about)

    def _all_pass(self, entries: list[Entry]) -> bool:
        """If any limit is truly unmet, its own test must err, so one level serves them all."""
        return not any(each.gate.is_set and each.verdict is Verdict.FAILED for each in entries) and all(
            Verdict.PASSED in map(requirement.verdict, (entry.result, self._test(entry.metric, requirement.side)))
            for entry in entries
            for requirement in entry.gate.requirements
        )

    def _test(self, name: str, side: Side) -> Interval:
        return _results(self.by_name[_test_of(name, side)])[()]


def _test_of(name: str, side: Side) -> str:
    return f"{name}: the test of its {side} limit"


def _results(monitor: AnyMonitor) -> dict[Label, Interval]:
    if isinstance(monitor, ExperimentMonitor):
        return {(str(label),): result for label, result in monitor.comparisons.items()}
    return {(): monitor.interval}


def settings_of(monitor: AnyMonitor) -> dict[str, Any]:
    """What may not change on resuming, since a change after a look at the interval would void it."""
    if isinstance(monitor, QuantileMonitor):
        return {"q": monitor.q, "delta": monitor.delta, "side": monitor.side}
    common = {"tail": monitor.tail, "delta": monitor.delta, "side": monitor.side, "horizon": monitor.horizon}
    if isinstance(monitor, ExperimentMonitor):
        return common | {"baseline": monitor.baseline}
    return common | {"drift": monitor.drift, "population": monitor.population}


def tail_of(monitor: AnyMonitor) -> Tail | None:
    return None if isinstance(monitor, QuantileMonitor) else monitor.tail
