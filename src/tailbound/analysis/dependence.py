"""Refusing a group whose rows depend on each other, with the remedies that a table allows."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import Remedy
from ..guards.order.blocks import check_rows_or_blocks
from ..guards.order.trace import RowsDependent
from ..tables.table import Table
from .design import Design
from .lines import Line
from .metrics import Metric, Quantile

_SLOW_SPELLS = (
    " The machine had slow spells, which puts the other benchmarks of that run in doubt too. "
    "`bench` compares two programs in spite of those."
)


def check_rows(line: Line, unblocked: Line | None, subject: str, block: int | None, false_alarm: float) -> None:
    """`unblocked` has the rows as they were before they were put in blocks."""
    rows = None if unblocked is None or block is None else unblocked.order
    check_rows_or_blocks(line.order, rows, block or 1, subject, false_alarm)


@contextmanager
def with_table_remedies(metric: Metric, table: Table, design: Design) -> Iterator[None]:
    try:
        yield
    except RowsDependent as error:
        if design.of_benchmarks:
            error.problem += _SLOW_SPELLS
        error.remedies = tuple(_remedies(error, metric, table, design))
        raise


def _remedies(error: RowsDependent, metric: Metric, table: Table, design: Design) -> list[Remedy]:
    remedies = []
    if metric.in_pairs(design) and metric.narrowest == "absolute" and not error.looks_grouped:
        remedies.append(Remedy("If one drifting factor multiplies both of a pair, for their ratio", scale="relative"))
    if metric.allows_drift(design):
        # Under drift a quantile is answered only against a limit.
        limit = {"require_below": ...} if isinstance(metric, Quantile) and not metric.gate.is_set else {}
        purpose = "If they are in time order, for a result about the period observed"
        remedies.append(Remedy(purpose, drift=True, **limit))
    elif design.compares and design.split is None and not design.pair_on and not design.of_benchmarks:
        remedies.append(Remedy("If units were assigned to the groups at random", split=...))
    if not table.unit and not design.of_benchmarks:
        first, *_ = metric.pooling_remedies(...)
        purpose = first.purpose[0].lower() + first.purpose[1:]
        remedies.append(Remedy(f"If a column names the user, session or day, {purpose}", **first.options))
    if error.least_block is not None:
        purpose = "If the rows' memory is no longer than this table shows, for a result beyond the period"
        remedies.append(Remedy(purpose, block=error.least_block))
    if design.of_benchmarks:
        return remedies
    reordered = Remedy("If the rows were drawn independently and only sorted afterwards", independent=True)
    return [reordered, *remedies] if error.looks_grouped else [*remedies, reordered]
