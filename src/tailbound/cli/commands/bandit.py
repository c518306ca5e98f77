"""`bandit`: a file's groups replayed as arms."""

from dataclasses import replace
from enum import StrEnum
from typing import Annotated

from typer import Option

from ...core.errors import TailboundError
from ..data import ColumnOption, Data
from ..groups import read_groups
from ..options import GoalOption, Level
from ..output import Output
from ..reading import progress
from ..tails import DataAssumption


class Policy(StrEnum):
    BEST = "best"
    ATTIA_KOREN = "attia-koren"


def bandit(
    *,
    by: Annotated[list[str], Option(metavar="COLUMN", help="The column that names each row's arm.")],
    goal: GoalOption,
    column: ColumnOption = None,
    horizon: Annotated[int, Option(min=1, help="The rounds in a run.")] = 10_000,
    runs: Annotated[int, Option(min=1, help="How many runs to average.")] = 20,
    method: Annotated[Policy, Option(help="attia-koren is the policy as published.")] = Policy.BEST,
    assumption: DataAssumption,
    level: Level,
    output: Output,
    data: Data,
) -> None:
    """Replay a file's groups as the arms of a bandit, drawing their rows at random, and report the regret."""
    from ...analysis.labels import label_text
    from ...analysis.metrics.assumed import allowed_range
    from ...bandits.simulation import simulate_bandit

    assumed = assumption.assumption(data)
    groups = read_groups(data, column, by, allowed_range(assumed), assumed=assumed, held=True)
    arms = {label_text(label): values.array for label, values in groups.values.items()}
    if len(arms) < 2:
        raise TailboundError(f"There is only the group {next(iter(arms))!r}, and a bandit needs two arms. Check --by.")
    tails = {label_text(label): tail for label, tail in groups.tails(assumed).items()}
    with progress("Simulating"):
        result = simulate_bandit(
            arms, tails, horizon, runs=runs, method=method.value, goal=goal.value, delta=level.total, rng=data.seed
        )
    document = replace(result.to_document(), answer=[f"{groups.name}: {result.statement()}"], remarks=groups.remarks)
    output.show(result, document=document, subject=groups.name)
