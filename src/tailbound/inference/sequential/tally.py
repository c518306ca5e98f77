"""All the rows of a stream so far, in a few kilobytes."""

import math
from functools import cached_property
from typing import Self

import numpy as np

from ...assumptions import Tail
from ...core import checks
from ...core.arrays import Floats
from ...core.packing import Record, pack, unpack
from ..summaries.bins import Bins, Layout
from .wealth import GENERAL, Atoms, Prior, Wealth

CAPACITY = 64
MOST_RECENT = 64
_NOTHING: Floats = np.zeros(0)


class Folded:
    """The binned rows. Successive tallies share one, and so share its atoms."""

    def __init__(self, bins: Bins, layout: Layout) -> None:
        self.bins, self.layout = bins, layout

    @cached_property
    def atoms(self) -> Atoms:
        return Atoms.of(self.bins)

    @cached_property
    def negated_atoms(self) -> Atoms:
        return Atoms.of(self.bins.negated())

    def including(self, values: Floats) -> "Folded":
        if not len(values):
            return self
        # Keys count from the first row in units of the noise, so that a change of unit or origin moves no bin edge.
        layout = self.layout if len(self.bins.counts) else self.layout._replace(origin=float(values[0]))
        return Folded(Bins.merge([self.bins, Bins.of(values, layout, self.bins.shift)], layout), layout)


class Tally:
    """Binned rows, and the few latest as they came, so that short steps need no binning. It never changes."""

    def __init__(self, folded: Folded, recent: Floats, n: int) -> None:
        self.folded, self.recent, self.n = folded, recent, n

    @classmethod
    def empty(cls, tail: Tail) -> "Tally":
        # An irrational factor keeps round numbers off the edges of bins.
        layout = Layout(CAPACITY, factor=math.pi / tail.noise_scale)
        return cls(Folded(Bins.of(_NOTHING, layout), layout), _NOTHING, 0)

    def extended(self, values: Floats) -> "Tally":
        recent = np.concatenate([self.recent, values]) if len(self.recent) or len(values) <= MOST_RECENT else values
        if len(recent) <= MOST_RECENT:
            return Tally(self.folded, recent, self.n + len(values))
        return Tally(self.folded.including(recent), _NOTHING, self.n + len(values))

    @cached_property
    def bins(self) -> Bins:
        return self.folded.including(self.recent).bins

    @cached_property
    def mean(self) -> float:
        return self.folded.atoms.joined(self.recent).moments()[1]

    def wealth_above(self, tail: Tail, prior: Prior = GENERAL) -> Wealth:
        return Wealth(self.folded.atoms.joined(self.recent), tail, prior)

    def wealth_below(self, negated_tail: Tail, prior: Prior = GENERAL) -> Wealth:
        """The wealth of the negated rows."""
        return Wealth(self.folded.negated_atoms.joined(-self.recent), negated_tail, prior)

    def to_state(self) -> Record:
        bins, layout = self.folded.bins, self.folded.layout
        return {"bins": bins.to_state(), "origin": layout.origin, "factor": layout.factor, "recent": pack(self.recent)}

    @classmethod
    def from_state(cls, record: Record) -> Self:
        bins, recent = Bins.from_state(record["bins"]), unpack(record["recent"])
        origin, factor = checks.finite("origin", record["origin"]), checks.positive("factor", record["factor"])
        return cls(Folded(bins, Layout(CAPACITY, origin, factor)), recent, int(bins.counts.sum()) + len(recent))
