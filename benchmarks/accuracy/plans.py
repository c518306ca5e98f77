"""The power of plans, by simulation of the analysis that they plan for."""

from pathlib import Path

import numpy as np

import tailbound as tb

from ..tools import FITTED, table

HISTORIES, RUNS, POWER = 10, 60, 0.8
CAPPED = tb.Capped(1000, low=0)
CASES = {
    "capped revenue with a covariate": (tb.Mean("usd", CAPPED, covariate="before", require_above="0%"), 0.12),
    "revenue, fitted": (tb.Mean("usd", FITTED, require_above=0), 0.15),
    "revenue per order, fitted": (tb.Ratio("usd", "orders", FITTED, require_above=0), 0.08),
}


def shoppers(rng: np.random.Generator, n: int) -> dict[str, np.ndarray]:
    keenness, basket = rng.gamma(0.5, 1, n), rng.lognormal(3, 0.5, n)
    orders = rng.poisson(keenness)
    usd, before = (basket * rng.gamma(3 * count, 1 / 3) for count in (orders, rng.poisson(4 * keenness)))
    return {"usd": usd, "orders": orders, "before": before}


def row(name: str) -> list[str]:
    (metric, effect), rng = CASES[name], np.random.default_rng(0)
    histories = (shoppers(rng, 50_000) for _ in range(HISTORIES))
    sizes = [tb.plan_experiment(each, metric, effect, relative=True, power=POWER).n for each in histories]

    def passes(n: int) -> bool:
        users = shoppers(rng, 2 * n) | {"arm": np.repeat([0, 1], n)}
        users["usd"][n:] *= 1 + effect
        return tb.analyze(users, metric, by="arm", baseline=0, independent=True).passed is True

    power = np.mean([passes(n) for n in sizes for _ in range(RUNS)])
    return [name, f"{effect:+.0%}", f"{min(sizes):,} to {max(sizes):,}", f"{power:.0%}"]


def report(data: Path) -> str:
    return f"""**Plans.** `plan_experiment` was asked for a power of {POWER:.0%} on {HISTORIES} histories of 50,000
users, and {RUNS} experiments of each planned size were run.

{table(["Metric", "Effect", "Users an arm", "Power found"], map(row, CASES))}
"""
