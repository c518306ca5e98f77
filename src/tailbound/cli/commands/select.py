"""`select`: the best of several models."""

from ...reports.tables import text_table
from ..data import Data
from ..models import Models
from ..options import GoalOption, Level, Output
from ..reading import progress
from ..render import note
from ..tails import DataAssumption


def select(
    *, goal: GoalOption, models: Models, assumption: DataAssumption, level: Level, output: Output, data: Data
) -> None:
    """The best model, and those that cannot be ruled out, from scores on the same items."""
    from ...analysis.leaderboard.rank import select as select_models

    with progress("Comparing the models"):
        result = select_models(
            data.table(), assumption.assumption(data), level.total, goal=goal.value, **models.arguments(data)
        )
    if result.notes:
        note(*result.notes)
    ranked = sorted(result.means, key=result.means.__getitem__, reverse=goal.value == "max")
    standing = dict.fromkeys(result.contenders, "not ruled out") | {result.best: "chosen"}
    rows = ([str(model), f"{result.means[model]:.6g}", standing.get(model, "ruled out")] for model in ranked)
    lines = [result.statement(), "", *text_table(["model", "mean", ""], rows), "", *result.closing_lines()]
    output.show(result, result.to_dict(), lines)
