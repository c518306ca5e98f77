"""Weighted sums of means beside the stratified normal interval, and a proxy beside the labels alone."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

import tailbound as tb

from ..inputs import FOUR_TASKS, MANY_TASKS
from ..tools import UNIT, misses, table

DESIGNS = {"4 of 164 to 800": FOUR_TASKS, "57 of 100 to 490": MANY_TASKS, "20 of 30": [30] * 20, "100 of 5": [5] * 100}
RUNS, MISS_RUNS = 20, 500


def scores(rng: np.random.Generator, sizes: Sequence[int]) -> list[np.ndarray]:
    accuracies = rng.permutation(np.linspace(0.35, 0.85, len(sizes)))
    return [1.0 * (rng.random(n) < accuracy) for n, accuracy in zip(sizes, accuracies, strict=True)]


def leads(rng: np.random.Generator, sizes: Sequence[int]) -> list[np.ndarray]:
    return [rng.choice([-1.0, 0.0, 1.0], n, p=[0.09, 0.8, 0.11]) for n in sizes]


def width(draw: Callable[[], list[np.ndarray]], weights: Sequence[float], tail: tb.Tail) -> str:
    ratios = []
    for _ in range(RUNS):
        samples = draw()
        error = math.sqrt(sum(w * w * x.var(ddof=1) / len(x) for x, w in zip(samples, weights, strict=True)))
        result = tb.weighted_mean(samples, weights, tail, independent=True)
        ratios.append(result.width / (2 * stats.norm.isf(0.025) * error))
    return f"{np.mean(ratios):.2f}"


def row(name: str, rng: np.random.Generator) -> list[str]:
    sizes, kinds = DESIGNS[name], ((scores, UNIT), (leads, tb.Bounded(-1, 1)))
    return [name, *(width(partial(draw, rng, sizes), [1.0] * len(sizes), tail) for draw, tail in kinds)]


def proxy_width(rng: np.random.Generator, accuracy: float) -> str:
    ratios = []
    for _ in range(RUNS):
        labels = 1.0 * (rng.random(10_300) < 0.6)
        judged = np.where(rng.random(len(labels)) < accuracy, labels, 1 - labels)
        labels[300:] = np.nan
        metric = tb.Mean("label", UNIT, proxy="judge")
        result = tb.analyze({"label": labels, "judge": judged}, metric, independent=True).get()
        ratios.append(result.width / tb.mean_interval(labels[:300], UNIT).width)
    return f"{np.mean(ratios):.2f}"


def report(data: Path) -> str:
    rng = np.random.default_rng(0)
    rows = [row(name, rng) for name in DESIGNS]
    arms = [18_000, 2000, 10_000, 10_000]
    ramp = width(lambda: [1.0 * (rng.random(n) < 0.1) for n in arms], [-0.5, 0.5, -0.5, 0.5], UNIT)
    wrong = np.mean(
        [misses(tb.weighted_mean(scores(rng, FOUR_TASKS), [0.25] * 4, UNIT), 0.6) for _ in range(MISS_RUNS)]
    )
    return f"""### Strata and proxies

The width of an average over tasks ÷ the stratified normal interval, over {RUNS} runs. Accuracies are from 0.35 to 0.85,
and in a paired lead two models differ on a fifth of the items.

{table(["Tasks and items", "A score", "A lead"], rows)}

The first score was wrong in {wrong:.1%} of {MISS_RUNS} runs. For an experiment of 40,000 users that ramps from 10% to
50%, the ratio is {ramp}. With 300 labels and a judge on 10,000 more items, the width ÷ that from the labels alone is
{proxy_width(rng, 0.95)}, {proxy_width(rng, 0.85)} and {proxy_width(rng, 0.5)} if the judge is right 95%, 85% and 50% of
the time.
"""
