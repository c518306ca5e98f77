"""Evaluation logs for `rank` and `select`: which column is the model, the item and the score."""

from dataclasses import replace

from ...core.errors import TailboundError
from ...tables.layout import FILTER, MODEL, QUESTION, TASK
from ...tables.names import listed
from ...tables.table import GROUP, Table
from ..leaderboard.scores import ScoreReader
from ..leaderboard.sources import with_a_model_for_each_source
from .arrangement import Grouping
from .corpus import refuse_corpus_scores
from .logs import Logs
from .output import ToolOutput, narrowed, quoted, usual_column


def arrange_ranking(table: Table, reader: ScoreReader) -> tuple[Table, ScoreReader, bool]:
    """The table and the reader as the layout completes them, and whether the scores are shares."""
    output = ToolOutput(table)
    if not output.layout.is_evaluation:
        raise TailboundError(
            f"Ranks need scores on the same items, and {table.name} has separate runs of {output.layout.tool}. "
            "Compare their quantiles or means instead."
        )
    columns = reader.columns or (usual_column(table),)
    refuse_corpus_scores(output, columns, to_rank=True)
    if not reader.by and _are_versions_of_one_model(output):
        output = ToolOutput(with_a_model_for_each_source(table) or table)
    logs = Logs(output, columns, Grouping(by=reader.by, pair_on=reader.pair_on), reader.nan_policy == "omit")
    by = logs.grouping.by or ((GROUP,) if logs.table.groups else (MODEL,))
    by += (MODEL,) if logs.census.varies(MODEL, by) else ()
    if logs.has_several_filters and FILTER not in by:
        logs.table = logs.table.replace(where=narrowed(logs.table, _first_filters(logs)))
    table = logs.pooled_table(by)
    reader.remarks.extend(logs.remarks)
    reader = replace(reader, columns=columns, by=by, pair_on=logs.grouping.pair_on or (QUESTION,))
    return table, reader, logs.is_share(columns[0], reader.per_unit)


def _are_versions_of_one_model(output: ToolOutput) -> bool:
    """Checkpoints or prompts of one model share its name, so only their files or folders tell them apart."""
    models, tasks = ({part.head(part.names.index(name))[0] for part in output.parts} for name in (MODEL, TASK))
    return len(models) == 1 and len(tasks) < len(output.parts)


def _first_filters(logs: Logs) -> str:
    """One ranking has one score for each question. The choice follows the task's own order, and not the scores."""
    several = {task: filters for (task,), filters in logs.census.within([TASK], FILTER).items() if len(filters) > 1}
    firsts = dict.fromkeys(filters[0] for filters in several.values())
    others = dict.fromkeys(name for filters in several.values() for name in filters[1:])
    logs.remarks.append(
        f"Answer filters are never pooled: this uses {listed(firsts)}, the first of its task. "
        f"A condition on the column {FILTER!r} chooses another ({listed(others)})."
    )
    conditions = (f'({TASK} <> {quoted(task)} or "{FILTER}" = {quoted(each[0])})' for task, each in several.items())
    return " and ".join(conditions)
