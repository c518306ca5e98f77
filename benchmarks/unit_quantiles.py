"""Quantiles of rows that come in units: width, misses and speed."""

import math
from pathlib import Path

import numpy as np

import tailbound as tb
from tailbound.inference.comparison.quantile.units import compare_unit_quantiles
from tailbound.inference.fixed.unit_quantile import unit_quantile_interval
from tailbound.inference.fixed.unit_rows import UnitRows

from .tools import duration, seconds, table

WIDTH_RUNS, MISS_RUNS = 100, 300
REQUESTS = tb.Bounded(1, 300)


def correlated(rng: np.random.Generator, n: int, size: int) -> UnitRows:
    values = math.sqrt(0.1) * rng.normal(size=(n, 1)) + math.sqrt(0.9) * rng.normal(size=(n, size))
    return UnitRows(values.ravel(), np.full(n, size))


def width_row(n: int, size: int, q: float) -> list[str]:
    rng, widths = np.random.default_rng(n), []
    for _ in range(WIDTH_RUNS):
        a, b = correlated(rng, n, size), correlated(rng, n, size)
        ours = unit_quantile_interval(a, q, 0.05), compare_unit_quantiles(a, b, q, 0.05)
        first, second = a.values[::size], b.values[::size]
        one_row = (
            tb.quantile_interval(first, q, independent=True),
            tb.compare_quantiles(first, second, q, independent=True),
        )
        widths.append([[each.width for each in results] for results in (ours, one_row)])
    return [f"{n:,}", str(size), str(q), *(f"{ratio:.2f}" for ratio in np.divide(*np.median(widths, axis=0)))]


def requests(rng: np.random.Generator, slowing: float) -> UnitRows:
    sizes = np.minimum(1 + rng.negative_binomial(0.1, 0.02, 10_000), 300)
    return UnitRows(rng.lognormal(3.9, 0.5, sizes.sum()) * np.repeat(np.where(sizes > 40, slowing, 1), sizes), sizes)


def requests_row(name: str, slowings: tuple[float, float], runs: int) -> list[str]:
    rng = np.random.default_rng(0)
    samples = ([requests(rng, slowing) for slowing in slowings] for _ in range(runs))
    changes = [compare_unit_quantiles(a, b, 0.95, 0.05, size_tail=REQUESTS).relative for a, b in samples]
    estimates, lows, highs = np.transpose([(each.estimate, each.low, each.high) for each in changes])
    shares = np.mean((lows > 0) | (highs < 0)), np.mean(lows > 0.05)
    return [
        name,
        str(runs),
        *(f"{np.median(each):+.1%}" for each in (estimates, lows, highs)),
        *(f"{each:.1%}" for each in shares),
    ]


def speed_row(size: int) -> list[str]:
    rng = np.random.default_rng(size)
    arms = [correlated(rng, 500_000 // size, size) for _ in "ab"]
    # Fresh copies, since `UnitRows` keeps its sorted rows.
    taken = seconds(lambda: compare_unit_quantiles(*(UnitRows(arm.values, arm.sizes) for arm in arms), 0.95, 0.05))
    return [str(size), duration(taken)]


def report(data: Path | None) -> str:
    widths = [width_row(200, size, q) for size in (10, 1) for q in (0.5, 0.9)]
    rows = [
        requests_row("Neither arm", (1, 1), MISS_RUNS),
        requests_row("Both arms", (1.45, 1.45), MISS_RUNS),
        requests_row("Only b", (1, 1.45), WIDTH_RUNS),
    ]
    header = [
        "Busy users are slowed in",
        "Runs",
        "Change",
        "Lower limit",
        "Upper limit",
        "Has a verdict",
        "Fails a 5% gate",
    ]
    return f"""# Quantiles of units

## Each unit counts the same

Normal rows that correlate at 0.1 within a unit. The median width over that of the exact interval from one row of
each unit:

{table(["Units", "Rows in each", "q", "One sample", "A comparison"], widths)}

## Every row counts

The p95 of requests, from 10,000 users an arm who make 6 requests on average, under `size_tail=Bounded(1, 300)`.
Busy users are those with over 40 requests, and are slowed by 45%. The change and its limits are medians:

{table(header, rows)}

## A comparison of a million rows

{table(["Rows in each unit", "Time"], map(speed_row, (1, 10, 1000)))}
"""
