"""Width, coverage and speed of the interval for a mean."""

from pathlib import Path

import numpy as np
from scipy import stats

import tailbound as tb

from .tools import duration, seconds, t_width, table

EXPONENTIAL = tb.SubWeibull(gamma=1, sigma=1)
CASES = {
    "normal, `SubWeibull(gamma=2, sigma=1.41)`": (stats.norm(), tb.SubWeibull(gamma=2, sigma=1.41)),
    "exponential, `SubWeibull(gamma=1, sigma=1)`": (stats.expon(), EXPONENTIAL),
    "the same, with its floor at 0": (stats.expon(), EXPONENTIAL.within(low=0)),
    "the same, σ overstated 3 times, no floor": (stats.expon(), EXPONENTIAL.scaled(3)),
    "Weibull of shape 0.5, `SubWeibull(gamma=0.5, sigma=1.28)`": (
        stats.weibull_min(0.5),
        tb.SubWeibull(gamma=0.5, sigma=1.28),
    ),
    "uniform, `Bounded(0, 1)`": (stats.uniform(), tb.Bounded(0, 1)),
}
RUNS = {100: 2000, 1000: 500, 10_000: 100, 100_000: 20}


def case_row(name: str, rng: np.random.Generator) -> list[str]:
    law, tail = CASES[name]
    cells, misses = [], ""
    for n, runs in RUNS.items():
        samples = law.rvs((runs, n), random_state=rng)
        results = [tb.mean_interval(x, tail) for x in samples]
        widths, mean = np.array([t_width(x) for x in samples]), law.mean()
        cells.append(f"{np.mean([each.width for each in results] / widths):.2f}")
        ours = np.mean([not each.low <= mean <= each.high for each in results])
        misses = misses or f"{ours:.1%} ({np.mean(np.abs(samples.mean(axis=1) - mean) > widths / 2):.1%})"
    return [name, *cells, misses]


def speed_row(n: int, rng: np.random.Generator) -> list[str]:
    x, tail, repeats = rng.gamma(2.5, 7, n), tb.SubWeibull(gamma=0.8, sigma=9), 41 if n <= 10**6 else 7
    ours = seconds(lambda: tb.mean_interval(x, tail), repeats)
    student = seconds(lambda: stats.ttest_1samp(x, 0).confidence_interval(), repeats)
    return [f"{n:,}", duration(ours), duration(student), f"{ours / student:.1f}"]


def report(data: Path | None) -> str:
    rng = np.random.default_rng(0)
    header = ["Width ÷ t", *(f"n = {n:,}" for n in RUNS), "Misses at n = 100 (t's)"]
    sizes = (100, 1000, 10_000, 100_000, 300_000, 10**6, 10**7)
    return f"""# The interval for a mean

Each width is the mean ratio over 2,000, 500, 100 and 20 samples.

{table(header, [case_row(name, rng) for name in CASES])}

`mean_interval` on gamma-distributed data beside `scipy.stats.ttest_1samp(...).confidence_interval()`, median times.
**We are slower at every size:** t needs two sums, and the guarantee needs a sort and a contour integral.

{table(["n", "tailbound", "SciPy's t", "Ratio"], [speed_row(n, rng) for n in sizes])}
"""
