"""What the metrics share in declaring their columns."""

from typing import NoReturn

from ...core import checks
from ...core.errors import Remedy, TailboundError
from ...tables.batch import tries_of
from ..design import Design
from .base import Metric


def require_column(name: str, column: object) -> None:
    if not isinstance(column, str):
        checks.refuse(name, column, "a column's name, or an expression")


def cannot(metric: Metric, what: str, *remedies: Remedy) -> NoReturn:
    kind = type(metric).__name__.lower()
    raise TailboundError(f"A {kind}, as {metric.name!r} is, cannot {what}; a plain mean can.", *remedies)


def refuse_strata(metric: Metric, design: Design) -> None:
    if design.strata:
        cannot(
            metric,
            "be averaged over strata",
            Remedy("To analyse one stratum or phase", where=...),
            Remedy("For a result in each", segment=list(design.strata), overall=False),
        )


def pooling(metric: Metric, design: Design, default: str | None = None) -> str | None:
    """How a unit's rows become one value, or None if there are no units."""
    table = design.table
    if metric.per_unit is not None and not table.unit and not design.pair_on:
        raise TailboundError("Rows are to be pooled by unit, but no unit is named.", Remedy("To name it", unit=...))
    if table.unit and metric.per_unit is None and default is None:
        raise TailboundError(
            f"Say how to make one value of {metric.name!r} for each {design.unit_text}.",
            Remedy("For a total, such as revenue per user", per_unit="sum"),
            Remedy("For an average, with each unit counting the same", per_unit="mean"),
        )
    return metric.per_unit or (default if table.unit else None)


def one_value_of_each(metric: Metric, design: Design, default: str | None = None) -> str | None:
    """`pooling`, for a metric that has no use for a unit's own rows."""
    if (per_unit := pooling(metric, design, default)) == "all":
        raise TailboundError(
            "Only a quantile can count all of a unit's rows. A mean over rows is a ratio of two totals per unit.",
            Remedy("For the mean over units, each counting the same", per_unit="mean"),
            Remedy("For the mean over rows, with a column of ones as the denominator, use a ratio"),
        )
    return "mean" if per_unit == "one" else per_unit


def pooled_text(name: str, per_unit: str | None, design: Design) -> str:
    """One pooled value of a column, in words."""
    if per_unit is None:
        return name
    if tries_of(per_unit):
        return f"{per_unit} of {name} per {design.unit_text}"
    pooled = {"min": "least", "max": "greatest"}.get(per_unit, f"{per_unit} of")
    return f"the {pooled} {name} per {design.unit_text}"


def mean_text(name: str, per_unit: str | None, design: Design) -> str:
    """The mean of a column's pooled values, in words."""
    if per_unit == "mean":
        return f"the mean of {name} (each {design.unit_text} counting the same)"
    return f"the {per_unit} of {name}" if tries_of(per_unit) else f"the mean of {pooled_text(name, per_unit, design)}"
