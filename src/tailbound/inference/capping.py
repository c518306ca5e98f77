"""Capping values, and the record of what that cut off."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np

from ..assumptions import Capped, Tail
from ..core import checks
from ..core.arrays import Floats, as_column
from ..core.errors import TailboundError
from ..core.packing import Record, require
from ..core.result import Result, jsonable
from ..core.text import counted, exact, round_up
from .summaries.bins import Bins
from .summaries.summary import Summary

AnyResult = TypeVar("AnyResult", bound=Result)


@dataclass(frozen=True)
class Cut:
    """What a cap took from one group. Add the records of its batches with `+`.

    Attributes
    ----------
    cap : float
        The cap.
    above : int
        The number of values above it.
    excess, total : float
        The sum that was cut off, and the sum of all values before capping.

    Examples
    --------
    >>> (Cut(10, 1, 5, 30) + Cut(10, 0, 0, 20)).share
    0.1
    """

    cap: float
    above: int = 0
    excess: float = 0.0
    total: float = 0.0

    def __add__(self, other: "Cut") -> "Cut":
        return Cut(self.cap, self.above + other.above, self.excess + other.excess, self.total + other.total)

    @property
    def share(self) -> float:
        """The share of the total that was cut off; NaN if something was, and the total is not positive."""
        if not self.above:
            return 0.0
        return self.excess / self.total if self.total > 0 else math.nan

    def describe(self) -> str:
        """The count and the share, in words."""
        if not self.above:
            return "no value"
        share = f" ({round_up(100 * self.share, 2)}% of the total)" if self.share > 0 else ""
        return counted(self.above, "value") + share

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, which `from_state` reads back."""
        return jsonable(asdict(self) | {"share": self.share})

    @classmethod
    def from_state(cls, record: Record, cap: float) -> Self:
        """The record that `to_dict` described, which must be of this cap."""
        require(record["cap"] == cap, "cap")
        above, excess = checks.count("above", record["above"], 0), checks.at_least("excess", record["excess"], 0)
        return cls(cap, above, excess, checks.finite("total", record["total"]))


def cap_values(values: Floats, cap: float) -> tuple[Floats, Cut]:
    """The capped values, and what was cut. Missing and infinite values stay, for the checks that follow."""
    usable = np.abs(values) <= checks.LARGEST
    above = usable & (values > cap)
    cut = Cut(cap, int(above.sum()), float((values[above] - cap).sum()), float(values.sum(where=usable)))
    return np.where(above, cap, values), cut


def capped_sample(x: Any, tail: Tail, name: str) -> tuple[Any, Cut | None]:
    """A user's column or summary as `tail` wants it: capped if it is a cap, and otherwise untouched."""
    if not isinstance(tail, Capped):
        return x, None
    return _cap_summary(x, tail.high, name) if isinstance(x, Summary) else cap_values(as_column(x, name), tail.high)


def _cap_summary(summary: Summary, cap: float, name: str) -> tuple[Summary, Cut]:
    bins = summary.bins
    total = summary.mean * summary.n if summary.n else 0.0
    above = bins.highs > cap
    if not above.any():
        return summary, Cut(cap, total=total)
    if bins.lows[above][0] <= cap:
        raise TailboundError(
            f"{name} is a Summary that has pooled values from both sides of the cap of {exact(cap)}, so it cannot be "
            "capped exactly. Pass the values themselves, or cap them before you summarise them."
        )
    count = float(bins.counts[above].sum())
    excess = float(bins.counts[above] @ (bins.lows[above] - cap) + bins.sums[above].sum())
    kept = Summary(Bins._make([*(column[~above] for column in bins[:5]), bins.shift]), summary.omitted)
    return kept + Summary(Bins.of_points(np.array([cap]), np.array([count]))), Cut(cap, int(count), excess, total)


def with_cuts(result: AnyResult, *cuts: Cut | None) -> AnyResult:
    """The result with the record of each of its groups, in their order. None stands for a group with no cap."""
    return replace(result, cuts=cuts) if any(cuts) else result  # type: ignore[call-arg]


def cuts_sentence(cuts: Sequence[Cut | None], labels: Sequence[str]) -> str:
    """Such as "Values are capped at 500, which cut 3 values (1.2% of the total) of a and no value of b."."""
    owners = [f" of {label}" for label in labels] if len(labels) == len(cuts) > 1 else [""] * len(cuts)
    by_cap: dict[float, list[str]] = {}
    for cut, owner in zip(cuts, owners, strict=True):
        if cut is not None:
            by_cap.setdefault(cut.cap, []).append(cut.describe() + owner)
    clauses = [f"capped at {exact(cap)}, which cut {' and '.join(parts)}" for cap, parts in by_cap.items()]
    return f"Values are {'; and '.join(clauses)}." if clauses else ""
