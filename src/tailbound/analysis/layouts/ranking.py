"""Evaluation logs for `rank` and `select`: which column is the model, the item, the stratum and the score."""

from dataclasses import replace

from ...core.errors import TailboundError
from ...tables.layout import FILTER, MODEL, QUESTION
from ...tables.table import GROUP, Table
from ..leaderboard.scores import ScoreReader
from ..leaderboard.sources import with_a_model_for_each_source
from .arrangement import Grouping
from .corpus import refuse_corpus_scores
from .logs import Logs
from .output import ToolOutput, usual_column


def arrange_ranking(table: Table, reader: ScoreReader) -> tuple[Table, ScoreReader]:
    """The table and the reader as the layout completes them."""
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
    ignore = tuple(map(table.resolve, reader.ignore))
    asked = Grouping(by=reader.by, pair_on=reader.pair_on, strata=reader.strata, weights=reader.weights, ignore=ignore)
    logs = Logs(output, columns, asked, reader.nan_policy == "omit")
    by = logs.grouping.by or ((GROUP,) if logs.table.groups else (MODEL,))
    by += (MODEL,) if logs.census.varies(MODEL, by) else ()
    if logs.has_several_filters and FILTER not in by:
        logs.keep_first_filters()
    columns, pair_on = (
        tuple(logs.score(name, reader.per_unit) for name in columns),
        logs.grouping.pair_on or (QUESTION,),
    )
    return logs.pooled_table(by, pair_on, {reader.per_unit}), replace(
        reader,
        columns=columns,
        by=by,
        pair_on=pair_on,
        strata=logs.strata(by, pair_on),
        is_share=logs.is_share(columns[0], reader.per_unit),
        remarks=tuple(logs.remarks),
    )


def _are_versions_of_one_model(output: ToolOutput) -> bool:
    """Checkpoints or prompts of one model share its name, so only their files or folders tell them apart."""
    models = (part.leading_cells(MODEL)[0] for part in output.parts)
    first = next(models)
    return all(each == first for each in models) and len({each.task for each in output.layouts}) < len(output.parts)
