"""`select` and `bandit`: choosing among models or arms."""

from enum import StrEnum
from typing import Annotated

from typer import Option

from ..core.errors import TailboundError
from .data import ColumnOption, Data
from .options import GoalOption, Level, Output
from .reading import progress, reading_remarks, scanning, subject
from .render import table
from .report import show_one
from .tails import DataAssumption, widest


class Policy(StrEnum):
    BEST = "best"
    ATTIA_KOREN = "attia-koren"


def select(
    *,
    goal: GoalOption,
    column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A model's column; repeat it for each. Default: every column of numbers."),
    ] = None,
    assumption: DataAssumption,
    level: Level,
    output: Output,
    data: Data,
) -> None:
    """The best model, from one row for each example and one column for each model."""
    from ..inference.summaries.summary import summarize
    from ..io.samples import read_values
    from ..learning.selection import select_model

    if column is not None and len(column) == 1:
        raise TailboundError("A choice needs two or more models. Repeat --column for each, or leave it out.")
    with scanning(data.request(*column or (), every_column=True, support=assumption.support)) as scan:
        values = read_values(scan)[""]
    tail = assumption.stated() or widest(assumption.tails(scan, {"": list(map(summarize, values))})[""])
    with progress("Comparing the models"):
        result = select_model(values.T, tail, level.total, goal=goal.value, names=scan.names)
    # The choice rests on the differences between models, so a hard stretch of examples that all share does no harm.
    best = scan.names.index(str(result.best))
    for name, line in zip(scan.names, values, strict=True):
        data.check_independence({f"{name!r} minus {subject(scan, column=best)}": line - values[best]})
    ranked = sorted(scan.names, key=result.means.__getitem__, reverse=goal.value == "max")
    standing = dict.fromkeys(result.contenders, "not ruled out") | {result.best: "chosen"}
    rows = ([name, f"{result.means[name]:.6g}", standing.get(name, "ruled out")] for name in ranked)
    show_one(result, None, reading_remarks(scan), output, table(["model", "mean", ""], rows))


def bandit(
    *,
    by: Annotated[str, Option(metavar="COLUMN", help="The column that names each row's arm.")],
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
    from ..bandits.simulation import simulate_bandit
    from ..inference.summaries.summary import summarize
    from ..io.samples import read_values

    with scanning(data.request(column, by=by, support=assumption.support)) as scan:
        arms = {label: values for label, (values,) in read_values(scan).items()}
    if len(arms) < 2:
        raise TailboundError(
            f"{by!r} has only the group {next(iter(arms))!r}, and a bandit needs two arms. Check --by."
        )
    fitted = assumption.tails(scan, {label: [summarize(values)] for label, values in arms.items()})
    tails = {label: tail for label, (tail,) in fitted.items()}
    with progress("Simulating"):
        result = simulate_bandit(
            arms, tails, horizon, runs=runs, method=method.value, goal=goal.value, delta=level.total, rng=data.seed
        )
    rows = (
        [label, f"{len(values):,}", f"{result.means[label]:.6g}", f"{result.pulls[label] / horizon:.1%}"]
        for label, values in arms.items()
    )
    show_one(result, scan.names[0], reading_remarks(scan), output, table([by, "rows", "mean", "share of pulls"], rows))
