"""A bound on Σ⟨noiseᵢ, x* − xᵢ⟩ from how much the gradients were seen to vary. Proof: docs/proofs/gap-certificate.md.

Distances are in units of the greatest possible ‖x* − xᵢ‖. The names are the proof's: a stake is λ, a level is y, a
surprise is U, and h(v) = v − log(1 + v).
"""

import math
import sys
from abc import ABC, abstractmethod

import numpy as np

from ..core.arrays import Floats
from ..numerics.margins import nudged_up
from .noise_sums import Epochs, swapped_bound
from .oracle import Oracle
from .vectors import length

# These protect validity.
_MOST_AT_STAKE = 0.98  # λy, which must stay below 1
_ROUNDING = 1e-9
_SPREAD_IN_SDS = 1.1  # a/√v: by Bennett's bound, its square must be at least 8(√e − 3/2) = 1.19

# These only tune the width.
_COUPLING_SHARE = 0.15
_LONGEST_PERIOD = 256
_MOST_STAKES = 20
_TYPICAL_RUN = 2**17


class Bets(ABC):
    """Stakes that halve from the largest one, and what each is charged for a gradient."""

    #: The failure probability that is left for Ville's inequality.
    delta: float
    stakes: Floats
    weights: Floats
    #: The largest norm that a guess of the gradient may have.
    guess_limit = math.inf

    @abstractmethod
    def charges(self, surprises: Floats, last_step: int) -> Floats:
        """For each stake, the total charge for steps that come no later than `last_step`."""

    def _spread_stakes(self, least_level: float, oracle: Oracle, horizon: int | None) -> None:
        """A stake below the one that suits noise as heavy as stated would never be the best."""
        self.stakes = _MOST_AT_STAKE / least_level * 0.5 ** np.arange(_MOST_STAKES)
        if horizon is not None:
            useful = self.stakes * math.sqrt(horizon * oracle.worst_tail.variance_bound) > 3
            self.stakes = self.stakes[: max(1, useful.sum())]
        ranks = np.arange(1.0, len(self.stakes) + 1)
        self.weights = 1 / (ranks * (ranks + 1))
        self.weights /= self.weights.sum()

    def least_allowance(self, n: int) -> float:
        """About what n gradients that never vary would be allowed."""
        charge = n * self.charges(np.zeros(1), n)[0]
        return float((charge - math.log(self.delta * self.weights[0])) / self.stakes[0])


def _h(v: Floats) -> Floats:
    return v - np.log1p(v)


class SwappedBets(Bets):
    """After the reduction to bounded noise. It needs no bound on the gradients."""

    def __init__(self, oracle: Oracle, delta: float, horizon: int | None) -> None:
        self._tail, self._epochs = oracle.worst_tail, Epochs(horizon or _TYPICAL_RUN, endless=horizon is None)
        self._coupling_delta = 0.0 if math.isfinite(self._tail.noise_radius) else delta * _COUPLING_SHARE
        self.delta = delta - self._coupling_delta
        self._spread_stakes(self._level(1), oracle, horizon)

    def _level(self, step: int) -> float:
        end, share = self._epochs.at(step)
        bound = swapped_bound(self._tail, end, self._coupling_delta * share)
        return 2 * bound + min(bound, _SPREAD_IN_SDS * math.sqrt(self._tail.variance_bound))

    def charges(self, surprises: Floats, last_step: int) -> Floats:
        level = self._level(last_step)
        alive = self.stakes * level <= nudged_up(_MOST_AT_STAKE, _ROUNDING)
        charges = np.full(len(self.stakes), np.inf)
        charges[alive] = _h(-self.stakes[alive, None] * np.minimum(surprises, level)).sum(axis=1)
        return charges


class ClippedBets(Bets):
    """Clipping, with a charge for its bias. A guess is within 2·lipschitz of the true gradient."""

    def __init__(self, oracle: Oracle, delta: float, horizon: int | None) -> None:
        tail, self.guess_limit, self.delta = oracle.worst_tail, oracle.lipschitz, delta
        worst_miss = 2 * oracle.lipschitz
        least_clip = tail.clip_level(-math.log(delta / 2) / (horizon or _TYPICAL_RUN))
        self._spread_stakes(least_clip + worst_miss, oracle, horizon)
        # Each stake's level is y = _MOST_AT_STAKE/λ.
        clips = np.maximum(_MOST_AT_STAKE / self.stakes - worst_miss, least_clip)
        self._bias_charges = self.stakes * tail.excess(clips)

    def charges(self, surprises: Floats, last_step: int) -> Floats:
        staked = self.stakes[:, None] * surprises
        charges = np.maximum(_h(-np.minimum(staked, _MOST_AT_STAKE)), _h(staked))
        return charges.sum(axis=1) + len(surprises) * self._bias_charges


def choose_bets(oracle: Oracle, delta: float, horizon: int | None) -> Bets:
    """The form that can be the narrower. No data enter this choice."""
    forms = (SwappedBets, ClippedBets) if math.isfinite(oracle.lipschitz) else (SwappedBets,)
    candidates: list[Bets] = [form(oracle, delta, horizon) for form in forms]
    return min(candidates, key=lambda bets: bets.least_allowance(horizon or _TYPICAL_RUN))


class ObservedNoise:
    """Charges each gradient for its distance from a guess: the mean gradient of the period before.

    The periods are fixed in advance, so the answer does not depend on when it is read.
    """

    def __init__(self, bets: Bets, dimension: int) -> None:
        self._bets = bets
        self._guess, self._period_total = np.zeros(dimension), np.zeros(dimension)
        self._period = self._period_end = 1
        self._charges = np.zeros(len(bets.stakes))
        self._uncharged: list[tuple[Floats, Floats, Floats]] = []
        #: How many more gradients the present period takes.
        self.room = 1

    def add(self, gradients: Floats, total: Floats, squared_norms: Floats, distances: Floats) -> None:
        """At most `room` gradients, their sum, and how far x* can be from the point of each."""
        self._uncharged.append((squared_norms, gradients @ self._guess, distances))
        self._period_total += total
        self.room -= len(gradients)
        if self.room == 0:
            self._charge()
            self._guess = self._period_total / self._period
            if (size := length(self._guess)) > self._bets.guess_limit:
                self._guess *= self._bets.guess_limit / size
            self._period_total[:] = 0
            self._period = self.room = min(2 * self._period, _LONGEST_PERIOD)
            self._period_end += self._period

    def _charge(self) -> None:
        if self._uncharged:
            squared_norms, products, distances = map(np.concatenate, zip(*self._uncharged, strict=True))
            self._uncharged = []
            # ‖g − guess‖², with room for the cancellation in it.
            margin = 4 * (len(self._guess) + 2) * sys.float_info.epsilon
            squares = (squared_norms + self._guess @ self._guess) * (1 + margin) - 2 * products
            self._charges += self._bets.charges(np.sqrt(np.abs(squares)) * distances, self._period_end)

    def allowance(self) -> float:
        """At least the M at which the mixture Σ weight·exp(λM − charges) reaches 1/delta."""
        self._charge()
        stakes = self._bets.stakes
        costs = nudged_up(self._charges, _ROUNDING) - np.log(self._bets.weights) - math.log(self._bets.delta)
        # One stake alone reaches it here, and Newton's steps on a rising convex function stay above the root.
        alone = costs / stakes
        allowance = float(alone.min())
        for _ in range(2 if math.isfinite(allowance) else 0):
            terms = np.exp(stakes * (allowance - alone))
            total = float(terms.sum())
            allowance -= math.log(total) * total / float(terms @ stakes)
        return nudged_up(allowance, _ROUNDING)
