"""A live interval for a quantile that holds at every time at once. Proof: docs/proofs/quantile.md."""

import math
from array import array
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ...core import checks
from ...core.arrays import Floats, NanPolicy, as_batch, drop_missing
from ...core.checks import LARGEST, Side
from ...core.errors import FALSE_ALARM, AssumptionViolated
from ...core.packing import Record, pack, require, unpack
from ...core.result import jsonable
from ...core.text import exact
from ..fixed.quantile import QuantileInterval, quantile_name, sample_rank
from ..interval import rows_used
from .guarded import Guarded
from .quantile_ranks import least_count, least_count_once
from .quantile_sketch import QuantileSketch

_SCALARS = frozenset({float, int, np.float64})
# The limits refresh when the count has grown by one part in _GROWTH, or by _MOST_WAITING rows.
_GROWTH, _MOST_WAITING = 50, 32_768
# The most of each side's α that goes to the range outside which values are forgotten.
_RANGE_SHARE = 1e-3


@dataclass(frozen=True, kw_only=True, repr=False)
class RunningQuantile(QuantileInterval):
    """One interval of a sequence for a quantile; it stays valid whenever and however often you look.

    Attributes
    ----------
    estimate, low, high : float
        The quantile of the rows up to the last refresh, and the limits of the distribution's.
    q : float
        Which quantile.
    n, omitted : int
        The rows taken, and the missing ones that were dropped.

    Examples
    --------
    >>> QuantileMonitor(0.99).interval.high
    inf
    """

    def claim(self) -> str:
        """The limits, rounded outward."""
        source = rows_used(self.n, self.omitted, self.row)
        return self._limits_clause(quantile_name(self.q), source) + ", however often you look."

    def premise(self) -> str:
        """All that is assumed."""
        return (
            f"the {self.row}s come in the order in which they arrived, each with the same {exact(self.q)} quantile "
            "given those before it"
        )


class QuantileMonitor(Guarded):
    """A live interval for a quantile of any distribution: look as often as you like, and stop when you like.

    The limits refresh whenever the count has grown by 2%, and do not depend on how the rows are cut into batches.
    Memory is bounded, threads may share a monitor, and an update that is refused changes nothing.

    Parameters
    ----------
    q : float
        Which quantile: 0.5 for the median, 0.99 for p99.
    delta : float
        The most probability that any interval that it ever shows misses.
    side : {"two-sided", "upper", "lower"}
        Which limits are wanted. One alone gets all of `delta`.

    Attributes
    ----------
    metadata : dict
        Anything in JSON's types that should be saved along with the monitor.

    Raises
    ------
    TailboundError
        If an option is not allowed.

    Examples
    --------
    >>> import numpy as np
    >>> monitor = QuantileMonitor(0.9)
    >>> monitor.update(np.random.default_rng(0).random(10_000))
    >>> 0.88 < monitor.interval.low < 0.9 < monitor.interval.high < 0.92
    True
    """

    def __init__(self, q: float, delta: float = 0.05, *, side: Side = "two-sided") -> None:
        super().__init__()
        self._q, log_alpha = checks.probability("q", q, 0.99), checks.log_level(delta, side)
        self._delta, self._side = float(delta), side
        self._log_alpha_of_range = min(math.log(FALSE_ALARM / 2), log_alpha + math.log(_RANGE_SHARE))
        self._log_alpha_of_bets = log_alpha + math.log1p(-_RANGE_SHARE)
        self.metadata: dict[str, Any] = {}
        self._sketch, self._refreshes, self._omitted = QuantileSketch(), 0, 0
        self._waiting = array("d")
        self._solved = 0, (-math.inf, math.nan, math.inf)

    @property
    def q(self) -> float:
        """Which quantile is watched."""
        return self._q

    @property
    def delta(self) -> float:
        """The most probability that any interval misses."""
        return self._delta

    @property
    def side(self) -> Side:
        """Which limits are given."""
        return self._side

    @property
    def n(self) -> int:
        """The number of rows taken."""
        with self._lock:
            return self._sketch.n + len(self._waiting)

    @property
    def next_refresh(self) -> int:
        """The count at which the limits next change."""
        n = self._sketch.n
        return n + _rows_between_refreshes(n)

    def update(self, x: Any, *, nan_policy: NanPolicy = "raise") -> None:
        """Takes in one value or a batch. Raises `AssumptionViolated` if no one quantile fits the stream."""
        with self._lock:
            is_plain = type(x) in _SCALARS and -LARGEST <= x <= LARGEST
            if is_plain and len(self._waiting) + 1 < _rows_between_refreshes(self._sketch.n):
                self._waiting.append(float(x))
                return
            batch = as_batch(x, "x")
            rows = drop_missing(batch, "x", nan_policy)
            self._take(rows)
            self._omitted += len(batch) - len(rows)

    def _take(self, rows: Floats) -> None:
        sketch, refreshes, waiting = self._sketch, self._refreshes, self._waiting
        while (room := _rows_between_refreshes(sketch.n) - len(waiting)) <= len(rows):
            refreshes += 1
            sketch = self._narrowed(sketch.adding(np.concatenate((waiting, rows[:room]))), refreshes)
            waiting, rows = array("d"), rows[room:]
        waiting.frombytes(rows.tobytes())
        self._sketch, self._refreshes, self._waiting = sketch, refreshes, waiting

    def _narrowed(self, sketch: QuantileSketch, refresh: int) -> QuantileSketch:
        """The sketch within the range that the quantile has almost surely been in at every refresh."""
        n, log_alpha = sketch.n, self._log_alpha_of_range - math.log(refresh * (refresh + 1))
        floor = max(sketch.floor, sketch.at_most_row(least_count_once(n, self._q, log_alpha)))
        ceiling = min(sketch.ceiling, sketch.at_least_row(n + 1 - least_count_once(n, 1 - self._q, log_alpha)))
        if floor > ceiling:
            moved = f"above {exact(sketch.ceiling)}" if floor == math.inf else f"below {exact(sketch.floor)}"
            raise AssumptionViolated(
                f"No one {exact(self._q)} quantile fits this stream: after {n:,} rows it is {moved}, which earlier "
                "rows ruled out. The rows drift, or are sorted. To follow drift, watch the share of rows beyond a "
                "threshold, which is a mean."
            )
        return sketch.within(floor, ceiling)

    @property
    def interval(self) -> RunningQuantile:
        """The present interval."""
        with self._lock:
            if self._solved[0] != self._sketch.n:
                self._solved = self._sketch.n, self._solve(self._sketch)
            (low, estimate, high), n, omitted = self._solved[1], self._sketch.n + len(self._waiting), self._omitted
        return RunningQuantile(
            estimate=estimate,
            low=low,
            high=high,
            q=self._q,
            n=n,
            omitted=omitted,
            side=self._side,
            delta=self._delta,
            tail=None,
            method="betting",
        )

    def _solve(self, sketch: QuantileSketch) -> tuple[float, float, float]:
        n, q, log_alpha = sketch.n, self._q, self._log_alpha_of_bets
        found = (
            sketch.at_most_row(least_count(n, q, log_alpha)),
            sketch.at_least_row(sample_rank(q, n)),
            sketch.at_least_row(n + 1 - least_count(n, 1 - q, log_alpha)),
        )
        low, estimate, high = (min(max(value, sketch.floor), sketch.ceiling) for value in found)
        low = -math.inf if self._side == "upper" else min(low, estimate)
        return low, estimate, math.inf if self._side == "lower" else max(high, estimate)

    def to_state(self) -> Record:
        """Everything that the monitor holds, as strict JSON."""
        with self._lock:
            return {
                "q": self._q,
                "delta": self._delta,
                "side": self._side,
                "refreshes": self._refreshes,
                "omitted": self._omitted,
                "sketch": self._sketch.to_state(),
                "waiting": pack(self._waiting),
                "metadata": jsonable(self.metadata),
            }

    @classmethod
    def from_state(cls, record: Record) -> Self:
        """The monitor that `to_state` described."""
        monitor = cls(record["q"], record["delta"], side=record["side"])
        monitor._sketch = sketch = QuantileSketch.from_state(record["sketch"])
        monitor._refreshes, monitor._omitted = (checks.count(key, record[key], 0) for key in ("refreshes", "omitted"))
        monitor._waiting = array("d", unpack(record["waiting"]))
        monitor.metadata = dict(record["metadata"])
        require(len(monitor._waiting) < _rows_between_refreshes(sketch.n), "waiting rows")
        return monitor

    def __repr__(self) -> str:
        return f"QuantileMonitor: {self.interval}"


def _rows_between_refreshes(n: int) -> int:
    return n // _GROWTH + 1 if n < _GROWTH * _MOST_WAITING else _MOST_WAITING
