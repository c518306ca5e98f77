"""Width, validity and speed of the SGD bounds."""

import itertools
import math
import pathlib
from collections.abc import Callable

import numpy as np

import tailbound as tb

from .tools import seconds

STEPS = 10_000
TAILS = {
    "γ = 2": tb.SubWeibull(gamma=2, sigma=1),
    "γ = 1": tb.SubWeibull(gamma=1, sigma=1),
    "γ = 0.5, c = 1": tb.SubWeibull(gamma=0.5, sigma=1, c=1),
}
_PAGE = """# SGD

A smoothed distance on the unit ball in 5 dimensions (diameter 2, Lipschitz constant 1), with 10,000 steps, δ = 0.05
and the heaviest noise that `SubWeibull(sigma=1)` allows. Certificates and true gaps are medians; brackets give how
many times below Corollary 5 a bound is.

| Noise | Corollary 5 | Planned | Certificate | True gap | Violated |
|---|---|---|---|---|---|
{width}

The certificate is nearly tight on a linear function, for an optimiser that stays at the worst point and a user who
stops at the worst moment of 1,000 steps. The share of 4,000 such runs in which it is ever wrong:

| Noise | With `horizon=1000` | With no horizon |
|---|---|---|
{tight}

The cost of `sgd` beside a bare NumPy loop that steps, projects and averages: 10,000 steps on a quadratic with normal
noise, least wall-clock time of 5 runs. The first call also computes the allowance for noise, which is then cached.

| Dimensions | Noise | Bare loop, µs a step | First call ÷ bare | Later calls ÷ bare |
|---|---|---|---|---|
{speed}
"""


def heaviest_noise(tail: tb.Tail, rng: np.random.Generator, count: int, dimension: int) -> np.ndarray:
    directions = rng.normal(size=(count, dimension))
    sizes = tail.inverse_survival(1 - rng.random(count)) / np.linalg.norm(directions, axis=1)
    return directions * sizes[:, None]


def certified_and_true_gap(tail: tb.Tail, rng: np.random.Generator) -> tuple[float, float]:
    noise = iter(heaviest_noise(tail, rng, STEPS, 5))

    def smoothed_distance(x: np.ndarray) -> float:
        return math.sqrt((x - 0.2) @ (x - 0.2) + 0.01)

    def gradient(x: np.ndarray) -> np.ndarray:
        return (x - 0.2) / smoothed_distance(x) + next(noise)

    result = tb.sgd(gradient, tb.Ball(np.zeros(5), 1), STEPS, tail, lipschitz=1)
    return result.gap, smoothed_distance(result.x) - 0.1


def width_rows(rng: np.random.Generator, runs: int = 40) -> list[str]:
    rows = []
    for name, tail in TAILS.items():
        published, planned = (
            tb.sgd_bound(tail, STEPS, diameter=2, lipschitz=1, method=method).value
            for method in ("attia-koren", "best")
        )
        certified, true = np.array([certified_and_true_gap(tail, rng) for _ in range(runs)]).T
        cells = [f"{value:.3g} ({published / value:.1f}×)" for value in (planned, np.median(certified))]
        failures = f"{np.sum(true > certified)} of {runs}"
        rows.append(f"| {name} | {published:.3g} | {' | '.join(cells)} | {np.median(true):.2g} | {failures} |")
    return rows


def failure_rate(
    tail: tb.Tail, horizon: int | None, rng: np.random.Generator, n: int = 1000, runs: int = 4000
) -> float:
    # At the point 1 with a steep slope, noise moves the gap by 2·(its sum)/t, so one noiseless run gives every path's.
    slope, certificate = 1e4, tb.GapCertificate(tb.Box(-1, 1), tail, horizon=horizon)
    slack = np.empty(n)
    for t in range(n):
        certificate.update(1, slope)
        slack[t] = (t + 1) * (certificate.gap - 2 * slope) / 2
    sums = heaviest_noise(tail, rng, n * runs, 1).reshape(runs, n).cumsum(axis=1)
    return float((sums + slack < 0).any(axis=1).mean())


def tight_rows(rng: np.random.Generator) -> list[str]:
    return [
        f"| {name} | {failure_rate(tail, 1000, rng):.1%} | {failure_rate(tail, None, rng):.1%} |"
        for name, tail in {"±1": tb.BoundedNoise(1), **TAILS}.items()
    ]


def bare_loop(gradient: Callable[[np.ndarray], np.ndarray], dimension: int, n: int, step: float) -> np.ndarray:
    x, total = np.zeros(dimension), np.zeros(dimension)
    for _ in range(n):
        total += x
        x = x - step * gradient(x)
        norm = np.linalg.norm(x)
        if norm > 1:
            x /= norm
    return total / n


def speed_row(dimension: int, fresh: bool, rng: np.random.Generator, repeats: int = 5) -> str:
    aim, spread = np.full(dimension, 2 / math.sqrt(dimension)), 0.5 / math.sqrt(dimension)
    stored = itertools.cycle(rng.normal(scale=spread, size=(64, dimension)))

    def gradient(x: np.ndarray) -> np.ndarray:
        return x - aim + (rng.normal(scale=spread, size=dimension) if fresh else next(stored))

    def run(tail: tb.Tail) -> object:
        return tb.sgd(gradient, tb.Ball(np.zeros(dimension), 1), STEPS, tail, lipschitz=3)

    timings = []
    for _ in range(repeats):
        # A new assumption misses every cache, as in a program's first call.
        tail = tb.SubWeibull(gamma=2, sigma=1 + rng.random() / 100)
        calls = (lambda: bare_loop(gradient, dimension, STEPS, 0.003), *[lambda tail=tail: run(tail)] * 2)
        timings.append([seconds(call, 1) for call in calls])
    bare, first, again = np.min(timings, axis=0)
    cells = f"{bare / STEPS * 1e6:.1f} | {first / bare:.2f} | {again / bare:.2f}"
    return f"| {dimension:,} | {'drawn at each step' if fresh else 'stored'} | {cells} |"


def report(data: pathlib.Path | None) -> str:
    rng = np.random.default_rng(0)
    return _PAGE.format(
        width="\n".join(width_rows(rng)),
        tight="\n".join(tight_rows(rng)),
        speed="\n".join(speed_row(dimension, fresh, rng) for dimension in (10, 10_000) for fresh in (True, False)),
    )
