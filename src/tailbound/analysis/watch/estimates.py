"""Every metric's running result: by its own sequence if it has one, and otherwise at planned looks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...core.arrays import Floats
from ..entries import Entry
from ..results import Found
from ..shares import shares_of_metrics
from .arrivals import Arrival
from .monitors import Monitors
from .planned_looks import PlannedLooks
from .question import Question
from .sequences import Sequence, sequence_of


@dataclass(frozen=True)
class Prepared:
    """Rows, with each sequence's values by name, and the values that those were made of in blocks."""

    rows: Arrival
    values: Mapping[str, Floats]
    unblocked: Mapping[str, Floats]

    def __len__(self) -> int:
        return len(self.rows)

    def part(self, start: int, stop: int | None = None) -> "Prepared":
        values = {name: each[start:stop] for name, each in self.values.items()}
        unblocked = {name: each[start:stop] for name, each in self.unblocked.items()}
        return Prepared(self.rows[start:stop], values, unblocked)


class Estimates:
    """`saved` are the monitors of an earlier run, which lend the new, empty ones what was fitted."""

    def __init__(self, question: Question, saved: Mapping[str, Any]) -> None:
        shares = shares_of_metrics({each.name: each.metric.delta_share for each in question.measures})
        deltas = {name: question.delta * share for name, share in shares.items()}
        sequences = {each.name: sequence_of(each, question) for each in question.measures}
        others = [each for each in question.measures if sequences[each.name] is None]
        self.monitors = Monitors(list(filter(None, sequences.values())), question, deltas, saved)
        self.planned = PlannedLooks(others, question, deltas) if others else None
        self._names = list(sequences)
        #: The rows taken in, or with blocks, the blocks.
        self.n = 0

    @property
    def only_sequence(self) -> Sequence | None:
        """The sequence of a watch that is one monitor and nothing else."""
        return self.monitors.sequences[0] if len(self._names) == 1 and self.planned is None else None

    def prepared(self, rows: Arrival, before: int) -> Prepared:
        """`before` counts the earlier rows."""
        values, unblocked = {}, {}
        for each in self.monitors.sequences:
            name = each.measure.name
            unblocked[name] = own = each.values(rows.of(name))
            values[name] = own if own.ndim == 1 else each.pooled(own, before)
        return Prepared(rows, values, unblocked)

    def add(self, part: Prepared) -> None:
        self.monitors.add(part.rows, part.values)
        if self.planned is not None:
            self.planned.add(part.rows)
        self.n += len(part)

    def found(self, omitted: int) -> Found:
        """In the order of the metrics. `omitted` counts the rows that were left out before they came here."""
        found = [*self.monitors.entries(), *(self.planned.found() if self.planned else ())]
        counted = [
            each._replace(result=replace(each.result, omitted=each.result.omitted + omitted))  # type: ignore[call-arg, attr-defined]
            if isinstance(each, Entry)
            else each
            for each in found
        ]
        return sorted(counted, key=lambda each: self._names.index(each.metric))
