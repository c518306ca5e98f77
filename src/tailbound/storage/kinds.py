"""The classes that can be saved, by the name that a file gives them."""

from typing import Protocol, Self

from ..bandits.ucb import UCB
from ..core.packing import Record
from ..inference.comparison.live.experiment import ExperimentMonitor
from ..inference.comparison.live.monitor import ComparisonMonitor
from ..inference.sequential.monitor import Monitor
from ..inference.sequential.quantile_monitor import QuantileMonitor
from ..inference.summaries.summary import Summary
from ..learning.rank_monitor import RankMonitor
from .watch_state import WatchState


class Savable(Protocol):
    def to_state(self) -> Record: ...

    @classmethod
    def from_state(cls, record: Record) -> Self:
        """Reads the records of every format version, and checks what the engines rely on."""


KINDS: dict[str, type[Savable]] = {
    kind.__name__: kind
    for kind in (Summary, Monitor, QuantileMonitor, ComparisonMonitor, ExperimentMonitor, RankMonitor, UCB, WatchState)
}
