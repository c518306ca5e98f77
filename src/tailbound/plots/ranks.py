"""A leaderboard: each model's interval, beside its range of ranks."""

from matplotlib.axes import Axes

from ..core.text import confidence, counted
from ..learning.ranking import Ranking
from ..reports.leaderboards import rank_range
from .drawings import draw
from .intervals import draw_groups
from .style import MOST_ROWS, literal


@draw.register
def draw_ranking(result: Ranking, ax: Axes) -> str:
    draw_groups(result.intervals, ax)
    ax.set_xlabel(literal(f"{result.quantity or 'mean'} ({'higher' if result.goal == 'max' else 'lower'} is better)"))
    shown = list(result.ranks.values())[:MOST_ROWS]
    beside = ax.secondary_yaxis("right")
    beside.set_yticks(range(len(shown)), [f"rank {rank_range(*ranks)}" for ranks in shown])
    beside.tick_params(length=0)
    beside.spines["right"].set_visible(False)
    scope = f"{result.row}s like these" if result.population is None else f"these {counted(result.population, 'item')}"
    cut = f" (the first {MOST_ROWS} of {len(result.ranks):,})" if len(result.ranks) > MOST_ROWS else ""
    return f"Ranks on {scope}, all at once with {confidence(result.delta)} confidence{cut}"
