"""Evaluation logs for `analyze`: which rows are its groups, pairs and strata."""

from dataclasses import replace
from typing import Any

from ...core.errors import Remedy
from ...tables.layout import EPOCH, FILE, FILTER, MODEL, QUESTION, TASK
from ...tables.names import listed
from ...tables.table import GROUP
from ..design import Baseline
from ..metrics import Mean, Metric, Quantile
from .arrangement import Arrangement, Grouping
from .corpus import refuse_corpus_scores
from .logs import Logs, assumed_of_share
from .measured import averaged_by_unit, columns_of
from .output import ToolOutput

#: Groups that differ only in these answer the same questions.
_SAME_QUESTIONS = {GROUP, MODEL, FILE, FILTER, EPOCH}
_AS_ONE = "Each task and answer filter has its own result.", Remedy("For the average over tasks too", strata=TASK)


def arrange_logs(output: ToolOutput, metrics: dict[str, Metric], grouping: Grouping) -> Arrangement:
    columns = columns_of(metrics.values())
    refuse_corpus_scores(output, columns)
    logs = Logs(output, columns, grouping, all(metric.nan_policy == "omit" for metric in metrics.values()))
    grouping = _grouped(logs)
    metrics = {name: _with_own_scores(metric, logs) for name, metric in metrics.items()}
    table = logs.pooled_table(grouping.names, grouping.pair_on, {metric.per_unit for metric in metrics.values()})
    metrics = averaged_by_unit(metrics) if table.unit != logs.table.unit else metrics
    for name, metric in metrics.items():
        if isinstance(metric, Mean) and logs.is_share(metric.column, metric.per_unit):
            metrics[name] = replace(metric, tail=assumed_of_share(metric.tail))
    pools_tasks = logs.census.varies(TASK, grouping.by if grouping.overall else grouping.names)
    have_strata = all(isinstance(metric, Mean) and metric.proxy is None for metric in metrics.values())
    if (pools_tasks and have_strata) or grouping.weights != "size":
        grouping = replace(grouping, strata=logs.strata(grouping.by, grouping.pair_on))
    if pools_tasks and not grouping.strata:
        tasks = [task for (task,) in logs.census.values([TASK])]
        logs.remarks.append(
            f"The questions of {len(tasks):,} tasks are taken together, as one sample: {listed(tasks)}."
        )
    own_tasks = {frozenset(tasks) for tasks in logs.census.within(grouping.by, TASK).values()}
    if pools_tasks and len(own_tasks) > 1 and not grouping.pair_on:
        logs.remarks.append("The groups do not all have the same tasks, so their results are not comparable.")
    is_split_up = FILTER in grouping.names and TASK in grouping.names and TASK not in logs.grouping.by
    return Arrangement(table, metrics, grouping, logs.remarks, [_AS_ONE] if is_split_up and have_strata else [])


def _grouped(logs: Logs) -> Grouping:
    grouping, census, groups = logs.grouping, logs.census, [GROUP] if logs.table.groups else []
    compares = grouping.baseline is not None
    if compares and not grouping.by:
        grouping = replace(grouping, by=tuple(groups or [MODEL]))
    grouping = grouping.keeping_apart(groups)
    if census.varies(MODEL, grouping.by):
        grouping = grouping.keeping_apart([MODEL])
    wants_average = (grouping.strata or grouping.weights != "size") and census.varies(TASK)
    if logs.has_several_filters and wants_average and FILTER not in grouping.names:
        logs.keep_first_filters()
    elif logs.has_several_filters:
        grouping = grouping.keeping_apart([TASK, FILTER] if census.varies(TASK) else [FILTER])
    if grouping.baseline is Baseline.FIRST:
        grouping = replace(grouping, baseline=census.values(grouping.by)[0])
    if compares and not grouping.pair_on and _SAME_QUESTIONS.issuperset(grouping.by):
        grouping = replace(grouping, pair_on=(QUESTION,))
    return grouping


def _with_own_scores(metric: Metric, logs: Logs) -> Metric:
    def own(columns: Any) -> Any:
        return (
            logs.score(columns, metric.per_unit) if isinstance(columns, str) else columns and tuple(map(own, columns))
        )

    if isinstance(metric, Mean):
        return replace(metric, column=own(metric.column), proxy=own(metric.proxy))
    return replace(metric, column=own(metric.column)) if isinstance(metric, Quantile) else metric
