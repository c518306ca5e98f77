"""The power of plans, by simulation of the comparison that they plan for."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

import tailbound as tb

from .tools import real_sets, table

TRIALS = 600
Draw = Callable[[np.random.Generator, int, float], np.ndarray]


def row(name: str, history: np.ndarray, draw: Draw, tail, effect: float, power: float) -> list[str]:
    plan = tb.plan_experiment(history, tail, effect, relative=True, power=power)
    rng, shown = np.random.default_rng(plan.n), 0
    for _ in range(TRIALS):
        a, b = tb.summarize(draw(rng, plan.n, 1)), tb.summarize(draw(rng, plan.n, 1 + effect))
        try:
            tails = tail if isinstance(tail, tb.Tail) else (tail.tail_for(a), tail.tail_for(b))
            shown += tb.compare(a, b, tails).verdict == ("higher" if effect > 0 else "lower")
        except tb.TailboundError:
            continue
    return [name, f"{effect:+.0%}", f"{plan.n:,}", f"{power:.0%}", f"{shown / TRIALS:.1%}"]


def report(data: Path | None) -> str:
    def conversions(rng: np.random.Generator, n: int, factor: float) -> np.ndarray:
        return rng.random(n) < 0.03 * factor

    converted = np.repeat([0, 1], [9700, 300])
    rows = [
        row("3% conversions, `Bounded(0, 1)`", converted, conversions, tb.Bounded(0, 1), effect, power)
        for effect, power in ((0.1, 0.8), (-0.5, 0.9))
    ]
    if data is not None:
        spend = real_sets(data)["randhie_spend"]

        def spending(rng: np.random.Generator, n: int, factor: float) -> np.ndarray:
            return factor * rng.choice(spend, n)

        rows += [
            row("randhie_spend, fitted on the history", spend, spending, tb.fit_tail(spend, low=0), 0.2, 0.8),
            *(
                row("randhie_spend, fitted on each arm", spend, spending, tb.Fitted(low=0), effect, power)
                for effect, power in ((0.1, 0.8), (0.3, 0.8), (-0.2, 0.5))
            ),
        ]
    return f"""# Plans of experiments

`plan_experiment` gives the size, and `compare` then runs on {TRIALS} simulated experiments of that size. The simulated
power has a standard error of about 2 points. A refusal counts as an effect that was not shown.

{table(["Metric and assumption", "Effect", "Units in each arm", "Power asked", "Power found"], rows)}
"""
