"""One column of one group, as the engines take it: summarised on the way, or held whole."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from ..guards.order.trace import OrderTrace
from ..inference.summaries.summary import Summary


class Line:
    """Values that are held, in the order of the table. None of them is missing."""

    def __init__(self, values: Floats, omitted: int = 0) -> None:
        self.values, self.omitted = values, omitted

    @property
    def n(self) -> int:
        return len(self.values)

    @cached_property
    def summary(self) -> Summary:
        return Summary.of_checked(self.values, self.omitted)

    @cached_property
    def order(self) -> OrderTrace:
        return OrderTrace.of(self.values)


class StreamedLine(Line):
    """Values that were seen once. Only their summary and the trace of their order are left."""

    def __init__(self, summary: Summary, order: OrderTrace) -> None:
        self.summary, self.order, self.omitted = summary, order, summary.omitted

    @property
    def n(self) -> int:
        return self.summary.n


class Complete(NamedTuple):
    """The rows that have a value in every column, and how many others there were."""

    columns: list[Floats]
    omitted: int

    @classmethod
    def of(cls, columns: Sequence[Floats]) -> "Complete":
        gaps = [np.isnan(column) for column in columns if np.isnan(column.sum())]
        if not gaps:
            return cls(list(columns), 0)
        missing = np.logical_or.reduce(gaps)
        return cls([column[~missing] for column in columns], int(missing.sum()))

    def lines(self) -> list[Line]:
        return [Line(column, self.omitted) for column in self.columns]
