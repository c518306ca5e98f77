"""`Shift` on a tool's recordings, whose runs are in time order. Proof: docs/proofs/shift.md."""

from dataclasses import dataclass, field, fields, replace
from typing import Self

import numpy as np

from ...core.arrays import Floats
from ...core.checks import Side
from ...core.errors import FALSE_ALARM
from ...guards.order.trace import RowsDependent, check_order
from ...guards.premises import is_vouched
from ...inference.comparison.shift.interval import ShiftComparison
from ...inference.comparison.shift.rounding import half_steps
from ...tables.batch import KeptRows
from ..design import Design
from ..metrics.base import Estimator
from ..metrics.shift import Shift, rows_of, runs_of
from ..samples.needs import VALUE, Needs
from ..samples.sample import Groups, Sample, Values
from .totals import NOTABLE_DRAG, drag, over_the_median, rare_drag

SLOW_SPELLS = "nearby runs are similar, as when the machine has slow spells"
# Hundreds of rounds in a row are never independent, so they are cut into batches, each counting by its median.
_MOST_SINGLE_RUNS, _BATCHES = 200, 20
# Old versions of Go print three significant digits, and new ones four.
_LEAST_DIGITS = 3


@dataclass(frozen=True, eq=False)
class RecordedShift(Shift):
    """Where the order of a benchmark's runs refutes independence, it keeps its estimate and has no limits."""

    is_rounded: bool = field(kw_only=True)
    #: How many samples share the chance of a false alarm.
    samples: int = field(kw_only=True)

    @classmethod
    def of(cls, metric: Shift, *, is_rounded: bool, samples: int) -> Self:
        options = {each.name: getattr(metric, each.name) for each in fields(Shift)}
        return cls(**options, is_rounded=is_rounded, samples=samples)

    def needs(self, design: Design) -> Needs:
        """The estimator checks the order itself, after any batching."""
        return replace(super().needs(design), examined=(), row="run")

    def _half_steps(self, values: Floats, other: Floats) -> Floats:
        return half_steps(values, _LEAST_DIGITS) if self.is_rounded else np.zeros(len(values))

    def estimator(self, groups: Groups, design: Design) -> Estimator:
        def estimate(sample: Sample, delta: float, side: Side) -> ShiftComparison:
            assert groups.baseline is not None
            old, new = groups.baseline[VALUE], sample[VALUE]
            compare = self._compare if is_vouched(design.premise) else self._compare_in_order
            result = compare(old, new, delta, side)
            return result if result._doubt else _with_the_slow_runs(result, old, new)

        return estimate

    def _compare_in_order(self, old: Values, new: Values, delta: float, side: Side) -> ShiftComparison:
        fewest, remark = min(old.n, new.n), None
        if fewest > _MOST_SINGLE_RUNS and old.rows is None:
            old, new = (_in_batches(each, fewest // _BATCHES) for each in (old, new))
            remark = "long series of runs were cut into batches, and each batch's median counts as one run."
        result = replace(self._compare(old, new, delta, side), _remark=remark)
        try:
            for each in (old, new):
                check_order(runs_of(each), self.name, false_alarm=FALSE_ALARM / self.samples)
        except RowsDependent:
            return replace(result.without_limits(), _doubt=SLOW_SPELLS)
        return result


def _with_the_slow_runs(result: ShiftComparison, old: Values, new: Values) -> ShiftComparison:
    """Slow runs that only the new side has refute one factor, so the interval is widened to the change in the mean."""
    change, (a, b) = result.relative, (rows_of(each) for each in (old, new))
    # A slow run is a high time, or a low throughput.
    up, down = (_added_drag(a, b, of_rates=of_rates) for of_rates in (False, True))
    low = min(change.low, (1 + change.estimate) / down - 1) if down > 1 else change.low
    high = max(change.high, (1 + change.estimate) * up - 1) if up > 1 else change.high
    if (low, high) == (change.low, change.high):
        return result
    remark = "some of the new runs are far from the rest, so their interval was widened to hold the change in the mean."
    return replace(result.with_change(replace(change, low=low, high=high)), _remark=remark)


def _added_drag(old: Floats, new: Floats, *, of_rates: bool) -> float:
    """What frequent slow runs, or rare ones, add to the new side's mean; 1 if it is nothing notable."""
    frequent = drag(new, of_rates=of_rates) / drag(old, of_rates=of_rates)
    rare = rare_drag(over_the_median(old, of_rates=of_rates), over_the_median(new, of_rates=of_rates))
    return max(frequent if frequent > NOTABLE_DRAG else 1.0, rare)


def _in_batches(runs: Values, size: int) -> Values:
    """Batches of one size on both sides keep the two exchangeable. The earliest runs are the ones left over."""
    kept = runs.array[runs.n % size :]
    return Values(kept[::size], rows=KeptRows(kept, np.full(len(kept) // size, size)))
