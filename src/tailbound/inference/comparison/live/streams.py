"""Two independent streams, each with one mean, compared at every time at once. Proof: docs/proofs/comparison.md."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ....assumptions import Tail, shown_tails
from ....core import checks
from ....core.arrays import Floats, NanPolicy, as_batch, drop_missing
from ....core.checks import Side
from ....core.errors import Remedy
from ....core.packing import Record, pack, require, unpack
from ...capping import with_cuts
from ...sequential.caps import Caps
from ...sequential.horizon import LAST_LOOK_SHARE, FirstRows, Limits, common_part, holding, log_share_of_the_sequence
from ...sequential.stream import Stream
from ...sequential.tally import Tally
from ...sequential.wealth import Wealth
from ..independent import compare
from ..pooled.frontier import ScoreCurve
from ..two_sample import Comparison, RelativeChange, SampleEvidence, independent_limits, verdict_of

# Each side keeps this share of its wealth out of the bets, so that one sample cannot undo all the other has won.
_CASH = 0.08
_RANDOMISED = Remedy("For the effect over the period observed, if units get their arms at random", split=...)
_NO_LIMITS = (-math.inf, math.inf)

_AT_EVERY_TIME = (
    "the two groups are independent, rows come in the order in which they arrived, and each, given all before it in "
    "both groups, has its group's mean and meets the assumption that follows"
)
_WITH_A_LAST_LOOK = (
    "all rows are independent, those of each group share one mean and come in the order in which they arrived, and "
    "neither the horizon of {:,} nor each group's part of it was chosen by looking at them"
)


class TwoStreams:
    """A confidence sequence, and one fixed-n comparison on reaching the horizon. Its owner holds the lock."""

    def __init__(self, tails: tuple[Tail, Tail], delta: float, side: Side, horizon: int | None) -> None:
        self._a, self._b = (Stream(tail, remedies=(_RANDOMISED,)) for tail in tails)
        self._caps = Caps(tails)
        self._delta, self._side, self._horizon = delta, side, horizon
        self._log_alpha = checks.log_level(delta, side) + log_share_of_the_sequence(horizon)
        # The two wealths are valid together only if they are taken at the same moment.
        self._moment = self._a.tally, self._b.tally
        #: Empty once the last look is taken, or if none is planned.
        self._first_rows = [] if horizon is None else [FirstRows(), FirstRows()]
        #: Its limits for the difference, and for the relative change.
        self._last_look: tuple[Limits, Limits] = _NO_LIMITS, _NO_LIMITS
        self._solved: Comparison | None = None

    @property
    def n(self) -> int:
        return self._a.n + self._b.n

    @property
    def next_refresh(self) -> int:
        """The least count at which the limits can change."""
        soonest = self.n + min(stream.next_checkpoint - stream.n for stream in (self._a, self._b))
        return min(soonest, self._horizon) if self._horizon and self._first_rows else soonest

    def update(self, a: Any, b: Any, nan_policy: NanPolicy) -> None:
        if not self._caps.in_use:
            self._take_in(a, b, nan_policy)
            return
        (a, from_a), (b, from_b) = self._caps.apply(a, 0, "a"), self._caps.apply(b, 1, "b")
        self._take_in(a, b, nan_policy)
        self._caps.count(from_a | from_b)

    def _take_in(self, a: Any, b: Any, nan_policy: NanPolicy) -> None:
        if not self._add_quickly(a, b):
            given = [each for each in ((self._a, a, "a"), (self._b, b, "b")) if each[1] is not None]
            steps = [stream.prepare(data, name, nan_policy) for stream, data, name in given]
            if self._horizon and self._first_rows:
                steps.append(self._prepare_first_rows(a, b, nan_policy, self._horizon - self.n))
            for step in steps:
                step()
        if self._a.shown.n > self._moment[0].n or self._b.shown.n > self._moment[1].n:
            self._moment, self._solved = (self._a.everything(), self._b.everything()), None

    def _add_quickly(self, a: Any, b: Any) -> bool:
        """Takes in a plain number for one stream or for each, if that is all there is to do."""
        first_rows = self._first_rows
        if first_rows and self._horizon and self.n + 2 >= self._horizon:
            return False
        if a is not None and b is not None and not (self._a.cannot_refuse(a) and self._b.cannot_refuse(b)):
            return False
        if (a is not None and not self._a.add_quickly(a, "a")) or (b is not None and not self._b.add_quickly(b, "b")):
            return False
        if first_rows and a is not None:
            first_rows[0].append(float(a))
        if first_rows and b is not None:
            first_rows[1].append(float(b))
        return True

    def _prepare_first_rows(self, a: Any, b: Any, nan_policy: NanPolicy, due: int) -> Callable[[], None]:
        batches = [drop_missing(as_batch([] if x is None else x, "x"), "x", nan_policy) for x in (a, b)]
        count = len(batches[0]) + len(batches[1])
        if count < due:

            def keep() -> None:
                for rows, values in zip(self._first_rows, batches, strict=True):
                    rows.extend(values)

            return keep
        # An update that passes the horizon gives rows in proportion to its sizes, which do not depend on the values.
        from_a = round(due * len(batches[0]) / count)
        last_look = self._look_last(batches[0][:from_a], batches[1][: due - from_a])

        def finish() -> None:
            self._first_rows, self._last_look, self._solved = [], last_look, None
            self._moment = self._a.everything(), self._b.everything()

        return finish

    def _look_last(self, last_a: Floats, last_b: Floats) -> tuple[Limits, Limits]:
        a = self._first_rows[0].summary_with(last_a, "a", _RANDOMISED)
        b = self._first_rows[1].summary_with(last_b, "b", _RANDOMISED)
        if not (a.n and b.n):
            return _NO_LIMITS, _NO_LIMITS
        result = compare(a, b, (self._a.tail, self._b.tail), LAST_LOOK_SHARE * self._delta, side=self._side)
        return (result.low, result.high), (result.relative.low, result.relative.high)

    def interval(self) -> Comparison:
        if self._solved is None:
            self._solved = self._solve()
        current = replace(self._solved, n_a=self._a.n, n_b=self._b.n, omitted=self._a.omitted + self._b.omitted)
        return with_cuts(current, *self._caps.cuts)

    def _solve(self) -> Comparison:
        a, b = self._evidence(self._a, self._moment[0], -1), self._evidence(self._b, self._moment[1], 1)
        threshold = -self._log_alpha - 2 * math.log(_CASH)
        low, high, relative = independent_limits(a, b, threshold, self._side)
        estimate = b.above.estimate - a.above.estimate
        low, high = holding(estimate, common_part((low, high), self._last_look[0]))
        changes = holding(relative.estimate, common_part((relative.low, relative.high), self._last_look[1]))
        return Comparison(
            estimate=estimate,
            low=low,
            high=high,
            relative=RelativeChange(relative.estimate, *changes),
            verdict=verdict_of(low, high),
            n_a=self._a.n,
            n_b=self._b.n,
            paired=False,
            estimate_a=a.above.estimate,
            estimate_b=b.above.estimate,
            side=self._side,
            delta=self._delta,
            tail=shown_tails([self._a.tail, self._b.tail]),
            method="betting",
            _premise=_AT_EVERY_TIME if self._horizon is None else _WITH_A_LAST_LOOK.format(self._horizon),
        )

    def _evidence(self, stream: Stream, tally: Tally, sign: int) -> SampleEvidence:
        unused = {"two-sided": 0, "lower": -sign, "upper": sign}[self._side]
        mean = tally.mean if tally.n else math.nan
        above = tally.wealth_above(stream.tail) if tally.n and unused != 1 else None
        below = tally.wealth_below(stream.negated_tail) if tally.n and unused != -1 else None
        return SampleEvidence(self._curve(above, stream.tail, mean), self._curve(below, stream.negated_tail, -mean))

    def _curve(self, wealth: Wealth | None, tail: Tail, mean: float) -> ScoreCurve:
        if wealth is None:
            return ScoreCurve.flat(tail.support[0], mean)
        log_odds = math.log((1 - _CASH) / _CASH)
        limit = wealth.limit(self._log_alpha + math.log(_CASH * (1 - _CASH)))
        return ScoreCurve(lambda m: float(np.logaddexp(0, log_odds + wealth.log_wealth(m))), min(limit, mean), mean)

    def to_state(self) -> Record:
        return {
            "streams": [self._a.to_state(), self._b.to_state()],
            "moment": [tally.to_state() for tally in self._moment],
            "first_rows": [rows.to_state() for rows in self._first_rows],
            "last_look": pack(self._last_look),
            **self._caps.to_state(),
        }

    def restore(self, record: Record) -> None:
        for stream, saved in zip((self._a, self._b), record["streams"], strict=True):
            stream.restore(saved)
        self._caps.restore(record)
        first, second = map(Tally.from_state, record["moment"])
        require(first.n <= self._a.n and second.n <= self._b.n, "counts")
        self._moment = first, second
        if self._horizon is not None:
            self._first_rows = [FirstRows.from_state(rows) for rows in record["first_rows"]]
            kept = [self._a.n, self._b.n] if self.n < self._horizon else []
            low, high, relative_low, relative_high = unpack(record["last_look"], math.inf).tolist()
            self._last_look = (low, high), (relative_low, relative_high)
            require([rows.n for rows in self._first_rows] == kept and low <= high, "last look")
