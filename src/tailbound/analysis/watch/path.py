"""The limits after every row, for a plot."""

import numpy as np

from ...core.arrays import Floats
from ...core.errors import Remedy, TailboundError
from ...inference.sequential.monitor import Monitor
from ...inference.sequential.sequence import MeanSequence, mean_sequence
from .estimates import Estimates, Prepared

MOST_ROWS = 10_000_000


class PathRecorder:
    """Only a lone steady mean with no horizon has a path. It keeps every value."""

    def __init__(self, estimates: Estimates, *, is_wanted: bool, has_all_rows: bool) -> None:
        monitor = next(iter(estimates.monitors.by_name.values())) if estimates.only_sequence else None
        self._monitor: Monitor | None = None
        if is_wanted and isinstance(monitor, Monitor) and not monitor.drift and monitor.horizon is None:
            self._monitor = monitor
        self._values: list[Floats] = []
        self._rows = 0
        if self._monitor is not None and not has_all_rows:
            raise TailboundError(
                "A plot draws the whole sequence, so a resumed run needs all the rows.",
                Remedy("If the input starts again with those rows", replay=True),
            )

    def add(self, part: Prepared) -> None:
        if self._monitor is not None:
            self._values += part.values.values()
            self._rows += len(part)
            if self._rows > MOST_ROWS:
                raise TailboundError(
                    f"A plot keeps every row, and takes at most {MOST_ROWS:,}.", Remedy("Leave it out")
                )

    def path(self) -> MeanSequence | None:
        if (monitor := self._monitor) is None or not 0 < monitor.n <= self._rows:
            return None
        return mean_sequence(np.concatenate(self._values)[: monitor.n], monitor.tail, monitor.delta, side=monitor.side)
