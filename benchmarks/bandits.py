"""Regret and speed of UCB, beside the published policy, UCB1 and `river.bandit.UCB`."""

import math
from pathlib import Path

import numpy as np
import river.bandit
from scipy import stats

import tailbound as tb

from .tools import read, seconds, table

MEANS, ROUNDS, RUNS = np.linspace(0, 1, 10), 20_000, 1000
PROBLEMS = {
    "normal": (stats.norm, tb.SubWeibull(gamma=2, sigma=math.sqrt(2), c=1)),
    "Laplace": (stats.laplace, tb.SubWeibull(gamma=1, sigma=1, c=1)),
    "two-sided Weibull, shape 0.5": (
        lambda mean: stats.dweibull(0.5, mean, 0.3),
        tb.SubWeibull(gamma=0.5, sigma=0.3, c=1),
    ),
}


def ucb1_regret(noise, rng: np.random.Generator) -> np.ndarray:
    """Auer's index, for all runs at once."""
    runs, totals, pulls = np.arange(RUNS), np.zeros((RUNS, len(MEANS))), np.zeros((RUNS, len(MEANS)))
    for step in range(ROUNDS):
        if step % 1000 == 0:
            draws = noise.rvs((1000, RUNS), random_state=rng)
        arm = step if step < len(MEANS) else np.argmax(totals / pulls + np.sqrt(2 * math.log(step) / pulls), axis=1)
        totals[runs, arm] += MEANS[arm] + draws[step % 1000]
        pulls[runs, arm] += 1
    return pulls @ (1 - MEANS)


def regret_row(name: str, rng: np.random.Generator) -> list[str]:
    family, tail = PROBLEMS[name]
    laws = [family(mean) for mean in MEANS]
    ours = tb.simulate_bandit(laws, tail, ROUNDS, runs=RUNS, rng=rng).regret
    published = tb.simulate_bandit(laws, tail, ROUNDS, runs=10, method="attia-koren", rng=rng).regret
    cells = [f"{each.mean():,.0f} / {np.quantile(each, 0.99):,.0f}" for each in (ours, ucb1_regret(family(0), rng))]
    return [name, *cells, f"{published.mean():,.0f}"]


def speed_rows(rng: np.random.Generator) -> list[list[str]]:
    family, tail = PROBLEMS["normal"]
    noise, means, arms = rng.normal(size=100_000).tolist(), MEANS.tolist(), list(range(len(MEANS)))

    def ours() -> None:
        policy = tb.UCB(arms, tail)
        for draw in noise:
            arm = policy.select()
            policy.update(arm, means[arm] + draw)

    def peer() -> None:
        policy = river.bandit.UCB(delta=1.0)
        for draw in noise:
            arm = policy.pull(arms)
            policy.update(arm, means[arm] + draw)

    laws = [family(mean) for mean in MEANS]
    rates = {
        "`river.bandit.UCB`, 100,000 rounds": len(noise) / seconds(peer),
        "`select` and `update`, 100,000 rounds": len(noise) / seconds(ours),
        "`simulate_bandit`, 10 runs of a million rounds": 1e7
        / seconds(lambda: tb.simulate_bandit(laws, tail, 10**6, runs=10, rng=rng)),
    }
    return [[name, f"{rate:,.0f}", f"{rate / next(iter(rates.values())):.1f}"] for name, rate in rates.items()]


def best_machine(data: Path, rng: np.random.Generator) -> str:
    groups = {
        vm: rows["latency_ms"].to_numpy()
        for (vm,), rows in read(data, "postgres_latency").group_by("vm", maintain_order=True)
    }
    tails = {vm: tb.fit_tail(values, low=0) for vm, values in groups.items()}
    results = [
        tb.best_arm(lambda vm: groups[vm][rng.integers(len(groups[vm]))], groups, tails, margin=0.1, goal="min")
        for _ in range(100)
    ]
    fastest = min(values.mean() for values in groups.values())
    right = sum(groups[each.best].mean() <= fastest + 0.1 for each in results)
    pulls = np.median([sum(each.pulls.values()) for each in results])
    return (
        f"On `postgres_latency.csv`, with each machine's assumption fitted on its rows, `best_arm` picked one within\n"
        f"0.1 ms of the fastest in {right} of 100 runs, after a median of {pulls:,.0f} pulls."
    )


def report(data: Path | None) -> str:
    rng = np.random.default_rng(0)
    return f"""# Bandits

Ten arms with means evenly spaced in [0, 1], over 20,000 rounds: the mean pseudo-regret and its 99th percentile in 1,000
runs (10 for the published policy). The default's constants were tuned on these three problems, with other seeds.

{table(["Noise", "`UCB`", "UCB1", "Theorem 7's policy"], [regret_row(name, rng) for name in PROBLEMS])}

{table(["Loop", "Rounds a second", "÷ river"], speed_rows(rng))}

{best_machine(data, rng) if data else ""}
"""
