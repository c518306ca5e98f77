"""Whether a column is sorted, and the chance of that in a random order. Proof: docs/proofs/checks.md."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from ...core.arrays import Floats

_FIRST_GLANCE = 64


@dataclass
class Sortedness:
    """Follows the rows until they have both risen and fallen."""

    rose: bool = False
    fell: bool = False
    last: float = 0.0
    #: How many rows at the end equal `last`, and the sum of log(length!) over the runs of equal rows before those.
    run: int = 0
    log_tied_orders: float = 0.0

    @property
    def is_sorted(self) -> bool:
        return not (self.rose and self.fell)

    def add(self, values: Floats) -> None:
        # Nearly every column shows in its first few rows that it is not sorted.
        for part in (values[:_FIRST_GLANCE], values[_FIRST_GLANCE:]):
            if self.is_sorted and len(part):
                self._follow(part)

    def _follow(self, values: Floats) -> None:
        before = np.append(self.last if self.run else values[0], values[:-1])
        up, down = values > before, values < before
        self.rose, self.fell = self.rose or bool(up.any()), self.fell or bool(down.any())
        if self.is_sorted:
            runs = np.diff(np.flatnonzero(up | down), prepend=-self.run, append=len(values))
            self.last, self.run, ended = float(values[-1]), int(runs[-1]), runs[:-1]
            self.log_tied_orders += float(special.gammaln(ended[ended > 1] + 1).sum())

    def is_beyond_chance(self, n: int, level: float) -> bool:
        """Whether these n values are sorted, as a random order would be with a chance of at most `level`."""
        return self.is_sorted and self.log_chance(n) <= math.log(level)

    def log_chance(self, n: int) -> float:
        """The log of a bound on the chance that these n sorted values, shuffled, are sorted either way."""
        return math.log(2) + self.log_tied_orders + math.lgamma(self.run + 1) - math.lgamma(n + 1)
