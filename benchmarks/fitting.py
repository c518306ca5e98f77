"""Intervals from a fitted assumption, on resamples of real data."""

from pathlib import Path

import numpy as np

import tailbound as tb

from .tools import real_sets, t_width, table

TRIALS = 1000


def row(name: str, population: np.ndarray, n: int, rng: np.random.Generator) -> list[str]:
    mean, wrong, student_wrong, ratios = population.mean(), 0, 0, []
    for _ in range(TRIALS):
        x = rng.choice(population, n)
        student_wrong += abs(x.mean() - mean) > t_width(x) / 2
        try:
            result = tb.mean_interval(x, tb.fit_tail(x))
        except tb.TailboundError:
            continue
        wrong += not result.low <= mean <= result.high
        ratios.append(result.width / t_width(x))
    shares = [f"{count / TRIALS:.1%}" for count in (TRIALS - len(ratios), wrong, student_wrong)]
    return [name, f"{n:,}", *shares, f"{np.median(ratios):.2f}" if ratios else ""]


def report(data: Path | None) -> str:
    if data is None:
        return "# Fitted assumptions\n\nThis section needs the data folder."
    rng = np.random.default_rng(0)
    rows = [row(name, values, n, rng) for name, values in real_sets(data).items() for n in (100, 1000, 10_000)]
    return f"""# Fitted assumptions

`mean_interval(x, fit_tail(x))` on 1,000 resamples of each file, with no floor given. The fit's constants were chosen
with these same data sets in view, so expect somewhat worse on yours.

{table(["Data", "n", "Refused", "Wrong", "t wrong", "Median width ÷ t"], rows)}
"""
