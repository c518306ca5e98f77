"""All the rows of a stream so far, in a few kilobytes."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..assumptions import Tail
from ..numerics.arrays import Floats
from .bins import Bins
from .wealth import GENERAL, Atoms, Prior, Wealth

CAPACITY = 64
_MOST_RECENT = 64


@dataclass(frozen=True)
class _Folded:
    """The binned rows. Successive tallies share one, and so share its atoms."""

    bins: Bins

    @cached_property
    def atoms(self) -> Atoms:
        return Atoms.of(self.bins)

    @cached_property
    def negated_atoms(self) -> Atoms:
        return Atoms.of(self.bins.negated())


@dataclass(frozen=True)
class Tally:
    """Binned rows, and the few latest as they came, so that short steps need no binning."""

    folded: _Folded = field(default_factory=lambda: _Folded(Bins.of(np.zeros(0), CAPACITY)))
    recent: Floats = field(default_factory=lambda: np.zeros(0))
    n: int = 0

    @classmethod
    def restore(cls, bins: Bins, recent: Floats) -> "Tally":
        return cls(_Folded(bins), recent, int(bins.counts.sum()) + len(recent))

    def extended(self, values: Floats) -> "Tally":
        longer = Tally(self.folded, np.concatenate([self.recent, values]), self.n + len(values))
        return longer if len(longer.recent) <= _MOST_RECENT else Tally(_Folded(longer.bins), np.zeros(0), longer.n)

    @cached_property
    def bins(self) -> Bins:
        older = self.folded.bins
        return Bins.merge([older, Bins.of(self.recent, CAPACITY, older.shift)], CAPACITY)

    @cached_property
    def mean(self) -> float:
        return self.bins.moments()[1]

    def wealth_above(self, tail: Tail, prior: Prior = GENERAL) -> Wealth:
        return Wealth(self.folded.atoms.joined(self.recent), tail, prior)

    def wealth_below(self, negated_tail: Tail, prior: Prior = GENERAL) -> Wealth:
        """The wealth of the negated rows."""
        return Wealth(self.folded.negated_atoms.joined(-self.recent), negated_tail, prior)
