"""A mean from labels on a random few rows and a proxy on all of them: alone, or in pairs."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ....core.arrays import Floats
from ....core.checks import Side
from ....guards.premises import Independent
from ....inference.fitting.contradiction import checked_summary
from ....inference.interval import Interval
from ....inference.weighted.proxy import DEFAULT_SLOPE, ProxyRows, compare_paired_proxies, proxy_mean
from ...design import Design
from ...samples.needs import PROXY, VALUE, old
from ...samples.sample import Sample, Values
from ..assumed import Fitted
from ..base import Estimator
from .pairs import has_steady_baseline

if TYPE_CHECKING:
    from ..mean import Mean

_NO_HELP = (
    "The proxy did not help: the labels alone would give a narrower interval. Do not switch now, since a choice made "
    "after looking has no guarantee; leave the proxy out next time."
)


def estimator(metric: "Mean", design: Design) -> Estimator:
    slope = DEFAULT_SLOPE if metric.slope is None else metric.slope

    def estimate(sample: Sample, delta: float, side: Side) -> Interval:
        labels, proxies = sample[VALUE].array, sample[PROXY].array
        if old(VALUE) not in sample:
            _check_order_of_labels(labels - slope * proxies, design)
            columns = [ProxyRows.of(labels, proxies, slope)]
            judged = columns[0]
        else:
            changes, old_proxies = labels - sample[old(VALUE)].array, sample[old(PROXY)].array
            # A pair counts as labelled only if both of its halves are.
            before, after = (np.where(np.isnan(changes), np.nan, each) for each in (sample[old(VALUE)].array, labels))
            columns = [ProxyRows.of(before, old_proxies, slope), ProxyRows.of(after, proxies, slope)]
            judged = ProxyRows.of(changes, proxies - old_proxies, slope)
            _check_order_of_labels(changes - slope * (proxies - old_proxies), design)
        seen = [summary for each in columns for summary in each.seen]
        tail = metric.tail.tail_for(*seen) if isinstance(metric.tail, Fitted) else metric.tail
        for summary in seen:
            checked_summary(summary, tail, sample.name)
        for rows in dict.fromkeys([*columns, judged]):
            rows.check_random("the proxy")
        if len(columns) == 1:
            result: Interval = proxy_mean(judged, tail, delta, side=side)
        else:
            (a, b), scale = columns, metric.narrowest
            baselines = [sample[old(PROXY)], _labelled(before - slope * old_proxies)]
            is_steady = has_steady_baseline(baselines, design, is_needed=scale == "relative")
            result = compare_paired_proxies(
                a, b, judged, (tail, tail), delta, side=side, scale=scale, baseline_independent=is_steady
            )
        has_helped = tail.is_open or judged.has_helped(result, tail if len(columns) == 1 else tail.minus(tail))
        return result if has_helped else replace(result, _remark=_NO_HELP)

    return estimate


def _labelled(residuals: Floats) -> Values:
    return Values(residuals[~np.isnan(residuals)])


def _check_order_of_labels(residuals: Floats, design: Design) -> None:
    """The guard has seen the proxy's order, but the labels can drift while it does not."""
    if design.premise == Independent():
        _labelled(residuals).order.check("the labels")
