"""Comparisons with a covariate, beside CUPED and Welch."""

import math
from pathlib import Path

import numpy as np
import tea_tasting

import tailbound as tb
from tailbound.inference.comparison.covariate.adjusted import compare_adjusted
from tailbound.inference.comparison.covariate.slope import CovariateRows, least_squares_slope

from .tools import duration, seconds, t_width, table

EXPONENTIAL = tb.SubWeibull(gamma=1, sigma=1)
METRICS = ("sessions", "orders", "revenue")


def exponential_arm(rng: np.random.Generator, n: int) -> CovariateRows:
    return CovariateRows(*(rng.gamma(0.7, size=n) + rng.gamma(0.3, size=(2, n))))


def stated_row(n: int) -> list[str]:
    rng, ratios = np.random.default_rng(n), []
    for seed in range(40):
        arms = exponential_arm(rng, n), exponential_arm(rng, n)
        width = compare_adjusted(*arms, EXPONENTIAL, EXPONENTIAL, rng=seed).width
        cuped = math.hypot(*(t_width(arm.adjusted(least_squares_slope(arms))) for arm in arms))
        ratios.append([width / cuped, width / math.hypot(*(t_width(arm.y) for arm in arms))])
    return [f"{n:,}", *(f"{ratio:.2f}" for ratio in np.median(ratios, axis=0))]


def shop_arms(users, metric: str) -> list[CovariateRows]:
    variant, y, x = (users[name].to_numpy().astype(float) for name in ("variant", metric, f"{metric}_covariate"))
    return [CovariateRows(y, x).rows(variant == each) for each in (0, 1)]


def fitted(arms: list[CovariateRows], scale: str):
    tails = tuple(tb.fit_tail(arm.y, low=0) for arm in arms)
    return compare_adjusted(*arms, tails, None, fit=tb.fit_tail, scale=scale)


def shop_rows() -> list[list[str]]:
    found = {(metric, scale): [] for metric in METRICS for scale in ("absolute", "relative")}
    for seed in range(10):
        users = tea_tasting.make_users_data(rng=seed, n_users=100_000, covariates=True)
        peers = tea_tasting.Experiment({name: tea_tasting.Mean(name, f"{name}_covariate") for name in METRICS})
        theirs = peers.analyze(users)
        for (metric, scale), figures in found.items():
            ours, peer = fitted(shop_arms(users, metric), scale), theirs[metric]
            width = peer.effect_size_ci_upper - peer.effect_size_ci_lower
            relative_width = peer.rel_effect_size_ci_upper - peer.rel_effect_size_ci_lower
            gap = abs(ours.estimate - peer.effect_size) / (width / 2)
            figures.append([ours.width / width, (ours.relative.high - ours.relative.low) / relative_width, gap])
    return [
        [*key, *(f"{np.median(each):.2f} ({each.max():.2f})" for each in np.transpose(figures))]
        for key, figures in found.items()
    ]


def report(data: Path | None) -> str:
    million = shop_arms(tea_tasting.make_users_data(rng=0, n_users=1_000_000, covariates=True), "revenue")
    absolute, relative = (seconds(lambda scale=scale: fitted(million, scale)) for scale in ("absolute", "relative"))
    stated_header = ["Units in each arm", "Width ÷ CUPED", "Width ÷ Welch with no covariate"]
    shop_header = ["Metric", "scale", "Difference ÷ theirs", "Relative change ÷ theirs", "Gap between the estimates"]
    return f"""# Covariates

## A stated assumption

The metric and its covariate are unit exponentials that correlate at 0.7, each under `SubWeibull(gamma=1, sigma=1)`. The
slope comes from a pilot. Medians of 40 runs:

{table(stated_header, map(stated_row, (1000, 10_000, 50_000)))}

## Fitted assumptions

`tea_tasting.make_users_data(covariates=True)` with 100,000 users, beside tea-tasting's CUPED. Widths over theirs, and
the gap as a share of their half-width, as medians of 10 data sets with the greatest in brackets:

{table(shop_header, shop_rows())}

On a million users, revenue takes {duration(absolute)} with all of its fits and checks, and {duration(relative)} with
`scale="relative"`.
"""
