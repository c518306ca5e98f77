"""A randomised experiment as the subject of a watch."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ...core.arrays import Floats
from ...core.errors import Remedy, TailboundError
from ...guards.split import checked_shares
from ...inference.comparison.live.experiment import ExperimentMonitor
from ...inference.interval import Interval
from ...tables.scan import Batch
from ...tables.table import Table
from ..design import Baseline, baseline_among
from ..gates import Gate
from ..labels import Label, find_label
from .order_guard import Order
from .subjects import Assuming


@dataclass(frozen=True, kw_only=True)
class WatchedExperiment(Assuming):
    """Each variant against the baseline, where every row was given its arm at random with the chances `split`.

    Those are the chances of this run's new rows, so a resumed run may ramp them.
    """

    arm_column: str
    split: Mapping[str, float]
    #: None stands for the group that has a baseline's usual name.
    baseline: str | None = None

    kind = ExperimentMonitor

    @property
    def order(self) -> Order:
        return Order.NOT_SORTED

    @property
    def by(self) -> tuple[str, ...]:
        return (self.arm_column,)

    def for_gate(self, gate: Gate) -> tuple[Self, Gate]:
        return self, gate

    def rows(self, batch: Batch) -> Iterator[Floats]:
        groups = np.asarray(batch.groups)
        arms = np.array([self._place_of(label) for (label,) in batch.labels])[groups]
        good = int(np.append(arms, -1).argmin())
        yield np.column_stack([batch.values[0], arms])[:good]
        if good < len(arms):
            (stray,) = batch.labels[groups[good]]
            raise TailboundError(
                f"{self.arm_column!r} has the group {stray!r:.60}, which has no share in the split.",
                Remedy("If it is in the experiment", split=...),
                Remedy("If it is not", where=...),
            )

    @cached_property
    def _arms(self) -> list[Label]:
        """Sorted, so that the split may be written in any order on resuming."""
        return [(label,) for label in sorted(self.split)]

    def _place_of(self, label: str) -> int:
        """Or -1 for a group that is not in the split."""
        with suppress(TailboundError):
            return self._arms.index(find_label(label, self._arms, "the split"))
        return -1

    def new_monitor(self, table: Table, saved: Any = None) -> ExperimentMonitor:
        if table.block:
            raise TailboundError("Random assignment allows rows that depend on the past, so leave out the blocks.")
        tail = self._assumption(table, saved)
        wanted = Baseline.USUAL if self.baseline is None else self.baseline
        (baseline,) = baseline_among(wanted, self._arms, self.by)
        return ExperimentMonitor(tail, self.split, self.delta, baseline=baseline, side=self.side, horizon=self.horizon)

    def settings(self, monitor: Any) -> dict[str, Any]:
        # Only the labels have to stay, but a remedy has to give shares too.
        is_same = monitor.split.keys() == self.split.keys()
        split = _percentages(self.split if is_same else monitor.split)
        return {**super().settings(monitor), "split": split, "baseline": monitor.baseline}

    def on_resuming(self, monitor: Any) -> list[str]:
        said, before = super().on_resuming(monitor), _percentages(monitor.split)
        if before != _percentages(self.split):
            was = ", ".join(f"{share}% for {label!r}" for label, share in before.items())
            said.append(f"Their split ended at {was}; every new row must have been given its group with the new one.")
        return said

    def update(self, monitor: Any, rows: Floats) -> None:
        places = np.array([monitor.labels.index(label) for (label,) in self._arms])
        monitor.update_indexed(rows[:, 0], places[rows[:, 1].astype(np.intp)], split=self.split)

    def results(self, monitor: Any, table: Table) -> dict[str, Interval]:
        return dict(monitor.comparisons)


def _percentages(split: Mapping[str, float]) -> dict[str, str]:
    return {label: f"{100 * share:.10g}" for label, share in checked_shares(split).items()}
