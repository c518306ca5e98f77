"""Caps that are a quantile of earlier data."""

from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ..assumptions import Capped
from ..core.errors import TailboundError
from ..tables.table import Table, as_table
from .design import Design
from .metrics import Metric
from .samples.history import pooled_table, read_history
from .samples.needs import VALUE, Needs, old

AnyMetric = TypeVar("AnyMetric", bound=Metric)


def with_its_cap(metric: AnyMetric, design: Design) -> AnyMetric:
    """The metric with a number for its cap, if that waits for a table of history to be read."""
    capped = getattr(metric, "tail", None)
    if not isinstance(capped, Capped) or capped.cap is not None:
        return metric
    refuse_own_history(capped, design.table)
    needs = metric.needs(design)
    column = replace(needs.columns[old(VALUE) if old(VALUE) in needs.columns else VALUE], nan_policy="omit")
    history = read_history(capped.history, pooled_table(design, needs), Needs(columns={VALUE: column}, held=True))
    return replace(metric, tail=capped.resolved(history[()][VALUE].array))  # type: ignore[call-arg]


def refuse_own_history(capped: Capped, table: Table) -> None:
    history = as_table(capped.history)
    # Only two different conditions can keep the rows of one source apart.
    are_apart = history.where and table.where and history.where != table.where
    if _identities(history) & _identities(table) and not are_apart:
        raise TailboundError("A cap from the data under test has no guarantee. Take the history from other units.")


def _identities(table: Table) -> set[Path | int]:
    return {Path(each).resolve() if isinstance(each, str | Path) else id(each) for each in table.sources}
