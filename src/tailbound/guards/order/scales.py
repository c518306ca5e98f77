"""The rows, and their sums at longer and longer scales, as windows to bet on. Proof: docs/proofs/checks.md."""

import bisect
import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ...core import checks
from ...core.arrays import Floats
from ...core.packing import Record, pack, require, unpack
from .bets import BETS, Ranks, centred_ranks, log_gains, looks_unremarkable, remarkable_windows

WINDOW = 1024
#: How many values of one scale add up to a value of the next.
GROWTH = 16

# These trade power for speed. So many windows are ranked whatever they look like. The later ones are ranked if a glance
# shows something or the bets are winning, until the bets have won more than any level asks.
_ALWAYS_RANKED, _LOG_SMALL_WEALTH, _LOG_AMPLE_WEALTH = 8, 2.0, 100.0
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
        if not self.is_winning and looks_unremarkable(ranks):
            return self.skipping(1)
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

    def skipping(self, windows: int) -> Self:
        """Skipping windows after a look at them is valid only if the bets forfeit all that they hold."""
        return replace(self, windows=self.windows + windows, log_wealth=_NOTHING) if windows else self

    @property
    def is_winning(self) -> bool:
        return bool(self.log_wealth.max() >= _LOG_SMALL_WEALTH)

    @property
    def log_odds(self) -> float:
        """The log of the peak over all that was given. On independent rows that ratio reaches c with chance 1/c."""
        return self.log_peak - math.log(BETS * self.windows)


@dataclass
class Scale:
    """The values of one scale: those of the full windows that `evidence` has seen, and then `pending`."""

    evidence: Evidence
    pending: Floats = field(default_factory=lambda: np.zeros(0))

    def add(self, values: Floats) -> Floats:
        """Takes the next values, and returns the values of the next scale that the full windows give."""
        if len(self.pending):
            values = np.concatenate((self.pending, values))
        full = len(values) // WINDOW
        self.pending = values[full * WINDOW :].copy()
        if not full:
            return values[:0]
        sums = coarser(values[: full * WINDOW])
        self._bet_on(values[: full * WINDOW].reshape(full, WINDOW), sums.reshape(full, -1))
        return sums

    def _bet_on(self, windows: Floats, sums: Floats) -> None:
        first = self.evidence.windows
        while self.evidence.windows < min(_ALWAYS_RANKED, first + len(windows)):
            self.evidence = self.evidence.after(windows[self.evidence.windows - first])
        if self.evidence.windows == first + len(windows):
            return
        stops = [*remarkable_windows(windows, sums.sum(axis=1) / WINDOW), len(windows)]
        while (place := self.evidence.windows - first) < len(windows):
            if self.evidence.log_peak >= _LOG_AMPLE_WEALTH:
                self.evidence = self.evidence.skipping(len(windows) - place)
            elif (gap := stops[bisect.bisect_left(stops, place)] - place) and not self.evidence.is_winning:
                self.evidence = self.evidence.skipping(gap)
            else:
                self.evidence = self.evidence.after(windows[place])

    def to_state(self) -> Record:
        evidence = self.evidence
        return {
            "pending": pack(self.pending),
            "windows": evidence.windows,
            "logs": pack([*evidence.log_wealth, evidence.log_peak, evidence.log_best_gain]),
            "plainest": evidence.plainest.tolist(),
        }

    @classmethod
    def from_state(cls, record: Record, rows: int) -> Self:
        logs, pending = unpack(record["logs"], math.inf), unpack(record["pending"], checks.LARGEST * rows)
        plainest = np.array(record["plainest"], np.int16)
        require(len(logs) == BETS + 2 and len(pending) < WINDOW and record["windows"] >= 0, "trace")
        evidence = Evidence(rows, int(record["windows"]), logs[:-2], float(logs[-2]), plainest, float(logs[-1]))
        return cls(evidence, pending)


def coarser(values: Floats) -> Floats:
    """The sum of each full run of GROWTH values. Every run is added up in the same way, so ties stay ties."""
    values = values[: len(values) - len(values) % GROWTH]
    for _ in range(GROWTH.bit_length() - 1):
        values = values[::2] + values[1::2]
    return values
