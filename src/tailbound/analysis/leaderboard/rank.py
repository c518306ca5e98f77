"""A table of scores to a leaderboard, or to the best model. Proofs: docs/proofs/ranks.md and selection.md."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from ...assumptions import Tail
from ...core import checks
from ...core.arrays import NanPolicy
from ...core.checks import Goal
from ...core.errors import Remedy, TailboundError
from ...guards.premises import premise_of
from ...learning.examined import Line, lines_of_choice, lines_of_ranks
from ...learning.model_tails import AboutModels, Assumptions
from ...learning.ranking import Ranking
from ...learning.scores import Scores
from ...learning.selection import MOST_MODELS, Selection, select_scores
from ...learning.step_down import MOST_RANKED, rank_scores
from ...tables.batch import check_per_unit, tries_of
from ...tables.table import as_names
from ..design import Names, Policy
from ..layouts import assumed_of_share
from ..metrics.assumed import OPEN, Fitted, allowed_range
from ..weights import Weights
from .assumptions import tails_for
from .guarding import guard_items
from .reading import arranged, read_history, read_items
from .scores import ScoreReader

Outcome = TypeVar("Outcome", bound=AboutModels)
_UNBOUNDED = (-math.inf, math.inf)


def rank(
    table: Any,
    tail: Assumptions = OPEN,
    delta: float = 0.05,
    *,
    goal: Goal | None = None,
    column: Names = None,
    by: Names = None,
    pair_on: Names = None,
    strata: Names = None,
    weights: Weights = "size",
    per_unit: str | None = None,
    nan_policy: NanPolicy = "raise",
    unmatched: Policy = "raise",
    independent: bool = False,
    ignore: Names = None,
    rng: Any = 0,
) -> Ranking:
    """Every model's range of ranks and interval, and which models beat which, all holding at once.

    The result is about items like those in the table. For a fixed benchmark, or to stop early, use `RankMonitor`.

    Parameters
    ----------
    table : array, Table, or any source that `read` takes
        The scores of at most 1,000 models on the same items, in one of three layouts. Wide: a column for each model.
        Long: a row for each model and item, with `by` and `pair_on`. Or, with `pair_on` alone, a file, folder or frame
        for each model: a list of paths, a folder that holds them, or a dict by name. The logs of lm-evaluation-harness
        and Inspect name their own models, items and scores.
    tail : Tail or Fitted, or a mapping or list of them
        The assumption on a model's score: one for all, or one for each. `Fitted` fits each model on its own, and
        `Capped` needs only a floor. pass@k, and the grades and accuracies of an evaluation log, need none.
    delta : float
        The probability that anything in the result is wrong.
    goal : {"min", "max"}, optional
        "min" for losses, which is the default, and "max" for scores. An evaluation log has no default.
    column : str or list of str, optional
        The column of scores; or in a wide table the models' columns, which by default are all that hold numbers.
    by : str or list of str, optional
        The columns that name each row's model. The names become text.
    pair_on : str or list of str, optional
        The columns that name each row's item.
    strata : str or list of str, optional
        The columns that name each item's task. A model's mean is the weighted average of its means in them. Logs with
        several tasks have "task" by default, and an empty list takes their questions as one sample.
    weights : {"size", "equal"} or dict
        How much each stratum counts. "size" counts every item the same, and "equal" gives the macro average.
    per_unit : {"mean", "sum", "min", "max", "pass@k"}, optional
        How the repeated samples of an item, or the rows of the table's `unit`, become one value. By default that is
        their mean, or a log's own reducer. "pass@4" is the chance that one of four tries succeeds.
    nan_policy : {"raise", "omit"}
        "omit" drops and counts each item for which any model's value is missing.
    unmatched : {"raise", "omit"}
        "omit" drops and counts each item for which any model has no row.
    independent : bool
        Skips the checks on the order of the rows and on clusters.
    ignore : str or list of str, optional
        Columns to leave out of the checks, where one of them has raised a false alarm.
    rng : seed or numpy.random.Generator
        Has no effect, since nothing here is random.

    Returns
    -------
    Ranking

    Raises
    ------
    AssumptionViolated
        If a model's values contradict its assumption, or the items are not independent.
    TailboundError
        If the table cannot be read, the items do not match, or no model at all can be fitted.

    Examples
    --------
    >>> import numpy as np, tailbound as tb
    >>> difficulty = np.random.default_rng(0).random(300)
    >>> log = {
    ...     "model": ["small"] * 300 + ["large"] * 300,
    ...     "id": [*range(300), *range(300)],
    ...     "correct": [*(difficulty < 0.7), *(difficulty < 0.8)],
    ... }
    >>> tb.rank(log, tb.Bounded(0, 1), goal="max", column="correct", by="model", pair_on="id").ranks
    {'large': (1, 1), 'small': (2, 2)}
    """
    options = column, by, pair_on, strata, weights, per_unit, nan_policy, unmatched, independent, ignore
    reader = _reader(MOST_RANKED, tail, *options)
    return _judged(rank_scores, lines_of_ranks, table, tail, delta, goal, reader)


def select(
    table: Any,
    tail: Assumptions = OPEN,
    delta: float = 0.05,
    *,
    goal: Goal | None = None,
    column: Names = None,
    by: Names = None,
    pair_on: Names = None,
    strata: Names = None,
    weights: Weights = "size",
    per_unit: str | None = None,
    nan_policy: NanPolicy = "raise",
    unmatched: Policy = "raise",
    independent: bool = False,
    ignore: Names = None,
    rng: Any = 0,
) -> Selection:
    """`select_model` from any table that `rank` takes, for up to 10,000 models.

    Parameters
    ----------
    table, tail, delta, goal, column, by, pair_on, strata, weights, per_unit
        As for `rank`.
    nan_policy, unmatched, independent, ignore, rng
        Likewise.

    Returns
    -------
    Selection

    Raises
    ------
    AssumptionViolated, TailboundError
        As for `rank`.

    Examples
    --------
    >>> import tailbound as tb
    >>> old, new = {"id": [*range(50)], "error": [1] * 50}, {"id": [*range(50)], "error": [0] * 50}
    >>> tb.select(tb.read(groups={"old": old, "new": new}), tb.Bounded(0, 1), pair_on="id").contenders
    ['new']
    """
    options = column, by, pair_on, strata, weights, per_unit, nan_policy, unmatched, independent, ignore
    reader = _reader(MOST_MODELS, tail, *options)
    return _judged(select_scores, lines_of_choice, table, tail, delta, goal, reader)


def _reader(
    most_models: int,
    tail: Assumptions,
    column: Names,
    by: Names,
    pair_on: Names,
    strata: Names,
    weights: Weights,
    per_unit: str | None,
    nan_policy: NanPolicy,
    unmatched: Policy,
    independent: bool,
    ignore: Names,
) -> ScoreReader:
    check_per_unit("per_unit", per_unit)
    if per_unit == "all":
        checks.refuse("per_unit", per_unit, "a way to make one value of an item's rows, such as 'mean' or 'pass@4'")
    return ScoreReader(
        columns=as_names("column", column),
        by=as_names("by", by),
        pair_on=as_names("pair_on", pair_on),
        strata=None if strata is None else as_names("strata", strata),
        weights=weights,
        per_unit=per_unit,
        nan_policy=nan_policy,
        unmatched=checks.one_of("unmatched", unmatched, ("raise", "omit")),
        # The reader's errors name a row of the file. Assumptions for each model are checked later.
        support=allowed_range(tail) if isinstance(tail, Tail | Fitted) else _UNBOUNDED,
        independent=independent,
        ignore=as_names("ignore", ignore),
        most_models=most_models,
        is_share=bool(tries_of(per_unit)),
    )


def _judged(
    engine: Callable[[Scores, Any, float, Goal], Outcome],
    examined: Callable[[Scores, Goal], list[Line]],
    source: Any,
    tail: Assumptions,
    delta: float,
    goal: Goal | None,
    asked: ScoreReader,
) -> Outcome:
    delta, premise = checks.probability("delta", delta), premise_of(independent=asked.independent)
    table, reader = arranged(source, asked)
    if goal is None and table is not None and table.layout is not None:
        raise TailboundError(
            "An evaluation log does not say whether a higher score is better.",
            Remedy("For an accuracy or another score", goal="max"),
            Remedy("For a loss or a cost", goal="min"),
        )
    goal = checks.one_of("goal", "min" if goal is None else goal, checks.GOALS)
    items = read_items(source, table, reader)
    tail = assumed_of_share(tail) if reader.is_share else tail
    tails = tails_for(items, tail, lambda history: read_history(history, asked, items.table))
    items = items._replace(scores=items.scores.capped(tails))
    guard_items(items, examined(items.scores, goal), premise)
    result = engine(items.scores, tails, delta, goal)
    return replace(result, remarks=tuple(items.remarks), notes=tuple(dict.fromkeys(items.notes)))
