"""Limits for the average over a period of an arm's mean, and of an arm's effect. Proof: docs/proofs/drift.md.

A sign of 1 asks for a lower limit. A sign of −1 asks for that of the negated rows, which is minus the upper limit.
"""

import math
from collections.abc import Sequence

import numpy as np

from ....assumptions import Tail
from ....core.arrays import Floats
from ....core.checks import Side
from ..horizon import Limits
from .bets import ROUNDING, Bets, prior
from .difference import about_a_centre
from .grid import POINTS
from .reach import reaches
from .tally import SHARE_STEPS, PeriodTally

#: The share of δ that places the centre roughly, by the first value.
CENTRE_SHARE = 0.01

# These tune the width and the speed only.
_MOST_ROUNDS = 8
_SMALL_GAIN = 0.05
_TIMID = 4
# The best level at n rows is about this times √n and the scores' stated spread, which is often twice the real one.
_PLANNED_LEVEL = 0.15

#: Scores add up these (arm, sign) terms.
Terms = Sequence[tuple[int, int]]


class PeriodLimits:
    """One reading of a tally. Inside, lengths are the tally's: from its origin, in its unit."""

    def __init__(self, tally: PeriodTally, tail: Tail, delta: float, first_shares: Floats, horizon: int | None) -> None:
        self._tally, self._tail, self._reaches = tally, tail, reaches(tail)
        self._first_shares, self._horizon = first_shares, horizon
        self._period = tally.scored + tally.unguessed
        #: The log of what is left of δ for the bets.
        self.log_delta = math.log(delta) + math.log(tally.delta_share * (1 - CENTRE_SHARE))
        floor, ceiling = tail.support
        self._floors = {1: (floor - tally.origin) / tally.unit, -1: (tally.origin - ceiling) / tally.unit}
        # The first value may be any row of the first batch, and may be too far out on either side.
        log_p = math.log(delta) + math.log(CENTRE_SHARE / 2 / tally.first_rows)
        centred = about_a_centre(tail)
        above, below = (float(each.distance_below(log_p)) / tally.unit for each in (centred.mirrored, centred))
        #: For each sign, a lower limit of the centre times that sign. It rises as limits for a mean are found.
        self._centres = {1: max(-above, self._floors[1]), -1: max(-below, self._floors[-1])}

    def mean(self, arm: int, log_alpha: float, side: Side) -> Limits:
        """Limits for the arm's average expected value. Call it before `effect`, which gains from what it finds."""
        low, high = self._tail.support
        origin, unit = self._tally.origin, self._tally.unit
        if self._period and side != "upper":
            low = max(low, _rounded_down(origin, unit * self._least_mean(arm, 1, log_alpha)))
        if self._period and side != "lower":
            high = min(high, -_rounded_down(-origin, unit * self._least_mean(arm, -1, log_alpha)))
        return low, high

    def effect(self, arm: int, baseline: int, log_alpha: float, side: Side) -> Limits:
        """Limits for the average of the arm's expected value minus the baseline's."""
        span = self._tail.support[1] - self._tail.support[0]
        low, high = -span, span
        if self._period and side != "upper":
            low = max(low, _rounded_down(0, self._tally.unit * self._least_effect(arm, baseline, log_alpha)))
        if self._period and side != "lower":
            high = min(high, -_rounded_down(0, self._tally.unit * self._least_effect(baseline, arm, log_alpha)))
        return low, high

    def estimate(self, arm: int) -> float:
        """The arm's average over the period, with each of its rows weighted by 1/chance."""
        tally = self._tally
        if not tally.scored:
            return math.nan
        mean = tally.origin + tally.unit * float((self._guesses(arm) + tally.scores[arm]) @ POINTS) / tally.scored
        return min(max(mean, self._tail.support[0]), self._tail.support[1])

    def _least_mean(self, arm: int, sign: int, log_alpha: float) -> float:
        tally, terms, total = self._tally, [(arm, sign)], 0.0
        if tally.scored:
            bets, guesses = self._bets(terms), self._guesses(arm)
            guessed = sign * float(guesses @ POINTS) - ROUNDING * float(guesses @ np.abs(POINTS))
            # A limit for the mean bounds the centre, which lowers the bias, which raises the limit. Any round is valid.
            for _ in range(_MOST_ROUNDS):
                total = guessed + bets.least_total(self._biases(terms, bets.levels), log_alpha)
                before = self._centres[sign]
                self._centres[sign] = max(before, total / tally.scored - self._reaches[-sign].of_means)
                if not self._centres[sign] > before + _SMALL_GAIN:
                    break
        least_of_a_row = max(self._centres[sign] - self._reaches[sign].of_means, self._floors[sign])
        return self._average(total, least_of_a_row)

    def _least_effect(self, arm: int, other: int, log_alpha: float) -> float:
        terms, total = [(arm, 1), (other, -1)], 0.0
        if self._tally.scored:
            bets = self._bets(terms)
            total = bets.least_total(self._biases(terms, bets.levels), log_alpha)
        by_reach = -self._reaches[1].of_means - self._reaches[-1].of_means
        return self._average(total, max(by_reach, self._floors[1] + self._floors[-1]))

    def _average(self, scored_total: float, least_of_a_row: float) -> float:
        unguessed = self._tally.unguessed
        return (scored_total + (unguessed * least_of_a_row if unguessed else 0)) / self._period

    def _guesses(self, arm: int) -> Floats:
        return np.sum([weights for (each, _), weights in self._tally.guesses.items() if each == arm], axis=0)

    def _bets(self, terms: Terms) -> Bets:
        scores = np.sum([self._tally.scores[arm, ::sign] for arm, sign in terms], axis=0)
        # Scores spread this many times as widely as rows, at the first split.
        spread = math.sqrt(sum(1 / self._first_shares[arm] for arm, _ in terms))
        first_level = spread * max(reach.first_level for reach in self._reaches.values())
        planned_level = None if self._horizon is None else _PLANNED_LEVEL * spread * math.sqrt(self._horizon)
        return Bets(scores, prior(first_level, planned_level), self._deepest_level(terms, scores, first_level))

    def _deepest_level(self, terms: Terms, scores: Floats, first_level: float) -> float:
        """Deeper bets are too timid to matter, whether the scores' spread or the bias of clipping sets the width."""
        least_share = 2 ** -(max(step for _, step in self._tally.guesses) / SHARE_STEPS)
        past_the_centre = (first_level + sum(abs(self._centres[sign]) for _, sign in terms)) / least_share
        return max(_TIMID * math.sqrt(float(scores @ POINTS**2)), past_the_centre * math.sqrt(self._period))

    def _biases(self, terms: Terms, levels: Floats) -> Floats:
        """For each level, at least the sum over the rows of what clipping adds to a score's expected value."""
        signs, biases = dict(terms), np.zeros(len(levels))
        for (arm, step), weights in self._tally.guesses.items():
            if arm in signs:
                biases += self._clipping_bias(signs[arm], weights, levels * 2 ** -(step / SHARE_STEPS))
        return biases

    def _clipping_bias(self, sign: int, weights: Floats, depths: Floats) -> Floats:
        """At least the sum of E(guess − depth − X)₊ over these guesses, for each depth."""
        used = np.flatnonzero(weights)
        cuts = sign * POINTS[used] - depths[:, None]
        floor, ceiling = self._floors[sign], -self._floors[-sign]
        by_tail = self._reaches[sign].shortfall(self._centres[sign] - cuts) @ weights[used]
        by_floor = np.maximum(cuts - floor, 0) @ weights[used]
        by_ends = np.maximum(ceiling - depths - floor, 0) * weights.sum()
        return np.asarray(np.minimum(by_tail, np.minimum(by_floor, by_ends)))


def _rounded_down(origin: float, distance: float) -> float:
    return origin + distance - ROUNDING * abs(distance) - 4 * math.ulp(origin)
