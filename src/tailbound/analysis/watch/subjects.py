"""What `watch` can follow. Each subject names its columns, makes its monitor, and words the results."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from ...assumptions import Tail
from ...core.arrays import Floats, NanPolicy
from ...core.checks import Side
from ...core.errors import Remedy, TailboundError
from ...guards.order.trace import RowsDependent
from ...inference.comparison.live.experiment import ExperimentMonitor
from ...inference.interval import Interval
from ...inference.sequential.monitor import Monitor
from ...inference.sequential.quantile_monitor import QuantileMonitor
from ...inference.sequential.sequence import MeanSequence, mean_sequence
from ...inference.summaries.summary import Summary
from ...tables.scan import Batch, Column
from ...tables.table import Table, as_table
from ..gates import Gate
from ..layouts import refuse_pooling
from ..metrics import Fitted
from ..samples.history import read_history
from ..samples.needs import VALUE, Needs
from .order_guard import Order

AnyMonitor = Monitor | QuantileMonitor | ExperimentMonitor


@dataclass(frozen=True, kw_only=True)
class Subject:
    """Rows travel as a two-dimensional array with a line for each: the value, and in an experiment the arm's place."""

    #: None stands for the only column of numbers.
    column: str | None = None
    delta: float = 0.05
    side: Side = "two-sided"
    nan_policy: NanPolicy = "raise"

    kind: ClassVar[type[AnyMonitor]]

    @property
    def order(self) -> Order:
        return Order.INDEPENDENT

    @property
    def by(self) -> tuple[str, ...]:
        return ()

    @property
    def columns(self) -> list[Column]:
        return [Column(self.column, nan_policy=self.nan_policy)]

    def name(self, column_names: Sequence[str]) -> str:
        return column_names[0]

    @property
    def stated_name(self) -> str | None:
        """The name, if it is known without reading."""
        names = [column.expression for column in self.columns if column.expression is not None]
        return self.name(names) if names else None

    def for_gate(self, gate: Gate) -> tuple[Self, Gate]:
        """What to watch in order to decide this gate, and the gate to put on that."""
        gate.refuse_relative()
        return self, gate

    def rows(self, batch: Batch) -> Iterator[Floats]:
        """The batch's rows. Those before a bad one come first, and then the error."""
        yield batch.values.T

    def new_monitor(self, table: Table, saved: Any = None) -> Any:
        """An empty monitor. One that was `saved` lends it an assumption that would otherwise be fitted again."""
        raise NotImplementedError

    def settings(self, monitor: Any) -> dict[str, Any]:
        """What may not change on resuming, since a change after a look at the interval would void it."""
        return {"delta": monitor.delta, "side": monitor.side}

    def update(self, monitor: Any, rows: Floats) -> None:
        monitor.update(rows[:, 0])

    def results(self, monitor: Any, table: Table) -> dict[str, Interval]:
        """By the label of the variant, which is empty where there are no groups."""
        return {"": replace(monitor.interval, row="block" if table.block else "row")}

    @property
    def draws_its_path(self) -> bool:
        """Whether a plot shows the limits after every row, by `path`, and not only the last."""
        return False

    def path(self, values: Floats, last: Any) -> Any:
        raise NotImplementedError

    def on_resuming(self, monitor: Any) -> list[str]:
        """What to tell someone who resumes."""
        return []

    def remarks(self) -> list[str]:
        """What to say with the result."""
        return []

    def with_remedies(self, error: RowsDependent) -> RowsDependent:
        """Unlike a fixed-n method, a sequence cannot take rows that were sorted afterwards, so that is no remedy."""
        if error.looks_grouped:
            error.problem += " A live interval needs the order of arrival; one at a fixed number of rows does not."
        purpose = "If the rows' memory is no longer than these show"
        blocks = [] if error.least_block is None else [Remedy(purpose, block=error.least_block)]
        error.remedies = (*([] if error.looks_grouped else self._remedies_for_drift()), *blocks)
        return error

    def _remedies_for_drift(self) -> list[Remedy]:
        return []


@dataclass(frozen=True, kw_only=True)
class WatchedQuantile(Subject):
    q: float

    kind = QuantileMonitor

    @property
    def columns(self) -> list[Column]:
        return [Column(self.column, nan_policy=self.nan_policy, per_block="one")]

    def new_monitor(self, table: Table, saved: Any = None) -> QuantileMonitor:
        return QuantileMonitor(self.q, self.delta, side=self.side)

    def settings(self, monitor: Any) -> dict[str, Any]:
        return {"q": monitor.q, **super().settings(monitor)}

    def _remedies_for_drift(self) -> list[Remedy]:
        purpose = "In place of the quantile, for the share of rows beyond a limit over the period observed"
        return [Remedy(purpose, column=f"{self.column or 'COLUMN'} > LIMIT", low=0, high=1, drift=True)]


@dataclass(frozen=True, kw_only=True)
class Assuming(Subject):
    """A subject that rests on an assumption."""

    tail: Tail | Fitted
    horizon: int | None = None

    @property
    def columns(self) -> list[Column]:
        return [Column(self.column, nan_policy=self.nan_policy, support=self.tail.support)]

    def settings(self, monitor: Any) -> dict[str, Any]:
        return {"tail": monitor.tail, **super().settings(monitor), "horizon": monitor.horizon}

    def on_resuming(self, monitor: Any) -> list[str]:
        return [] if isinstance(self.tail, Tail) else ["It keeps the estimated assumption that it has."]

    def _assumption(self, table: Table, saved: Any) -> Tail:
        if isinstance(self.tail, Tail) and not self.tail.is_open:
            return self._implied_by(self.tail)
        # A new fit would differ if the history or the method of fitting had changed.
        if saved is not None and saved.tail.estimated:
            return saved.tail.within(*self._support)
        if isinstance(self.tail, Tail) or self.tail.history is None:
            raise TailboundError(
                "A stream needs a stated assumption, or one that was estimated before its first row.",
                Remedy("If the values have a known range", low=..., high=...),
                Remedy("To say how rare large values are", tail=...),
                Remedy("To estimate it from earlier data", tail_from=...),
            )
        refuse_pooling(as_table(self.tail.history), ())
        summary = self._summary_of(self.tail.history, table)
        low, high = (end if math.isfinite(end) else None for end in self._support)
        try:
            return Fitted(low=low, high=high).tail_for(summary)
        except TailboundError as error:
            raise error.about("the history") from None

    def _summary_of(self, history: Any, table: Table) -> Summary:
        """What the monitor would have been given from the history."""
        return read_history(history, table, Needs(columns={VALUE: self.columns[0]}))[()][VALUE].summary

    def _implied_by(self, tail: Tail) -> Tail:
        """The assumption on what the monitor is given, from that on a column."""
        return tail

    @property
    def _support(self) -> tuple[float, float]:
        """The floor and ceiling of what the monitor is given."""
        return self.tail.support


@dataclass(frozen=True, kw_only=True)
class WatchedMean(Assuming):
    drift: bool = False

    kind = Monitor

    @property
    def order(self) -> Order:
        return Order.DRIFTING if self.drift else Order.INDEPENDENT

    def new_monitor(self, table: Table, saved: Any = None) -> Monitor:
        tail = self._assumption(table, saved)
        return Monitor(tail, self.delta, side=self.side, horizon=self.horizon, drift=self.drift)

    def settings(self, monitor: Any) -> dict[str, Any]:
        return {**super().settings(monitor), "drift": monitor.drift, "population": monitor.population}

    @property
    def draws_its_path(self) -> bool:
        return not self.drift and self.horizon is None

    def path(self, values: Floats, last: Any) -> MeanSequence:
        return mean_sequence(values, last.tail, self.delta, side=self.side)

    def _remedies_for_drift(self) -> list[Remedy]:
        return [Remedy("If they are in time order, for a result about the period observed", drift=True)]
