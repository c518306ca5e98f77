"""What the monitors of means share: their settings, and a lock."""

from typing import Any

from ...core import checks
from ...core.checks import Side
from ...core.packing import Record
from ...core.result import jsonable
from .guarded import Guarded


class Live(Guarded):
    """The base of `Monitor`, `ComparisonMonitor` and `ExperimentMonitor`."""

    def __init__(self, delta: float, side: Side, horizon: int | None) -> None:
        super().__init__()
        self._delta, self._side = checks.probability("delta", delta), checks.one_of("side", side, checks.SIDES)
        self._horizon = None if horizon is None else checks.count("horizon", horizon)
        #: Anything in JSON's types that should be saved along with the monitor.
        self.metadata: dict[str, Any] = {}

    @property
    def delta(self) -> float:
        """The most probability that anything that the monitor ever shows is wrong."""
        return self._delta

    @property
    def side(self) -> Side:
        """Which limits spend `delta`."""
        return self._side

    @property
    def horizon(self) -> int | None:
        """The number of rows at which a last look is planned, or None."""
        return self._horizon

    def _settings(self) -> Record:
        return {"delta": self._delta, "side": self._side, "horizon": self._horizon, "metadata": jsonable(self.metadata)}
