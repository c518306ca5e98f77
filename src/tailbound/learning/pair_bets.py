"""For each ordered pair of models, bets that the first is the better. Proof: docs/proofs/ranks.md."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ..assumptions import Tail
from ..core.arrays import Floats
from ..core.checks import Goal
from ..core.packing import Record, pack, require, unpack
from ..inference.sequential.population_bets import BOLDEST, FRACTIONS, LOG_WEIGHTS, sums_before
from ..inference.sequential.wealth import first_level
from ..numerics.roots import SLACK
from .paired_tests import lead_tail

_BETS = len(FRACTIONS)
_CELLS_AT_ONCE = 1 << 17
_ROWS_AT_ONCE = 256
# Sets the first clipping level. Any price is valid.
_FIRST_PRICE = 0.12
Places = NDArray[np.intp]


class PairBets:
    """`shown[a, b]` becomes true at the first row at which the wealth of "a is better than b" reaches 1/α."""

    def __init__(self, tails: Sequence[Tail], goal: Goal, log_alpha: float, population: int | None) -> None:
        self._sign, self._log_alpha, self._population = 1 if goal == "max" else -1, log_alpha, population
        leads = [[lead_tail(better, worse, goal) for worse in tails] for better in tails]
        self._floors = np.array([[lead.support[0] for lead in line] for line in leads])
        if population is None:
            terms = cache(_fixed_terms)
            self._terms = np.array([[terms(lead) for lead in line] for line in leads])
        else:
            ends = self._sign * np.array([tail.support for tail in tails])
            self._origins, tops = ends.min(axis=1), ends.max(axis=1)
            # For each pair, the length of the range that holds both models' merits.
            self._spans = np.maximum.outer(tops, tops) - np.minimum.outer(self._origins, self._origins)
        self.shown = np.zeros((len(tails), len(tails)), dtype=bool)
        self._log_wealth = np.zeros((len(tails), len(tails), _BETS))
        #: In a population, each model's sum of merits above its origin, which is the least that it can have.
        self._totals = np.zeros(len(tails))
        self.n = 0

    def update(self, models: Places, values: Floats) -> None:
        """Takes checked rows, with a line for each of `models`, all of which have had every earlier row."""
        for start in range(0, values.shape[1], _ROWS_AT_ONCE):
            merits = self._sign * values[:, start : start + _ROWS_AT_ONCE]
            decided = (self.shown | self.shown.T)[np.ix_(models, models)] | np.eye(len(models), dtype=bool)
            betters, worses = np.nonzero(~decided)
            step = max(_CELLS_AT_ONCE // (_BETS * merits.shape[1]), 1)
            for first in range(0, len(betters), step):
                a, b = betters[first : first + step], worses[first : first + step]
                self._bet(models[a], models[b], merits[a] - merits[b])
            self.n += merits.shape[1]
            if self._population is not None:
                self._totals[models] += (merits - self._origins[models, None]).sum(axis=1)
                self._add_sure_wins(models, self._population)

    def _bet(self, a: Places, b: Places, leads: Floats) -> None:
        """`leads` is pairs by rows; the returns and the paths are pairs by bets by rows."""
        if self._population is None:
            stakes, clips, biases = np.moveaxis(self._terms[a, b], 1, 0)[..., None]
            returns = stakes * (np.maximum(leads[:, None], clips) - biases)
        else:
            returns = self._returns_in_a_population(a, b, leads, self._population)
        paths = np.log1p(returns).cumsum(axis=2) + self._log_wealth[a, b, :, None]
        self._log_wealth[a, b] = paths[:, :, -1]
        needed = -self._log_alpha + 1e-9 + SLACK * self.n
        # A mixture is worth no more than its best bet.
        near = np.flatnonzero(paths.max(axis=(1, 2)) >= needed)
        if len(near):
            mixtures = special.logsumexp(paths[near] + LOG_WEIGHTS[:, None], axis=1)
            self.shown[a[near], b[near]] |= mixtures.max(axis=1) >= needed

    def _returns_in_a_population(self, a: Places, b: Places, leads: Floats, population: int) -> Floats:
        seen = self.n + leads.shape[1]
        unseen = population - np.arange(self.n, seen, dtype=np.float64)
        # The most that the unseen items' mean lead can be, if the lead over all the items is at most 0.
        spans = self._spans[a, b, None]
        nulls = (_rounding(seen, population, spans) - sums_before(self._total_leads(a, b), leads)) / unseen
        heights = np.maximum(nulls - self._floors[a, b, None], SLACK * spans)
        fractions = np.minimum(np.multiply.outer(FRACTIONS, population / unseen), BOLDEST)
        return fractions * ((leads - nulls) / heights)[:, None]

    def _add_sure_wins(self, models: Places, population: int) -> None:
        """A model is ahead if it would be so after the worst case on every unseen item."""
        pairs = np.ix_(models, models)
        least_leads = self._total_leads(*pairs) + (population - self.n) * self._floors[pairs]
        sure = least_leads > _rounding(self.n, population, self._spans[pairs])
        # With every item seen, the sums overrule the bets.
        self.shown[pairs] = sure if self.n == population else sure | self.shown[pairs]

    def _total_leads(self, a: Places, b: Places) -> Floats:
        return self._totals[a] - self._totals[b] + self.n * (self._origins[a] - self._origins[b])

    def to_state(self) -> Record:
        return {
            "n": self.n,
            "shown": np.flatnonzero(self.shown).tolist(),
            "log_wealth": pack(self._log_wealth),
            "totals": pack(self._totals),
        }

    def restore(self, record: Record) -> None:
        """Takes up what `to_state` saved from bets with the same settings."""
        self.n = record["n"]
        require(isinstance(self.n, int) and self.n >= 0, "count")
        require(all(type(place) is int and 0 <= place < self.shown.size for place in record["shown"]), "pairs")
        self.shown.flat[np.array(record["shown"], np.intp)] = True
        self._log_wealth = unpack(record["log_wealth"]).reshape(self._log_wealth.shape)
        self._totals = unpack(record["totals"], math.inf).reshape(self._totals.shape)


def _rounding(seen: int, population: int, spans: Floats) -> Floats:
    """At least the rounding error in a total lead."""
    return 4 * (seen + 1) * np.spacing(population * spans)


def _fixed_terms(lead: Tail) -> Floats:
    """Each bet's stake, the value at which it clips a lead, and the bias that it pays for that."""
    levels = first_level(lead, _FIRST_PRICE) * (BOLDEST / FRACTIONS)
    biases = lead.shortfall(levels)
    depths = levels + biases
    height = max(-lead.support[0], SLACK * depths[0])
    # A bet that can afford a lead at the floor needs no clipping.
    clipping = depths < height
    stakes = BOLDEST * max(1, depths.min() / height) / depths
    return np.array([stakes, np.where(clipping, -levels, -np.inf), np.where(clipping, biases, 0)])
