"""What every metric declares and answers, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import Any, Literal, NamedTuple, NoReturn

from ...assumptions import Tail, require_tail
from ...core import checks
from ...core.arrays import Floats, NanPolicy
from ...core.errors import Remedy, TailboundError
from ...inference.comparison.two_sample import SCALES, Comparison, Scale
from ...inference.interval import Interval
from ...inference.summaries.summary import Summary
from ...tables.scan import Column
from ...tables.table import Table
from ..design import Design
from ..gates import Gate, Limit
from ..gathering import Need
from ..lines import Line
from .fitted import Fitted

PerUnit = Literal["sum", "mean", "min", "max", "one"]
PER_UNIT: tuple[PerUnit, ...] = ("sum", "mean", "min", "max", "one")
Assumed = Tail | Fitted


class Evidence(NamedTuple):
    """An assumption beside the values that it describes."""

    subject: str
    summary: Summary
    tail: Tail


@dataclass
class Group:
    """One metric's rows in one group, with a line for each column that it needs."""

    name: str
    lines: list[Line]
    #: The same lines from the history, if the metric has one.
    history: list[Line] | None = None
    evidence: dict[str, Evidence] = field(default_factory=dict)

    def tail(self, assumed: Assumed, line: int, subject: str) -> Tail:
        """The assumption on one line, as stated or else fitted."""
        if subject not in self.evidence:
            try:
                tail = (
                    assumed.tail_for(self.fitted_on(assumed)[line].summary) if isinstance(assumed, Fitted) else assumed
                )
            except TailboundError as error:
                raise error.about(f"the history of {subject}") if self.history else error from None
            self.evidence[subject] = Evidence(subject, self.lines[line].summary, tail)
        return self.evidence[subject].tail

    def derived(self, values_of: Callable[[list[Line]], Floats]) -> "Group":
        """The same group with one line, which is made from its lines."""
        history = None if self.history is None else [Line(values_of(self.history))]
        return Group(self.name, [Line(values_of(self.lines))], history, self.evidence)

    def fitted_on(self, fitted: Fitted) -> list[Line]:
        return self.lines if fitted.history is None or self.history is None else self.history


@dataclass(frozen=True, kw_only=True, eq=False)
class Metric(ABC):
    """The options that all metrics share are described under `Mean`."""

    per_unit: PerUnit | None = None
    nan_policy: NanPolicy = "raise"
    scale: Scale | None = None
    require_below: Limit = None
    require_above: Limit = None
    delta_share: float | None = None

    def __post_init__(self) -> None:
        if self.per_unit is not None:
            checks.one_of("per_unit", self.per_unit, PER_UNIT)
        if self.scale is not None:
            checks.one_of("scale", self.scale, SCALES)
        if self.delta_share is not None and not 0 < checks.number("delta_share", self.delta_share) <= 1:
            checks.refuse("delta_share", self.delta_share, "a fraction of delta, above 0 and at most 1")
        checks.one_of("nan_policy", self.nan_policy, ("raise", "omit"))
        _ = self.gate

    @cached_property
    def gate(self) -> Gate:
        return Gate.of(self.require_below, self.require_above)

    @property
    def narrowest(self) -> Scale:
        """The scale that was asked for, or else that of the gate."""
        return self.scale or ("relative" if self.gate.is_relative else "absolute")

    @property
    def assumptions(self) -> Sequence[Assumed]:
        return ()

    @property
    def history(self) -> Any:
        fitted = (each.history for each in self.assumptions if isinstance(each, Fitted))
        first, *others = [history for history in fitted if history is not None] or [None]
        if any(each is not first and not (isinstance(each, str | PathLike) and each == first) for each in others):
            raise TailboundError(f"The assumptions of {self.name!r} have two histories. Give them the same one.")
        return first

    @property
    @abstractmethod
    def name(self) -> str:
        """What to call it, if the user does not."""

    def compares(self, design: Design) -> bool:
        return design.compares

    def in_pairs(self, design: Design) -> bool:
        return bool(design.pair_on)

    def refuse_relative(self) -> None:
        """For a design in which it is compared with nothing."""
        self.gate.refuse_relative()
        if self.scale == "relative":
            raise TailboundError("A relative change needs a baseline.", Remedy("To compare groups", baseline=...))

    def gate_under(self, design: Design) -> Gate:
        """The gate, in terms of the result that the design gives."""
        return self.gate._replace(compares=self.compares(design))

    @abstractmethod
    def need(self, table: Table, design: Design) -> Need:
        """The columns to read. A design that the metric cannot serve is refused here, before any reading."""

    @abstractmethod
    def quantity(self, table: Table, design: Design) -> str:
        """What a result is about, in the user's words."""

    def pooling_remedies(self, unit: Any) -> list[Remedy]:
        """The ways to take a unit's rows together, each with the question that it answers."""
        return [
            Remedy("For the mean over units, each counting the same", unit=unit, per_unit="mean"),
            Remedy("For a total per unit, such as revenue per user", unit=unit, per_unit="sum"),
        ]

    def allows_drift(self, design: Design) -> bool:
        """Whether `drift` would be an answer to rows that depend on each other."""
        return not design.compares

    def decisive(self, columns: Sequence[Floats]) -> Floats:
        """The values whose independence the result rests on, from the columns that it needs."""
        return columns[0]

    def decisive_lines(self, group: Group) -> list[Line]:
        """The same, from a group's lines; and any others whose order must be checked."""
        return group.lines

    @abstractmethod
    def of_group(self, group: Group, delta: float, design: Design) -> Interval: ...

    @abstractmethod
    def between(self, a: Group, b: Group, delta: float, design: Design) -> Comparison: ...

    def between_pairs(self, a: Group, b: Group, delta: float, design: Design) -> Comparison:
        """For groups whose rows belong together, place by place."""
        self._cannot("be compared in pairs")

    def between_drifting(
        self, groups: Mapping[str, Group], baseline: str, shares: Mapping[str, float], delta: float, design: Design
    ) -> dict[str, Comparison]:
        """Each other group against the baseline, all at once, from rows in time order."""
        self._cannot("be compared under drift")

    def _cannot(self, what: str) -> NoReturn:
        raise TailboundError(f"A {type(self).__name__.lower()}, as {self.name!r} is, cannot {what}; a plain mean can.")

    def _column(
        self, expression: str, table: Table, design: Design, assumed: Assumed | None = None, **options: Any
    ) -> Column:
        per_unit = self._pooling(table, design)
        if assumed is not None:
            options["support"] = assumed.support
        return Column(expression, **{"per_unit": per_unit, "nan_policy": self.nan_policy, **options})

    def _pooling(self, table: Table, design: Design, default: PerUnit | None = None) -> PerUnit | None:
        if self.per_unit is not None and not table.unit and not design.pair_on:
            raise TailboundError("Rows are to be pooled by unit, but no unit is named.", Remedy("To name it", unit=...))
        if table.unit and self.per_unit is None and default is None:
            raise TailboundError(
                f"Say how to make one value of {self.name!r} for each {unit_text(table, design)}.",
                Remedy("For a total, such as revenue per user", per_unit="sum"),
                Remedy("For an average, with each unit counting the same", per_unit="mean"),
            )
        return self.per_unit or (default if table.unit else None)

    def _value(self, expression: str, table: Table, design: Design) -> str:
        """One value of a column, in words."""
        return self._pooled(repr(table.resolve(expression)), table, design)

    def _pooled(self, name: str, table: Table, design: Design) -> str:
        if (per_unit := self._pooling(table, design)) is None:
            return name
        unit = unit_text(table, design)
        pooled = {"min": "least", "max": "greatest"}.get(per_unit, f"{per_unit} of")
        return f"{name} in one random row per {unit}" if per_unit == "one" else f"the {pooled} {name} per {unit}"


def unit_text(table: Table, design: Design) -> str:
    return " and ".join(repr(table.resolve(name)) for name in table.unit or design.pair_on)


def require_assumed(assumed: object, name: str) -> Assumed:
    return assumed if isinstance(assumed, Fitted) else require_tail(assumed, name)


def require_column(name: str, column: object) -> None:
    if not isinstance(column, str):
        checks.refuse(name, column, "a column's name, or an expression")
