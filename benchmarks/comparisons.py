"""Comparisons at fixed sample sizes: their width beside the asymptotic methods, and their speed."""

import math
from pathlib import Path

import numpy as np
import tea_tasting
from scipy import stats

import tailbound as tb
from tailbound.inference.comparison.ratio.intervals import compare_ratios

from .tools import duration, seconds, table

EXPONENTIAL, UNIT = tb.SubWeibull(gamma=1, sigma=1), tb.Bounded(0, 1)
RATIO_TAILS = tb.SubWeibull(gamma=1, sigma=2.5), tb.SubWeibull(gamma=1, sigma=1.5)
DISTRIBUTIONS = {
    "exponential, `SubWeibull(gamma=1, sigma=1)`": (lambda rng, n: rng.exponential(size=n), EXPONENTIAL),
    "10% conversions": (lambda rng, n: 1.0 * (rng.random(n) < 0.1), UNIT),
    "uniform": (lambda rng, n: rng.random(n), UNIT),
}
SIZES = [(5, 5), (30, 30), (100, 100), (1000, 1000), (10_000, 10_000), (1000, 9000)]
Z = stats.norm.isf(0.025)

Columns = tuple[np.ndarray, np.ndarray]


def welch_width(a: np.ndarray, b: np.ndarray) -> float:
    parts = np.array([x.var(ddof=1) / len(x) for x in (a, b)])
    if not parts.any():
        return 0.0
    freedom = parts.sum() ** 2 / (parts**2 / [len(a) - 1, len(b) - 1]).sum()
    return 2 * stats.t.isf(0.025, freedom) * math.sqrt(parts.sum())


def delta_method_width(a: Columns, b: Columns) -> float:
    variances = [np.var(n - n.mean() / d.mean() * d) / len(n) / d.mean() ** 2 for n, d in (a, b)]
    return 2 * Z * math.sqrt(sum(variances))


def mean_widths(rng: np.random.Generator) -> str:
    rows = []
    for name, (draw, tail) in DISTRIBUTIONS.items():
        rows.append([name])
        for n_a, n_b in SIZES:
            samples = [(draw(rng, n_a), draw(rng, n_b)) for _ in range(100 if n_a <= 100 else 20)]
            ours, welch = np.mean([(tb.compare(a, b, tail).width, welch_width(a, b)) for a, b in samples], axis=0)
            rows[-1].append(f"{ours / welch:.2f}")
    return table(["Data", *(f"{a:,} a side" if a == b else f"{a:,} and {b:,}" for a, b in SIZES)], rows)


def orders(rng: np.random.Generator, n: int) -> Columns:
    counts = 1.0 + rng.poisson(2, n)
    return rng.gamma(counts), counts


def ratio_widths(rng: np.random.Generator) -> str:
    sizes, row = (100, 1000, 10_000, 50_000), []
    for n in sizes:
        samples = [(orders(rng, n), orders(rng, n)) for _ in range(10)]
        ratios = [compare_ratios(a, b, *RATIO_TAILS).width / delta_method_width(a, b) for a, b in samples]
        row.append(f"{np.mean(ratios):.2f}")
    return table([f"{n:,} a side" for n in sizes], [row])


def fitted_ratio_widths() -> str:
    users = tea_tasting.make_users_data(n_users=100_000, rng=0).to_pandas()
    arms, rows = [users[users.variant == variant] for variant in (0, 1)], []
    for numerator, denominator in (("orders", "sessions"), ("revenue", "orders")):
        a, b = ((arm[numerator].to_numpy(float), arm[denominator].to_numpy(float)) for arm in arms)
        tails = [tuple(tb.fit_tail(arm[column]).within(low=0) for arm in (a, b)) for column in (0, 1)]
        residual_tails = tuple(tb.fit_tail(n - n.mean() / d.mean() * d) for n, d in (a, b))
        result = compare_ratios(a, b, *tails, residual_tail=residual_tails)
        rows.append([f"{numerator} ÷ {denominator}", f"{result.width / delta_method_width(a, b):.2f}"])
    return table(["Metric", "Width ÷ the delta method's"], rows)


def speeds(rng: np.random.Generator) -> str:
    rows = []
    for n in (10, 100, 1000, 10_000, 100_000):
        a, b = rng.exponential(size=(2, n))
        ours = seconds(lambda a=a, b=b: tb.compare(a, b, EXPONENTIAL), 9)
        welch = seconds(lambda a=a, b=b: stats.ttest_ind(a, b, equal_var=False).confidence_interval(), 9)
        rows.append([f"`compare`, {n:,} rows a side", duration(ours), duration(welch)])
    baseline, *variants = (rng.exponential(size=n) for n in rng.integers(9000, 11_000, 1001))
    ours = seconds(lambda: [tb.compare(baseline, b, EXPONENTIAL, 0.05 / 1000) for b in variants], 1)
    welch = seconds(lambda: [stats.ttest_ind(baseline, b, equal_var=False).confidence_interval() for b in variants], 1)
    rows.append(["1,000 variants of about 10,000 rows", duration(ours), duration(welch)])
    for n in (10_000, 500_000):
        a, b = orders(rng, n), orders(rng, n)
        ours = seconds(lambda a=a, b=b: compare_ratios(a, b, *RATIO_TAILS))
        rows.append(
            [
                f"two ratios, {n:,} units a side",
                duration(ours),
                duration(seconds(lambda a=a, b=b: delta_method_width(a, b))),
            ]
        )
    return table(["Job, with every check", "tailbound", "Welch, or the delta method"], rows)


def report(data: Path | None) -> str:
    rng = np.random.default_rng(0)
    return f"""# Comparisons

## Two means

The mean width of `compare` at 95%, divided by that of Welch's interval, which has no guarantee.

{mean_widths(rng)}

## Two ratios

The width divided by the delta method's. Each unit has 1 + Poisson(2) orders, each worth a unit exponential. The
assumptions are `SubWeibull(gamma=1)`, with sigma 2.5 for the value and 1.5 for the orders.

{ratio_widths(rng)}

With fitted assumptions, on 100,000 users from `tea_tasting.make_users_data`:

{fitted_ratio_widths()}

## Speed

{speeds(rng)}
"""
