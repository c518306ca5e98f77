"""Evaluation logs: a question is the unit and the pair, and models, answer filters and reruns are kept apart."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...assumptions import Bounded
from ...core.errors import Remedy, TailboundError
from ...core.text import counted
from ...tables.cells import expressions
from ...tables.layout import FILE, FILTER, MODEL, QUESTION, TASK
from ...tables.names import NoColumn, listed
from ...tables.part import Part
from ...tables.table import GROUP, Table
from ..design import Baseline
from ..metrics import Mean, Metric
from ..metrics.assumed import OPEN
from .arrangement import Arrangement, Grouping, averaged_by_unit, columns_of
from .corpus import refuse_corpus_scores
from .output import Census, ToolOutput, narrowed, quoted

#: Groups that differ only in these answer the same questions.
_SAME_QUESTIONS = {GROUP, MODEL, FILE, FILTER, "epoch"}


class Logs:
    """The logs that have the scores, with no failed sample, and a census of the `grouping` in them."""

    def __init__(self, output: ToolOutput, columns: Sequence[str], grouping: Grouping, omits_missing: bool) -> None:
        self.remarks = output.remarks
        table = output.table
        lacking = [part for part in output.parts if not all(_has(part, column) for column in columns)]
        lacking = lacking if len(lacking) < len(output.parts) else []
        # A log with no scores at all may be of a run that failed, so it stays until that is checked.
        table = table.without([part.name for part in lacking if part.layout and part.layout.column])
        grouping = grouping.resolved(table)
        self.filters = [FILTER] if table.has_column(FILTER) else []
        names = [*grouping.names, *[GROUP] * bool(table.groups), MODEL, TASK, *self.filters]
        self.census = Census(table, names)
        if not omits_missing and any(map(output.is_measured, columns)):
            self.census.refuse_failures("sample", MODEL)
        if lacking:
            table = table.without([part.name for part in lacking])
            self.census = Census(table, names)
            self.remarks.append(
                f"Left out for having no {listed(columns)}: {counted(len(lacking), 'file')}, such as {lacking[0].name}."
            )
        self.output = ToolOutput(table)
        self.table = table.replace(unit=self._by_question(tuple(map(table.resolve, table.unit))))
        self.grouping = replace(grouping, pair_on=self._by_question(grouping.pair_on))

    def _by_question(self, names: tuple[str, ...]) -> tuple[str, ...]:
        """The tool's own key would match questions of different tasks."""
        return tuple(dict.fromkeys(QUESTION if name == self.output.layout.key else name for name in names))

    @property
    def has_several_filters(self) -> bool:
        return bool(self.filters) and self.census.varies(FILTER, [TASK])

    def pooled_table(self, names: Sequence[str]) -> Table:
        """With the question as its unit, if one has several rows in a cell of these columns."""
        if len(tasks := self.census.values([TASK])) > 1 and self.census.varies(TASK, names):
            self.remarks.append(
                f"The questions of {len(tasks):,} tasks are taken together, each question counting the same: "
                f"{listed(task for (task,) in tasks)}."
            )
        if self.table.unit:
            return self.table
        for (*_, model, task), files in self.census.within([*names, MODEL, TASK], FILE).items():
            if len(files) > 1:
                raise TailboundError(
                    f"{model!r} has {len(files):,} logs of the task {task!r}, whose settings may differ: "
                    f"{listed(files)}.",
                    Remedy("To leave out one", where=narrowed(self.table, f"{FILE} <> {quoted(files[0])}")),
                    Remedy("If they are repeats or parts of one evaluation", unit=QUESTION, per_unit="mean"),
                )
        return self.table.replace(unit=QUESTION) if self.output.always_pooled else self.table

    def is_share(self, column: Any, per_unit: str | None) -> bool:
        """Whether a question's value lies between 0 and 1 by the score's definition."""
        if per_unit == "sum" or not isinstance(column, str):
            return False
        return all(self.table.resolve(column) in layout.shares for layout in self.output.layouts)


def assumed_of_share(tail: Any) -> Any:
    """A share needs no stated assumption."""
    return Bounded(0, 1) if isinstance(tail, Bounded) and tail == OPEN else tail


def _has(part: Part, column: str) -> bool:
    try:
        expressions.resolve(column, part)
    except NoColumn:
        return False
    return True


def arrange_logs(output: ToolOutput, metrics: dict[str, Metric], grouping: Grouping) -> Arrangement:
    columns, compares = columns_of(metrics.values()), grouping.baseline is not None
    refuse_corpus_scores(output, columns)
    logs = Logs(output, columns, grouping, all(metric.nan_policy == "omit" for metric in metrics.values()))
    grouping, census, groups = logs.grouping, logs.census, [GROUP] if logs.table.groups else []
    if compares and not grouping.by:
        grouping = replace(grouping, by=tuple(groups or [MODEL]))
    grouping = grouping.keeping_apart(groups)
    if census.varies(MODEL, grouping.by):
        grouping = grouping.keeping_apart([MODEL])
    if logs.has_several_filters:
        grouping = grouping.keeping_apart([TASK, FILTER] if census.varies(TASK) else [FILTER])
    if grouping.baseline is Baseline.FIRST:
        grouping = replace(grouping, baseline=census.values(grouping.by)[0])
    if compares and not grouping.pair_on and _SAME_QUESTIONS.issuperset(grouping.by):
        grouping = replace(grouping, pair_on=(QUESTION,))
    table = logs.pooled_table(grouping.names)
    metrics = averaged_by_unit(metrics) if table.unit != logs.table.unit else dict(metrics)
    for name, metric in metrics.items():
        if isinstance(metric, Mean) and logs.is_share(metric.column, metric.per_unit):
            metrics[name] = replace(metric, tail=assumed_of_share(metric.tail))
    return Arrangement(table, metrics, grouping, logs.remarks)
