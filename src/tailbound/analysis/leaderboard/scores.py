"""Every model's score on every item, from a wide table, a long one, or a source for each model."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...core.arrays import Floats, NanPolicy
from ...core.errors import AssumptionViolated, Remedy, TailboundError
from ...core.text import counted
from ...guards.guard import Guard
from ...guards.premises import premise_of
from ...guards.rows import Cell, Rows, Setting
from ...learning.scores import Scores, check_model_count
from ...tables.pairs import read_pairs
from ...tables.scan import Column, Report, Scan
from ...tables.table import GROUP, Table
from ..design import Policy
from ..labels import label_text
from ..samples.collector import MOST_HELD
from ..samples.item_keys import refuse_restarting_key, refuse_samples_as_items
from ..samples.keys import KeyColumns
from ..samples.remarks import reading_remarks
from .sources import with_a_model_for_each_source

# Whole numbers with more distinct values than this, under an identifier's name, are not taken for scores.
_MOST_GRADES = 11


@dataclass(frozen=True, kw_only=True)
class ScoreReader:
    """How to find the scores in a table. Reading one adds to `remarks` and `notes`."""

    columns: tuple[str, ...]
    by: tuple[str, ...]
    pair_on: tuple[str, ...]
    per_unit: Any
    nan_policy: NanPolicy
    unmatched: Policy
    support: tuple[float, float]
    independent: bool
    most_models: int
    seed: int
    remarks: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def read(self, table: Table) -> Scores:
        # Blocks are made last, since their length is checked against the rows that they pool.
        block, table = table.block, table.replace(block=None)
        if not table.unit and not self.independent:
            refuse_samples_as_items(self.pair_on)
        if self.by or table.groups:
            scores = self._long(table, self.by or (GROUP,))
        elif self.pair_on and len(self.columns) < 2 and (split := with_a_model_for_each_source(table)) is not None:
            self.notes.extend(table.notes)
            scores = self._long(split, (GROUP,))
        else:
            scores = self._wide(table)
        if block is None:
            return scores
        self.remarks.extend(
            reading_remarks(table.replace(block=block, unit=None), Report(rows_in_no_block=scores.n % block))
        )
        return scores.in_blocks(block)

    def _wide(self, table: Table) -> Scores:
        names = list(self.columns) or table.numeric_columns(self.pair_on)
        self.notes.extend(table.notes)
        check_model_count(len(names), self.most_models)
        if len(names) < 2:
            raise self._too_few(table, f"{counted(len(names), 'column')} of scores")
        is_key_trusted, table = bool(table.unit), table.replace(unit=table.unit or self.pair_on)
        identifiers = table.identifier_columns()
        doubtful = set() if self.columns else set(names).intersection(identifiers)
        columns = [self._column(name, bool(table.unit), is_doubtful=name in doubtful) for name in names]
        if self.columns and len(set(map(table.resolve, names))) < len(names):
            raise TailboundError("Each column is a model, but one is named twice. Name it once.")
        guard, keys = self._guard(table, names)
        scan = Scan(table, columns, complete_rows=True, **keys.options)
        try:
            values = _held(scan, guard, keys)
        except AssumptionViolated as error:
            if not self.columns:
                error.remedies += (Remedy("If that column is not a model, to name those that are", column=...),)
            raise
        if not is_key_trusted and scan.report.rows.total() > values.shape[1]:
            refuse_restarting_key(table, self.pair_on, (), names[0])
        for name in sorted(doubtful):
            _refuse_numbered_items(name, values[names.index(name)])
        guard.check()
        return self._scores(table, scan.report, list(names), values, None, is_pooled=bool(table.unit))

    def _long(self, table: Table, by: tuple[str, ...]) -> Scores:
        if not self.pair_on:
            raise TailboundError(
                "The models' rows are matched by a key, never by their order.",
                Remedy("To name the column of items", pair_on=_likely_key(table, by)),
            )
        if len(self.columns) > 1:
            raise TailboundError("Models are ranked on one column of scores, but several were named. Name one.")
        name = self.columns[0] if self.columns else table.default_column((*by, *self.pair_on))
        column = self._column(name, is_pooled=True)
        found = read_pairs(table, [column], by=by, pair_on=self.pair_on, unmatched=self.unmatched)
        pairs = found[()]
        if table.unit != self.pair_on and table.layout is None and found.report.rows.total() > pairs.values.size:
            refuse_restarting_key(table, self.pair_on, by, name)
        check_model_count(len(pairs.groups), self.most_models)
        if len(pairs.groups) < 2:
            raise self._too_few(table, f"only {label_text(pairs.groups[0])!r}")
        guard, keys = self._guard(table, [name, *by])
        if keys != KeyColumns():
            for batch in Scan(
                table.replace(unit=table.unit or self.pair_on), [column], by=by, **keys.options
            ).batches():
                cells = [Cell(group=label) for label in batch.labels]
                guard.add(Rows({repr(name): batch.values[0]}, keys.named(batch.keys), cells, batch.groups))
            guard.check()
        report, key = found.report, " and ".join(map(repr, self.pair_on))
        rows = report.rows_read - report.rows_filtered - report.rows_where_null
        if pairs.unmatched:
            self.remarks.append(f"Left out, as not scored by every model: {counted(pairs.unmatched, 'item')}.")
        if not table.unit and rows > pairs.values.size + pairs.unmatched * (len(pairs.groups) - 1):
            self.remarks.append(f"A model's rows with the same {key} are one item; {counted(rows, 'row')} were read.")
        models: list[Hashable] = [label_text(group) for group in pairs.groups]
        if len(set(models)) < len(models):
            models = list(pairs.groups)
        return self._scores(table, report, models, pairs.values[0], name, is_pooled=True)

    def _column(self, name: str, is_pooled: bool, is_doubtful: bool = False) -> Column:
        column = Column(name, per_unit=self.per_unit if is_pooled else None, nan_policy=self.nan_policy)
        return column if is_doubtful else replace(column, support=self.support)

    def _guard(self, table: Table, used: Sequence[str]) -> tuple[Guard, KeyColumns]:
        guard = Guard(Setting(premise=premise_of(independent=self.independent), remedies=_unit_remedies))
        return guard, KeyColumns.of(table, used, self.pair_on) if guard.wants_keys else KeyColumns()

    def _scores(
        self, table: Table, report: Report, models: list[Hashable], values: Floats, column: str | None, is_pooled: bool
    ) -> Scores:
        self.remarks.extend(reading_remarks(table, report))
        self.notes.extend([*table.notes, *report.notes])
        row, quantity = "unit" if table.unit else None, column and f"mean {column}"
        if is_pooled and self.per_unit not in ("mean", "one"):
            quantity = f"mean of each {row or 'item'}'s {self.per_unit}" + (f" {column}" if column else "")
        return replace(Scores.of(models, values, self.nan_policy), quantity=quantity, row=row)

    def _too_few(self, table: Table, found: str) -> TailboundError:
        key = _likely_key(table, self.by)
        remedies = [Remedy("If a column names each row's model", by=..., pair_on=key)]
        if table.has_several_parts and not self.pair_on:
            remedies.insert(0, Remedy("If each file or folder is a model", pair_on=key))
        if self.columns and not self.by:
            remedies.append(Remedy("If each model has a column, to name them all", column=...))
        return TailboundError(f"A comparison needs two or more models, but {table.name} has {found}.", *remedies)


def _held(scan: Scan, guard: Guard, keys: KeyColumns) -> Floats:
    parts, size = [], 0
    for batch in scan.batches():
        scores, differences = batch.values.mean(axis=0), batch.values[0] - batch.values[1:].mean(axis=0)
        guard.add(Rows({"the models' scores": scores, "the models' differences": differences}, keys.named(batch.keys)))
        parts.append(batch.values)
        if (size := size + batch.values.size) > MOST_HELD:
            raise TailboundError(f"Scores are held in memory, and may number {MOST_HELD:,}. Use a random sample.")
    return np.concatenate(parts, axis=1)


def _likely_key(table: Table, by: Sequence[str]) -> Any:
    candidates = [name for name in table.identifier_columns() if name not in by]
    return candidates[0] if len(candidates) == 1 else ...


def _unit_remedies(subject: str, name: str) -> list[Remedy]:
    return [Remedy(f"For the mean over each {name!r}'s average", unit=name, per_unit="mean")]


def _refuse_numbered_items(name: str, values: Floats) -> None:
    values = values[~np.isnan(values)]
    if np.all(values == values.round()) and len(np.unique(values)) > _MOST_GRADES:
        raise TailboundError(
            f"{name!r} is named like an identifier and holds whole numbers, so it may not be a model.",
            Remedy("If it names the items", pair_on=name),
            Remedy("To name each model's column", column=...),
        )
