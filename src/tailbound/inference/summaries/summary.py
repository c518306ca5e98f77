"""The small, mergeable form in which the fixed-n engines see data."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...core import checks
from ...core.arrays import Floats, NanPolicy, as_column, drop_missing
from ...core.packing import Record, require
from ...core.text import counted
from .bins import Bins, Layout

LAYOUT = Layout(capacity=2048)


@dataclass(frozen=True, repr=False, eq=False)
class Summary:
    """Any number of values in at most 82 kB. Add summaries with `+`, in any order.

    Up to 2,048 distinct values are kept exactly. A summary has no order, so nothing can check it for dependence.

    Attributes
    ----------
    n, omitted : int
        The number of values, and of missing ones that were dropped on request.
    mean, sd, min, max : float
        Those of the values.

    Examples
    --------
    >>> import tailbound as tb
    >>> sum(tb.summarize(part) for part in ([1, 2], [6])).mean
    3.0
    """

    bins: Bins
    omitted: int = 0

    @classmethod
    def merge(cls, summaries: Iterable["Summary"]) -> "Summary":
        """The sum of one or more summaries, faster than adding them one at a time."""
        parts = list(summaries)
        return cls(Bins.merge([part.bins for part in parts], LAYOUT), sum(part.omitted for part in parts))

    @classmethod
    def of_checked(cls, values: Floats, omitted: int = 0) -> "Summary":
        """For float64 values that are already known to be finite and of an allowed size."""
        return cls(Bins.of(values, LAYOUT), omitted)

    @classmethod
    def of_counts(cls, successes: int, trials: int) -> "Summary":
        """That of `trials` values, of which `successes` are 1 and the rest 0. Its cost does not grow with them."""
        counts = np.array([trials - successes, successes], dtype=np.float64)
        return cls(Bins.of_points(np.array([0.0, 1.0])[counts > 0], counts[counts > 0]))

    def __add__(self, other: "Summary") -> "Summary":
        return Summary.merge([self, other]) if isinstance(other, Summary) else NotImplemented

    def __radd__(self, other: int) -> "Summary":
        # The built-in sum starts from 0.
        return self if isinstance(other, int) and other == 0 else NotImplemented

    @cached_property
    def _moments(self) -> tuple[float, float, float]:
        return self.bins.moments() if len(self.bins.counts) else (0, math.nan, math.nan)

    @property
    def n(self) -> int:
        return int(self._moments[0])

    @property
    def mean(self) -> float:
        return self._moments[1]

    @property
    def sd(self) -> float:
        """The sample standard deviation; 0 for one value."""
        return math.sqrt(self._moments[2] / max(self.n - 1, 1))

    @property
    def min(self) -> float:
        return float(self.bins.lows[0]) if self.n else math.nan

    @property
    def max(self) -> float:
        return float(self.bins.highs[-1]) if self.n else math.nan

    def to_state(self) -> Record:
        """The record that `tb.save` writes."""
        return {"rows": self.n, "omitted": self.omitted, "bins": self.bins.to_state()}

    @classmethod
    def from_state(cls, record: Record) -> "Summary":
        """The summary that wrote this record."""
        summary = cls(Bins.from_state(record["bins"]), checks.count("omitted", record["omitted"], 0))
        require(summary.n == record["rows"], "counts")
        return summary

    def __repr__(self) -> str:
        figures = f": mean {self.mean:.6g}, sd {self.sd:.4g}, from {self.min:.6g} to {self.max:.6g}" if self.n else ""
        return f"Summary of {counted(self.n, 'value')}{figures}"


def summarize(x: Any, *, nan_policy: NanPolicy = "raise") -> Summary:
    """A `Summary` of one-dimensional data, which may be empty.

    >>> summarize([1, 2]) + summarize([6])
    Summary of 3 values: mean 3, sd 2.646, from 1 to 6
    """
    return x if isinstance(x, Summary) else summarize_column(as_column(x, "x"), "x", nan_policy)


def summarize_column(column: Floats, name: str, nan_policy: NanPolicy = "raise") -> Summary:
    values = drop_missing(column, name, nan_policy)
    return Summary.of_checked(values, len(column) - len(values))
