"""The time of every public function on a small and a large input."""

import math
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import sympy
from matplotlib.figure import Figure
from scipy import stats

import tailbound as tb

from .tools import duration, seconds, table

SMALL, LARGE = 300, 3_000_000


def calls(n: int, path: Path) -> dict[str, Callable[[], object]]:
    rng = np.random.default_rng(n)
    x, y = rng.lognormal(3, 0.7, (2, n))
    steps, symbols = min(n, 30_000), sympy.symbols("B delta n", positive=True)
    losses, summary, fixed = x.reshape(-1, 10), tb.summarize(x), tb.SubWeibull(gamma=0.6, sigma=13)
    path_of_x, arm = tb.mean_sequence(x, fixed), rng.integers(2, size=n)
    users = {
        "arm": arm,
        "x": x,
        "before": x / 2 + y,
        "count": 1 + rng.poisson(2, n),
        "user": rng.integers(n // 3, size=n),
    }
    in_a, in_b, even = x[arm == 0], x[arm == 1], {"a": 1, "b": 1}
    tb.save(summary, path)

    def tail() -> tb.Tail:
        """A new assumption, which misses every cache."""
        return fixed.scaled(1 + rng.random() / 100)

    def watched(monitor, **batches) -> object:
        monitor.update(**batches)
        return monitor.interval

    def compared(metric) -> object:
        return tb.analyze(users, metric, by="arm", baseline=0)

    def ranked() -> object:
        monitor = tb.RankMonitor(range(10), tail())
        monitor.update(dict(enumerate(losses.T)))
        return monitor.ranking

    def certified() -> object:
        certificate = tb.GapCertificate(tb.Ball(np.zeros(5), 1), tail())
        for gradient in rng.normal(size=(steps, 5)):
            certificate.update(np.zeros(5), gradient)
        return certificate.gap

    def played() -> object:
        policy = tb.UCB(3, tail())
        for reward in x.tolist():
            policy.update(policy.select(), reward)
        return policy.certificate()

    return {
        "summarize": lambda: tb.summarize(x),
        "mean_interval": lambda: tb.mean_interval(x, tail()),
        "mean_interval, drift": lambda: tb.mean_interval(x, tail(), drift=True),
        "quantile_interval": lambda: tb.quantile_interval(x, 0.9),
        "compare": lambda: tb.compare(x, y, tail()),
        "compare, paired": lambda: tb.compare(x, y, tail(), paired=True),
        "compare_quantiles": lambda: tb.compare_quantiles(x, y, 0.9),
        "plan_experiment": lambda: tb.plan_experiment(x, tail(), effect=0.05, relative=True),
        "analyze, a mean": lambda: tb.analyze(users, tb.Mean("x", tail())),
        "analyze, by unit": lambda: tb.analyze(tb.read(users, unit="user"), tb.Mean("x", tail(), per_unit="mean")),
        "analyze, two arms, fitted": lambda: compared(tb.Mean("x", tb.Fitted(low=0))),
        "analyze, a covariate": lambda: compared(tb.Mean("x", tb.Fitted(low=0), covariate="before")),
        "analyze, a ratio": lambda: compared(tb.Ratio("x", "count", tb.Fitted(low=0))),
        "analyze, a quantile": lambda: compared(tb.Quantile("x", 0.9)),
        "mean_sequence": lambda: tb.mean_sequence(x, tail()),
        "Monitor": lambda: watched(tb.Monitor(tail()), x=x),
        "ComparisonMonitor": lambda: watched(tb.ComparisonMonitor(tail()), a=x, b=y),
        "Monitor, horizon": lambda: watched(tb.Monitor(tail(), horizon=n), x=x),
        "Monitor, drift": lambda: watched(tb.Monitor(tail(), drift=True), x=x),
        "Monitor, population": lambda: watched(tb.Monitor(tb.Bounded(0, x.max()), population=2 * n), x=x),
        "ComparisonMonitor, split": lambda: watched(tb.ComparisonMonitor(tail(), split=even), a=in_a, b=in_b),
        "QuantileMonitor": lambda: watched(tb.QuantileMonitor(0.9), x=x),
        "estimate_mean": lambda: tb.estimate_mean(lambda count: rng.choice(x, count), tail(), 80 / math.sqrt(n)),
        "fit_tail": lambda: tb.fit_tail(x),
        "tail_report": lambda: tb.tail_report(x),
        "select_model, 10 models": lambda: tb.select_model(losses, tail()),
        "rank, 10 models": lambda: tb.rank(dict(enumerate(losses.T)), tail()),
        "RankMonitor, 10 models": ranked,
        "rademacher, 10 models": lambda: tb.rademacher(losses, rng=0),
        "erm_bound": lambda: tb.erm_bound(tail(), n, class_size=50),
        "sum_of, mean_of": lambda: tb.mean_of(tail(), n).radius(),
        "max_of": lambda: tb.max_of(tail(), n).radius(),
        "mcdiarmid": lambda: tb.mcdiarmid(x).radius(),
        "markov": lambda: tb.markov(1, n),
        "chernoff, conjugate": lambda: tb.chernoff(lambda lam: n * lam * lam, math.sqrt(9 * n)),
        "moment_bound": lambda: tb.moment_bound(tail(), n, 4),
        "sample_size": lambda: tb.sample_size(tail(), 100 / math.sqrt(n)),
        "sample_size, with sd": lambda: tb.sample_size(tail(), 100 / math.sqrt(n), sd=20),
        "reduction_bound, reduction_floor": lambda: (
            tb.reduction_bound(tail(), n, 0.05),
            tb.reduction_floor(tail(), n, 0.05),
        ),
        "lift": lambda: tb.lift(lambda bound, delta: bound * math.sqrt(-math.log(delta) / n), tail(), n, 0.05),
        "lift_formula": lambda: tb.lift_formula(
            math.prod(symbols), bound=symbols[0], delta=symbols[1], n=symbols[2], tail=tail()
        ),
        "couple*": lambda: tb.couple(
            lambda ask: sum(ask(0) for _ in range(steps)), lambda query: x, steps, 0.05, rng=0
        ),
        "audit*": lambda: tb.audit(lambda rng: rng.random() < 0.01, 0.05, runs=steps, rng=0),
        "UCB": played,
        "simulate_bandit, one run": lambda: tb.simulate_bandit(
            [stats.norm(0, 9), stats.norm(3, 9)], tail(), n, runs=1, rng=0
        ),
        "best_arm*": lambda: tb.best_arm(lambda arm: rng.normal(0, 9), 3, tail(), max_pulls=steps),
        "sgd_bound": lambda: tb.sgd_bound(tail(), n, diameter=2, lipschitz=1),
        "sgd*": lambda: tb.sgd(lambda at: at + rng.normal(size=5), tb.Ball(np.zeros(5), 1), steps, tail(), lipschitz=1),
        "GapCertificate*": certified,
        "certify*": lambda: tb.certify(
            np.zeros(5), lambda at: rng.normal(size=5), tb.Ball(np.zeros(5), 1), steps, tail()
        ),
        "save": lambda: tb.save(summary, path),
        "load": lambda: tb.load(path),
        "plot": lambda: tb.plot(path_of_x, Figure().add_subplot()),
    }


def report(data: Path | None) -> str:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (calls(n, Path(folder) / f"{n}.json") for n in (SMALL, LARGE))
        rows = [
            [name.replace("*", " †"), duration(seconds(small[name], 3)), duration(seconds(large[name], 3))]
            for name in small
        ]
    return f"""# Every function

Median of three calls on log-normal data, each with a new assumption so that nothing is cached. † marks a function that
calls back for every step; its large input is 30,000 steps.

{table(["Function", f"n = {SMALL:,}", f"n = {LARGE:,}"], rows)}
"""
