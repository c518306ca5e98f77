"""Finding one value that rules a sample's spread. It words a remark, and no result depends on it."""

from collections.abc import Sequence
from typing import NamedTuple

from ...core.errors import Remedy
from ...core.text import with_commas
from ..summaries.summary import Summary

# In a smaller sample, one value often has a large share of the variance.
_FEWEST_ROWS = 100
_RULING_SHARE = 0.25
# It must also be this many times as far from the mean as the next value.
_TIMES_THE_NEXT = 3


class Outlier(NamedTuple):
    """The largest value, the sample that holds it, the next largest in any, and its share of their variance."""

    value: float
    sample: int
    next_largest: float
    share_of_variance: float

    def finding(self, where: str = "") -> str:
        """A sentence. `where` is such as " of 'usd' in B"."""
        return (
            f"One outlier{where}, {with_commas(self.value)}, makes up {self.share_of_variance:.0%} of the variance; "
            f"the next largest value is {with_commas(self.next_largest)}."
        )

    @property
    def remedy(self) -> Remedy:
        """It names no number, because a cap that is read off the data under test has no guarantee."""
        return Remedy("For a narrower and guaranteed result, with a cap chosen from earlier data", cap=...)


def ruling_outlier(summaries: Sequence[Summary]) -> Outlier | None:
    """The largest value of all, if it alone has a quarter of the variance and stands far above the rest."""
    pooled = Summary.merge(summaries)
    bins = pooled.bins
    if pooled.n < _FEWEST_ROWS or bins.counts[-1] > 1 or pooled.sd == 0:
        return None
    distance, next_largest = pooled.max - pooled.mean, float(bins.highs[-2])
    share = (distance / pooled.sd) ** 2 / (pooled.n - 1)
    if share < _RULING_SHARE or distance < _TIMES_THE_NEXT * (next_largest - pooled.mean):
        return None
    return Outlier(pooled.max, [each.max for each in summaries].index(pooled.max), next_largest, share)
