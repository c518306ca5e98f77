"""Finding one value that rules a sample's spread. It words a remark, and no result depends on it."""

from collections.abc import Sequence

from ...core.text import with_commas
from ..summaries.summary import Summary

# In a smaller sample, one value often has a large share of the variance.
_FEWEST_ROWS = 1000
_RULING_SHARE = 0.25
# It must also be this many times as far from the mean as the next value.
_TIMES_THE_NEXT = 3


def outlier_remark(summaries: Sequence[Summary]) -> str | None:
    """Names the largest value of all, if it alone has a quarter of the variance and stands far above the rest.

    It suggests no number for the cap, because one that is read off the data under test has no guarantee.
    """
    if sum(summary.n for summary in summaries) < _FEWEST_ROWS:
        return None
    pooled = Summary.merge(summaries)
    if pooled.bins.counts[-1] > 1 or pooled.sd == 0:
        return None
    distance, next_largest = pooled.max - pooled.mean, float(pooled.bins.highs[-2])
    share = (distance / pooled.sd) ** 2 / (pooled.n - 1)
    if share < _RULING_SHARE or distance < _TIMES_THE_NEXT * (next_largest - pooled.mean):
        return None
    return (
        f"one outlier, {with_commas(pooled.max)}, makes up {share:.0%} of the variance; the next largest value is "
        f"{with_commas(next_largest)}. A cap, chosen from earlier data, would give a narrower and guaranteed result."
    )
