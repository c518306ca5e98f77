"""Ranks from a fixed number of items, by Holm's step-down on paired tests. Proof: docs/proofs/ranks.md."""

import math
from dataclasses import replace

import numpy as np

from ..core import checks
from ..core.checks import Goal
from ..core.errors import TailboundError
from ..inference.fixed.mean import mean_of_summary
from ..inference.interval import MeanInterval
from ..inference.weighted.strata import stratified_mean
from .model_tails import Assumptions, ModelTails, model_tails
from .paired_tests import PairedTests, least_promising_z
from .ranking import INTERVALS_SHARE, Ranking, Wins, with_implied
from .scores import Scores, about_model, check_model_count

MOST_RANKED = 1000


def rank_scores(scores: Scores, tail: Assumptions, delta: float, goal: Goal) -> Ranking:
    """The engine of `tailbound.rank`, for scores that are already capped."""
    delta, goal = checks.probability("delta", delta), checks.one_of("goal", goal, checks.GOALS)
    count = len(scores.models)
    check_model_count(count, MOST_RANKED)
    if count < 2:
        raise TailboundError(f"A ranking needs two or more models, but there is only {scores.models[0]!r}.")
    assumed = model_tails(scores, tail)
    log_budget = math.log(delta) + math.log1p(-INTERVALS_SHARE)
    hypotheses = count * (count - 1)
    # Holm's rule needs one p-value for each pair at every step, so all are tuned for its first level.
    tests = PairedTests(scores, assumed.tails, goal, log_budget - math.log(hypotheses))
    order = tests.best_first(list(assumed.tails))
    intervals = [_own_interval(scores, assumed, model, delta * INTERVALS_SHARE / count) for model in range(count)]
    wins = np.zeros((count, count), dtype=bool)
    apart = _apart([intervals[model] for model in order], goal)
    wins[np.ix_(order, order)] = _step_down(tests, order, apart, log_budget, hypotheses)
    return Ranking.of(
        scores.models,
        intervals,
        with_implied(wins),
        goal,
        omitted=scores.omitted,
        quantity=scores.quantity,
        row=scores.row or "item",
        unfitted=assumed.unfitted,
        _assumed=[scores.models[model] for model in assumed.tails],
        delta=delta,
        tail=assumed.shown,
        method="holm",
        cuts=scores.cuts,
        **scores.about_strata(),
    )


def _own_interval(scores: Scores, assumed: ModelTails, model: int, delta: float) -> MeanInterval:
    summaries, name = assumed.summaries[model], about_model(scores.models[model])
    interval: MeanInterval
    if model in assumed.tails and len(summaries) > 1:
        interval = stratified_mean(summaries, scores.strata.weights, assumed.tails[model], delta)
    elif model in assumed.tails:
        try:
            interval = mean_of_summary(summaries[0], assumed.tails[model], delta)
        except TailboundError as error:
            raise error.about(name) from None
    else:
        (low, high), (mean, n) = assumed.supports[model], scores.strata.mean_and_count(summaries)
        interval = MeanInterval(
            estimate=mean,
            low=low,
            high=high,
            n=n,
            side="two-sided",
            delta=delta,
            tail=None,
            method="none",
        )
    quantity = f"the {scores.quantity or 'mean'} of {name}"
    cuts = scores.cuts[model : model + 1]
    return replace(interval, omitted=scores.omitted, quantity=quantity, row=scores.row or "item", cuts=cuts)


def _apart(intervals: list[MeanInterval], goal: Goal) -> Wins:
    """The wins that the models' own intervals show."""
    lows, highs = np.array([(interval.low, interval.high) for interval in intervals]).T
    return lows[:, None] > highs if goal == "max" else highs[:, None] < lows


def _step_down(tests: PairedTests, order: list[int], wins: Wins, log_budget: float, hypotheses: int) -> Wins:
    """Adds to `wins`, which is by places in `order`, until a whole pass adds none.

    Near neighbours go first, since their wins imply most of the others, which then need no test.
    """
    z = tests.z_scores(order, order)
    shown, before = int(wins.sum()), -1
    while shown > before:
        before = shown
        for gap in range(1, len(order)):
            cutoff = least_promising_z(log_budget - math.log(hypotheses - shown))
            # A win that others imply is all but sure to have half of the z-score that a test needs.
            for a in np.flatnonzero(~wins.diagonal(gap) & (z.diagonal(gap) > cutoff / 2)).tolist():
                b = a + gap
                implied, log_level = (wins[a, a:b] & wins[a:b, b]).any(), log_budget - math.log(hypotheses - shown)
                if implied or (z[a, b] > cutoff and tests.rejects(order[a], order[b], log_level)):
                    wins[a, b] = True
                    shown += 1
    return wins
