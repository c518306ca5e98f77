"""Two columns of the same items as the subject of a watch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from ...assumptions import Tail
from ...core.arrays import Floats
from ...core.errors import Remedy, TailboundError
from ...inference.interval import Interval
from ...inference.summaries.summary import Summary
from ...tables.scan import Batch, Column
from ...tables.table import Table
from ..gates import Gate
from ..samples.history import read_history
from ..samples.needs import Needs
from .subjects import WatchedMean


@dataclass(frozen=True, kw_only=True)
class WatchedPairs(WatchedMean):
    """The mean of `new` minus `times` times `old`. `tail` describes each of the two columns."""

    old: str
    new: str
    times: float = 1.0

    @property
    def columns(self) -> list[Column]:
        return [
            Column(column, nan_policy=self.nan_policy, support=self.tail.support) for column in (self.old, self.new)
        ]

    def name(self, column_names: Sequence[str]) -> str:
        old, new = column_names
        if old == new:
            raise TailboundError(f"The column {old!r} is named twice. A pair needs two columns.")
        return f"{new} - {old}" if self.times == 1 else f"{new} - {self.times:.15g} * {old}"

    def for_gate(self, gate: Gate) -> tuple[Self, Gate]:
        """With a positive baseline, the change is below a fraction r just when new − (1 + r)·old has a mean below 0."""
        if not gate.is_relative:
            return self, gate
        requirement, *others = gate.requirements
        if others:
            raise TailboundError("Pairs are watched against one limit, if it is in percent. Leave out the other.")
        if self.tail.support[0] < 0:
            raise TailboundError(
                "A limit in percent needs a baseline whose mean is known to be positive. Give a number in its place.",
                Remedy("If no value can be negative", low=0),
            )
        if requirement.limit <= -1:
            raise TailboundError(f"No mean of such values can change by less than {requirement.text}. Raise the limit.")
        return replace(self, times=1 + requirement.limit), Gate((requirement._replace(limit=0.0, relative=False),))

    def remarks(self) -> list[str]:
        if self.times == 1:
            return []
        change = f"{100 * (self.times - 1):.10g}%"
        said = [f"That mean is below 0 just when the change from {self.old!r} to {self.new!r} is below {change}."]
        if isinstance(self.tail, Tail):
            said.append(f"The first sample is {self.times:.15g} times {self.old!r}, and the second is {self.new!r}.")
        return said

    def rows(self, batch: Batch) -> Iterator[Floats]:
        yield self._differences(*batch.values)[:, None]

    def results(self, monitor: Any, table: Table) -> dict[str, Interval]:
        quantity = None if self.times == 1 else f"the mean of {self.stated_name!r}"
        return {"": replace(monitor.interval, row="block" if table.block else "pair", quantity=quantity)}

    def _differences(self, old: Floats, new: Floats) -> Floats:
        return new - self.times * old

    def _summary_of(self, history: Any, table: Table) -> Summary:
        needs = Needs(columns=dict(zip(("old", "value"), self.columns, strict=True)), held=True)
        sample = read_history(history, table, needs)[()]
        return Summary.of_checked(self._differences(sample["old"].array, sample["value"].array))

    def _implied_by(self, tail: Tail) -> Tail:
        return tail.minus(tail, self.times)

    @property
    def _support(self) -> tuple[float, float]:
        low, high = self.tail.support
        return low - self.times * high, high - self.times * low
