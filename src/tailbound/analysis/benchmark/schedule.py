"""How long a benchmark goes on."""

import math
import time
from typing import Literal

from ...core import checks
from ...core.errors import Remedy
from .decision import Decision

Stop = Literal["gate", "pairs", "time", "slow runs", "running"]
#: A finding, and what to do about it.
Suggestion = tuple[str, Remedy]

PAIRS_WITH_A_GATE, PAIRS_WITH_NO_GATE, PAIRS_OF_SUITES_WITH_NO_GATE = 1000, 50, 20
# A pass waits this long, so that a quick program has the chance to show its rare slow runs.
_LEAST_SECONDS = 3


class Schedule:
    def __init__(self, max_pairs: int | None, max_seconds: float, *, has_gate: bool, of_suites: bool) -> None:
        ungated = PAIRS_OF_SUITES_WITH_NO_GATE if of_suites else PAIRS_WITH_NO_GATE
        usual = PAIRS_WITH_A_GATE if has_gate else ungated
        self.max_pairs = checks.count("max_pairs", usual if max_pairs is None else max_pairs)
        self.max_seconds = checks.positive("max_seconds", max_seconds)
        #: With no gate, nothing that the runs show can change their number.
        self.planned_pairs = None if has_gate else self.max_pairs
        self.pairs, self.seconds, self._start = 0, 0.0, time.monotonic()

    def count_pair(self) -> None:
        self.pairs, self.seconds = self.pairs + 1, time.monotonic() - self._start

    def may_pass(self, counted: float) -> bool:
        """`counted` is the total on the benchmark's own clock."""
        return max(self.seconds, counted) >= _LEAST_SECONDS or self.stop("open") != "running"

    def stop(self, decision: Decision) -> Stop:
        if decision != "open":
            return "slow runs" if decision == "slow runs" else "gate"
        return "pairs" if self.pairs >= self.max_pairs else "time" if self.seconds >= self.max_seconds else "running"

    def why_cut_short(self, stopped: Stop) -> list[Suggestion]:
        if stopped == "time":
            longer = math.ceil(3 * self.max_seconds)
            return [("Stopped at the limit of time.", Remedy("For more pairs", max_seconds=longer))]
        if stopped == "pairs" and self.planned_pairs is None:
            more = max(3 * self.max_pairs, PAIRS_WITH_A_GATE)
            return [("Stopped at the limit of pairs.", Remedy("For more", max_pairs=more))]
        return []
