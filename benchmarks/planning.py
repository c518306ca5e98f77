"""The power of plans, by simulation of the comparison that they plan for."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

import tailbound as tb

from .tools import real_sets, table

TRIALS = 300
Draw = Callable[[np.random.Generator, int, float], np.ndarray]
Users = Callable[[np.random.Generator, int, float], dict[str, np.ndarray]]


def row(name: str, history: np.ndarray, draw: Draw, tail, effect: float, power: float) -> list[str]:
    plan = tb.plan_experiment(history, tail, effect, relative=True, power=power)
    rng, shown = np.random.default_rng(plan.n), 0
    for _ in range(TRIALS):
        a, b = tb.summarize(draw(rng, plan.n, 1)), tb.summarize(draw(rng, plan.n, 1 + effect))
        try:
            tails = tail if isinstance(tail, tb.Tail) else tail.tail_for(a, b)
            shown += tb.compare(a, b, tails).verdict == ("higher" if effect > 0 else "lower")
        except tb.TailboundError:
            continue
    return [name, f"{effect:+.0%}", f"{plan.n:,}", f"{power:.0%}", f"{shown / TRIALS:.1%}"]


def metric_row(name: str, metric, effect: float, power: float, split: dict[str, int], users: Users) -> list[str]:
    """`users` gives a table of so many, with their revenue multiplied by a factor."""
    rng, passed = np.random.default_rng(0), 0
    plan = tb.plan_experiment(users(rng, 50_000, 1), metric, effect, relative=True, power=power, split=split)
    for _ in range(TRIALS):
        a, b = users(rng, plan.sizes["A"], 1), users(rng, plan.sizes["B"], 1 + effect)
        arms = {"arm": np.repeat([0, 1], [len(a["usd"]), len(b["usd"])])}
        both = {column: np.concatenate([a[column], b[column]]) for column in a} | arms
        try:
            passed += tb.analyze(both, metric, by="arm", baseline=0, independent=True).passed is True
        except tb.TailboundError:
            continue
    return [name, f"{effect:+.0%}", f"{plan.n:,}", f"{power:.0%}", f"{passed / TRIALS:.1%}"]


def shoppers(rng: np.random.Generator, n: int, factor: float) -> dict[str, np.ndarray]:
    keenness, basket = rng.gamma(0.5, 1, n), rng.lognormal(3, 0.5, n)
    orders = rng.poisson(keenness)
    usd, before = (basket * rng.gamma(3 * count, 1 / 3) for count in (orders, rng.poisson(4 * keenness)))
    return {"usd": factor * usd, "orders": orders, "before": before}


def metric_rows() -> list[list[str]]:
    capped, fitted, even = tb.Capped(1000, low=0), tb.Fitted(low=0), {"A": 1, "B": 1}
    adjusted = tb.Mean("usd", capped, covariate="before", require_above="0%")
    basket = tb.Ratio("usd", "orders", capped, denominator_tail=tb.Bounded(0, 30), require_above="-8%")
    cases = [
        ("capped revenue with a covariate", adjusted, 0.12, 0.8, even),
        ("the same at 80:20", adjusted, 0.2, 0.8, {"A": 4, "B": 1}),
        ("the same, fitted", replace(adjusted, tail=fitted), 0.15, 0.8, even),
        ("a guardrail of -8% on capped revenue per order", basket, 0, 0.8, even),
        ("revenue per order, fitted", tb.Ratio("usd", "orders", fitted, require_above=0), 0.08, 0.8, even),
    ]
    return [metric_row(*case, shoppers) for case in cases]


def report(data: Path | None) -> str:
    def conversions(rng: np.random.Generator, n: int, factor: float) -> np.ndarray:
        return rng.random(n) < 0.03 * factor

    converted = np.repeat([0, 1], [9700, 300])
    rows = [
        row("3% conversions, `Bounded(0, 1)`", converted, conversions, tb.Bounded(0, 1), effect, power)
        for effect, power in ((0.1, 0.8), (-0.5, 0.9))
    ]
    rows += metric_rows()
    if data is not None:
        spend = real_sets(data)["randhie_spend"]

        def spending(rng: np.random.Generator, n: int, factor: float) -> np.ndarray:
            return factor * rng.choice(spend, n)

        rows += [
            row("randhie_spend, fitted on the history", spend, spending, tb.fit_tail(spend, low=0), 0.2, 0.8),
            *(
                row("randhie_spend, fitted on the arms", spend, spending, tb.Fitted(low=0), effect, power)
                for effect, power in ((0.1, 0.8), (0.3, 0.8), (-0.2, 0.5))
            ),
        ]
    return f"""# Plans of experiments

`plan_experiment` gives the size, and the comparison then runs on {TRIALS} simulated experiments of that size.
The simulated power has a standard error of 2 to 3 points. A refusal counts as an effect that was not shown.

{table(["Metric and assumption", "Effect", "Units in each arm", "Power asked", "Power found"], rows)}
"""
