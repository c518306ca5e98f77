"""The two quantities that a benchmark can bound after every pair. Proof: docs/proofs/bench.md."""

import math
import statistics
from typing import Protocol

from ...assumptions import Tail, require_tail
from ...core.errors import AssumptionViolated, TailboundError
from ...inference.comparison.two_sample import RelativeChange
from ...inference.fitting.contradiction import outside_support
from ...inference.sequential.monitor import Monitor
from ...inference.sequential.quantile_monitor import QuantileMonitor
from .result import Pair


class Estimates(Protocol):
    @property
    def tail(self) -> Tail | None: ...

    def add(self, pair: Pair) -> None: ...

    def change(self) -> RelativeChange: ...

    def typical_times(self) -> tuple[float, float]: ...


class MedianRatio:
    tail = None

    def __init__(self, delta: float) -> None:
        self._changes = QuantileMonitor(0.5, delta)
        self._old: list[float] = []
        self._new: list[float] = []

    def add(self, pair: Pair) -> None:
        try:
            self._changes.update(pair.new / pair.old - 1)
        except AssumptionViolated:
            raise AssumptionViolated(
                "The ratio of the two times has moved during the benchmark, so no one median fits it. One program may "
                "need a longer warm-up, or may leave state behind that grows."
            ) from None
        self._old.append(pair.old)
        self._new.append(pair.new)

    def change(self) -> RelativeChange:
        interval = self._changes.interval
        return RelativeChange(interval.estimate, max(interval.low, -1.0), interval.high)

    def typical_times(self) -> tuple[float, float]:
        return statistics.median(self._old), statistics.median(self._new)


class RatioOfMeans:
    def __init__(self, tail: Tail, delta: float) -> None:
        self.tail = require_tail(tail).within(0, None)
        self._old, self._new = (Monitor(self.tail, delta / 2, drift=True) for _ in range(2))

    def add(self, pair: Pair) -> None:
        for name, monitor, seconds in (("old", self._old, pair.old), ("new", self._new, pair.new)):
            floor, ceiling = self.tail.support
            if not floor <= seconds <= ceiling:
                raise outside_support(f"The time of a run of {name}, in seconds,", seconds, self.tail.support)
            try:
                monitor.update(seconds)
            except TailboundError as error:
                raise error.about(f"the times of {name}, in seconds") from None

    def change(self) -> RelativeChange:
        old, new = self._old.interval, self._new.interval
        least = math.nextafter(new.low / old.high, 0)
        most = math.nextafter(new.high / old.low, math.inf) if old.low > 0 else math.inf
        return RelativeChange(new.estimate / old.estimate - 1, least - 1, most - 1)

    def typical_times(self) -> tuple[float, float]:
        return self._old.interval.estimate, self._new.interval.estimate
