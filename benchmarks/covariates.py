"""Comparisons with a covariate, beside CUPED and Welch."""

import math
from pathlib import Path

import numpy as np
import polars as pl
import tea_tasting

import tailbound as tb
from tailbound.inference.comparison.covariate.adjusted_arms import AdjustedArms
from tailbound.inference.comparison.covariate.adjustment import CovariateRows, least_squares_slope
from tailbound.inference.comparison.covariate.comparison import compare_adjusted_arms

from .tools import duration, read, seconds, t_width, table

EXPONENTIAL = tb.SubWeibull(gamma=1, sigma=1)
RUNS = 15


def compare(arms: list[CovariateRows], tail: tb.Tail, scale: str = "absolute") -> tb.Comparison:
    return compare_adjusted_arms(AdjustedArms.of(arms[:1], arms[1:]), tail, 0.05, scale=scale)


def stated_row(n: int) -> list[str]:
    rng, ratios = np.random.default_rng(n), []
    for _ in range(RUNS):
        arms = [CovariateRows(*(rng.gamma(0.7, size=n) + rng.gamma(0.3, size=(2, n)))) for _ in "ab"]
        width, slope = compare(arms, EXPONENTIAL).width, least_squares_slope(arms)
        cuped = math.hypot(*(t_width(y - slope * x) for y, x in arms))
        ratios.append([width / cuped, width / math.hypot(*(t_width(arm.y) for arm in arms))])
    return [f"{n:,}", *(f"{ratio:.2f}" for ratio in np.median(ratios, axis=0))]


def populations(data: Path | None) -> dict[str, np.ndarray]:
    """Each user's revenue in a test, and before it."""
    users = tea_tasting.make_users_data(rng=0, n_users=400_000, covariates=True)
    found = {"tea-tasting's shop": np.array([users[name].to_numpy() for name in ("revenue", "revenue_covariate")])}
    if data is not None:
        orders = read(data, "cdnow_orders")
        for name, (start, cut, end) in {
            "CDNOW, nine months": ("1997-01-01", "1997-10-01", "1998-07-01"),
            "CDNOW, four weeks": ("1997-05-04", "1997-06-01", "1997-06-29"),
            "CDNOW, one week": ("1997-05-04", "1997-06-01", "1997-06-08"),
        }.items():
            sums = {"y": spent(cut, end), "x": spent(start, cut)}
            found[name] = orders.group_by("customer").agg(**sums).sort("customer").select("y", "x").to_numpy().T
    return found


def spent(start: str, end: str) -> pl.Expr:
    return pl.col("usd").filter((pl.col("date") >= start) & (pl.col("date") < end)).sum()


def capped(population: np.ndarray) -> tuple[np.ndarray, tb.Capped]:
    cap = tb.Capped(q=0.99, low=0, history=population[0])
    return np.minimum(population, cap.high), cap


def draw(rng: np.random.Generator, population: np.ndarray, users: int) -> list[CovariateRows]:
    return [CovariateRows(*rng.choice(population, users // 2, axis=1)) for _ in "ab"]


def capped_row(name: str, population: np.ndarray, users: int) -> list[str]:
    rng, (values, cap), ratios = np.random.default_rng(users), capped(population), []
    for _ in range(RUNS):
        arms = draw(rng, values, users)
        y, x = np.concatenate(arms, axis=1)
        frame = pl.DataFrame({"variant": np.repeat([0, 1], users // 2), "y": y, "x": x})
        peer = tea_tasting.Experiment(revenue=tea_tasting.Mean("y", "x")).analyze(frame)["revenue"]
        change = compare(arms, cap, "relative").relative
        ratios.append(
            [
                compare(arms, cap).width / (peer.effect_size_ci_upper - peer.effect_size_ci_lower),
                (change.high - change.low) / (peer.rel_effect_size_ci_upper - peer.rel_effect_size_ci_lower),
            ]
        )
    figures = (f"{np.median(each):.2f} ({each.max():.2f})" for each in np.transpose(ratios))
    return [name, f"{np.mean(values[0] > 0):.0%}", f"{users:,}", *figures]


def report(data: Path | None) -> str:
    found = populations(data)
    capped_rows = [capped_row(name, each, users) for name, each in found.items() for users in (20_000, 100_000)]
    values, cap = capped(found["tea-tasting's shop"])
    million = draw(np.random.default_rng(0), values, 1_000_000)
    absolute, relative = (
        seconds(lambda scale=scale: compare(million, cap, scale)) for scale in ("absolute", "relative")
    )
    stated_header = ["Units in each arm", "Width ÷ CUPED", "Width ÷ Welch with no covariate"]
    return f"""# Covariates

## Capped revenue

Users are drawn from each population into two arms, and both columns are capped at the buyers' p99. Widths over those of
tea-tasting's CUPED on the same values, each on the `scale` that was asked for. Medians of {RUNS} runs, with the
greatest in brackets:

{table(["Population", "Buyers", "Users", "Difference", "Relative change"], capped_rows)}

A million users take {duration(absolute)}, or {duration(relative)} with `scale="relative"`.

## A stated assumption

The metric and its covariate are unit exponentials that correlate at 0.7, and the metric is under
`SubWeibull(gamma=1, sigma=1)`. Medians of {RUNS} runs:

{table(stated_header, map(stated_row, (1000, 10_000, 50_000)))}
"""
