"""The state of a watch that is more than one monitor. Format: docs/saved-state.md."""

from dataclasses import dataclass, field
from typing import Any, Self

from ..core import checks
from ..core.packing import Record
from ..inference.comparison.live.experiment import ExperimentMonitor
from ..inference.sequential.monitor import Monitor
from ..inference.sequential.quantile_monitor import QuantileMonitor

AnyMonitor = Monitor | QuantileMonitor | ExperimentMonitor
_MONITORS: dict[str, type[AnyMonitor]] = {kind.__name__: kind for kind in (Monitor, QuantileMonitor, ExperimentMonitor)}


@dataclass
class WatchState:
    """The count of rows, each sequence's monitor by name, and in `metadata` all else that a later run needs."""

    n: int = 0
    monitors: dict[str, AnyMonitor] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)

    def to_state(self) -> Record:
        monitors = {
            name: {"kind": type(monitor).__name__, "state": monitor.to_state()}
            for name, monitor in self.monitors.items()
        }
        return {"n": self.n, "monitors": monitors, "metadata": self.metadata}

    @classmethod
    def from_state(cls, record: Record) -> Self:
        monitors = {
            name: _MONITORS[each["kind"]].from_state(each["state"]) for name, each in record["monitors"].items()
        }
        return cls(checks.count("n", record["n"], 0), monitors, dict(record["metadata"]))
