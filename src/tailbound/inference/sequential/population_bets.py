"""Bets against the mean of a fixed set of values in [0, 1]. Proof: docs/proofs/population.md."""

import math
from typing import NamedTuple, Self

import numpy as np

from ...core.arrays import Floats
from ...core.packing import Record, pack, require, unpack
from ...numerics.roots import SLACK, last_negative

#: The most of its wealth that a bet may lose on one row. Validity needs it below 1.
BOLDEST = 0.9
# Bet j starts by risking FRACTIONS[j] of its wealth. Any fractions, and any weights that sum to 1, are valid.
_RUNGS = np.arange(28)
FRACTIONS = BOLDEST / 1.5**_RUNGS
_WEIGHTS = (1 + 1.6 / 2.0**_RUNGS) / (1 + (_RUNGS / 10) ** 4)
LOG_WEIGHTS = np.log(_WEIGHTS / _WEIGHTS.sum())


def sums_before(start: float | Floats, values: Floats) -> Floats:
    """For each place on the last axis, `start` plus the values before it."""
    sums = np.zeros_like(values)
    np.cumsum(values[..., :-1], axis=-1, out=sums[..., 1:])
    return sums + np.asarray(start)[..., None]


class PopulationBets(NamedTuple):
    """If the population's mean is m, bet j's wealth is exp(gains[j] − m·exposures[j])."""

    gains: Floats
    exposures: Floats
    total: float
    squares: float

    @classmethod
    def start(cls) -> Self:
        return cls(np.zeros(len(_RUNGS)), np.zeros(len(_RUNGS)), 0.0, 0.0)

    def extended(self, values: Floats, seen: int, population: int) -> Self:
        """The bets after these values, which follow `seen` others. Stakes and guesses use earlier values only."""
        counts = seen + np.arange(len(values), dtype=np.float64)
        totals, squares = sums_before(self.total, values), sums_before(self.squares, values * values)
        unseen = population - counts
        # A wrong m misplaces the mean of the unseen items by this many times its own error, so the stakes grow alike.
        leverage = population / unseen
        means = (totals + 0.5) / (counts + 1)
        stakes = np.minimum(np.multiply.outer(FRACTIONS, leverage), BOLDEST) / means
        # A guess may be anything from 0 to `means`. A bold bet pays least for one that is below the mean.
        variances = np.maximum((squares + 0.25) / (counts + 1) - means * means, 0)
        guesses = means / (1 + stakes * (variances / means))
        gains = np.log1p(stakes * (values - guesses)) + stakes * (guesses + totals / unseen)
        return type(self)(
            self.gains + gains.sum(axis=1),
            self.exposures + stakes @ leverage,
            self.total + float(values.sum()),
            self.squares + float(values @ values),
        )

    def limit(self, log_alpha: float, seen: int) -> float:
        """A mean at and below which the mixture's wealth is at least 1/α."""
        # Each sum of `seen` terms may be off by that many roundings.
        rounding = SLACK + 4 * seen * np.finfo(np.float64).eps
        gains = self.gains - rounding * (np.abs(self.gains) + self.exposures + seen) + LOG_WEIGHTS

        def shortage(m: float) -> tuple[float, float]:
            logs = gains - m * self.exposures
            top = float(logs.max())
            shares = np.exp(logs - top)
            total = float(shares.sum())
            return -log_alpha - top - math.log(total), float(shares @ self.exposures) / total

        by_one_bet = float(((gains + log_alpha) / self.exposures).max())
        step = 1 / float(self.exposures.max())
        return last_negative(shortage, by_one_bet + step, (by_one_bet, 1.0), step, 1e-6)

    def to_state(self) -> Record:
        return {"gains": pack(self.gains), "exposures": pack(self.exposures), "sums": pack([self.total, self.squares])}

    @classmethod
    def from_state(cls, record: Record) -> Self:
        gains, exposures, sums = (unpack(record[key]) for key in ("gains", "exposures", "sums"))
        require(len(gains) == len(exposures) == len(_RUNGS) and exposures.min() >= 0 and sums.min() >= 0, "bets")
        total, squares = sums.tolist()
        return cls(gains, exposures, total, squares)
