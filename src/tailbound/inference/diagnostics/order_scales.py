"""The rows, and their sums at longer and longer scales, as windows to bet on. Proof: docs/proofs/checks.md."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ...core import checks
from ...core.arrays import Floats
from ...core.packing import Record, pack, require, unpack
from .order_bets import BETS, Ranks, centred_ranks, log_gains, looks_unremarkable

WINDOW = 1024
#: How many values of one scale add up to a value of the next.
GROWTH = 16

_LOG_SMALL_WEALTH = 2.0
_NOTHING = np.full(BETS, -np.inf)


@dataclass(frozen=True)
class Evidence:
    """What the bets have won on values that each add up `rows` rows."""

    rows: int
    windows: int = 0
    log_wealth: Floats = field(default_factory=lambda: _NOTHING)
    #: The log of the most that the bets ever held together.
    log_peak: float = -math.inf
    #: The ranks in the window that won most, and the log of what its best bet won.
    plainest: Ranks = field(default_factory=lambda: np.zeros(0, np.int16))
    log_best_gain: float = -math.inf

    def after(self, window: Floats) -> Self:
        """Each bet is given 1 more before each window, so that early losses do not hide a later dependence."""
        ranks = centred_ranks(window)
        if self.log_wealth.max() < _LOG_SMALL_WEALTH and looks_unremarkable(ranks):
            # Skipping a window after a look at it is valid only if the bets forfeit all that they hold.
            return replace(self, windows=self.windows + 1, log_wealth=_NOTHING)
        gains = log_gains(ranks)
        path = np.logaddexp(self.log_wealth, 0)[:, None] + gains
        most = path.max()
        plainer = (best := float(gains.max())) > self.log_best_gain
        return replace(
            self,
            windows=self.windows + 1,
            log_wealth=path[:, -1].copy(),
            log_peak=max(self.log_peak, float(most + np.log(np.exp(path - most).sum(axis=0).max()))),
            plainest=ranks.astype(np.int16) if plainer else self.plainest,
            log_best_gain=max(best, self.log_best_gain),
        )

    @property
    def log_odds(self) -> float:
        """The log of the peak over all that was given. On independent rows that ratio reaches c with chance 1/c."""
        return self.log_peak - math.log(BETS * self.windows)


@dataclass
class Scale:
    """The values of one scale: `passed` full windows, of which some were bet on, and then `pending`."""

    evidence: Evidence
    passed: int = 0
    pending: Floats = field(default_factory=lambda: np.zeros(0))

    def add(self, values: Floats) -> Floats:
        """Takes the next values, and returns the values of the next scale that the full windows give."""
        if len(self.pending):
            values = np.concatenate((self.pending, values))
        full = len(values) // WINDOW
        self.pending = values[full * WINDOW :].copy()
        if not full:
            return values[:0]
        for start in _chosen_windows(self.passed, self.passed + full):
            self.evidence = self.evidence.after(values[(start - self.passed) * WINDOW :][:WINDOW])
        self.passed += full
        return coarser(values[: full * WINDOW])

    def to_state(self) -> Record:
        evidence = self.evidence
        return {
            "passed": self.passed,
            "pending": pack(self.pending),
            "windows": evidence.windows,
            "logs": pack([*evidence.log_wealth, evidence.log_peak, evidence.log_best_gain]),
            "plainest": evidence.plainest.tolist(),
        }

    @classmethod
    def from_state(cls, record: Record, rows: int) -> Self:
        logs, pending = unpack(record["logs"], math.inf), unpack(record["pending"], checks.LARGEST * rows)
        plainest = np.array(record["plainest"], np.int16)
        require(len(logs) == BETS + 2 and len(pending) < WINDOW and 0 <= record["windows"] <= record["passed"], "trace")
        evidence = Evidence(rows, int(record["windows"]), logs[:-2], float(logs[-2]), plainest, float(logs[-1]))
        return cls(evidence, int(record["passed"]), pending)


def coarser(values: Floats) -> Floats:
    """The sum of each full run of GROWTH values. Every run is added up in the same way, so ties stay ties."""
    values = values[: len(values) - len(values) % GROWTH]
    for _ in range(GROWTH.bit_length() - 1):
        values = values[::2] + values[1::2]
    return values


def _chosen_windows(start: int, stop: int) -> list[int]:
    """Those of windows 0, 1, 2, 3, 4, 6, 8, 12, 16, 24 and so on that are in the range. Only speed asks for gaps."""
    chosen: list[int] = []
    while True:
        step = 1 << max(start.bit_length() - 2, 0)
        if (start := -(-start // step) * step) >= stop:
            return chosen
        chosen.append(start)
        start += 1
