"""A mean over the period observed, from rows in time order: alone, in pairs, or between randomised arms."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from ....core.checks import Side
from ....inference.comparison.live.experiment import ExperimentMonitor
from ....inference.comparison.paired.drift import compare_drifting_pairs
from ....inference.fixed.mean import mean_interval
from ....inference.interval import Interval
from ...design import Design
from ...samples.needs import DIFFERENCE, PLACE, VALUE, old
from ...samples.sample import Groups, Sample
from ..assumed import is_open, no_assumption, tail_of
from ..base import Estimator
from .pairs import tails_of

if TYPE_CHECKING:
    from ..mean import Mean


def estimator(metric: "Mean", groups: Groups, design: Design) -> Estimator:
    if is_open(metric.tail):
        raise no_assumption(metric.tail, (each[VALUE].summary for each in groups.everyone))

    def estimate(sample: Sample, delta: float, side: Side) -> Interval:
        if DIFFERENCE not in sample:
            tail = tail_of(metric.tail, [sample], VALUE)
            return mean_interval(sample[VALUE].array, tail, delta, side=side, drift=True)
        tail, stated = tails_of(metric, sample)
        columns = sample[old(VALUE)].array, sample[VALUE].array
        return compare_drifting_pairs(*columns, (tail, tail), delta, difference_tail=stated, side=side)

    return estimate if groups.baseline is None else _between_arms(metric, groups, groups.baseline, design)


def _between_arms(metric: "Mean", groups: Groups, baseline: Sample, design: Design) -> Estimator:
    """One monitor takes every arm's rows in their order, and divides its level among the variants."""
    assert design.split is not None
    arms, tail = groups.everyone, tail_of(metric.tail, groups.everyone, VALUE)
    shares = design.split.shares((), [(each.name,) for each in arms])
    order = np.concatenate([each[PLACE].array for each in arms]).argsort(kind="stable")

    @cache
    def comparisons(delta: float, side: Side) -> Mapping[str, Interval]:
        monitor = ExperimentMonitor(tail, shares, delta * len(groups.samples), baseline=baseline.name, side=side)
        places = np.repeat([monitor.labels.index(each.name) for each in arms], [each.n for each in arms])
        monitor.update_indexed(np.concatenate([each[VALUE].array for each in arms])[order], places[order])
        return monitor.comparisons

    return lambda sample, delta, side: comparisons(delta, side)[sample.name]
