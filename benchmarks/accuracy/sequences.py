"""The width of intervals that hold whenever you look."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import ville

import tailbound as tb

from ..tools import EXPONENTIAL, UNIT, t_width, table

SIZES, RUNS = (100, 1000, 10_000, 100_000), 10


def monitored(x: np.ndarray, tail: tb.Tail, **options) -> float:
    monitor = tb.Monitor(tail, **options)
    monitor.update(x)
    return monitor.interval.width / t_width(x)


def by_ville(x: np.ndarray) -> float:
    path = ville.BettingCS().fit(x)
    return (path.upper_[-1] - path.lower_[-1]) / t_width(x)


def experiment(n: int, rng: np.random.Generator) -> float:
    x = rng.exponential(size=2 * n) * (1 + 0.5 * np.sin(np.arange(2 * n) * 2 * np.pi / 1000))
    got_b = rng.random(2 * n) < 0.5
    monitor = tb.ExperimentMonitor(tb.SubWeibull(gamma=1, sigma=1.5), {"a": 1, "b": 1})
    monitor.update_indexed(x, got_b)
    return monitor.comparisons["b"].width / np.hypot(t_width(x[got_b]), t_width(x[~got_b]))


CASES: dict[str, Callable[[int, np.random.Generator], float]] = {
    "uniform, `Monitor`": lambda n, rng: monitored(rng.random(n), UNIT),
    "the same, by `ville.BettingCS`": lambda n, rng: by_ville(rng.random(n)),
    "exponential, `Monitor`": lambda n, rng: monitored(rng.exponential(size=n), EXPONENTIAL),
    "the same, at its `horizon`": lambda n, rng: monitored(rng.exponential(size=n), EXPONENTIAL, horizon=n),
    "the same, with `drift=True`": lambda n, rng: monitored(rng.exponential(size=n), EXPONENTIAL, drift=True),
    "two arms with a cycle, `ExperimentMonitor`": experiment,
}


def row(name: str) -> list[str]:
    widths = ([CASES[name](n, np.random.default_rng(seed)) for seed in range(RUNS)] for n in SIZES)
    return [name, *(f"{np.mean(each):.2f}" for each in widths)]


def report(data: Path) -> str:
    return f"""### Sequences and drift

The width of intervals that hold whenever you look ÷ t at one look, over {RUNS} runs.

{table(["Data and method", *(f"n = {n:,}" for n in SIZES)], map(row, CASES))}
"""
