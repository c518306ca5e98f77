"""Evaluation logs: a question is the unit and the pair, and models, answer filters and reruns are kept apart."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...assumptions import Bounded
from ...core.errors import Remedy, TailboundError
from ...core.text import counted
from ...tables import expressions
from ...tables.layout import FILE, FILTER, MODEL, QUESTION, TASK
from ...tables.names import NoColumn, listed
from ...tables.part import Part
from ...tables.table import GROUP, Table
from ..design import Baseline
from ..metrics import Mean, Metric, Ratio, Unstated
from ..model_sources import with_a_model_for_each_source
from .arrangement import Arrangement, Grouping, averaged_by_unit, columns_of
from .corpus import refuse_corpus_scores, refuse_paired_ratio
from .output import Census, ToolOutput, narrowed, quoted, usual_column

#: Groups that differ only in these answer the same questions.
_SAME_QUESTIONS = {GROUP, MODEL, FILE, FILTER, "epoch"}


class _Logs:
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
                    f"{model!r} has {len(files):,} logs of the task {task!r}, whose settings may differ: {listed(files)}.",
                    Remedy("To leave out one", where=narrowed(self.table, f"{FILE} <> {quoted(files[0])}")),
                    Remedy("If they are repeats or parts of one evaluation", unit=QUESTION, per_unit="mean"),
                )
        return self.table.replace(unit=QUESTION) if self.output.always_pooled else self.table

    def assumed(self, tail: Any, column: Any, per_unit: str | None) -> Any:
        """A score that is a share by its definition needs no stated assumption."""
        is_unstated = isinstance(tail, Unstated) and tail.low is None and tail.high is None
        if not is_unstated or per_unit == "sum" or not isinstance(column, str):
            return tail
        is_share = all(self.table.resolve(column) in layout.shares for layout in self.output.layouts)
        return Bounded(0, 1) if is_share else tail


def _has(part: Part, column: str) -> bool:
    try:
        expressions.resolve(column, part)
    except NoColumn:
        return False
    return True


def arrange_logs(output: ToolOutput, metrics: dict[str, Metric], grouping: Grouping) -> Arrangement:
    columns, compares = columns_of(metrics.values()), grouping.baseline is not None
    refuse_corpus_scores(output, columns, "compare" if compares else "mean")
    logs = _Logs(output, columns, grouping, all(metric.nan_policy == "omit" for metric in metrics.values()))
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
    if grouping.pair_on and (ratio := next((each for each in metrics.values() if isinstance(each, Ratio)), None)):
        refuse_paired_ratio(output, ratio)
    table = logs.pooled_table(grouping.names)
    metrics = {
        name: replace(each, tail=logs.assumed(each.tail, each.column, each.per_unit))
        if isinstance(each, Mean)
        else each
        for name, each in (averaged_by_unit(metrics) if table.unit != logs.table.unit else metrics).items()
    }
    return Arrangement(table, metrics, grouping, logs.remarks)


class RankedLogs(NamedTuple):
    """What `rank` and `select` read, as the layout completes it."""

    table: Table
    tail: Any
    columns: tuple[str, ...]
    grouping: Grouping
    remarks: list[str]


def arrange_ranking(
    table: Table, tail: Any, columns: tuple[str, ...], grouping: Grouping, per_unit: str, omits_missing: bool
) -> RankedLogs:
    output = ToolOutput(table)
    if not output.layout.is_evaluation:
        raise TailboundError(
            f"Ranks need scores on the same items, and {table.name} has separate runs of {output.layout.tool}. "
            "Compare their quantiles or means instead."
        )
    columns = columns or (usual_column(table),)
    refuse_corpus_scores(output, columns, "rank")
    has_one_model = len({part.head(part.names.index(MODEL))[0] for part in output.parts}) == 1
    if not grouping.by and has_one_model and (split := with_a_model_for_each_source(table)) is not None:
        # Checkpoints of one model share its name, and are told apart by their folders. Its tasks are not.
        tasks = [part.head(part.names.index(TASK))[0] for part in output.parts]
        output = ToolOutput(split) if len(set(tasks)) < len(tasks) else output
    logs = _Logs(output, columns, grouping, omits_missing)
    by = logs.grouping.by or ((GROUP,) if logs.table.groups else (MODEL,))
    by += (MODEL,) if logs.census.varies(MODEL, by) else ()
    if logs.has_several_filters and FILTER not in by:
        logs.table = logs.table.replace(where=narrowed(logs.table, _first_filters(logs)))
    table, tail = logs.pooled_table(by), logs.assumed(tail, columns[0], per_unit)
    return RankedLogs(table, tail, columns, Grouping(by=by, pair_on=logs.grouping.pair_on or (QUESTION,)), logs.remarks)


def _first_filters(logs: _Logs) -> str:
    """One ranking has one score for each question. The choice follows the task's own order, and not the scores."""
    several = {task: filters for (task,), filters in logs.census.within([TASK], FILTER).items() if len(filters) > 1}
    others = dict.fromkeys(name for filters in several.values() for name in filters[1:])
    logs.remarks.append(
        f"Answer filters are never pooled: this uses {listed(dict.fromkeys(each[0] for each in several.values()))}, "
        f"its task's first. A condition on the column {FILTER!r} chooses another ({listed(others)})."
    )
    return " and ".join(
        f'({TASK} <> {quoted(task)} or "{FILTER}" = {quoted(each[0])})' for task, each in several.items()
    )
