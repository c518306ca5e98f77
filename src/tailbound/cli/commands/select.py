"""`select`: the best of several models."""

from ..data import Data, Strata
from ..models import Models
from ..options import GoalOption, Level
from ..output import Output
from ..reading import progress
from ..tails import DataAssumption


def select(
    *,
    goal: GoalOption,
    models: Models,
    strata: Strata,
    assumption: DataAssumption,
    level: Level,
    output: Output,
    data: Data,
) -> None:
    """The best model, and those that cannot be ruled out, from scores on the same items."""
    from ...analysis.leaderboard.rank import select as select_models

    with progress("Comparing the models"):
        options = models.arguments(data) | strata.arguments()
        result = select_models(data.table(), assumption.assumption(data), level.total, goal=goal.value, **options)
    output.show(result)
