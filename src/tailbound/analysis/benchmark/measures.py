"""What a benchmark measures, and which way is worse. A gate never guesses that."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ...core.errors import Remedy, TailboundError
from ...tables.layout import Layout
from ...tables.table import Table
from ..gates import Gate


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


def has_value(table: Table, column: str) -> str:
    """The condition that a row reports a measure, which may be an expression."""
    name = table.resolve(column)
    value = '"{}"'.format(name.replace('"', '""')) if table.has_column(column) else f"({name}\n)"
    return f"coalesce(not isnan({value}::double), false)"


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
