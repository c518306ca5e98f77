"""The mean over the period observed, of rows whose expected value moves. Proof: docs/proofs/drift.md."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....assumptions import Bounded, Tail, require_tail
from ....core import checks
from ....core.arrays import NanPolicy, as_batch, as_column
from ....core.checks import Side
from ....core.errors import TailboundError
from ....core.packing import Record
from ...interval import MeanInterval, rows_used
from ...summaries.summary import Summary
from ..horizon import holding
from .rows import PeriodRows


def near_one_centre(tail: object, each: str = "each, given those before it") -> str:
    """The end of a premise: how the assumption is read under drift. A range alone needs no such reading."""
    if isinstance(tail, Bounded | None):
        return ""
    return (
        f", and {each}, strays no further from one fixed centre than the assumption that follows lets a value "
        "stray from its mean"
    )


@dataclass(frozen=True, kw_only=True, repr=False)
class PeriodInterval(MeanInterval):
    """An interval for the average, over the rows observed, of each row's expected value given those before it.

    It stays valid however often you look, and says nothing of any other period.

    Attributes
    ----------
    estimate, low, high : float
        The mean of the rows, and limits for the average of their expected values.
    n, omitted : int
        The rows of the period, and the missing ones dropped.
    drift : bool
        Always true.

    Examples
    --------
    >>> import tailbound as tb
    >>> result = tb.mean_interval([0] * 500 + [1] * 500, tb.Bounded(0, 1), drift=True)
    >>> print(result.statement())
    With 95% confidence, the mean over the period observed is between ... It says nothing of other periods.
    """

    drift: bool = True

    def claim(self) -> str:
        """The limits, rounded outward."""
        subject = f"{self.quantity or 'the mean'} over the period observed"
        limits = replace(self, quantity=None)._limits_clause(subject, rows_used(self.n, self.omitted, self.row))
        return (
            f"{limits}, however often you look. That is each {self.row}'s expected value given those before it, "
            "averaged. It says nothing of other periods."
        )

    def premise(self) -> str:
        """What is assumed besides the tail."""
        return f"the {self.row}s come in time order{near_one_centre(self.tail)}"


class PeriodMean:
    """The limits are solved afresh at each reading, because the period that they are about has grown."""

    def __init__(self, tail: Tail, delta: float, side: Side, horizon: int | None) -> None:
        self._rows = PeriodRows(tail, ["x"], np.ones(1))
        self._delta, self._side, self._horizon = delta, side, horizon
        self._solved = 0, tail.support

    @property
    def n(self) -> int:
        return self._rows.stream.n

    @property
    def next_refresh(self) -> int:
        return self.n + 1

    def add_quickly(self, value: Any, name: str) -> bool:
        return self._rows.add_quickly(value, 0, name)

    def prepare(self, data: Any, name: str, nan_policy: NanPolicy | None) -> Callable[[], None]:
        column = as_batch(data, name)
        return self._rows.prepare(column, np.zeros(len(column), dtype=np.intp), name, nan_policy)

    def interval(self) -> PeriodInterval:
        stream = self._rows.stream
        if self._solved[0] != self.n and (tally := self._rows.everything()):
            limits = self._rows.limits(tally, self._delta, self._horizon)
            log_alpha = limits.log_delta - math.log(2 if self._side == "two-sided" else 1)
            self._solved = self.n, limits.mean(0, log_alpha, self._side)
        low, high = holding(stream.mean(), self._solved[1])
        return PeriodInterval(
            estimate=stream.mean(),
            low=low,
            high=high,
            n=self.n,
            omitted=stream.omitted,
            side=self._side,
            delta=self._delta,
            tail=stream.tail,
            method="betting-with-drift",
        )

    def to_state(self) -> Record:
        return self._rows.to_state()

    def restore(self, record: Record) -> None:
        self._rows.restore(record)


def period_interval(
    x: Any, tail: Tail, delta: float = 0.05, *, side: Side = "two-sided", nan_policy: NanPolicy = "raise"
) -> PeriodInterval:
    """`mean_interval` with `drift=True`: what a `Monitor` with drift shows after these rows."""
    if isinstance(x, Summary):
        raise TailboundError("A Summary has lost the order of its rows, which drift needs. Pass the rows themselves.")
    delta, side = checks.probability("delta", delta), checks.one_of("side", side, checks.SIDES)
    mean, column = PeriodMean(require_tail(tail), delta, side, None), as_column(x, "x")
    mean.prepare(column, "x", nan_policy)()
    if not mean.n:
        raise TailboundError(f"x has no values{' that are not missing' if len(column) else ''}.")
    return mean.interval()
