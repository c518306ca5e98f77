"""The mean of one group, or of separate groups, with or without strata."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Literal

from ....assumptions import Tail
from ....core.checks import Side
from ....inference import weighted
from ....inference.comparison.independent import compare_summaries
from ....inference.comparison.two_sample import Scale
from ....inference.fitting.contradiction import checked_summary
from ....inference.fitting.outlier import outlier_remark
from ....inference.fixed.mean import mean_of_summary
from ....inference.interval import Interval
from ....inference.summaries.summary import Summary
from ...labels import Label, label_text
from ...samples.needs import VALUE
from ...samples.sample import Groups, Sample
from ..assumed import Assumed, Fitted, is_open, tail_of
from ..base import Estimator


def checked_strata(sample: Sample, strata: Iterable[Label], tail: Tail, column: str = VALUE) -> list[Summary]:
    """One column's summary in each of these strata, if the assumption is not refuted there."""
    return [
        checked_summary(sample.strata[label][column].summary, tail, label_text((sample.name, *label)))
        for label in strata
    ]


def estimator(assumed: Assumed, groups: Groups, scale: Scale, method: Literal["best", "betting"] = "best") -> Estimator:
    # A fit covers the rows that it was made on, so they cannot refute it.
    is_own_fit = isinstance(assumed, Fitted) and assumed.history is None

    @cache
    def summaries(sample: Sample, strata: tuple[Label, ...], tail: Tail) -> list[Summary]:
        if is_own_fit and all(sample.strata[label][VALUE].n for label in strata):
            return [sample.strata[label][VALUE].summary for label in strata]
        return checked_strata(sample, strata, tail)

    def remarked(result: Interval, seen: list[Summary]) -> Interval:
        remark = outlier_remark(seen) if isinstance(assumed, Fitted) or is_open(assumed) else None
        return replace(result, _remark=remark) if remark else result

    def alone(sample: Sample, delta: float, side: Side) -> Interval:
        tail, shares = tail_of(assumed, [sample], VALUE), groups.shares(sample)
        own = summaries(sample, tuple(shares), tail)
        if len(shares) == 1:
            return remarked(mean_of_summary(own[0], tail, delta, side=side, method=method), own)
        return remarked(weighted.strata.stratified_mean(own, [*shares.values()], tail, delta, side=side), own)

    if (baseline := groups.baseline) is None:
        return alone
    tail = tail_of(assumed, groups.everyone, VALUE)

    def compared(sample: Sample, delta: float, side: Side) -> Interval:
        shares = groups.shares(sample)
        a, b = summaries(baseline, tuple(shares), tail), summaries(sample, tuple(shares), tail)
        if len(shares) == 1:
            return remarked(compare_summaries(a[0], b[0], (tail, tail), delta, side=side, scale=scale), a + b)
        result = weighted.strata.compare_strata(a, b, [*shares.values()], (tail, tail), delta, side=side, scale=scale)
        return remarked(result, a + b)

    return compared
