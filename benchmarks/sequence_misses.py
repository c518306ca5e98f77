"""How often sequences are ever wrong on resampled real data, beside Student's t."""

from pathlib import Path

import numpy as np

import tailbound as tb
from tailbound.inference.fitting.covering_tail import covering_tail

from .tools import real_sets, table

COMPARED = 4


def coverage_row(name: str, population: np.ndarray, rng: np.random.Generator) -> list[str]:
    tail, mean, runs, rows = covering_tail(tb.summarize(population).bins), population.mean(), 40, 2000
    ours = student = compared = 0
    counts = np.arange(1, rows + 1)
    for run, x in enumerate(rng.choice(population, (runs, rows))):
        path = tb.mean_sequence(x, tail)
        ours += np.any((path.low > mean) | (path.high < mean))
        errors = np.sqrt(np.maximum((x * x).cumsum() / counts - path.estimate**2, 0) / counts)
        student += np.any((np.abs(path.estimate - mean) > 1.96 * errors)[30:])
        if run < COMPARED:
            monitor, other, looks = tb.ComparisonMonitor(tail), rng.choice(population, rows), []
            for a, b in zip(x.tolist(), other.tolist(), strict=True):
                monitor.update(a=a, b=b)
                looks.append(monitor.interval.verdict)
            compared += set(looks) != {"undecided"}
    return [name, f"{ours} of {runs}", f"{student} of {runs}", f"{compared} of {COMPARED}"]


def report(data: Path | None) -> str:
    rng = np.random.default_rng(0)
    rows = [coverage_row(name, population, rng) for name, population in (real_sets(data) if data else {}).items()]
    return f"""# Sequences: misses

Runs of 2,000 resampled rows in which the interval is ever wrong, checked after every row (t from row 30). The
assumption is a `SubWeibull(gamma=0.5)` that the whole file meets.

{table(["Data", "`mean_sequence`", "Student's t", "`ComparisonMonitor`"], rows)}
"""
