"""What a benchmark measures, and which way is worse. A gate never guesses that."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from ...core.checks import LARGEST
from ...core.errors import Remedy, TailboundError
from ...inference.comparison.shift.factor import change_from
from ...inference.comparison.two_sample import Comparison, RelativeChange
from ...inference.interval import Interval
from ...tables.formats.tools import go
from ...tables.layout import Layout
from ...tables.table import Table
from ..gates import Gate

_IN_PERCENT = Remedy("Give it in percent")


class Measure(NamedTuple):
    #: "s" for a time; otherwise what to print after a value, if anything.
    unit: str = ""
    better: Literal["higher", "lower"] | None = None


def measure_of(column: str, layouts: Sequence[Layout], *, is_rate: bool = False) -> Measure:
    """`is_rate` is what the benchmark's own rows say of the tool's score. `column` may be an expression."""
    if any(column in layout.times for layout in layouts):
        return Measure("ops/s", "higher") if is_rate else Measure("s", "lower")
    is_own = any(column in layout.measures for layout in layouts)
    higher, lower = any(column in each.rates for each in layouts), any(column in each.costs for each in layouts)
    unit = column if is_own and "/" in column else ""
    return Measure(unit, None if higher == lower else "higher" if higher else "lower")


def measure_of_all(measures: Iterable[Measure]) -> Measure:
    """For a geometric mean. Only JMH mixes throughputs with times, and then all count as times."""
    first, *others = set(measures)
    return Measure("s", "lower") if others else first


def as_sql(table: Table, column: str) -> str:
    """A measure's name or expression, as a number in a condition."""
    name = table.resolve(column)
    return ('"{}"'.format(name.replace('"', '""')) if table.has_column(column) else f"({name}\n)") + "::double"


def has_value(table: Table, column: str) -> str:
    """The condition that a row reports a measure."""
    return f"coalesce(not isnan({as_sql(table, column)}), false)"


def check_reported(table: Table, columns: Iterable[str]) -> None:
    """Refuses a measure of Go's that is not a column. It would be read as one column divided by another."""
    if table.layout is None or table.layout.tool != go.TOOL:
        return
    for column in columns:
        if column in ("ns/op", "sec/op"):
            raise TailboundError(f"Go's {column!r} is read as 'seconds'.", Remedy("For the time", column="seconds"))
        if column in ("B/op", "allocs/op"):
            lacking = (part for part in table.parts() if part.layout and column not in part.layout.measures)
            if part := next(lacking, None):
                raise TailboundError(f"{part.name} does not report {column!r}.", Remedy("Run go test with -benchmem"))


def from_zero(result: Interval) -> Interval:
    """For the quantiles of a baseline of zeros. Finite limits put its quantile at 0, so the difference is the other."""
    if not (isinstance(result, Comparison) and 0 <= result.low <= result.high < math.inf):
        return result
    estimate, low, high = (change_from(0, each) for each in (result.estimate, result.low, result.high))
    return replace(result, relative=RelativeChange(estimate, min(low, LARGEST), high))


def check_units(gate: Gate, measure: Measure, name: str) -> None:
    """A bare 0.05 on a change is nearly always meant as 5%, and would let anything under 50 ms pass."""
    for each in gate.requirements:
        option = f"require_{each.direction}"
        if each.is_time and measure.unit != "s":
            raise TailboundError(f"The limit {each.text} is a time, and {name!r} is not always one.", _IN_PERCENT)
        is_bare = gate.compares and not (each.relative or each.is_time) and each.limit != 0
        if is_bare and (measure.unit == "s" or abs(each.limit) < 1):
            percent = f"{each.limit * (100 if abs(each.limit) < 1 else 1):g}%"
            remedies = [Remedy("For a relative change", **{option: percent})]
            if measure.unit == "s":
                remedies.append(Remedy("For a difference in seconds", **{option: f"{each.text}s"}))
            raise TailboundError(f"The limit {each.text} on {name!r} has no unit.", *remedies)


def in_seconds(gate: Gate) -> dict[str, Any]:
    """The gate's limits that are times, as a metric's options with no unit."""
    return {f"require_{each.direction}": each.limit for each in gate.requirements if each.is_time}


def gate_on_worsening(gate: Gate, measure: Measure, name: str) -> Gate:
    """A lone cap on a change asks how much worse it may get. With a plus sign, it says that a rise is worse."""
    if [requirement.direction for requirement in gate.requirements] != ["below"] or measure.better == "lower":
        return gate
    if measure.better == "higher":
        return gate.where_more_is_better()
    (cap,) = gate.requirements
    if cap.text.startswith("+"):
        return gate
    size = cap.text.removeprefix("-")
    # No value can fall by more than all of it, so that floor only says that the cap is meant as written.
    rise = {"require_below": f"+{size}"} if cap.limit >= 0 else {"require_below": cap.text, "require_above": "-101%"}
    raise TailboundError(
        f"The tool does not say whether more or less of {name!r} is worse.",
        Remedy("If more is worse, in place of that limit", **rise),
        Remedy("If less is worse, in place of that limit", require_above=f"-{size}" if cap.limit > 0 else size),
    )
