"""The functions that no other section times."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

import tailbound as tb

from ..tools import duration, seconds, table

SMALL, LARGE, MOST_STEPS = 1000, 1_000_000, 10_000


def calls(n: int) -> dict[str, Callable[[], object]]:
    rng = np.random.default_rng(n)
    x, steps, ball = rng.lognormal(3, 0.7, n), min(n, MOST_STEPS), tb.Ball(np.zeros(5), 1)

    def tail() -> tb.Tail:
        """A new assumption, which misses every cache."""
        return tb.SubWeibull(gamma=0.6, sigma=13 + rng.random() / 10)

    def watched(monitor: tb.Monitor | tb.QuantileMonitor) -> object:
        monitor.update(x)
        return monitor.interval

    return {
        "`fit_tail`": lambda: tb.fit_tail(x),
        "`quantile_interval`": lambda: tb.quantile_interval(x, 0.9),
        "`weighted_mean`, 4 samples": lambda: tb.weighted_mean(np.split(x, 4), [0.25] * 4, tail()),
        "`Monitor(drift=True)`": lambda: watched(tb.Monitor(tail(), drift=True)),
        "`QuantileMonitor`": lambda: watched(tb.QuantileMonitor(0.9)),
        "`select_model`, 10 models": lambda: tb.select_model(x.reshape(-1, 10), tail()),
        "`sum_of`": lambda: tb.sum_of(tail(), n).radius(),
        "`lift`": lambda: tb.lift(lambda bound, delta: bound * math.sqrt(-math.log(delta) / n), tail(), n, 0.05),
        f"`sgd`, at most {MOST_STEPS:,} steps": lambda: tb.sgd(
            lambda at: at + rng.normal(size=5), ball, steps, tail(), lipschitz=1
        ),
    }


def report(data: Path) -> str:
    small, large = calls(SMALL), calls(LARGE)
    rows = [[name, duration(seconds(small[name], 3)), duration(seconds(large[name], 3))] for name in small]
    return table(["Other functions", f"n = {SMALL:,}", f"n = {LARGE:,}"], rows)
