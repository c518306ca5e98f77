"""Each row's distance from a guess made before it, in a few kilobytes for each arm. Proof: docs/proofs/drift.md."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ....assumptions import Tail
from ....core import checks
from ....core.arrays import Floats
from ....core.packing import Record, pack, require, unpack
from .grid import FURTHEST, POINTS, Indices, spread

# These six tune the width only.
#: The guess is the mean of this many rows. Its own noise adds one part in this many to the variance.
WINDOW = 128
#: Up to this many first rows have no guess, and count as the worst that the assumption allows.
MOST_UNGUESSED = 4
#: An end of the range, or 0, is a fair first guess if it is within this many standard deviations of the mean, or adds
#: little more noise than this many rows do.
_NEAR, _SPARE_ROWS = 2.5, 300
#: With no known end, leaving out a first batch of up to this many rows costs less than having a choice does.
_MOST_SPARED = 300
#: Shares are rounded down, to this many steps in each halving, so that a long ramp needs few records.
SHARE_STEPS = 8

#: Where the values choose how to start, the first way has this share of δ, and the others divide the rest.
USUAL_START = 0.7


class Rows(NamedTuple):
    """Rows in time order, except that one which is `joined` to the row before it may have come earlier."""

    values: Floats
    arms: Indices
    joined: NDArray[np.bool_]

    def part(self, rows: slice) -> "Rows":
        return Rows(self.values[rows], self.arms[rows], self.joined[rows])


@dataclass(frozen=True, kw_only=True, eq=False)
class PeriodTally:
    """It never changes. Lengths count from `origin`, the first value, in units of `unit`."""

    origin: float
    unit: float
    #: The size of the first batch, which places the centre roughly.
    first_rows: int
    #: The share of δ that is left after choosing how to start.
    delta_share: float
    #: The latest rows, from which the next guess is made.
    window: Floats
    #: For each arm: its rows, the sum of its chances, and its rows that came before the period.
    counts: Floats
    chances: Floats
    left_out: Floats
    #: For each arm, the sum of its values in the period. Formats 1 and 2 did not save it.
    totals: Floats | None
    #: The rows of the period that had no guess.
    unguessed: int
    #: For each arm, the weights of (value − guess)/chance over its rows.
    scores: Floats
    #: For (arm, step), the weights of the guesses over all rows for which that arm's chance rounded to that step.
    guesses: dict[tuple[int, int], Floats]

    @property
    def n(self) -> int:
        return int(self.counts.sum())

    @property
    def scored(self) -> int:
        return self.n - int(self.left_out.sum()) - self.unguessed

    def plain_means(self) -> Floats | None:
        """Each arm's own mean in the period, or NaN if it has no row. None if the totals are not known."""
        if self.totals is None:
            return None
        counts = self.counts - self.left_out
        return np.divide(self.totals, counts, out=np.full(len(counts), math.nan), where=counts > 0)

    @classmethod
    def start(cls, rows: Rows, shares: Floats, tail: Tail) -> Self:
        """The tally of the first row, or of a first batch whose order is lost."""
        n, counts = len(rows.values), np.bincount(rows.arms, minlength=len(shares)).astype(np.float64)
        origin, unit = float(rows.values[0]), tail.noise_scale
        values = (rows.values - origin) / unit
        tally = cls(
            origin=origin,
            unit=unit,
            first_rows=n,
            delta_share=1.0,
            window=np.full(min(n, WINDOW), values.mean()),
            counts=counts,
            chances=n * shares,
            left_out=np.zeros_like(counts),
            totals=np.bincount(rows.arms, rows.values, len(shares)).astype(np.float64),
            unguessed=0,
            scores=np.zeros((len(shares), len(POINTS))),
            guesses={},
        )
        if n <= MOST_UNGUESSED:
            return replace(tally, unguessed=n)
        guess, delta_share = _first_guess(rows.values, tail)
        tally = replace(tally, delta_share=delta_share)
        if guess is None:
            return replace(tally, left_out=counts, totals=np.zeros_like(counts))
        return tally._scoring(values, np.full(n, (guess - origin) / unit), rows.arms, shares)

    def extended(self, rows: Rows, shares: Floats) -> Self:
        """With these rows too, for all of which the arms had the chances `shares`."""
        values = (rows.values - self.origin) / self.unit
        places, stand_ins = np.arange(len(values)), values
        if rows.joined.any():
            # Rows whose order is lost get the guess of the first of them, and each counts as their mean afterwards.
            firsts = np.flatnonzero(~rows.joined)
            sizes = np.diff(firsts, append=len(values))
            places, stand_ins = firsts.repeat(sizes), (np.add.reduceat(values, firsts) / sizes).repeat(sizes)
        history = np.concatenate([self.window, stand_ins])
        totals = np.append(0, history.cumsum())
        ends = places + len(self.window)
        lengths = np.minimum(ends, WINDOW)
        guesses = (totals[ends] - totals[ends - lengths]) / lengths
        return replace(
            self._scoring(values, guesses, rows.arms, shares),
            window=history[-WINDOW:].copy(),
            counts=self.counts + np.bincount(rows.arms, minlength=len(shares)),
            chances=self.chances + len(values) * shares,
            totals=None if self.totals is None else self.totals + np.bincount(rows.arms, rows.values, len(shares)),
        )

    def _scoring(self, values: Floats, guesses: Floats, arms: Indices, shares: Floats) -> Self:
        guesses = guesses.clip(-FURTHEST, FURTHEST)
        weights, recorded = spread(guesses)[0], dict(self.guesses)
        for arm, share in enumerate(shares):
            key = arm, math.ceil(-SHARE_STEPS * math.log2(share))
            recorded[key] = recorded.get(key, 0) + weights
        scores = spread((values - guesses) / shares[arms], arms, len(shares))
        return replace(self, scores=self.scores + scores, guesses=recorded)

    def to_state(self) -> Record:
        numbers = {name: getattr(self, name) for name in ("origin", "first_rows", "delta_share", "unguessed")}
        arrays = {name: pack(getattr(self, name)) for name in _ARRAYS}
        guesses = [[arm, step, pack(weights)] for (arm, step), weights in self.guesses.items()]
        totals = None if self.totals is None else pack(self.totals)
        return numbers | arrays | {"unit": self.unit, "guesses": guesses, "totals": totals}

    @classmethod
    def from_state(cls, record: Record, arms: int, tail: Tail) -> Self:
        window, counts, chances, left_out, scores = (unpack(record[name], 1e300) for name in _ARRAYS)
        tally = cls(
            origin=checks.finite("origin", record["origin"]),
            unit=checks.positive("unit", record["unit"]),
            first_rows=checks.count("first_rows", record["first_rows"]),
            delta_share=checks.positive("delta_share", record["delta_share"]),
            window=window,
            counts=counts.reshape(arms),
            chances=chances.reshape(arms),
            left_out=left_out.reshape(arms),
            totals=None if record.get("totals") is None else unpack(record["totals"], 1e300).reshape(arms),
            unguessed=checks.count("unguessed", record["unguessed"], 0),
            scores=scores.reshape(arms, len(POINTS)),
            guesses={
                (checks.count("arm", arm, 0), checks.count("step", step, 0)): unpack(weights).reshape(len(POINTS))
                for arm, step, weights in record["guesses"]
            },
        )
        require(math.isclose(tally.unit, tail.noise_scale, rel_tol=1e-12) and tally.delta_share <= 1, "scale")
        require(len(window) == min(tally.n, WINDOW), "window")
        require(all(np.all(each >= 0) for each in (counts, left_out, scores, *tally.guesses.values())), "weights")
        guessed = [sum(each.sum() for key, each in tally.guesses.items() if key[0] == arm) for arm in range(arms)]
        require(np.allclose([scores.sum(), *guessed], tally.scored, rtol=1e-9), "weights")
        return tally


_ARRAYS = ("window", "counts", "chances", "left_out", "scores")


def _first_guess(values: Floats, tail: Tail) -> tuple[float | None, float]:
    """A fixed guess for a first batch, or None to leave the batch out; and that choice's share of δ."""
    ends = [end for end in tail.support if math.isfinite(end)]
    if not ends and len(values) <= _MOST_SPARED:
        return None, 1.0
    guesses = ends or [0.0]
    fair_gap = values.std() * math.sqrt(_NEAR**2 + _SPARE_ROWS / len(values))
    guess = next((each for each in guesses if abs(values.mean() - each) <= fair_gap), None)
    return guess, USUAL_START if guess == guesses[0] else (1 - USUAL_START) / len(guesses)
