"""A live interval for a mean that holds at every time at once. Proof: docs/proofs/sequence.md."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, Self

from ...assumptions import Tail, require_tail, tail_from_dict
from ...assumptions.saved import tail_to_state
from ...core import checks
from ...core.arrays import NanPolicy
from ...core.checks import Side
from ...core.errors import TailboundError
from ...core.packing import Record
from ..capping import with_cuts
from ..interval import MeanInterval
from .caps import Caps
from .drift.mean import PeriodMean
from .live import Live
from .population import PopulationSequence
from .steady import SteadyMean


class _Engine(Protocol):
    """What a monitor is about: a steady mean, the mean over a period, or that of a fixed population."""

    @property
    def n(self) -> int: ...

    @property
    def next_refresh(self) -> int: ...

    def add_quickly(self, value: Any, name: str) -> bool: ...

    def prepare(self, data: Any, name: str, nan_policy: NanPolicy | None) -> Callable[[], None]: ...

    def interval(self) -> MeanInterval: ...

    def to_state(self) -> Record: ...

    def restore(self, record: Record) -> None: ...


class _PopulationMean:
    def __init__(self, tail: Tail, delta: float, side: Side, population: int) -> None:
        self._sequence, self._delta, self._side = PopulationSequence.start(tail, population), delta, side

    @property
    def n(self) -> int:
        return self._sequence.n

    @property
    def next_refresh(self) -> int:
        return self.n + 1

    def add_quickly(self, value: Any, name: str) -> bool:
        return False

    def prepare(self, data: Any, name: str, nan_policy: NanPolicy | None) -> Callable[[], None]:
        return partial(setattr, self, "_sequence", self._sequence.extended(data, name, nan_policy))

    def interval(self) -> MeanInterval:
        return self._sequence.interval(self._delta, self._side)

    def to_state(self) -> Record:
        return {"sequence": self._sequence.to_state()}

    def restore(self, record: Record) -> None:
        self._sequence = PopulationSequence.from_state(record["sequence"], self._sequence.tail)


class Monitor(Live):
    """A live interval for a mean: update it, look as often as you like, and stop when you like.

    An update that is refused changes nothing, and threads may share a monitor.

    Parameters
    ----------
    tail : Tail
        The assumption, which each row meets given those before it; or a cap.
    delta : float, default 0.05
        The most probability that any interval that it ever shows is wrong.
    side : {"two-sided", "upper", "lower"}
        One side spends all of `delta` on one limit.
    horizon : int, optional
        The number of rows at which you plan to stop. From then on the interval is nearly as narrow as if nobody had
        looked; before, it is about a seventh wider than with no horizon. The rows must then be independent. With
        `drift`, it only tunes the interval for that many rows.
    drift : bool, default False
        Lets the mean move in any way, and bounds its average over the period observed. The assumption is then about
        each row's distance from one fixed centre, so it must allow for the movement (docs/proofs/drift.md).
    population : int, optional
        The rows are drawn in random order, without replacement, from this many items, whose mean is wanted. It needs
        a floor and a ceiling (docs/proofs/population.md).

    Raises
    ------
    TailboundError
        If a parameter is out of range, or `population` comes with `horizon` or `drift`.

    Examples
    --------
    >>> import tailbound as tb
    >>> monitor = tb.Monitor(tb.Bounded(0, 1))
    >>> monitor.update([1, 0, 1, 1] * 250)
    >>> monitor.interval.low < 0.75 < monitor.interval.high
    True
    >>> moving = tb.Monitor(tb.Bounded(0, 1), drift=True)
    >>> moving.update([0] * 500 + [1] * 500)
    >>> 0.45 < moving.interval.low < 0.5 < moving.interval.high < 0.55
    True
    """

    def __init__(
        self,
        tail: Tail,
        delta: float = 0.05,
        *,
        side: Side = "two-sided",
        horizon: int | None = None,
        drift: bool = False,
        population: int | None = None,
    ) -> None:
        super().__init__(delta, side, horizon)
        self._tail, self._drift = require_tail(tail), bool(drift)
        self._population = None if population is None else checks.count("population", population)
        self._caps = Caps([tail])
        self._engine: _Engine
        if self._population is None:
            self._engine = (PeriodMean if drift else SteadyMean)(tail, self.delta, self.side, self.horizon)
        elif drift or horizon is not None:
            raise TailboundError(
                "A population is a fixed set of items in random order: it cannot drift, and it ends by itself. "
                "Leave out the population, or else the drift and the horizon."
            )
        else:
            self._engine = _PopulationMean(tail, self.delta, self.side, self._population)

    @property
    def tail(self) -> Tail:
        """The assumption."""
        return self._tail

    @property
    def drift(self) -> bool:
        """Whether the interval is for the mean over the period observed."""
        return self._drift

    @property
    def population(self) -> int | None:
        """The number of items from which the rows are drawn without replacement, or None."""
        return self._population

    @property
    def n(self) -> int:
        """The number of rows taken in."""
        with self._lock:
            return self._engine.n

    @property
    def next_refresh(self) -> int:
        """The count at which the limits are next solved: 2% on for a steady mean, and otherwise at the next row."""
        with self._lock:
            return self._engine.next_refresh

    @property
    def interval(self) -> MeanInterval:
        """The current interval."""
        with self._lock:
            return with_cuts(self._engine.interval(), *self._caps.cuts)

    def update(self, x: Any, *, nan_policy: NanPolicy = "raise") -> None:
        """Takes in one value, or a batch in the order of arrival. How the rows are cut into batches does not matter."""
        with self._lock:
            taken = None
            if self._caps.in_use:
                x, taken = self._caps.apply(x, 0, "x")
            if not self._engine.add_quickly(x, "x"):
                self._engine.prepare(x, "x", nan_policy)()
            if taken:
                self._caps.count(taken)

    def prepare(self, x: Any, name: str, nan_policy: NanPolicy | None = None) -> Callable[[], None]:
        """Checks a batch, and returns the step that takes it in, so that several monitors can move together or not.

        Errors call the batch `name`. No other thread may use the monitor from this call until that step is done.
        """
        x, taken = self._caps.apply(x, 0, name)
        take_in = self._engine.prepare(x, name, nan_policy)

        def commit() -> None:
            take_in()
            self._caps.count(taken)

        return commit

    def to_state(self) -> Record:
        """Everything that the monitor holds, as strict JSON. `tb.save` writes it to a file."""
        with self._lock:
            settings = {"tail": tail_to_state(self._tail), "drift": self._drift, "population": self._population}
            return self._settings() | settings | self._engine.to_state() | self._caps.to_state()

    @classmethod
    def from_state(cls, record: Record) -> Self:
        """The monitor that `to_state` described."""
        # Version 1 keeps the assumption in the stream alone.
        tail = tail_from_dict(record.get("stream", record)["tail"])
        options = {name: record[name] for name in ("side", "horizon", "drift", "population") if name in record}
        monitor = cls(tail, record["delta"], **options)
        monitor._engine.restore(record)
        monitor._caps.restore(record)
        monitor.metadata = dict(record["metadata"])
        return monitor

    def __repr__(self) -> str:
        return f"Monitor: {self.interval}"
