"""The mean of one group, or of separate groups, with or without strata."""

from collections.abc import Iterable
from functools import cache
from typing import Literal

from ....assumptions import Tail
from ....core.checks import Side
from ....inference.comparison.independent import compare_summaries
from ....inference.comparison.two_sample import Scale
from ....inference.fitting.contradiction import checked_summary
from ....inference.fixed.mean import mean_interval
from ....inference.interval import Interval
from ....inference.summaries.summary import Summary
from ....inference.weighted.strata import compare_strata, stratified_mean
from ...labels import Label, label_text
from ...samples.needs import VALUE
from ...samples.sample import Groups, Sample
from ..assumed import Assumed, tail_of
from ..base import Estimator


def checked_strata(sample: Sample, strata: Iterable[Label], tail: Tail, column: str = VALUE) -> list[Summary]:
    """One column's summary in each of these strata, if the assumption is not refuted there."""
    return [
        checked_summary(sample.strata[label][column].summary, tail, label_text((sample.name, *label)))
        for label in strata
    ]


def estimator(assumed: Assumed, groups: Groups, scale: Scale, method: Literal["best", "betting"] = "best") -> Estimator:
    def alone(sample: Sample, delta: float, side: Side) -> Interval:
        tail, shares = tail_of(assumed, [sample], VALUE), groups.shares(sample)
        if len(shares) == 1:
            (stratum,) = shares
            return mean_interval(sample.strata[stratum][VALUE].summary, tail, delta, side=side, method=method)
        return stratified_mean(checked_strata(sample, shares, tail), [*shares.values()], tail, delta, side=side)

    if (baseline := groups.baseline) is None:
        return alone
    tail = tail_of(assumed, groups.everyone, VALUE)
    checked = cache(lambda sample, strata: checked_strata(sample, strata, tail))

    def compared(sample: Sample, delta: float, side: Side) -> Interval:
        shares = groups.shares(sample)
        a, b = checked(baseline, tuple(shares)), checked(sample, tuple(shares))
        if len(shares) == 1:
            return compare_summaries(a[0], b[0], (tail, tail), delta, side=side, scale=scale)
        return compare_strata(a, b, [*shares.values()], (tail, tail), delta, side=side, scale=scale)

    return compared
