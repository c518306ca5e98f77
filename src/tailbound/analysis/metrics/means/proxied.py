"""A mean from labels on a random few rows and a proxy on all of them: alone, or in pairs."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ....core.checks import Side
from ....inference.fitting.contradiction import checked_summary
from ....inference.interval import Interval
from ....inference.weighted.proxy import DEFAULT_SLOPE, ProxyRows, compare_paired_proxies, proxy_mean
from ...samples.needs import PROXY, VALUE, old
from ...samples.sample import Sample
from ..assumed import Fitted
from ..base import Estimator

if TYPE_CHECKING:
    from ..mean import Mean

_NO_HELP = (
    "The proxy did not help: the labels alone would give a narrower interval. Do not switch now, since a choice made "
    "after looking has no guarantee; leave the proxy out next time."
)


def estimator(metric: "Mean") -> Estimator:
    slope = DEFAULT_SLOPE if metric.slope is None else metric.slope

    def estimate(sample: Sample, delta: float, side: Side) -> Interval:
        labels, proxies = sample[VALUE].array, sample[PROXY].array
        if old(VALUE) not in sample:
            columns = [ProxyRows.of(labels, proxies, slope)]
            judged = columns[0]
        else:
            changes, old_proxies = labels - sample[old(VALUE)].array, sample[old(PROXY)].array
            # A pair counts as labelled only if both of its halves are.
            before, after = (np.where(np.isnan(changes), np.nan, each) for each in (sample[old(VALUE)].array, labels))
            columns = [ProxyRows.of(before, old_proxies, slope), ProxyRows.of(after, proxies, slope)]
            judged = ProxyRows.of(changes, proxies - old_proxies, slope)
        seen = [summary for each in columns for summary in each.seen]
        tail = metric.tail.tail_for(*seen) if isinstance(metric.tail, Fitted) else metric.tail
        for summary in seen:
            checked_summary(summary, tail, sample.name)
        for rows in dict.fromkeys([*columns, judged]):
            rows.check_random("the proxy")
        if len(columns) == 1:
            result: Interval = proxy_mean(judged, tail, delta, side=side)
        else:
            a, b = columns
            result = compare_paired_proxies(a, b, judged, (tail, tail), delta, side=side, scale=metric.narrowest)
        has_helped = tail.is_open or judged.has_helped(result, tail if len(columns) == 1 else tail.minus(tail))
        return result if has_helped else replace(result, _remark=_NO_HELP)

    return estimate
