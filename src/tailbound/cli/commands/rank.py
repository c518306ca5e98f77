"""`rank`: a leaderboard."""

from ..data import Data, Strata
from ..models import Models
from ..options import GoalOption, Level
from ..output import Output
from ..reading import progress
from ..tails import DataAssumption


def rank(
    *,
    goal: GoalOption,
    models: Models,
    strata: Strata,
    assumption: DataAssumption,
    level: Level,
    output: Output,
    data: Data,
) -> None:
    """Every model's range of ranks and interval, from scores on the same items."""
    from ...analysis.leaderboard.rank import rank as rank_models
    from ...core.result import jsonable

    with progress("Ranking the models"):
        options = models.arguments(data) | strata.arguments()
        result = rank_models(data.table(), assumption.assumption(data), level.total, goal=goal.value, **options)
    output.show(result, record=result.to_dict() | {"results": jsonable(result.to_records())})
