"""Regret of UCB, beside the published policy and UCB1, and with late rewards."""

import math
from pathlib import Path

import numpy as np
from scipy import stats

import tailbound as tb

from .tools import read, table

MEANS, ROUNDS, RUNS = np.linspace(0, 1, 10), 20_000, 300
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
    published = tb.simulate_bandit(laws, tail, ROUNDS, runs=3, method="attia-koren", rng=rng).regret
    cells = [f"{each.mean():,.0f} / {np.quantile(each, 0.99):,.0f}" for each in (ours, ucb1_regret(family(0), rng))]
    return [name, *cells, f"{published.mean():,.0f}"]


def late_run(lateness: int, numbered: bool, rng: np.random.Generator) -> tuple[float, bool] | None:
    """Two coins, whose failures alone are late: the regret and whether its certificate was wrong; None if refused."""
    policy, due = tb.UCB(2, tb.Bounded(0, 1)), {}
    for step, draw in enumerate(rng.random(10_000).tolist()):
        arm, number = policy.select_numbered()
        won = draw < (0.4, 0.5)[arm]
        due.setdefault(step if won else step + lateness, []).append((arm, won, number if numbered else None))
        for arm, won, number in due.pop(step, ()):
            try:
                policy.update(arm, won, pull=number)
            except tb.AssumptionViolated:
                return None
    regret = 0.1 * policy.pulls[0]
    return regret, policy.certificate().regret < regret


def late_row(lateness: int, rng: np.random.Generator) -> list[str]:
    cells = []
    for numbered in (False, True):
        runs = [late_run(lateness, numbered, rng) for _ in range(10)]
        ended = [run for run in runs if run is not None]
        regret = f"{np.mean([regret for regret, _ in ended]):,.0f}" if ended else "none"
        cells.append(f"{regret} / {sum(wrong for _, wrong in ended)} / {len(runs) - len(ended)}")
    return [f"{lateness:,}", *cells]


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

Ten arms with means evenly spaced in [0, 1], over 20,000 rounds: the mean pseudo-regret and its 99th percentile in 300
runs (3 for the published policy). The default's constants were tuned on these three problems, with other seeds.

{table(["Noise", "`UCB`", "UCB1", "Theorem 7's policy"], [regret_row(name, rng) for name in PROBLEMS])}

Coins with chances 0.4 and 0.5 over 10,000 rounds, where only the failures are reported late: the mean pseudo-regret,
then in how many of 10 runs the certificate was wrong, and in how many the rewards were refused.

{table(["Rounds late", "Without numbers", "With `pull=`"], [late_row(late, rng) for late in (0, 5, 50, 200)])}

{best_machine(data, rng) if data else ""}
"""
