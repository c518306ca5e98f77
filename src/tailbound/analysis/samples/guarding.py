"""Shows a design's rows to the guard, and gives its refusals the remedies that a table allows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...core.errors import Remedy
from ...guards.guard import Guard, Series
from ...guards.order.trace import OrderTrace, RowsDependent, rows_beyond
from ...guards.premises import Randomised
from ...guards.rows import Cell, Codes, KeyColumn, Keys, Rows, Setting
from ..design import Contrast, Design
from .keys import KeyColumns
from .needs import COVARIATE, DIFFERENCE, TRIALS, VALUE, Arrays, Needs
from .sample import Sample, SummarisedValues, Values

_SLOW_SPELLS = (
    " The machine had slow spells, which puts the other benchmarks of that run in doubt too. "
    "`bench` compares two programs in spite of those."
)


def guard_for(design: Design, needs: Mapping[str, Needs]) -> Guard:
    """The guard of these metrics, by their names."""
    by_subject = {repr(name): each for name, each in needs.items()}
    return Guard(
        Setting(
            premise=design.premise,
            compares=design.contrast is Contrast.GROUPS,
            shares=None if design.split is None else design.split.shares,
            pooled=bool(design.table.unit),
            block=design.table.block,
            remedies=lambda subject, column: by_subject[subject].pooling(column),
        )
    )


def key_columns(guard: Guard, design: Design, needs: Mapping[str, Needs], segment: Sequence[str] = ()) -> KeyColumns:
    """The columns that are worth reading for the guard."""
    measured = [column.expression for each in needs.values() for column in each.columns.values()]
    used = [*design.by, *segment, *design.strata, *measured]
    if not guard.wants_keys:
        return KeyColumns()
    table = design.table
    keys = KeyColumns.of(table, used, design.pair_on, design.ignore)
    # One item may be in several strata, as a question is in several languages.
    if design.strata and len(design.pair_on) == 1 and not table.unit and table.layout is None:
        key = table.resolve(design.pair_on[0])
        return keys if key in design.ignore else replace(keys, identifiers=(*keys.identifiers, KeyColumn(key)))
    return keys.with_clocks(table) if guard.wants_clocks else keys


def rows_of(
    design: Design,
    needs: Mapping[str, Needs],
    arrays: Sequence[Arrays],
    keys: Mapping[KeyColumn, Keys],
    cells: Sequence[Cell] = (Cell(),),
    codes: Codes | None = None,
) -> Rows:
    """A batch as the guard sees it. `arrays` are each metric's columns."""
    values, covariates, trials = {}, {}, {}
    for (name, each), columns in zip(needs.items(), arrays, strict=True):
        values[repr(name)] = each.decisive(columns)
        if COVARIATE in columns and (covariate := str(each.columns[COVARIATE].expression)) not in design.ignore:
            # It must be balanced in the rows that count, and the arm may decide which of them have a value.
            if each.columns[VALUE].nan_policy == "omit":
                kept = np.where(np.isnan(columns[VALUE]), np.nan, columns[COVARIATE])
                covariates[f"{covariate!r}, where {name!r} has a value,"] = kept
            else:
                covariates[repr(covariate)] = columns[COVARIATE]
        if TRIALS in columns:
            trials[repr(name)] = columns[TRIALS]
    return Rows(values, keys, cells, codes, covariates, trials)


def series_of(
    design: Design, name: str, needs: Needs, cell: Cell, sample: Sample, traces: Sequence[OrderTrace]
) -> Iterator[Series]:
    """The traces of one sample, with what a refusal says of them."""
    group = f" in the group {sample.name!r}" if cell.group else ""
    subject = f"{name!r}{group}{cell.where and ', in ' + cell.where}"
    if design.contrast is Contrast.PAIRS:
        subject = f"the change in {subject}"
    unblocked = [] if sample.unblocked is None else traces_of(needs, sample.unblocked())
    explained = partial(with_remedies, design=design, needs=needs, in_pairs=DIFFERENCE in sample)
    for place, trace in enumerate(traces):
        yield Series(subject, trace, unblocked[place] if place < len(unblocked) else None, explained)


def traces_of(needs: Needs, sample: Sample) -> list[OrderTrace]:
    """What the order of one sample is judged on."""
    columns = sample.strata[()]
    if not needs.examined:
        return []
    first, *others = needs.examined
    if first == VALUE and needs.per is None:
        decisive = columns[DIFFERENCE if DIFFERENCE in columns else VALUE]
    else:
        decisive = Values(needs.decisive({name: each.array for name, each in columns.items()}))
    traces = [decisive.order, *(columns[name].order for name in others)]
    # Slow spells can bunch the rows beyond a high quantile, and leave the rest in no order.
    if needs.q is not None and not isinstance(decisive, SummarisedValues) and not decisive.order.is_sorted:
        estimate = np.quantile(decisive.array, needs.q, method="inverted_cdf")
        traces.append(OrderTrace.of(rows_beyond(decisive.array, estimate)))
    return traces


def with_remedies(error: RowsDependent, design: Design, needs: Needs, in_pairs: bool) -> RowsDependent:
    remedies = []
    if in_pairs and needs.per is None and not error.looks_grouped:
        remedies.append(Remedy("If one drifting factor multiplies both of a pair, for their ratio", scale="relative"))
    if needs.drift is not None and not design.strata:
        purpose = "If they are in time order, for a result about the period observed"
        remedies.append(Remedy(purpose, drift=True, **needs.drift))
    elif design.contrast is Contrast.GROUPS and design.split is None and not design.of_benchmarks:
        remedies.append(Remedy("If each row was assigned to its group at random", split=...))
    if not design.table.unit and not design.of_benchmarks:
        first, *_ = needs.pooling(...)
        purpose = first.purpose[0].lower() + first.purpose[1:]
        remedies.append(Remedy(f"If a column names the user, session or day, {purpose}", **first.options))
    if error.least_block is not None and not (design.strata or design.split):
        purpose = "If the autocorrelation dies out within this table, for a result beyond the period"
        remedies.append(Remedy(purpose, block=error.least_block))
    if design.of_benchmarks:
        error.problem += _SLOW_SPELLS
    elif isinstance(design.premise, Randomised):
        error.problem += " The arms come in long runs, as in a switchback, so the split does not cancel that."
        remedies.append(Remedy("If each row got its own arm, and the table was sorted afterwards", independent=True))
    else:
        reordered = Remedy("If the rows were drawn independently and only sorted afterwards", independent=True)
        remedies.insert(0 if error.looks_grouped else len(remedies), reordered)
    error.remedies = tuple(remedies)
    return error
