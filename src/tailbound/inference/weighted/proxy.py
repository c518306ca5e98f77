"""A mean from a few labels and a proxy on every row: E(y − slope·f) + slope·E f. Proof: docs/proofs/weighted.md.

One assumption describes both the labels y and the proxy f, and the values were capped and checked against it.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from ...assumptions import Difference, Tail
from ...core.arrays import Floats
from ...core.checks import Side
from ...core.errors import AssumptionViolated, Remedy, TailboundError
from ..comparison.two_sample import Comparison, Scale
from ..fixed.mean import mean_of_summary
from ..interval import Interval
from ..open_ends import Tails, solved_with_ceilings
from ..summaries.bins import Bins
from ..summaries.summary import Summary
from .box import Term
from .changes import Contrast
from .comparison import comparison_of
from .interval import WeightedInterval, interval_of_terms

#: Near the best slope for a proxy that is worth using, and it needs no tuning.
DEFAULT_SLOPE = 0.7
# As for any check of a random assignment.
_FALSE_ALARM = 1e-3

_AT_RANDOM = (
    "the {rows} are independent draws from one distribution, those with a label were picked at random, "
    "the proxy was not trained or tuned on them, and their numbers were fixed in advance"
)


@dataclass(frozen=True)
class ProxyRows:
    """Summaries of the labelled rows' y, f and y − slope·f, and of the other rows' f."""

    labels: Summary
    labelled: Summary
    residuals: Summary
    unlabelled: Summary
    slope: float

    @classmethod
    def of(cls, labels: Floats, proxies: Floats, slope: float = DEFAULT_SLOPE) -> Self:
        """`labels` is NaN where a row has none, and all else is finite. The slope must not come from these rows."""
        has_label = ~np.isnan(labels)
        y, f = labels[has_label], proxies[has_label]
        own, labelled, residuals, unlabelled = map(Summary.of_checked, (y, f, y - slope * f, proxies[~has_label]))
        return cls(own, labelled, residuals, unlabelled, slope)

    @property
    def seen(self) -> list[Summary]:
        """The summaries of the values that the assumption describes, but for empty ones."""
        return [each for each in (self.labels, self.labelled, self.unlabelled) if each.n]

    def terms(self, tail: Tail) -> list[Term]:
        if not self.labels.n:
            raise TailboundError("No row has a label, and a proxy alone says nothing of the labels' mean.")
        if not self.unlabelled.n:
            return [Term(self.labels, 1.0, tail)]
        return [Term(self.residuals, 1.0, tail.minus(tail, self.slope)), Term(self.unlabelled, self.slope, tail)]

    def check_random(self, name: str) -> None:
        """Refuses labelled rows whose proxies differ from the others', by the Kolmogorov-Smirnov test."""
        m, n = self.labelled.n, self.unlabelled.n
        if not m or not n:
            return
        first, second = self.labelled.bins, self.unlabelled.bins
        distance = max(_least_lead(first, second), _least_lead(second, first))
        if 2 * math.exp(-2 * distance**2 * m * n / (m + n)) < _FALSE_ALARM:
            raise AssumptionViolated(
                f"The labelled rows are not a random subset: {name} is distributed differently on them "
                f"(mean {self.labelled.mean:.4g}) than on the others (mean {self.unlabelled.mean:.4g}).",
                Remedy("Label rows that are picked at random"),
            )

    def has_helped(self, result: Interval, tail: Tail) -> bool:
        """Whether the result is narrower than the labels alone would be. Say so if not, but do not switch to those."""
        alone = mean_of_summary(self.labels, tail, result.delta, side=result.side)
        if result.side == "upper":
            return result.high - result.estimate <= alone.high - alone.estimate
        if result.side == "lower" or math.isinf(result.width):
            return result.estimate - result.low <= alone.estimate - alone.low
        return result.width <= alone.width


def _least_lead(first: Bins, second: Bins) -> float:
    """At most the greatest amount by which the first distribution function is above the second."""
    at_most = np.append(0, second.counts.cumsum())[second.lows.searchsorted(first.highs, "right")]
    return float((first.counts.cumsum() / first.counts.sum() - at_most / second.counts.sum()).max(initial=0.0))


def proxy_mean(rows: ProxyRows, tail: Tail, delta: float, *, side: Side = "two-sided") -> WeightedInterval:
    """The mean of the labels."""
    # A label less its proxy has no floor unless the proxy has a ceiling, so one end alone gives no limit.
    return solved_with_ceilings(partial(_mean, rows, delta, side), (tail, tail), rows.seen)


def compare_paired_proxies(
    a: ProxyRows,
    b: ProxyRows,
    differences: ProxyRows,
    tails: Tails,
    delta: float,
    *,
    side: Side = "two-sided",
    scale: Scale = "absolute",
    baseline_independent: bool = True,
) -> Comparison:
    """Pairs that have both labels or neither. `differences` is of b − a, for the labels and for the proxies.

    The relative change is the difference divided by the limits for a, whichever `scale` is shown first. With
    `baseline_independent=False` only the differences are taken to be independent, and that change has no limits.
    """
    solve = partial(_pairs, a, b, differences, delta, side, scale, baseline_independent)
    return solved_with_ceilings(solve, tails, [*a.seen, *b.seen])


def _mean(rows: ProxyRows, delta: float, side: Side, tails: Tails) -> WeightedInterval:
    tail = tails[0]
    premise, sources = _AT_RANDOM.format(rows="{row}s"), f", {rows.labels.n:,} of them labelled"
    terms = rows.terms(tail)
    result = interval_of_terms(terms, tail.support, delta, side, subject="the mean", premise=premise, sources=sources)
    return replace(result, tail=tails, _names=("the labels", "the proxy"))


def _pairs(
    a: ProxyRows,
    b: ProxyRows,
    differences: ProxyRows,
    delta: float,
    side: Side,
    scale: Scale,
    baseline_independent: bool,
    tails: Tails,
) -> Comparison:
    implied, premise = Difference(*tails), _AT_RANDOM.format(rows="{pair}s" if baseline_independent else "differences")
    contrast = Contrast(a.terms(tails[0]), b.terms(tails[1]), differences.terms(implied), tails, baseline_independent)
    limits = contrast.limits(delta, side)
    result = comparison_of(contrast, limits, delta, side, scale, paired=True, tail=tails, premise=premise)
    return replace(result, _described=("{a}'s labels and proxy", "{b}'s labels and proxy"))
