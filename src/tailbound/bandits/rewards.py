"""An arm's rewards: a plain list while they are few, and then a stream. Proof: docs/proofs/bandits.md."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ..assumptions import Tail, tail_from_dict
from ..assumptions.saved import tail_to_state
from ..core import checks
from ..core.arrays import Floats
from ..core.errors import FALSE_ALARM
from ..core.packing import Record, pack, require, unpack
from ..inference.sequential.stream import SCALARS, Stream
from ..inference.sequential.wealth import BOLDNESS, Prior
from .short_wealth import short_wealth

Schedule = Callable[[int], int]
MOST_LISTED = 63
# How far from 1/α the log-wealth at a limit may be. It tunes speed against width.
_TOLERANCE = 0.1
_LOG_LEAST_FACTOR = math.log(1 - BOLDNESS)


class Noise:
    """An assumption, with what is worked out once for all the arms that share it."""

    def __init__(self, tail: Tail) -> None:
        self.tail = tail
        self.floor, self.ceiling = max(tail.support[0], -checks.LARGEST), min(tail.support[1], checks.LARGEST)

    @cached_property
    def plain_span(self) -> float:
        """A stream's check of its range never refuses values that lie this close together."""
        return 2 * float(self.tail.inverse_survival(FALSE_ALARM))


class Rewards:
    """Most of many arms get only a few pulls, and a stream would cost them ten times what a list does."""

    __slots__ = ("_listed", "_schedule", "n", "name", "noise", "stream")

    def __init__(self, noise: Noise, schedule: Schedule, name: str) -> None:
        self.noise, self._schedule, self.name = noise, schedule, name
        self._listed: list[float] = []
        self.stream: Stream | None = None
        self.n = 0

    def mean(self) -> float:
        if self.stream is not None:
            return self.stream.mean()
        return math.fsum(self._listed) / self.n if self.n else math.nan

    def add_quickly(self, value: Any) -> bool:
        """Takes in one plain number that needs no check of its range. For anything else, does nothing and says so."""
        if self.stream is not None:
            if not self.stream.add_quickly(value, self.name):
                return False
        elif type(value) in SCALARS and self._fits_the_list([value]):
            self._listed.append(float(value))
        else:
            return False
        self.n += 1
        return True

    def add(self, values: Floats) -> None:
        """Takes in rewards that are not missing, or raises and changes nothing."""
        if self.stream is not None:
            self.stream.add(values, self.name)
        elif self.n + len(values) <= MOST_LISTED and self._fits_the_list(values.tolist()):
            self._listed += values.tolist()
        else:
            self._start_stream(values)
        self.n += len(values)

    def add_trusted(self, values: Floats) -> None:
        """Takes in rewards that need no checks and do not pass the next checkpoint, as in a simulation."""
        if self.stream is not None:
            self.stream.add_trusted(values)
        elif self.n + len(values) <= MOST_LISTED:
            self._listed += values.tolist()
        else:
            self.stream = Stream(self.noise.tail, self._schedule)
            rest = np.concatenate([self._listed, values])
            while len(rest):
                count = self.stream.next_checkpoint - self.stream.n
                self.stream.add_trusted(rest[:count])
                rest = rest[count:]
            self._listed = []
        self.n += len(values)

    def check_range(self, values: Floats, n: int) -> None:
        """Refuses values that, among n rewards, cannot lie so far from those that are in."""
        if self.stream is not None or not self._fits_the_list(values.tolist()):
            (self.stream or self._as_stream()).checked_range(values, n, self.name)

    def lower_limit(self, sign: int, log_alpha: float, prior: Prior, missing: int) -> float:
        """For the mean of sign·reward, whatever the rewards of `missing` more pulls among these may be."""
        tail = self.noise.tail if sign > 0 else self.noise.tail.mirrored
        floor, worst = tail.support[0], []
        if not self.n:
            return floor
        if missing and floor >= -checks.LARGEST:
            worst = [floor] * missing
        else:
            log_alpha += missing * _LOG_LEAST_FACTOR
        if self.stream is None and self.n + len(worst) <= MOST_LISTED:
            rows = self._listed if sign > 0 else [-value for value in self._listed]
            return short_wealth(tail, prior).limit(rows + worst, log_alpha, _TOLERANCE)
        tally = (self.stream or self._as_stream()).everything()
        if worst:
            tally = tally.extended(sign * np.array(worst))
        wealth = tally.wealth_above(tail, prior) if sign > 0 else tally.wealth_below(tail, prior)
        return wealth.limit(log_alpha, tolerance=_TOLERANCE)

    def _fits_the_list(self, values: list[float]) -> bool:
        """Whether there is room, and nothing that a stream might refuse. NaN never fits."""
        noise, together = self.noise, self._listed + values
        return (
            len(together) <= MOST_LISTED
            and all(noise.floor <= value <= noise.ceiling for value in values)
            and max(together, default=0) - min(together, default=0) <= noise.plain_span
        )

    def _as_stream(self) -> Stream:
        stream = Stream(self.noise.tail, self._schedule)
        # One look at all the listed rewards stands for the earlier ones, which would cost more than the limits did.
        stream.next_look = MOST_LISTED + 1
        stream.add(np.array(self._listed), self.name)
        return stream

    def _start_stream(self, values: Floats) -> None:
        stream = self._as_stream()
        stream.add(values, self.name)
        self.stream, self._listed = stream, []

    def to_state(self) -> Record:
        if self.stream is not None:
            return {"stream": self.stream.to_state()}
        return {"tail": tail_to_state(self.noise.tail), "rewards": pack(self._listed)}

    @staticmethod
    def tail_of(record: Record) -> Tail:
        return tail_from_dict(record.get("stream", record)["tail"])

    def restore(self, record: Record) -> None:
        """Fills these rewards, which are empty, from what `to_state` wrote."""
        if "stream" in record:
            self.stream = Stream.from_state(record["stream"], schedule=self._schedule)
            self.n = self.stream.n
        else:
            listed = unpack(record["rewards"]).tolist()
            require(len(listed) <= MOST_LISTED, "rewards")
            self.add(np.array(listed))
