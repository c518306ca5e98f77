"""One metric's rows in one group, as the engines take them: summarised on the way, or held whole."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import add
from typing import Self

import numpy as np

from ...core.arrays import Floats
from ...core.errors import Remedy, TailboundError
from ...guards.order.trace import OrderTrace
from ...inference.capping import Cut, cap_values
from ...inference.summaries.summary import Summary
from ...tables.batch import KeptRows
from ..labels import Label, in_label_order, label_text
from ..weights import Weights, shares_of
from .needs import DIFFERENCE, PROXY, VALUE, Arrays, old

_CAPPED = (VALUE, old(VALUE), PROXY, old(PROXY))


class Values:
    """One column that is held, in the order of the table. `rows` are its units' own rows, if they were kept."""

    def __init__(self, array: Floats, cut: Cut | None = None, rows: KeptRows | None = None) -> None:
        self.array, self.cut, self.rows = array, cut, rows

    @property
    def n(self) -> int:
        return len(self.array)

    @cached_property
    def summary(self) -> Summary:
        return Summary.of_checked(self.array)

    @cached_property
    def order(self) -> OrderTrace:
        return OrderTrace.of(self.array)


class SummarisedValues(Values):
    """A column that was seen once. Only its summary and the trace of its order are left."""

    def __init__(self, summary: Summary, order: OrderTrace | None = None, cut: Cut | None = None) -> None:
        self.summary, self.order, self.cut, self.rows = summary, order or OrderTrace(), cut, None

    @property
    def n(self) -> int:
        return self.summary.n


def joined(parts: Sequence[Values]) -> Values:
    """The same column of several samples as one."""
    if len(parts) == 1:
        return parts[0]
    cuts = [part.cut for part in parts if part.cut is not None]
    cut = reduce(add, cuts) if cuts else None
    if any(isinstance(part, SummarisedValues) for part in parts):
        return SummarisedValues(Summary.merge(part.summary for part in parts), cut=cut)
    kept = [part.rows for part in parts if part.rows is not None]
    rows = KeptRows(*map(np.concatenate, zip(*kept, strict=True))) if kept else None
    return Values(np.concatenate([part.array for part in parts]), cut, rows)


@dataclass(frozen=True, eq=False)
class Sample:
    """Named columns of equal length. `sample[name]` is one of them, over all strata."""

    name: str
    #: The columns of each stratum. Without strata, there is one with an empty label.
    strata: Mapping[Label, Mapping[str, Values]]
    #: The rows that were left out for a missing value.
    omitted: int = 0
    #: The same group in the metric's history, if it has one.
    history: "Sample | None" = None
    #: Gives the rows as they were before they were put in blocks, if they were.
    unblocked: "Callable[[], Sample] | None" = None
    block: int = 1
    _joined: dict[str, Values] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls,
        name: str,
        arrays: Arrays,
        *,
        cap: float | None = None,
        optional: Sequence[str] = (),
        rows: Mapping[str, KeptRows] | None = None,
    ) -> Self:
        """The rows that have a value in every column that is not optional: capped, and for pairs with a difference."""
        gaps = [np.isnan(each) for key, each in arrays.items() if key not in optional and np.isnan(each.sum())]
        rows, omitted = dict(rows or {}), 0
        if gaps:
            kept = ~np.logical_or.reduce(gaps)
            arrays, omitted = {key: each[kept] for key, each in arrays.items()}, int(len(kept) - kept.sum())
            rows = {key: each.of_units(kept) for key, each in rows.items()}
        columns = {
            key: Values(*cap_values(each, cap))
            if cap is not None and key in _CAPPED
            else Values(each, rows=rows.get(key))
            for key, each in arrays.items()
        }
        if old(VALUE) in columns:
            columns[DIFFERENCE] = Values(columns[VALUE].array - columns[old(VALUE)].array)
        return cls(name, {(): columns}, omitted)

    @classmethod
    def of_strata(cls, parts: Mapping[Label, "Sample"]) -> "Sample":
        """One group's samples in several strata, as one sample."""
        strata = {label: parts[label].strata[()] for label in in_label_order(parts)}
        return replace(next(iter(parts.values())), strata=strata, omitted=sum(each.omitted for each in parts.values()))

    def __contains__(self, name: str) -> bool:
        return name in next(iter(self.strata.values()))

    def __getitem__(self, name: str) -> Values:
        if name not in self._joined:
            self._joined[name] = joined([columns[name] for columns in self.strata.values()])
        return self._joined[name]

    @property
    def sizes(self) -> dict[Label, int]:
        """The number of rows in each stratum."""
        return {label: columns[VALUE].n for label, columns in self.strata.items()}

    @property
    def n(self) -> int:
        return sum(self.sizes.values())

    def mapped(self, change: Callable[[Mapping[str, Values]], Mapping[str, Values]]) -> "Sample":
        """The same group, with other columns that are made from each stratum's."""
        strata = {label: change(columns) for label, columns in self.strata.items()}
        return replace(self, strata=strata, history=self.history and self.history.mapped(change))


@dataclass(frozen=True)
class Groups:
    """One metric's samples in one segment."""

    #: Those that get a result. With pairs, each holds the baseline's columns too.
    samples: Mapping[Label, Sample]
    #: What separate groups are compared with.
    baseline: Sample | None = None
    #: If they are stated, by label.
    weights: Weights = "size"

    @property
    def everyone(self) -> list[Sample]:
        return [*filter(None, [self.baseline]), *self.samples.values()]

    def shares(self, sample: Sample) -> dict[Label, float]:
        """How much each stratum counts in this sample's result. One in which no group has a value is passed over."""
        if list(sample.strata) == [()]:
            return {(): 1.0}
        own = self.baseline is None and self.weights == "size"
        sizes: dict[Label, int] = {}
        for each in [sample] if own else self.everyone:
            for stratum, size in each.sizes.items():
                sizes[stratum] = sizes.get(stratum, 0) + size
        if not any(sizes.values()):
            raise TailboundError(f"The group {sample.name!r} has no value in any stratum.")
        shares = shares_of(
            self.weights, {stratum: sizes[stratum] for stratum in in_label_order(sizes) if sizes[stratum]}
        )
        for each in filter(None, [self.baseline, sample]):
            if lacking := [stratum for stratum in shares if not each.sizes.get(stratum)]:
                raise TailboundError(
                    f"The group {each.name!r} has no value in the stratum {label_text(lacking[0])!r}.",
                    Remedy("For a result about the strata that every group has", where=...),
                    Remedy("For fewer, larger strata", strata=...),
                )
        return shares

    def mapped(self, change: Callable[[Mapping[str, Values]], Mapping[str, Values]]) -> "Groups":
        samples = {label: sample.mapped(change) for label, sample in self.samples.items()}
        return replace(self, samples=samples, baseline=self.baseline and self.baseline.mapped(change))
