"""Functions beside their peers, timed in turns."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import river.bandit
import tea_tasting as tt
import ville
from scipy import stats

import tailbound as tb

from ..tools import FITTED, UNIT, duration, seconds, table

TAIL, TURNS = tb.SubWeibull(gamma=0.8, sigma=9), 7
Calls = tuple[Callable[[], object], Callable[[], object]]


def mean(n: int, rng: np.random.Generator) -> Calls:
    x = rng.gamma(2.5, 7, n)
    return lambda: tb.mean_interval(x, TAIL), lambda: stats.ttest_1samp(x, 0).confidence_interval()


def comparison(n: int, rng: np.random.Generator) -> Calls:
    a, b = rng.gamma(2.5, 7, (2, n // 2))
    return lambda: tb.compare(a, b, TAIL), lambda: stats.ttest_ind(a, b, equal_var=False).confidence_interval()


def experiment(n: int, rng: np.random.Generator) -> Calls:
    # An uplift would change the distribution of these made-up covariates too.
    users = tt.make_users_data(
        covariates=True, n_users=n, rng=rng, orders_uplift=0, revenue_uplift=0, return_type="pandas"
    )
    means, ratios = ("sessions", "orders", "revenue"), (("orders", "sessions"), ("revenue", "orders"))
    ours = [tb.Mean(name, FITTED, covariate=f"{name}_covariate") for name in means]
    ours += [tb.Ratio(*pair, FITTED) for pair in ratios]
    theirs = {name: tt.Mean(name, f"{name}_covariate") for name in means}
    theirs |= {" per ".join(pair): tt.RatioOfMeans(*pair) for pair in ratios}
    return (
        lambda: tb.analyze(users, ours, by="variant", baseline=0, split={0: 1, 1: 1}),
        lambda: tt.Experiment(theirs).analyze(users),
    )


def sequence(n: int, rng: np.random.Generator) -> Calls:
    x = rng.beta(2, 5, n)
    return lambda: tb.mean_sequence(x, UNIT), lambda: ville.BettingCS().fit(x)


def bandit(n: int, rng: np.random.Generator) -> Calls:
    noise, means, arms = rng.normal(size=n).tolist(), np.linspace(0, 1, 10).tolist(), list(range(10))

    def ours() -> None:
        policy = tb.UCB(arms, tb.SubWeibull(gamma=2, sigma=1.42, c=1))
        for draw in noise:
            arm = policy.select()
            policy.update(arm, means[arm] + draw)

    def theirs() -> None:
        policy = river.bandit.UCB(delta=1.0)
        for draw in noise:
            arm = policy.pull(arms)
            policy.update(arm, means[arm] + draw)

    return ours, theirs


CASES = [
    ("`mean_interval`", "SciPy's t", mean, (1000, 10_000, 100_000, 10_000_000)),
    ("`compare`", "SciPy's Welch", comparison, (1000, 1_000_000)),
    ("`analyze`, five fitted metrics", "tea-tasting", experiment, (10_000, 1_000_000)),
    ("`mean_sequence`", "ville", sequence, (10_000, 1_000_000)),
    ("`UCB`, ten arms", "river", bandit, (100_000,)),
]


def timed(calls: Calls, n: int) -> list[str]:
    repeats = max(1, 50_000 // n)
    ours, theirs = np.median([[seconds(call, repeats) for call in calls] for _ in range(TURNS)], axis=0)
    return [f"{n:,}", duration(ours), duration(theirs), f"{ours / theirs:.2f}"]


def report(data: Path) -> str:
    rng = np.random.default_rng(0)
    rows = [[name, peer, *timed(calls(n, rng), n)] for name, peer, calls, sizes in CASES for n in sizes]
    return f"""### Beside peers

Medians of {TURNS} turns, with every check on.

{table(["Function", "Peer", "Rows", "Our time", "Its time", "Ratio"], rows)}
"""
