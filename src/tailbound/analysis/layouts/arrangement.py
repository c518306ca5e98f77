"""A table, its metrics and its groups, ready for analysis."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from ...core.errors import Remedy
from ...tables.table import Table
from ..entries import Entry, Gap
from ..metrics import Metric
from ..readout import Readout
from ..weights import Weights


@dataclass(frozen=True, kw_only=True)
class Grouping:
    """The arguments of `analyze` that say which rows are set side by side."""

    by: tuple[str, ...]
    baseline: Any = None
    pair_on: tuple[str, ...] = ()
    segment: tuple[str, ...] = ()
    overall: bool = True
    #: None leaves them to the layout.
    strata: tuple[str, ...] | None = None
    weights: Weights = "size"
    #: Whether the rows may depend on the past.
    drift: bool = False
    #: The columns that are left out of the checks on the rows.
    ignore: tuple[str, ...] = ()
    #: Whether the machine and the process were alike in the recordings that are compared.
    steady: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.segment, *self.by)

    def resolved(self, table: Table) -> Self:
        by, pair_on, segment = (tuple(map(table.resolve, names)) for names in (self.by, self.pair_on, self.segment))
        return replace(self, by=by, pair_on=pair_on, segment=segment)

    def keeping_apart(self, columns: Iterable[str]) -> Self:
        """With no result that pools rows which differ in these columns."""
        columns = list(dict.fromkeys(columns))
        new = tuple(name for name in columns if name not in self.names)
        by, segment = (self.by + new, self.segment) if self.baseline is None else (self.by, self.segment + new)
        return replace(self, by=by, segment=segment, overall=self.overall and not set(segment) & set(columns))


@dataclass
class Arrangement:
    table: Table
    metrics: dict[str, Metric]
    grouping: Grouping
    remarks: list[str] = field(default_factory=list)
    suggestions: list[tuple[str, Remedy]] = field(default_factory=list)
    of_benchmarks: ClassVar[bool] = False

    def finished(self, found: list[Entry | Gap]) -> list[Entry | Gap]:
        """The results as the layout has them judged. It may add to the remarks."""
        return found

    def concluded(self, readout: Readout) -> Readout:
        """The readout as the layout has it shown. It may refuse its gates."""
        return readout
