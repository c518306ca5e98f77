"""Regret of UCB, beside the published policy and UCB1, and with late rewards."""

import math
from pathlib import Path

import numpy as np
from scipy import stats

import tailbound as tb

from ..tools import UNIT, table

MEANS, ROUNDS, RUNS = np.linspace(0, 1, 10), 20_000, 100
LATE_RUNS = 20
PROBLEMS = {
    "normal": (stats.norm, tb.SubWeibull(gamma=2, sigma=math.sqrt(2), c=1)),
    "Laplace": (stats.laplace, tb.SubWeibull(gamma=1, sigma=1, c=1)),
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
    return [name, *(f"{each.mean():,.0f}" for each in (ours, ucb1_regret(family(0), rng), published))]


def late_run(lateness: int, numbered: bool, rng: np.random.Generator) -> float | None:
    """Two coins, whose failures alone are late: the regret, or None if the rewards were refused."""
    policy, due = tb.UCB(2, UNIT), {}
    for step, draw in enumerate(rng.random(10_000).tolist()):
        arm, number = policy.select_numbered()
        won = draw < (0.4, 0.5)[arm]
        due.setdefault(step if won else step + lateness, []).append((arm, won, number if numbered else None))
        for arm, won, number in due.pop(step, ()):
            try:
                policy.update(arm, won, pull=number)
            except tb.AssumptionViolated:
                return None
    return 0.1 * policy.pulls[0]


def report(data: Path) -> str:
    rng = np.random.default_rng(0)
    rows = [regret_row(name, rng) for name in PROBLEMS]
    cases = (0, False), (200, True), (200, False)
    prompt, numbered, plain = ([late_run(*case, rng) for _ in range(LATE_RUNS)] for case in cases)
    return f"""The mean regret on ten arms over {ROUNDS:,} rounds and {RUNS} runs (3 for Theorem 7). `UCB` was tuned on
these problems, with other seeds.

{table(["Noise", "`UCB`", "UCB1", "Theorem 7"], rows)}

On two coins over 10,000 rounds, failures that are reported 200 rounds late take the regret from {np.mean(prompt):.0f}
to {np.mean(numbered):.0f} with numbered pulls. Without numbers, {plain.count(None)} of {LATE_RUNS} runs were refused.
"""
