"""A comparison of two means that holds at every time at once. Proof: docs/proofs/comparison.md."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ...assumptions import Tail, shown_tails
from ...core import checks
from ...core.arrays import NanPolicy
from ...core.checks import Side
from ..sequential.stream import SCALARS, Stream
from ..sequential.tally import Tally
from ..sequential.wealth import Wealth
from .frontier import Staircase
from .two_sample import Comparison, Sample, Tails, independent_limits, pair_of_tails, verdict_of

# Each side keeps this share of its wealth out of the bets, so that one sample cannot undo all the other has won.
_CASH = 0.08


class ComparisonMonitor:
    """A live interval for mean(b) − mean(a), from two independent streams that may grow at any rates.

    Which stream grows next must not depend on values that were not yet passed in. For pairs, give the differences
    to a `Monitor`. An update that is refused changes nothing.

    >>> import tailbound as tb
    >>> monitor = tb.ComparisonMonitor(tb.Bounded(0, 1))
    >>> monitor.update(a=[0, 1] * 200, b=[1, 1, 1, 0] * 100)
    >>> monitor.interval.verdict
    'higher'
    """

    def __init__(self, tail: Tails, delta: float = 0.05, *, side: Side = "two-sided") -> None:
        self._a, self._b = map(Stream, pair_of_tails(tail))
        self._log_alpha = checks.log_level(delta, side)
        self._delta, self._side = float(delta), side
        # The two wealths are valid together only if they are taken at the same moment.
        self._moment = self._a.tally, self._b.tally
        self._solved: Comparison | None = None

    def update(self, a: Any = None, b: Any = None, *, nan_policy: NanPolicy = "raise") -> None:
        """Takes in a value or a batch for either stream, or for both."""
        given = [each for each in ((self._a, a, "a"), (self._b, b, "b")) if each[1] is not None]
        if all(type(x) in SCALARS and s.least <= x <= s.greatest and len(s.buffer) < s.room for s, x, _ in given):
            for stream, value, _ in given:
                stream.buffer.append(float(value))
            return
        for commit in [stream.prepare(data, name, nan_policy) for stream, data, name in given]:
            commit()
        if self._a.shown.n > self._moment[0].n or self._b.shown.n > self._moment[1].n:
            self._moment, self._solved = (self._a.everything(), self._b.everything()), None

    @property
    def interval(self) -> Comparison:
        """The comparison as of the last update in which a stream's count reached a checkpoint, 2% apart."""
        if self._solved is None:
            self._solved = self._solve()
        return replace(self._solved, n_a=self._a.n, n_b=self._b.n, omitted=self._a.omitted + self._b.omitted)

    def _solve(self) -> Comparison:
        a, b = self._sample(self._a, self._moment[0], -1), self._sample(self._b, self._moment[1], 1)
        threshold = -self._log_alpha - 2 * math.log(_CASH)
        low, high, relative = independent_limits(a, b, threshold, self._side)
        return Comparison(
            estimate=b.above.estimate - a.above.estimate,
            low=low,
            high=high,
            relative=relative,
            verdict=verdict_of(low, high),
            n_a=self._a.n,
            n_b=self._b.n,
            paired=False,
            side=self._side,
            delta=self._delta,
            tail=shown_tails([self._a.tail, self._b.tail]),
            method="betting",
            _premise="rows come in the order in which they arrived, each with its stream's mean given all before it",
        )

    def _sample(self, stream: Stream, tally: Tally, sign: int) -> Sample:
        unused = {"two-sided": 0, "lower": -sign, "upper": sign}[self._side]
        mean = tally.mean if tally.n else math.nan
        above = tally.wealth_above(stream.tail) if tally.n and unused != 1 else None
        below = tally.wealth_below(stream.negated_tail) if tally.n and unused != -1 else None
        return Sample(self._staircase(above, stream.tail, mean), self._staircase(below, stream.negated_tail, -mean))

    def _staircase(self, wealth: Wealth | None, tail: Tail, mean: float) -> Staircase:
        if wealth is None:
            return Staircase.flat(tail.support[0], mean)
        log_odds = math.log((1 - _CASH) / _CASH)
        limit = wealth.limit(self._log_alpha + math.log(_CASH * (1 - _CASH)))
        return Staircase(lambda m: float(np.logaddexp(0, log_odds + wealth.log_wealth(m))), min(limit, mean), mean)

    def __repr__(self) -> str:
        return f"ComparisonMonitor: {self.interval}"
