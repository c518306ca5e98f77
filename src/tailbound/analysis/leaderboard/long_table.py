"""The scores in a table that has a row for each model and item."""

from collections.abc import Hashable, Sequence

import numpy as np

from ...core.arrays import Floats
from ...core.errors import Remedy, TailboundError
from ...core.text import counted
from ...tables.pairs import read_pairs
from ...tables.scan import Column
from ...tables.table import Table
from ..design import Policy
from ..labels import Label, in_label_order, label_text
from ..samples.item_keys import refuse_restarting_key
from ..samples.keys import KeyColumns
from ..samples.paired import whole_strata
from .sources import Lines


def read_long(
    table: Table,
    column: Column,
    by: Sequence[str],
    pair_on: tuple[str, ...],
    strata: Sequence[str],
    unmatched: Policy,
    keys: KeyColumns,
) -> Lines:
    """The items of one stratum after another, matched across the models."""
    name, takes_extreme = str(column.expression), column.per_unit in ("max", "min")
    columns = [column, *([Column(f"{_as_term(table, name)} is not null", "sum")] if takes_extreme else [])]
    found = read_pairs(
        table, columns, by=by, pair_on=pair_on, within=strata, strata=strata, unmatched=unmatched, **keys.options
    )
    report, size = found.report, sum(pairs.values[0].size for pairs in found.values())
    if table.unit != pair_on and table.layout is None and report.rows.total() > size:
        refuse_restarting_key(table, pair_on, (*strata, *by), name)
    groups = list(dict.fromkeys(group for pairs in found.values() for group in pairs.groups))
    kept, remarks = whole_strata({label: pairs.groups for label, pairs in found.items()}, unmatched)
    parts = {label: found[label] for label in in_label_order(kept)}
    values = np.concatenate([each.values[:, _places(groups, each.groups)] for each in parts.values()], axis=2)
    models: list[Hashable] = [label_text(group) for group in groups]
    models = models if len(set(models)) == len(models) else list(groups)
    if takes_extreme:
        _refuse_unequal_tries(str(column.per_unit), models, values[1][:, ~np.isnan(values[0]).any(axis=0)])
    if left_out := sum(pairs.unmatched for pairs in parts.values()):
        remarks.append(f"Left out, as not scored by every model: {counted(left_out, 'item')}.")
    if not table.unit and (rows := report.rows.total()) > size + left_out * (len(groups) - 1):
        key = " and ".join(map(repr, pair_on))
        remarks.append(f"A model's rows with the same {key} are one item; {counted(rows, 'row')} were read.")
    labels = [label for label, pairs in parts.items() for _ in range(pairs.values.shape[2])]
    hashes = [np.concatenate(each) for each in zip(*(pairs.keys for pairs in parts.values()), strict=True)]
    return Lines(models, values[0], labels, hashes, report, remarks)


def _as_term(table: Table, name: str) -> str:
    return '"' + table.resolve(name).replace('"', '""') + '"' if table.has_column(name) else f"({name})"


def _places(wanted: Sequence[Label], groups: Sequence[Label]) -> list[int]:
    places = {group: place for place, group in enumerate(groups)}
    return [places[group] for group in wanted]


def _refuse_unequal_tries(per_unit: str, models: Sequence[Hashable], tries: Floats) -> None:
    if (differs := (tries != tries[0]).any(axis=0)).any():
        own = tries[:, differs.argmax()]
        most, fewest = models[int(own.argmax())], models[int(own.argmin())]
        raise TailboundError(
            f"On one item {most!r} has {own.max():,.0f} tries and {fewest!r} has "
            f"{own.min():,.0f}, and the {per_unit} of more tries is not comparable with that of fewer.",
            Remedy("For the chance of a success in as many tries as all have", per_unit=f"pass@{tries.min():.0f}"),
            Remedy("For the average of each item's tries", per_unit="mean"),
        )
