"""Comparisons of two arms with caps, fits, covariates and ratios, beside tea-tasting on the same values."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import tea_tasting as tt

import tailbound as tb

from ..tools import FITTED, UNIT, misses, read, table

SIZES, WIDTH_RUNS = (2000, 20_000, 200_000), 7
MISS_RUNS, MOST_RUNS, CLOSE = 200, 1000, 0.045


class Case(NamedTuple):
    users: pl.DataFrame
    ours: tb.Mean | tb.Ratio
    theirs: tt.RatioOfMeans


def shop() -> pl.DataFrame:
    users = tt.make_users_data(rng=0, n_users=400_000, covariates=True, return_type="polars")
    return users.select("orders", usd="revenue", before="revenue_covariate", bought=pl.col("orders").sign())


def music_shop(data: Path) -> pl.DataFrame:
    """What each customer spent in the last nine months, and in the nine before."""
    is_late = pl.col("date") >= "1997-10-01"
    spent = {"usd": pl.col("usd").filter(is_late).sum(), "before": pl.col("usd").filter(~is_late).sum()}
    return read(data, "cdnow_orders").group_by("customer").agg(**spent).sort("customer").drop("customer")


def few_buyers() -> pl.DataFrame:
    rng, n = np.random.default_rng(1), 2_000_000
    orders = 1.0 * (rng.random(n) < 0.01)
    return pl.DataFrame({"orders": orders, "usd": orders * rng.lognormal(4.4, 0.8, n)})


def capped(users: pl.DataFrame, covariate: str | None = None) -> Case:
    cap = tb.Capped(q=0.99, low=0, history=users["usd"].to_numpy())
    users = users.select(pl.col("usd", "before").clip(upper_bound=cap.high))
    return Case(users, tb.Mean("usd", cap, covariate=covariate), tt.Mean("usd", covariate))


def cases(data: Path) -> dict[str, Case]:
    users, few = shop(), few_buyers()
    ceiling = tb.Bounded(0, 2 * users["usd"].max())
    revenue = tb.Mean("usd", FITTED), tt.Mean("usd")
    basket = tb.Ratio("usd", "orders", FITTED), tt.RatioOfMeans("usd", "orders")
    return {
        "conversion": Case(users, tb.Mean("bought", UNIT), tt.Mean("bought")),
        "revenue, a ceiling of twice the largest": Case(users, tb.Mean("usd", ceiling), tt.Mean("usd")),
        "revenue, capped at the buyers' p99": capped(users),
        "the same, with a covariate": capped(users, "before"),
        "the same, on `cdnow_orders`": capped(music_shop(data), "before"),
        "revenue, fitted": Case(users, *revenue),
        "the same, where 1% buy": Case(few, *revenue),
        "revenue per order, fitted": Case(users, *basket),
        "revenue per order, where 1% buy": Case(few, *basket),
    }


def arms(case: Case, n: int, rng: np.random.Generator) -> pl.DataFrame:
    return case.users[rng.integers(len(case.users), size=2 * n)].with_columns(variant=np.repeat([0, 1], n))


def compared(case: Case, users: pl.DataFrame) -> tb.Comparison | None:
    try:
        return tb.analyze(users, case.ours, by="variant", baseline=0, independent=True).get()
    except tb.TailboundError:
        return None


def width(case: Case, n: int, rng: np.random.Generator) -> str:
    ratios = []
    for _ in range(WIDTH_RUNS):
        users = arms(case, n, rng)
        if (ours := compared(case, users)) is not None:
            theirs = tt.Experiment(metric=case.theirs).analyze(users)["metric"]
            ratios.append(ours.width / (theirs.effect_size_ci_upper - theirs.effect_size_ci_lower))
    return f"{np.median(ratios):.2f}" if len(ratios) > WIDTH_RUNS / 2 else "refused"


def share_wrong(case: Case, runs: int, rng: np.random.Generator) -> float:
    results = (compared(case, arms(case, SIZES[1], rng)) for _ in range(runs))
    return np.mean([misses(result, 0) for result in results if result is not None])


def row(name: str, case: Case, rng: np.random.Generator) -> list[str]:
    if (wrong := share_wrong(case, MISS_RUNS, rng)) > CLOSE:
        wrong = share_wrong(case, MOST_RUNS, np.random.default_rng(MOST_RUNS))
    return [name, *(width(case, n, rng) for n in SIZES), f"{wrong:.1%}"]


def report(data: Path) -> str:
    rng = np.random.default_rng(0)
    header = ["Metric", *(f"{n:,} an arm" for n in SIZES), "Wrong"]
    return f"""### Experiments

A/A tests on users of `tea_tasting.make_users_data`, unless a row says otherwise. The width of the difference ÷
tea-tasting's on the same values (Welch, CUPED or the delta method), as the median of {WIDTH_RUNS} runs; and how often
ours is wrong in {MISS_RUNS} runs of {SIZES[1]:,} an arm (where over {CLOSE:.1%}, in {MOST_RUNS:,} new ones).

{table(header, [row(name, case, rng) for name, case in cases(data).items()])}
"""
