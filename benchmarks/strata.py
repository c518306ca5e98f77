"""Weighted sums of means beside the stratified normal interval, and leaderboards over tasks."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

import tailbound as tb
from tailbound.inference.weighted.proxy import ProxyRows, proxy_mean
from tailbound.learning.scores import Scores
from tailbound.learning.step_down import rank_scores

from .tools import duration, table

UNIT, LEAD = tb.Bounded(0, 1), tb.Bounded(-1, 1)
FOUR, MANY = [164, 378, 500, 800], np.geomspace(100, 490, 57).astype(int).tolist()
DESIGNS = {
    "4 tasks of 164 to 800 items": FOUR,
    "57 tasks of 100 to 700": np.geomspace(100, 700, 57).astype(int).tolist(),
    "20 tasks of 30": [30] * 20,
    "tasks of 30, 800, 800 and 800": [30, 800, 800, 800],
    "100 tasks of 5": [5] * 100,
}
RUNS = 20


def scores(rng: np.random.Generator, sizes: Sequence[int]) -> list[np.ndarray]:
    accuracies = rng.permutation(np.linspace(0.35, 0.85, len(sizes)))
    return [1.0 * (rng.random(n) < accuracy) for n, accuracy in zip(sizes, accuracies, strict=True)]


def leads(rng: np.random.Generator, sizes: Sequence[int]) -> list[np.ndarray]:
    return [rng.choice([-1.0, 0.0, 1.0], n, p=[0.09, 0.8, 0.11]) for n in sizes]


def width(draw: Callable[[], list[np.ndarray]], weights: Sequence[float], tail: tb.Tail, delta: float) -> str:
    ratios = []
    for _ in range(RUNS):
        samples = draw()
        error = math.sqrt(sum(w * w * x.var(ddof=1) / len(x) for x, w in zip(samples, weights, strict=True)))
        result = tb.weighted_mean(samples, weights, tail, delta, independent=True)
        ratios.append(result.width / (2 * stats.norm.isf(delta / 2) * error))
    return f"{np.mean(ratios):.2f}"


def proxy_width(rng: np.random.Generator, accuracy: float) -> str:
    ratios = []
    for _ in range(RUNS):
        labels = (rng.random(10_300) < 0.6).astype(float)
        judged = np.where(rng.random(len(labels)) < accuracy, labels, 1 - labels)
        labels[300:] = np.nan
        rows = ProxyRows.of(labels, judged)
        ratios.append(proxy_mean(rows, UNIT, 0.05).width / tb.mean_interval(rows.labels, UNIT).width)
    return f"{np.mean(ratios):.2f}"


def separated_by_t(values: np.ndarray, tasks: np.ndarray) -> int:
    """The pairs that a stratified t-test with Holm's correction separates, with equal weights."""
    parts = [values[:, tasks == task] for task in np.unique(tasks)]
    means = np.sum([x.mean(axis=1) for x in parts], axis=0)
    covariance = np.sum([np.cov(x) / x.shape[1] for x in parts], axis=0)
    a, b = np.triu_indices(len(values), 1)
    z = np.abs(means[a] - means[b]) / np.sqrt(covariance[a, a] + covariance[b, b] - 2 * covariance[a, b])
    p = np.sort(2 * stats.t.sf(z, len(tasks) - len(parts)))
    return int(np.cumprod(p <= 0.05 / np.arange(len(p), 0, -1)).sum())


def leaderboard(rng: np.random.Generator, sizes: Sequence[int], spread: float) -> list[str]:
    tasks = np.repeat(np.arange(len(sizes)), sizes)
    skills = rng.normal(0, spread, (50, 1)) + rng.normal(0, 0.2, (50, len(sizes)))
    difficulties = rng.normal(0, 1.5, len(tasks)) - np.linspace(-0.8, 2.2, len(sizes))[tasks]
    values = (skills[:, tasks] + rng.logistic(size=(50, len(tasks))) > difficulties).astype(float)
    start = time.perf_counter()
    ranking = rank_scores(Scores.of(list(range(50)), values, "raise").in_strata(tasks, "equal"), UNIT, 0.05, "max")
    taken, by_t = time.perf_counter() - start, separated_by_t(values, tasks)
    lowest, *_, highest = sorted(interval.estimate for interval in ranking.intervals.values())
    design = [f"{len(sizes)} tasks, {len(tasks):,} items", f"{lowest:.2f} to {highest:.2f}"]
    return [*design, f"{ranking.separated:,}", f"{by_t:,}", f"{ranking.separated / by_t:.0%}", duration(taken)]


def report(data: Path | None) -> str:
    rng = np.random.default_rng(0)
    widths = [
        [name]
        + [
            width(partial(draw, rng, sizes), [1.0] * len(sizes), tail, delta)
            for delta in (0.05, 4e-5)
            for draw, tail in ((scores, UNIT), (leads, LEAD))
        ]
        for name, sizes in DESIGNS.items()
    ]
    arms = [18_000, 2000, 10_000, 10_000]
    ramp = width(lambda: [1.0 * (rng.random(n) < 0.1) for n in arms], [-0.5, 0.5, -0.5, 0.5], UNIT, 0.05)
    judges = [[f"{accuracy:.0%}", proxy_width(rng, accuracy)] for accuracy in (0.95, 0.85, 0.7, 0.5)]
    boards = [leaderboard(rng, sizes, spread) for sizes in (FOUR, MANY) for spread in (1.0, 0.6, 0.25)]
    return "\n\n".join(
        [
            "# Strata and weights",
            "Width ÷ the stratified normal interval, with equal weights. Accuracies are from 0.35 to 0.85, and in a "
            "paired lead the two models differ on a fifth of the items.",
            table(["Tasks", "Score", "Lead", "Score, δ = 0.00004", "Lead, δ = 0.00004"], widths),
            f"For a ramp from 10% to 50% of 40,000 users, of whom 10% convert, it is {ramp}.",
            "A 0/1 judge on 10,000 items, with 300 labels of which 60% are 1:",
            table(["The judge is right", "Width ÷ the labels alone"], judges),
            "Pairs separated among 50 models, beside a stratified t-test with Holm's correction:",
            table(["Table", "Accuracies", "`rank`", "t-test", "Share", "Time"], boards),
        ]
    )
