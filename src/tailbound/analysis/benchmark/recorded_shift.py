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
from ..metrics.shift import Shift, runs_of
from ..samples.needs import VALUE, Needs
from ..samples.sample import Groups, Sample, Values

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

    def _half_steps(self, values: Floats) -> Floats:
        return half_steps(values, _LEAST_DIGITS) if self.is_rounded else np.zeros(len(values))

    def estimator(self, groups: Groups, design: Design) -> Estimator:
        def estimate(sample: Sample, delta: float, side: Side) -> ShiftComparison:
            assert groups.baseline is not None
            sides = [groups.baseline[VALUE], sample[VALUE]]
            if is_vouched(design.premise):
                return self._compare(sides[0], sides[1], delta, side)
            fewest, remark = min(each.n for each in sides), None
            if fewest > _MOST_SINGLE_RUNS and not design.table.unit:
                sides = [_in_batches(each, fewest // _BATCHES) for each in sides]
                remark = "long series of runs were cut into batches, and each batch's median counts as one run."
            result = replace(self._compare(sides[0], sides[1], delta, side), _remark=remark)
            try:
                for each in sides:
                    check_order(runs_of(each), self.name, false_alarm=FALSE_ALARM / self.samples)
            except RowsDependent:
                return replace(result.without_limits(), _doubt=SLOW_SPELLS)
            return result

        return estimate


def _in_batches(runs: Values, size: int) -> Values:
    """Batches of one size on both sides keep the two exchangeable. The earliest runs are the ones left over."""
    kept = runs.array[runs.n % size :]
    return Values(kept[::size], rows=KeptRows(kept, np.full(len(kept) // size, size)))
