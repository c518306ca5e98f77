"""A table of scores to a leaderboard, or to the best model. Proofs: docs/proofs/ranks.md and selection.md."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from ...assumptions import Tail
from ...core import checks
from ...core.arrays import NanPolicy
from ...core.checks import Goal
from ...core.errors import Remedy, TailboundError
from ...guards.order.trace import RowsDependent
from ...inference.summaries.summary import Summary
from ...learning.model_tails import AboutModels, Assumptions, one_for_each
from ...learning.ranking import Ranking
from ...learning.scores import Scores, as_scores, column_labels
from ...learning.selection import MOST_MODELS, Selection, select_model
from ...learning.step_down import MOST_RANKED, rank_scores
from ...tables.table import Table, as_names
from ..design import Names, Policy
from ..layouts import arrange_ranking, assumed_of_share
from ..metrics.assumed import OPEN, Fitted, allowed_range, is_open, no_assumption
from .scores import ScoreReader
from .sources import model_table

Outcome = TypeVar("Outcome", bound=AboutModels)
_UNBOUNDED = (-math.inf, math.inf)


def rank(
    table: Any,
    tail: Assumptions = OPEN,
    delta: float = 0.05,
    *,
    goal: Goal = "min",
    column: Names = None,
    by: Names = None,
    pair_on: Names = None,
    per_unit: str = "mean",
    nan_policy: NanPolicy = "raise",
    unmatched: Policy = "raise",
    independent: bool = False,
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
        The assumption on a model's score: one for all, or one for each. `Fitted` fits each model on its own. The
        grades and accuracies of an evaluation log need none.
    delta : float
        The probability that anything in the result is wrong.
    goal : {"min", "max"}
        "min" for losses, and "max" for scores.
    column : str or list of str, optional
        The column of scores; or in a wide table the models' columns, which by default are all that hold numbers.
    by : str or list of str, optional
        The columns that name each row's model. The names become text.
    pair_on : str or list of str, optional
        The columns that name each row's item.
    per_unit : {"mean", "sum", "min", "max", "one"}
        How the repeated samples of an item, or the rows of the table's `unit`, become one value.
    nan_policy : {"raise", "omit"}
        "omit" drops and counts each item for which any model's value is missing.
    unmatched : {"raise", "omit"}
        "omit" drops and counts each item for which any model has no row.
    independent : bool
        Skips the checks on the order of the rows and on repeated identifiers, as for a file sorted by subject.
    rng : seed or numpy.random.Generator
        Picks the row for `per_unit="one"`.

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
    reader = _reader(MOST_RANKED, tail, column, by, pair_on, per_unit, nan_policy, unmatched, independent, rng)
    return _judged(partial(rank_scores, delta=delta, goal=goal, independent=independent), table, tail, reader)


def select(
    table: Any,
    tail: Assumptions = OPEN,
    delta: float = 0.05,
    *,
    goal: Goal = "min",
    column: Names = None,
    by: Names = None,
    pair_on: Names = None,
    per_unit: str = "mean",
    nan_policy: NanPolicy = "raise",
    unmatched: Policy = "raise",
    independent: bool = False,
    rng: Any = 0,
) -> Selection:
    """`select_model` from any table that `rank` takes, for up to 10,000 models.

    Parameters
    ----------
    table, tail, delta, goal, column, by, pair_on, per_unit, nan_policy, unmatched, independent, rng
        As for `rank`.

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
    reader = _reader(MOST_MODELS, tail, column, by, pair_on, per_unit, nan_policy, unmatched, independent, rng)
    return _judged(partial(select_model, delta=delta, goal=goal, independent=independent), table, tail, reader)


def _reader(
    most_models: int,
    tail: Assumptions,
    column: Names,
    by: Names,
    pair_on: Names,
    per_unit: str,
    nan_policy: NanPolicy,
    unmatched: Policy,
    independent: bool,
    rng: Any,
) -> ScoreReader:
    return ScoreReader(
        columns=as_names("column", column),
        by=as_names("by", by),
        pair_on=as_names("pair_on", pair_on),
        per_unit=per_unit,
        nan_policy=nan_policy,
        unmatched=unmatched,
        # The reader's errors name a row of the file. Assumptions for each model are checked later.
        support=allowed_range(tail) if isinstance(tail, Tail | Fitted) else _UNBOUNDED,
        independent=independent,
        most_models=most_models,
        seed=int(checks.generator(rng).integers(2**31)),
    )


def _judged(engine: Callable[[Scores, Any], Outcome], source: Any, tail: Assumptions, reader: ScoreReader) -> Outcome:
    scores, table, is_share = _read(source, reader)
    tail = assumed_of_share(tail) if is_share else tail
    if isinstance(tail, Tail) and is_open(tail):
        raise no_assumption(tail, map(Summary.of_checked, scores.complete))
    with_history = cache(partial(_with_history_read, table=table, reader=reader))
    tails = [with_history(each) if isinstance(each, Fitted) else each for each in one_for_each(tail, scores.models)]
    try:
        result = engine(scores, tails)
    except RowsDependent as error:
        error.remedies = tuple(_remedies(error, table))
        raise
    return replace(result, remarks=tuple(reader.remarks), notes=tuple(dict.fromkeys(reader.notes)))


def _read(source: Any, reader: ScoreReader, like: Table | None = None) -> tuple[Scores, Table | None, bool]:
    """The scores, their table, and whether a tool's layout says that they are shares.

    A history is pooled `like` the table, since the assumption describes the same units or blocks.
    """
    if _is_array(source):
        if reader.columns or reader.by or reader.pair_on:
            raise TailboundError("An array has no names for column, by or pair_on. Give a data frame or a dict.")
        return as_scores(source, "table", reader.most_models, None, reader.nan_policy), None, False
    labels = column_labels(source) if isinstance(source, Mapping) or hasattr(source, "iloc") else []
    table = model_table(source)
    if like is not None:
        table = table.replace(unit=table.unit or like.unit, block=table.block or like.block)
    is_share = False
    if table.layout is not None:
        table, reader, is_share = arrange_ranking(table, reader)
    scores = reader.read(table)
    # A table's names are text, and the user's may not be.
    own = {} if reader.by else {str(label): label for label in labels}
    return replace(scores, models=[own.get(str(model), model) for model in scores.models]), table, is_share


def _is_array(source: Any) -> bool:
    is_rows = isinstance(source, list | tuple) and all(isinstance(row, list | tuple | np.ndarray) for row in source)
    return is_rows or (isinstance(source, np.ndarray) and source.dtype.names is None)


def _with_history_read(fitted: Fitted, table: Table | None, reader: ScoreReader) -> Fitted:
    if fitted.history is None:
        return fitted
    lenient = replace(reader, independent=True, unmatched="omit", remarks=[], notes=[])
    try:
        return replace(fitted, history=_read(fitted.history, lenient, table)[0])
    except TailboundError as error:
        raise error.about("the history") from None


def _remedies(error: RowsDependent, table: Table | None) -> Sequence[Remedy]:
    """Evaluation logs are nearly always in order of subject, so that comes first."""
    remedies = [Remedy("If the items were drawn independently and only sorted, as by subject", independent=True)]
    if table is not None and not table.unit:
        purpose = "If a column names what related items share, such as a document, for the mean over those"
        remedies.append(Remedy(purpose, unit=..., per_unit="mean"))
    if table is not None and error.least_block is not None:
        remedies.append(
            Remedy("If the items are in time order, and depend only on recent ones", block=error.least_block)
        )
    return remedies
