"""Intervals from a fitted assumption: on real data, on data that the fit was not tuned on, and on later rows."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

import tailbound as tb
from tailbound.inference.fitting.fit import fit_arms

from ..tools import misses, real_sets, t_misses, t_width, table

SIZES, POPULATION = (100, 1000, 10_000), 1_000_000
RUNS, MOST_RUNS, CLOSE = 400, 2000, 0.045
LATER_RUNS, HALVINGS = 100, 2000


class Outcome(NamedTuple):
    refused: float
    wrong: float
    t_wrong: float
    width: float | None


def untuned() -> dict[str, np.ndarray]:
    """Whoever tunes the fit on one of these must put another in its place."""
    rng, n = np.random.default_rng(1), POPULATION
    return {
        "inverse Gaussian(1, 0.3) †": rng.wald(1, 0.3, n),
        "log-logistic(3) †": np.exp(rng.logistic(0, 1 / 3, n)),
        "log-series(0.95) †": rng.logseries(0.95, n).astype(float),
        "F(3, 8) for 15%, else 0 †": rng.f(3, 8, n) * (rng.random(n) < 0.15),
    }


def slow_paths() -> dict[str, np.ndarray]:
    rng, n = np.random.default_rng(2), POPULATION
    draw, noise = rng.random(n), rng.normal(size=n)
    return {
        "20 ms; 0.2% wait 200 on average": rng.lognormal(3, 0.3, n) + rng.exponential(200, n) * (draw < 0.002),
        "10 ms; 2% take 200": np.where(draw < 0.02, 200, 10) * (1 + np.where(draw < 0.02, 0.1, 0.2) * noise),
    }


def outcome(population: np.ndarray, n: int, runs: int, history: int | None = None) -> Outcome:
    rng, mean, refused, wrong, t_wrong, widths = np.random.default_rng([n, runs]), population.mean(), 0, 0, 0, []
    for _ in range(runs):
        x = rng.choice(population, n)
        summary = tb.summarize(x)
        t_wrong += t_misses(x, mean)
        try:
            result = tb.mean_interval(summary, tb.fit_tail(rng.choice(population, history) if history else summary))
        except tb.TailboundError:
            refused += 1
            continue
        wrong += misses(result, mean)
        widths.append(result.width / t_width(x))
    return Outcome(refused / runs, wrong / runs, t_wrong / runs, np.median(widths) if widths else None)


def row(name: str, population: np.ndarray) -> list[str]:
    first = [outcome(population, n, RUNS) for n in SIZES]
    outcomes = [
        outcome(population, n, MOST_RUNS) if each.wrong > CLOSE else each for n, each in zip(SIZES, first, strict=True)
    ]
    *shares, widths = zip(*outcomes, strict=True)
    percents = (", ".join(f"{100 * share:.1f}" for share in column) for column in shares)
    return [name, *percents, ", ".join("none" if width is None else f"{width:.2f}" for width in widths)]


def false_verdicts_with_an_outlier() -> float:
    rng, wrong = np.random.default_rng(2), 0
    values = np.append(np.floor(rng.lognormal(2.8, 1.5, 90_000)).clip(0, 3000), 50_000)
    for _ in range(HALVINGS):
        in_a = rng.random(len(values)) < 0.5
        halves = [tb.summarize(values[in_a]), tb.summarize(values[~in_a])]
        wrong += tb.compare(*halves, fit_arms(halves, low=0)).verdict != "undecided"
    return wrong / HALVINGS


def report(data: Path) -> str:
    real = real_sets(data)
    rows = [row(name, population) for name, population in (real | untuned() | slow_paths()).items()]
    later = [outcome(population, 100_000, LATER_RUNS, history=10_000) for population in real.values()]
    return f"""### A fitted assumption

`mean_interval(x, fit_tail(x))`, which has no guarantee. Each cell is for 100, 1,000 and 10,000 rows, drawn with
replacement, over {RUNS} runs; where over {CLOSE:.1%} were wrong, over {MOST_RUNS:,} new ones. Shares
are of all runs. The fit was tuned with
these data in view, except those marked †.

{table(["Data", "Refused, %", "Wrong, %", "t wrong, %", "Median width ÷ t"], rows)}

Fitted on 10,000 rows of each real set and used on 100,000 later ones, {LATER_RUNS} times each, it was wrong in
{np.mean([each.wrong for each in later]):.1%} of all runs and refused in
{np.mean([each.refused for each in later]):.0%}. Random halves of 90,000 counts with one huge outlier gave a false
verdict in {false_verdicts_with_an_outlier():.1%} of {HALVINGS} runs.
"""
