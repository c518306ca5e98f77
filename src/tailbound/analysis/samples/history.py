"""Earlier data, read in the same way as the data, to fit an assumption or a cap on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...core.errors import TailboundError
from ...guards.rows import Cell
from ...tables.table import Table, as_table
from ..design import Design
from ..labels import Label
from .collector import Collector
from .needs import Needs
from .sample import Sample, joined


def read_history(source: Any, like: Table, needs: Needs, by: Sequence[str] = ()) -> dict[Label, Sample]:
    """The history's groups. The assumption describes units or blocks, so it is pooled `like` the data."""
    history = as_table(source)
    history = history.replace(unit=history.unit or like.unit, block=history.block or like.block)
    try:
        collector = Collector(history, [replace(needs, with_places=False)], by)
        return {label: collector.sample(0, label, "the history") for label in collector.read()}
    except TailboundError as error:
        raise error.about("the history") from None


def pooled_table(design: Design, needs: Needs) -> Table:
    """The table with the units that the metric's values stand for, which for pairs may be the keys."""
    pools_keys = not design.table.unit and any(column.per_unit for column in needs.columns.values())
    return design.table.replace(unit=design.pair_on) if pools_keys else design.table


def with_history(
    design: Design, needs: Needs, segment: Sequence[str], cells: Mapping[Cell, Sample], notes: list[str]
) -> dict[Cell, Sample]:
    """Each cell with its namesake in the history, by the columns that that has; or, if it lacks one, all its rows."""
    names, history = (*segment, *design.by), as_table(needs.history)
    try:
        places = [place for place, name in enumerate(names) if history.has_column(name)]
    except TailboundError as error:
        raise error.about("the history") from None
    found = read_history(history, pooled_table(design, needs), needs, [names[place] for place in places])
    namesakes = {cell: tuple((*cell.segment, *cell.group)[place] for place in places) for cell in cells}
    has_all = found.keys() >= set(namesakes.values())
    if not has_all or len(places) < len(names):
        notes.append("The history does not have every group, so groups share a fit on its rows together.")
    if not has_all:
        first = next(iter(found.values()))
        columns = {name: joined([each[name] for each in found.values()]) for name in first.strata[()]}
        found = dict.fromkeys(namesakes.values(), replace(first, strata={(): columns}))
    return {cell: replace(sample, history=found[namesakes[cell]]) for cell, sample in cells.items()}
