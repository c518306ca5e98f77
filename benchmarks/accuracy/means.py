"""The interval for one mean, under a true assumption."""

from pathlib import Path

import numpy as np
from scipy import stats

import tailbound as tb

from ..tools import EXPONENTIAL, UNIT, misses, t_misses, t_width, table

BELOW_20 = stats.truncexpon(20)
CASES = {
    "uniform, `Bounded(0, 1)`": (stats.uniform(), UNIT),
    "3% ones, `Bounded(0, 1)`": (stats.bernoulli(0.03), UNIT),
    "exponential up to 20, a ceiling of 20": (BELOW_20, tb.Bounded(0, 20)),
    "the same, a ceiling of 200": (BELOW_20, tb.Bounded(0, 200)),
    "exponential, `SubWeibull(gamma=1, sigma=1)`": (stats.expon(), EXPONENTIAL),
    "the same, with its floor": (stats.expon(), EXPONENTIAL.within(low=0)),
    "Weibull(0.5), `SubWeibull(gamma=0.5, sigma=1.28)`": (stats.weibull_min(0.5), tb.SubWeibull(gamma=0.5, sigma=1.28)),
}
SIZES, WIDTH_RUNS, MISS_RUNS = (100, 1000, 10_000, 100_000), 30, 1000


def row(name: str, rng: np.random.Generator) -> list[str]:
    law, tail = CASES[name]

    def width(n: int) -> str:
        samples = law.rvs(size=(WIDTH_RUNS, n), random_state=rng).astype(float)
        return f"{sum(tb.mean_interval(x, tail).width for x in samples) / sum(map(t_width, samples)):.2f}"

    samples, mean = law.rvs(size=(MISS_RUNS, SIZES[0]), random_state=rng).astype(float), law.mean()
    wrong = np.mean([(misses(tb.mean_interval(x, tail), mean), t_misses(x, mean)) for x in samples], axis=0)
    return [name, *map(width, SIZES), *(f"{share:.1%}" for share in wrong)]


def report(data: Path) -> str:
    rng = np.random.default_rng(0)
    header = ["Data and assumption", *(f"n = {n:,}" for n in SIZES), "Wrong", "t wrong"]
    return f"""### One mean

The width of `mean_interval` ÷ t over {WIDTH_RUNS} runs, and how often each is wrong in {MISS_RUNS:,} runs of 100 rows.

{table(header, [row(name, rng) for name in CASES])}
"""
