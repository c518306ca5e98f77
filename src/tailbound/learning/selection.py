"""Choosing among models from their losses on the same examples. Proof: docs/proofs/selection.md."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import checks
from ..core.arrays import NanPolicy
from ..core.checks import Goal
from ..core.text import confidence, counted, printable, round_up
from ..guards.guard import Guard
from ..guards.premises import premise_of
from ..guards.rows import Setting
from ..reports.document import Document
from ..reports.leaderboards import selection_document
from .examined import lines_of_choice, series_of
from .model_tails import AboutModels, Assumptions, listed, model_tails, one_for_each
from .paired_tests import PairedTests, least_promising_z
from .scores import Scores, as_scores

MOST_MODELS = 10_000
_MOST_RIVALS = 5
_PAIRS_AT_ONCE = 1 << 20


@dataclass(frozen=True, kw_only=True, repr=False)
class Selection(AboutModels):
    """The result of `select_model`. All of it holds at once.

    Attributes
    ----------
    best : label
        The model with the best mean, of those that have an assumption.
    excess_risk : float
        The most by which its true mean falls short of the truly best model's. Infinite if any model is `unfitted`.
    contenders : list
        The models that cannot be ruled out. The truly best one is among them.
    means : dict
        Each model's mean on the examples.
    n, omitted : int
        The examples that were used, and those dropped on request for a missing value.
    unfitted : dict
        The models for which no assumption could be fitted, each with the reason. They stay contenders.
    fitted_excess_risk : float
        `excess_risk` with those models left aside.
    weights, stratum_sizes, stratum_means : dict
        With strata, each one's weight and number of items, and each model's mean in each. Otherwise empty.
    remarks, notes : tuple of str
        What a row is and which rows were left out, and how the table was read.

    Examples
    --------
    >>> import tailbound as tb
    >>> result = tb.select_model({"small": [1] * 50, "large": [0] * 50}, tb.Bounded(0, 1))
    >>> result.best, result.excess_risk
    ('large', 0.0)
    """

    best: Hashable
    excess_risk: float
    fitted_excess_risk: float
    contenders: list[Hashable]
    means: dict[Hashable, float]
    n: int
    omitted: int
    goal: Goal
    quantity: str | None = None
    row: str = "example"

    def claim(self) -> str:
        """The choice, how far it can be from the best, and what else may be the best."""
        source = counted(self.n, self.row) + self._in_strata()
        source += f"; {self.omitted:,} with missing values dropped" if self.omitted else ""
        field = f"the best of {len(self.means) - len(self.unfitted):,}"
        field += " with an assumption" if self.unfitted else ""
        field += f" by {'highest' if self.goal == 'max' else 'lowest'} {self.quantity}" if self.quantity else ""
        if self.fitted_excess_risk > 0:
            field = f"within {round_up(self.fitted_excess_risk, 3)} of {field}"
        if self.excess_risk > 0:
            field += f", and the best is among {listed(self.contenders)}"
        opening = f"With {confidence(self.delta)} confidence, model {self.best!r} is"
        return f"{opening} {field} (from {source}).{self._unfitted_sentence()}"

    def premise(self) -> str:
        """The examples are a sample that the models have not seen."""
        return self._items_like_these(self.row)

    def to_document(self) -> Document:
        """The choice, each model's mean and standing, and the assumptions."""
        return selection_document(self.to_dict())

    def __repr__(self) -> str:
        shown = self.to_document()
        return " ".join(map(printable, [*shown.answer, *shown.premise, *shown.remarks, *shown.notes]))


def select_model(
    losses: Any,
    tail: Assumptions,
    delta: float = 0.05,
    *,
    goal: Goal = "min",
    names: Sequence[Hashable] | None = None,
    nan_policy: NanPolicy = "raise",
    independent: bool = False,
) -> Selection:
    """The model with the best mean, a bound on its excess risk, and the models that cannot be ruled out.

    It spends all of `delta` on finding the best. For every model's rank and interval, use `rank`.

    Parameters
    ----------
    losses : array, data frame or mapping
        A row for each example, and a column for each of at most 10,000 models. pandas columns in a mapping are matched
        by their index.
    tail : Tail or Fitted, or a mapping or list of them
        The assumption on a model's loss: one for all, or one for each. `Fitted` fits each model on its own.
    delta : float
        The probability that anything in the result is wrong.
    goal : {"min", "max"}
        "max" if the entries are scores.
    names : sequence, optional
        The models' names, in place of the table's.
    nan_policy : {"raise", "omit"}
        "omit" drops and counts each example that any model lacks.
    independent : bool
        Skips the check on the order of the rows, for independent examples that were sorted afterwards.

    Returns
    -------
    Selection

    Raises
    ------
    AssumptionViolated
        If a model's values contradict its assumption, or the order of the rows shows that they are dependent.
    TailboundError
        If the columns' indexes do not name the same examples, or no model at all can be fitted.

    Examples
    --------
    >>> import numpy as np
    >>> import tailbound as tb
    >>> difficulty = np.random.default_rng(0).random(300)
    >>> tb.select_model({"small": difficulty > 0.7, "large": difficulty > 0.8}, tb.Bounded(0, 1)).contenders
    ['large']
    """
    delta, goal = checks.probability("delta", delta), checks.one_of("goal", goal, checks.GOALS)
    scores = as_scores(losses, "losses", MOST_MODELS, names, nan_policy)
    scores = scores.capped(one_for_each(tail, scores.models))
    guard = Guard(Setting(premise=premise_of(independent=independent)))
    guard.check(lambda: series_of(scores, lines_of_choice(scores, goal)))
    return select_scores(scores, tail, delta, goal)


def select_scores(scores: Scores, tail: Assumptions, delta: float, goal: Goal) -> Selection:
    """The engine of `select_model`, for scores that are already capped."""
    assumed = model_tails(scores, tail)
    # Only the tests of the truly best model against each of the others have to hold.
    log_alpha = math.log(delta) - math.log(max(len(scores.models) - 1, 1))
    tests = PairedTests(scores, assumed.tails, goal, log_alpha)
    best, *others = tests.best_first(list(assumed.tails))
    standing, least_lead = [], 0.0
    for model in others:
        is_beaten, least_lead = tests.lead_beyond(best, model, least_lead)
        if not is_beaten:
            standing.append(model)
    contenders = [
        model
        for model, rivals in zip(standing, _strongest_rivals(tests, standing, log_alpha), strict=True)
        if not any(tests.rejects(rival, model, log_alpha) for rival in rivals)
    ]
    excess_risk, totals = abs(least_lead), list(map(scores.strata.mean_and_count, assumed.summaries))
    return Selection(
        best=scores.models[best],
        excess_risk=math.inf if assumed.unfitted else excess_risk,
        fitted_excess_risk=excess_risk,
        contenders=[*(scores.models[model] for model in (best, *contenders)), *assumed.unfitted],
        means={model: mean for model, (mean, _) in zip(scores.models, totals, strict=True)},
        n=totals[0][1],
        omitted=scores.omitted,
        goal=goal,
        quantity=scores.quantity,
        row=scores.row or "example",
        unfitted=assumed.unfitted,
        _assumed=[scores.models[model] for model in assumed.tails],
        delta=delta,
        tail=assumed.shown,
        method="best",
        cuts=scores.cuts,
        **scores.about_strata(),
    )


def _strongest_rivals(tests: PairedTests, models: list[int], log_alpha: float) -> Iterator[list[int]]:
    """For each model, the few that come near to beating it by a z-test. Skipping the rest only keeps contenders."""
    cutoff, step = least_promising_z(log_alpha), _PAIRS_AT_ONCE // max(len(models), 1)
    for start in range(0, len(models), step):
        for z in tests.z_scores(models, models[start : start + step]).T:
            promising = np.flatnonzero(z > cutoff)
            yield [models[place] for place in promising[np.argsort(-z[promising])[:_MOST_RIVALS]]]
