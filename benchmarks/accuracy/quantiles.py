"""Quantiles of rows that come in units."""

import math
from pathlib import Path

import numpy as np
from scipy import stats

import tailbound as tb
from tailbound.inference.comparison.quantile.units import compare_unit_quantiles
from tailbound.inference.fixed.unit_quantile import unit_quantile_interval
from tailbound.inference.fixed.unit_rows import UnitRows

from ..tools import misses

UNITS, ROWS, RUNS, REQUEST_RUNS = 200, 10, 500, 100


def median_of_units(rng: np.random.Generator) -> tuple[float, float, bool]:
    """Its width, that from one row of each unit, and whether it is wrong."""
    values = math.sqrt(0.1) * rng.normal(size=(UNITS, 1)) + math.sqrt(0.9) * rng.normal(size=(UNITS, ROWS))
    result = unit_quantile_interval(UnitRows(values.ravel(), np.full(UNITS, ROWS)), 0.5, 0.05)
    return result.width, tb.quantile_interval(values[:, 0], 0.5).width, misses(result, stats.norm.median())


def requests(rng: np.random.Generator, slowing: float) -> UnitRows:
    sizes = np.minimum(1 + rng.negative_binomial(0.1, 0.02, 10_000), 300)
    return UnitRows(rng.lognormal(3.9, 0.5, sizes.sum()) * np.repeat(np.where(sizes > 40, slowing, 1), sizes), sizes)


def changes_of_p95(rng: np.random.Generator, slowings: tuple[float, float]) -> list[tb.RelativeChange]:
    samples = ([requests(rng, slowing) for slowing in slowings] for _ in range(REQUEST_RUNS))
    return [compare_unit_quantiles(a, b, 0.95, 0.05, size_tail=tb.Bounded(1, 300)).relative for a, b in samples]


def report(data: Path) -> str:
    rng = np.random.default_rng(0)
    ours, one_row, wrong = np.mean([median_of_units(rng) for _ in range(RUNS)], axis=0)
    false_verdicts = sum(misses(change, 0) for change in changes_of_p95(rng, (1.45, 1.45)))
    slowed = changes_of_p95(rng, (1, 1.45))
    estimate, low, high = np.median([(each.estimate, each.low, each.high) for each in slowed], axis=0)
    return f"""### Quantiles of units

The median of {UNITS} units of {ROWS} rows that correlate at 0.1 is {ours / one_row:.2f} times as wide as that from one
row of each, and was wrong in {wrong:.1%} of {RUNS} runs.

For the p95 of all requests of 10,000 users an arm, with `size_tail=Bounded(1, 300)`, slowing the busiest users by 45%
typically shows as {estimate:+.0%} ({low:+.0%} to {high:+.0%}). That failed a 5% gate in
{sum(each.low > 0.05 for each in slowed)} of {REQUEST_RUNS} runs. As many A/A tests gave {false_verdicts} false
verdicts.
"""
