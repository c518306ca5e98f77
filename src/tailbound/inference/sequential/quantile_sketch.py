"""The order statistics near one quantile of a stream, in bounded memory. Proof: docs/proofs/quantile.md."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ...core.arrays import Floats
from ...core.packing import Record, pack, require, unpack

CAPACITY = 8192


@dataclass(frozen=True)
class QuantileSketch:
    """Of `n` rows, `below` are under `floor`, those up to `ceiling` are kept with their counts, and the rest are over.

    Thinning moves rows up to a kept value, which lowers the number at or under any value by at most `slack`.
    """

    n: int = 0
    below: int = 0
    slack: int = 0
    floor: float = -math.inf
    ceiling: float = math.inf
    values: Floats = field(default_factory=lambda: np.zeros(0))
    counts: Floats = field(default_factory=lambda: np.zeros(0))

    def adding(self, rows: Floats) -> Self:
        inside = rows[(rows >= self.floor) & (rows <= self.ceiling)]
        values, counts = np.concatenate((self.values, inside)), np.concatenate((self.counts, np.ones(len(inside))))
        order = values.argsort(kind="stable")
        values = values[order]
        firsts = np.flatnonzero(np.diff(values, prepend=-np.inf))
        return replace(
            self,
            n=self.n + len(rows),
            below=self.below + int(np.count_nonzero(rows < self.floor)),
            values=values[firsts],
            counts=np.add.reduceat(counts[order], firsts),
        )

    def at_most_row(self, rank: int) -> float:
        """A value at or under the rank-th smallest row, counting from 1. Infinity means over the ceiling."""
        return self._stored(rank - self.slack)

    def at_least_row(self, rank: int) -> float:
        """A value at or over the rank-th smallest row. Minus infinity means under the floor."""
        return self._stored(rank)

    def _stored(self, rank: int) -> float:
        if rank <= self.below:
            return -math.inf
        place = int(self.counts.cumsum().searchsorted(rank - self.below))
        return float(self.values[place]) if place < len(self.values) else math.inf

    def within(self, floor: float, ceiling: float) -> Self:
        """Forgets the values outside a narrower range, and thins the rest if they are still too many."""
        start, stop = self.values.searchsorted(floor), self.values.searchsorted(ceiling, "right")
        values, counts, slack = self.values[start:stop], self.counts[start:stop], self.slack
        if len(values) > CAPACITY:
            totals = counts.cumsum()
            # The two ends may hold most of the rows, as ties, and are always kept.
            step = math.ceil((totals[-2] - totals[0]) / (CAPACITY // 2))
            kept = np.diff(totals // step, prepend=-1) > 0
            kept[-1] = True
            values, counts, slack = values[kept], np.diff(totals[kept], prepend=0), slack + step
        below = self.below + int(self.counts[:start].sum())
        return replace(self, below=below, slack=slack, floor=floor, ceiling=ceiling, values=values, counts=counts)

    def to_state(self) -> Record:
        packed = {"range": pack([self.floor, self.ceiling]), "values": pack(self.values), "counts": pack(self.counts)}
        return {"n": self.n, "below": self.below, "slack": self.slack, **packed}

    @classmethod
    def from_state(cls, record: Record) -> Self:
        n, below, slack = (int(record[key]) for key in ("n", "below", "slack"))
        floor, ceiling = unpack(record["range"], math.inf).tolist()
        values, counts = unpack(record["values"]), unpack(record["counts"])
        require(len(values) == len(counts) and np.all(counts >= 1) and np.all(np.diff(values) > 0), "values")
        require(min(below, slack) >= 0 and below + counts.sum() <= n and floor <= ceiling, "counts")
        return cls(n, below, slack, floor, ceiling, values, counts)
