"""Sorted, disjoint bins that each keep a count, both ends and two moments. Proof: docs/proofs/summary.md."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...core import checks
from ...core.arrays import Floats
from ...core.packing import Record, pack, require, unpack

Indices = NDArray[np.intp]
# A chunk of this many values sorts inside the processor's cache.
CHUNK = 1 << 17
_COLUMNS = ("counts", "lows", "highs", "sums", "squares")


class Layout(NamedTuple):
    """At most `capacity` bins, cut by the keys (value − origin)·factor."""

    capacity: int
    origin: float = 0.0
    factor: float = 1.0

    def starts(self, ordered: Floats, shift: int, spare: Floats | None = None) -> tuple[Indices, int]:
        """Where each bin begins, at the least shift from `shift` up that fits the capacity."""
        capacity, origin, factor = self
        bits = (ordered if (origin, factor) == (0, 1) else (ordered - origin) * factor).view(np.uint64)
        changes = np.empty_like(bits) if spare is None else spare.view(np.uint64)
        changes[0] = 1 << 63
        np.bitwise_xor(bits[1:], bits[:-1], out=changes[1:])
        if shift == 0 and len(ordered) > 32 * capacity:
            # A subset needs no larger shift than the whole, and gives a quick start.
            shift = self.starts(ordered[::16].copy(), 0)[1]
        starts = (changes >= np.uint64(1 << shift)).nonzero()[0]
        if len(starts) > capacity:
            changes = changes[starts]
            shift = int(np.partition(changes, -capacity - 1)[-capacity - 1]).bit_length()
            starts = starts[changes >= np.uint64(1 << shift)]
        return starts, shift


class Bins(NamedTuple):
    """Values share a bin when their keys' bit patterns agree but for the last `shift` bits.

    `shift` is the least that fits the capacity, so the bins depend on the values alone and not on their order.
    The moments are taken from each bin's own least value, so a large offset costs no precision.
    """

    counts: Floats
    lows: Floats
    highs: Floats
    sums: Floats
    squares: Floats
    shift: int = 0

    @classmethod
    def of(cls, values: Floats, layout: Layout, shift: int = 0) -> Self:
        """Bins of finite values, no finer than `shift`."""
        if len(values) <= CHUNK:
            return cls._of_chunk(values, layout, shift, np.empty((2, len(values))))
        parts: list[Self] = []
        # Fresh memory for every chunk would cost half as much again in page faults.
        scratch = np.empty((2, CHUNK))
        for start in range(0, len(values), CHUNK):
            parts.append(cls._of_chunk(values[start : start + CHUNK], layout, shift, scratch))
            if len(parts) == 16:
                parts = [cls.merge(parts, layout)]
            shift = parts[-1].shift
        return cls.merge(parts, layout)

    @classmethod
    def of_points(cls, points: Floats, counts: Floats) -> Self:
        """Rising values that are known exactly, each with its count."""
        return cls(counts, points, points, np.zeros_like(points), np.zeros_like(points))

    @classmethod
    def _of_chunk(cls, values: Floats, layout: Layout, shift: int, scratch: Floats) -> Self:
        if not len(values):
            return cls(*np.zeros((5, 0)))
        ordered, spare = scratch[:, : len(values)]
        np.add(values, 0.0, out=ordered)  # a copy, in which −0.0 has become 0.0
        ordered.sort()
        starts, shift = layout.starts(ordered, shift, spare)
        ends = _ends(starts, len(ordered))
        counts, lows, highs = ends - starts, ordered[starts], ordered[ends - 1]
        ordered -= lows.repeat(counts)
        sums = np.add.reduceat(ordered, starts)
        ordered *= ordered
        return cls(counts.astype(np.float64), lows, highs, sums, np.add.reduceat(ordered, starts), shift)

    @classmethod
    def merge(cls, parts: Sequence[Self], layout: Layout) -> Self:
        filled = [part for part in parts if len(part.counts)]
        if len(filled) <= 1:
            return (filled or parts)[0]
        table = np.concatenate([part[:5] for part in filled], axis=1)
        table = table.take(table[1].argsort(kind="stable"), axis=1)
        starts, shift = layout.starts(table[1], max(part.shift for part in filled))
        return cls(table[0], table[1], table[2], table[3], table[4], shift).grouped(starts)

    def grouped(self, starts: Indices) -> Self:
        """Joins each run of neighbouring bins that begins at one of `starts`."""
        lows = self.lows[starts]
        gap = self.lows - lows.repeat(_ends(starts, len(self.lows)) - starts)
        sums = self.sums + self.counts * gap
        return type(self)(
            np.add.reduceat(self.counts, starts),
            lows,
            np.maximum.reduceat(self.highs, starts),
            np.add.reduceat(sums, starts),
            np.add.reduceat(self.squares + gap * (self.sums + sums), starts),
            self.shift,
        )

    def negated(self) -> Self:
        """The bins of the negated values."""
        widths = self.highs - self.lows
        sums = np.maximum(self.counts * widths - self.sums, 0)
        squares = self.scatters + sums * sums / self.counts
        return type(self)(self.counts[::-1], -self.highs[::-1], -self.lows[::-1], sums[::-1], squares[::-1], self.shift)

    @property
    def scatters(self) -> Floats:
        """Each bin's sum of squared distances from its own mean."""
        return np.maximum(self.squares - self.sums * (self.sums / self.counts), 0)

    def middle(self) -> float:
        """A value near the median."""
        running = self.counts.cumsum()
        return float(self.lows[running.searchsorted(running[-1] / 2)])

    def moments(self) -> tuple[float, float, float]:
        """The count, the mean, and the sum of squared distances from the mean."""
        n = float(self.counts.sum())
        origin = self.middle()
        centres = (self.lows - origin) + self.sums / self.counts
        shift = float(self.counts @ centres) / n
        centres -= shift
        return n, origin + shift, float(self.counts @ (centres * centres) + self.scatters.sum())

    def to_state(self) -> Record:
        return {**{name: pack(getattr(self, name)) for name in _COLUMNS}, "shift": self.shift}

    @classmethod
    def from_state(cls, record: Record) -> Self:
        counts, lows, highs, sums, squares = np.array([unpack(record[name], 1e300) for name in _COLUMNS])
        shift = checks.count("shift", record["shift"], 0)
        require(shift < 64 and np.all((counts >= 1) & (counts <= 2**53) & (counts == np.floor(counts))), "counts")
        require(np.all((lows >= -checks.LARGEST) & (lows <= highs) & (highs <= checks.LARGEST)), "bins")
        require(np.all(highs[:-1] < lows[1:]), "order of bins")
        room = (highs - lows) * (1 + 1e-6)
        require(np.all((sums >= 0) & (sums <= counts * room) & (squares >= 0)), "moments")
        require(np.all(squares <= sums * room + 1e-300), "moments")
        return cls(counts, lows, highs, sums, squares, shift)


def _ends(starts: Indices, length: int) -> Indices:
    ends = np.empty_like(starts)
    ends[:-1], ends[-1] = starts[1:], length
    return ends
