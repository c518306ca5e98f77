"""Every model's score on every item, from a wide table, a long one, or a source for each model."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Floats, NanPolicy
from ...core.errors import AssumptionViolated, Remedy, TailboundError
from ...core.text import counted
from ...guards.rows import KeyColumn, Keys
from ...learning.scores import Scores, check_model_count
from ...tables.batch import tries_of
from ...tables.scan import Column, Report, Scan
from ...tables.shared_units import Apart
from ...tables.table import GROUP, Table
from ..design import Policy
from ..labels import Label, in_label_order, label_text
from ..samples.collector import MOST_HELD
from ..samples.item_keys import refuse_restarting_key, refuse_samples_as_items
from ..samples.keys import KeyColumns
from ..samples.remarks import reading_remarks
from ..weights import Weights, by_label, check_weights
from .long_table import read_long
from .sources import Lines, with_a_model_for_each_source

# Whole numbers with more distinct values than this, under an identifier's name, are not taken for scores.
_MOST_GRADES = 11


class Items(NamedTuple):
    """The scores, and what the guard and the reader of a result need to know of their table."""

    scores: Scores
    #: With the units that one item stands for. None for an array.
    table: Table | None
    #: For each candidate for clusters, the hash of each item's value.
    keys: dict[KeyColumn, Keys]
    remarks: Sequence[str] = ()
    notes: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class ScoreReader:
    """How to find the scores in a table."""

    columns: tuple[str, ...]
    by: tuple[str, ...]
    pair_on: tuple[str, ...]
    #: None leaves them to a tool's layout.
    strata: tuple[str, ...] | None
    weights: Weights
    per_unit: str | None
    nan_policy: NanPolicy
    unmatched: Policy
    support: tuple[float, float]
    independent: bool
    ignore: tuple[str, ...]
    most_models: int
    #: What a tool's layout adds: whether the scores lie between 0 and 1 by definition, and its remarks.
    is_share: bool = False
    remarks: tuple[str, ...] = ()

    def read(self, table: Table) -> Items:
        check_weights(self.weights, has_strata=bool(self.strata))
        # Blocks are made last, since their length is checked against the rows that they pool.
        block, table = table.block, table.replace(block=None)
        if not table.unit and not self.independent:
            refuse_samples_as_items(self.pair_on)
        if self.by or table.groups:
            items = self._long(table, self.by or (GROUP,))
        elif self.pair_on and len(self.columns) < 2 and (split := with_a_model_for_each_source(table)) is not None:
            items = self._long(split, (GROUP,))
        else:
            items = self._wide(table)
        items = items._replace(notes=[*table.notes, *items.notes])
        if block is None:
            return items
        blocked = table.replace(block=block)
        remarks = reading_remarks(blocked.replace(unit=None), Report(rows_in_no_block=items.scores.n % block))
        return items._replace(scores=items.scores.in_blocks(block), table=blocked, remarks=[*items.remarks, *remarks])

    def _wide(self, table: Table) -> Items:
        strata = tuple(map(table.resolve, self.strata or ()))
        names, notes = list(self.columns) or table.numeric_columns((*self.pair_on, *strata, *self.ignore)), table.notes
        check_model_count(len(names), self.most_models)
        if len(names) < 2:
            raise self._too_few(table, f"{counted(len(names), 'column')} of scores")
        self._check_pooling(table)
        apart, table = Apart(strata=strata if table.unit else ()), table.replace(unit=table.unit or self.pair_on)
        doubtful = set() if self.columns else set(names).intersection(table.identifier_columns())
        columns = [self._column(name, bool(table.unit), is_doubtful=name in doubtful) for name in names]
        if self.columns and len(set(map(table.resolve, names))) < len(names):
            raise TailboundError("Each column is a model, but one is named twice. Name it once.")
        keys = self._keys(table, [*names, *strata])
        scan = Scan(table, columns, by=strata, apart=apart, complete_rows=True, **keys.options)
        try:
            lines = _held(scan, list(names))
        except AssumptionViolated as error:
            if not self.columns:
                error.remedies += (Remedy("If that column is not a model, to name those that are", column=...),)
            raise
        if table.unit == self.pair_on and scan.report.rows.total() > lines.values.shape[1]:
            refuse_restarting_key(table, self.pair_on, strata, names[0])
        for name in sorted(doubtful):
            _refuse_numbered_items(name, lines.values[names.index(name)])
        return self._items(table, lines, keys, None)._replace(notes=[*notes, *lines.report.notes])

    def _check_pooling(self, table: Table) -> None:
        if self.per_unit not in (None, "mean", "one") and not (table.unit or self.pair_on):
            raise TailboundError(
                f"{self.per_unit} pools the rows of an item, but no column names the items.",
                Remedy("To name it", pair_on=_likely_key(table, ())),
            )
        if tries_of(self.per_unit) and table.unit and self.pair_on not in ((), table.unit):
            raise TailboundError(
                f"With a column for each model, {self.per_unit} would be taken over all the items of a unit.",
                Remedy("To have it for each item, give a row for each model and try", by=...),
            )

    def _long(self, table: Table, by: tuple[str, ...]) -> Items:
        strata = tuple(map(table.resolve, self.strata or ()))
        if not self.pair_on:
            raise TailboundError(
                "The models' rows are matched by a key, never by their order.",
                Remedy("To name the column of items", pair_on=_likely_key(table, by)),
            )
        if len(self.columns) > 1:
            raise TailboundError("Models are ranked on one column of scores, but several were named. Name one.")
        name = self.columns[0] if self.columns else table.default_column((*by, *self.pair_on, *strata))
        keys = self._keys(table, [name, *by, *strata])
        lines = read_long(table, self._column(name, is_pooled=True), by, self.pair_on, strata, self.unmatched, keys)
        check_model_count(len(lines.models), self.most_models)
        if len(lines.models) < 2:
            raise self._too_few(table, f"only {lines.models[0]!r}")
        return self._items(table, lines, keys, name)

    def _column(self, name: str, is_pooled: bool, is_doubtful: bool = False) -> Column:
        column = Column(name, per_unit=(self.per_unit or "mean") if is_pooled else None, nan_policy=self.nan_policy)
        return column if is_doubtful else replace(column, support=self.support)

    def _keys(self, table: Table, used: Sequence[str]) -> KeyColumns:
        return KeyColumns() if self.independent else KeyColumns.of(table, used, self.pair_on, self.ignore)

    def _items(self, table: Table, lines: Lines, keys: KeyColumns, column: str | None) -> Items:
        row = "unit" if table.unit else None
        quantity = column and f"mean {column}"
        if tries_of(self.per_unit):
            quantity = f"{self.per_unit} of {column}" if column else self.per_unit
        elif self.per_unit not in (None, "mean", "one"):
            quantity = f"mean of each {row or 'item'}'s {self.per_unit}" + (f" {column}" if column else "")
        scores = replace(Scores.of(lines.models, lines.values, self.nan_policy), quantity=quantity, row=row)
        if self.strata:
            scores = _in_strata(scores, lines.strata, self.weights, tuple(map(table.resolve, self.strata)))
        remarks = [*self.remarks, *lines.remarks, *reading_remarks(table, lines.report)]
        return Items(scores, table, keys.named(lines.keys), remarks, [*table.notes, *lines.report.notes])

    def _too_few(self, table: Table, found: str) -> TailboundError:
        key = _likely_key(table, self.by)
        remedies = [Remedy("If a column names each row's model", by=..., pair_on=key)]
        if table.has_several_parts and not self.pair_on:
            remedies.insert(0, Remedy("If each file or folder is a model", pair_on=key))
        if self.columns and not self.by:
            remedies.append(Remedy("If each model has a column, to name them all", column=...))
        return TailboundError(f"A comparison needs two or more models, but {table.name} has {found}.", *remedies)


def _held(scan: Scan, models: list[Hashable]) -> Lines:
    batches, size = [], 0
    for batch in scan.batches():
        batches.append(batch)
        if (size := size + batch.values.size) > MOST_HELD:
            raise TailboundError(f"Scores are held in memory, and may number {MOST_HELD:,}. Use a random sample.")
    strata = [each.labels[code] for each in batches if each.groups is not None for code in each.groups.tolist()]
    keys = [np.concatenate(column) for column in zip(*(batch.keys for batch in batches), strict=True)]
    return Lines(models, np.concatenate([batch.values for batch in batches], axis=1), strata, keys, scan.report)


def _in_strata(scores: Scores, labels: Sequence[Label], weights: Weights, columns: tuple[str, ...]) -> Scores:
    texts = {label: label_text(label) for label in in_label_order(set(labels))}
    stated = by_label(weights, list(texts))
    weights = stated if isinstance(stated, str) else {texts[label]: each for label, each in stated.items()}
    return replace(scores.in_strata([texts[label] for label in labels], weights), strata_columns=columns)


def _likely_key(table: Table, by: Sequence[str]) -> Any:
    candidates = [name for name in table.identifier_columns() if name not in by]
    return candidates[0] if len(candidates) == 1 else ...


def _refuse_numbered_items(name: str, values: Floats) -> None:
    values = values[~np.isnan(values)]
    if np.all(values == values.round()) and len(np.unique(values)) > _MOST_GRADES:
        raise TailboundError(
            f"{name!r} is named like an identifier and holds whole numbers, so it may not be a model.",
            Remedy("If it names the items", pair_on=name),
            Remedy("To name each model's column", column=...),
        )
