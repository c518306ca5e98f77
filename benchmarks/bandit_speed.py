"""Speed of UCB beside `river.bandit.UCB`, and as the arms get many."""

import time
from pathlib import Path

import numpy as np
import river.bandit

import tailbound as tb

from .bandits import MEANS, PROBLEMS
from .tools import duration, seconds, table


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


def many_arms_row(arms: int, kind: str, rng: np.random.Generator) -> list[str]:
    means = rng.random(arms).tolist()
    tail = tb.Bounded(0, 1) if kind == "coins" else PROBLEMS["normal"][1]
    draws = (rng.random if kind == "coins" else rng.standard_normal)(100_000).tolist()
    start = time.process_time()
    policy = tb.UCB(arms, tail)
    for draw in draws:
        arm = policy.select()
        policy.update(arm, draw < means[arm] if kind == "coins" else means[arm] + draw)
    played = time.process_time()
    policy.certificate()
    return [f"{arms:,}", kind, duration(played - start), duration(time.process_time() - played)]


def best_arm_row(arms: int, rng: np.random.Generator) -> list[str]:
    start = time.process_time()
    found = tb.best_arm(lambda arm: rng.random() < (0.1 if arm else 0.9), arms, tb.Bounded(0, 1))
    taken, pulls = time.process_time() - start, sum(found.pulls.values())
    return [f"{arms:,}", f"{pulls:,}", duration(taken), duration(taken / pulls)]


def report(data: Path | None) -> str:
    rng = np.random.default_rng(0)
    many = [many_arms_row(arms, kind, rng) for arms in (100, 1000, 10_000) for kind in ("coins", "normal")]
    return f"""# Speed of bandits

Ten arms with normal rewards:

{table(["Loop", "Rounds a second", "÷ river"], speed_rows(rng))}

Many arms, with means drawn from [0, 1], in processor time:

{table(["Arms", "Rewards", "100,000 rounds", "`certificate()`"], many)}

`best_arm` on coins, of which one has chance 0.9 and the rest 0.1:

{table(["Arms", "Pulls", "Time", "For each pull"], [best_arm_row(arms, rng) for arms in (100, 1000, 10_000)])}
"""
