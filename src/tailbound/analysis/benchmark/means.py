"""Limits for the change in mean time, given a tail. Proof: docs/proofs/bench.md."""

import math

from ...assumptions import Tail, require_tail
from ...core.errors import TailboundError
from ...inference.comparison.two_sample import RelativeChange
from ...inference.fitting.contradiction import outside_support
from ...inference.sequential.monitor import Monitor


class MeanChange:
    def __init__(self, tail: Tail, delta: float) -> None:
        self.tail = require_tail(tail).within(0, None)
        self._old, self._new = (Monitor(self.tail, delta / 2, drift=True) for _ in range(2))

    def add(self, old: float, new: float) -> None:
        for name, monitor, seconds in (("old", self._old, old), ("new", self._new, new)):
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

    def tested(self) -> RelativeChange:
        """The means move, so only the present limits count."""
        return self.change()

    def typical_values(self) -> tuple[float, float]:
        return self._old.interval.estimate, self._new.interval.estimate
