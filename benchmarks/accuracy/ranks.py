"""Leaderboards: pairs separated on real tables, miss rates, and what a fixed population saves."""

import math
from pathlib import Path

import numpy as np
from scipy import stats

import tailbound as tb
from tailbound.learning.scores import Scores
from tailbound.learning.step_down import rank_scores

from ..inputs import FOUR_TASKS, MANY_TASKS, answers
from ..tools import UNIT, misses, read, table

ITEMS, MISS_RUNS, ORDERS = 200, 200, 50
TIED = [0.5] * 5


def separated_by_t(tasks: list[np.ndarray]) -> int:
    """The pairs that a paired, stratified t-test with Holm's correction separates, with equal weights."""
    means = np.sum([x.mean(axis=1) for x in tasks], axis=0)
    covariance = np.sum([np.cov(x) / x.shape[1] for x in tasks], axis=0)
    a, b = np.triu_indices(len(means), 1)
    z = np.abs(means[a] - means[b]) / np.sqrt(covariance[a, a] + covariance[b, b] - 2 * covariance[a, b])
    p = np.sort(2 * stats.t.sf(z, sum(x.shape[1] - 1 for x in tasks)))
    return int(np.logical_and.accumulate(p <= 0.05 / np.arange(len(p), 0, -1)).sum())


def separated_row(name: str, tasks: list[np.ndarray], tail: tb.Tail) -> list[str]:
    values = np.hstack(tasks)
    scores = Scores.of(list(range(len(values))), values, "raise")
    if len(tasks) > 1:
        scores = scores.in_strata(np.repeat(np.arange(len(tasks)), [x.shape[1] for x in tasks]), "equal")
    counts = values.shape[1], math.comb(len(values), 2), rank_scores(scores, tail, 0.05, "max").separated
    return [name, *(f"{count:,}" for count in (*counts, separated_by_t(tasks)))]


def is_wrong(result: tb.Ranking, means: list[float]) -> bool:
    missed = any(misses(each, means[model]) for model, each in result.intervals.items())
    return missed or any(means[a] <= means[b] for a, beaten in result.better_than.items() for b in beaten)


def ever_wrong(rows: np.ndarray, means: list[float], population: int | None) -> bool:
    monitor = tb.RankMonitor(range(len(means)), UNIT, goal="max", population=population)
    for batch in np.split(rows, 10):
        monitor.update(batch)
        if is_wrong(monitor.ranking, means):
            return True
    return False


def wrong_among_ties(rng: np.random.Generator) -> np.ndarray:
    """The shares of runs with anything wrong: once, as items arrive, and for a fixed population."""
    population, outcomes = np.arange(ITEMS)[:, None] < np.multiply(TIED, ITEMS), []
    for _ in range(MISS_RUNS):
        fresh, shuffled = rng.random((ITEMS, len(TIED))) < TIED, rng.permuted(population, axis=0)
        once = is_wrong(tb.rank(fresh, UNIT, goal="max"), TIED)
        outcomes.append((once, ever_wrong(fresh, TIED, None), ever_wrong(shuffled, TIED, ITEMS)))
    return np.mean(outcomes, axis=0)


def items_needed(rows: np.ndarray, population: int | None) -> int:
    monitor = tb.RankMonitor(["a", "b"], UNIT, goal="max", population=population)
    for batch in np.split(rows, len(rows) // 20):
        monitor.update(batch)
        if monitor.done:
            break
    return monitor.n


def report(data: Path) -> str:
    rng = np.random.default_rng(0)
    rows = [
        separated_row("`mt_model_losses`", [read(data, "mt_model_losses").to_numpy().T], tb.Bounded(0, 25)),
        separated_row("`evalperf_pass1`", [read(data, "evalperf_pass1").drop("task").to_numpy().T], UNIT),
        *(separated_row(f"50 models, {len(n)} tasks", answers(rng, 50, n), UNIT) for n in (FOUR_TASKS, MANY_TASKS)),
    ]
    once, arriving, fixed = wrong_among_ties(rng)
    items = np.repeat([[1, 0], [0, 1], [1, 1], [0, 0]], [130, 70, 1300, 500], axis=0)
    orders = [rng.permutation(items) for _ in range(ORDERS)]
    without, knowing = (np.median([items_needed(order, size) for order in orders]) for size in (None, len(items)))
    return f"""### Leaderboards

The pairs of models that `rank` separates, beside a paired t-test with Holm's correction.

{table(["Table", "Items", "Pairs", "`rank`", "t-test"], rows)}

For five tied models on {ITEMS} items, anything was wrong in {once:.1%} of {MISS_RUNS} runs of `rank`, {arriving:.1%} of
`RankMonitor`, and {fixed:.1%} with `population=`. That option tells apart two models 3 points apart on 2,000 items
after a median of {knowing:,.0f} items, in place of {without:,.0f} ({ORDERS} runs).
"""
