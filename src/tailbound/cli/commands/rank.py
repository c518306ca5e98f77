"""`rank`: a leaderboard."""

from dataclasses import replace

from ...reports.pages import html_document
from ..data import Data
from ..models import Models
from ..options import GoalOption, Level, Output
from ..pages import Page
from ..reading import progress
from ..render import note
from ..tails import DataAssumption


def rank(
    *,
    goal: GoalOption,
    models: Models,
    assumption: DataAssumption,
    level: Level,
    page: Page,
    output: Output,
    data: Data,
) -> None:
    """Every model's range of ranks and interval, from scores on the same items."""
    from ...analysis.leaderboard.rank import rank as rank_models

    with progress("Ranking the models"):
        result = rank_models(
            data.table(), assumption.assumption(data), level.total, goal=goal.value, **models.arguments(data)
        )
    if result.notes:
        note(*result.notes)
    output.show(result, result.to_dict(), replace(result, notes=()).to_lines())
    page.write(markdown=result.to_markdown, html=lambda: html_document("Leaderboard", result.to_html()))
