"""Width, validity and speed of the SGD bounds."""

import itertools
import math
import pathlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special
from sklearn import datasets, linear_model

import tailbound as tb

from .tools import seconds

STEPS, BATCH = 10_000, 64
TAILS = {
    "γ = 2": tb.SubWeibull(gamma=2, sigma=1),
    "γ = 1": tb.SubWeibull(gamma=1, sigma=1),
    "γ = 0.5, c = 1": tb.SubWeibull(gamma=0.5, sigma=1, c=1),
}
_PAGE = """# SGD

Every figure is at δ = 0.05.

## Real problems

Two of scikit-learn's data sets with standardised columns and target, batches of 64 and 10,000 steps. The stated noise
follows the [guide's recipe](../guides/sgd.md#state-the-noise), and is far above the real one. Certificates are medians.

| Problem | Planned | Certificate | With `lipschitz=` |
|---|---|---|---|
{models}

At scikit-learn's solution of the logistic problem (`tol=1e-6`), `certify` gives {fitted[0]:.2g} from one exact
gradient, and {fitted[1]:.2g} with `strong_convexity=1/569`.

## Noise as heavy as stated

A smoothed distance on the unit ball in 5 dimensions (diameter 2, Lipschitz constant 1), with 10,000 steps and the
heaviest noise that `SubWeibull(sigma=1)` allows. Certificates and true gaps are medians; brackets give how many times
below Corollary 5 a bound is.

| Noise | Corollary 5 | Planned | Certificate | True gap | Violated |
|---|---|---|---|---|---|
{width}

With the first of those noises on ‖x − a‖²/2:

| Steps | Certificate | With `strong_convexity=1` |
|---|---|---|
{curved}

## Where it is nearly tight

A linear function, an optimiser that stays at the worst point, and a user who reads the gap every 50 steps up to 1,000
and stops at the worst moment. The share of 300 such runs in which it is ever wrong:

| Noise | Stated | With `horizon=1000` | With no horizon |
|---|---|---|---|
{tight}

## Speed

The cost of `sgd` beside a bare NumPy loop that steps, projects and averages: 10,000 steps on a quadratic with normal
noise, least time of 5 runs. The first call also computes the allowance for noise, which is then cached.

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


def width_rows(rng: np.random.Generator, runs: int = 20) -> list[str]:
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


class Problem(NamedTuple):
    """A mean loss over rows, with bounds on one row's gradient and on the mean gradient that hold on the whole ball."""

    gradient: Callable[..., np.ndarray]
    rows: int
    domain: tb.Ball
    one_row: float
    lipschitz: float

    @property
    def tail(self) -> tb.Tail:
        return tb.SubWeibull(gamma=2, sigma=(self.one_row + self.lipschitz) * math.sqrt(2 / BATCH))

    def certified(self, rng: np.random.Generator, **options: float) -> float:
        batches = iter(rng.integers(self.rows, size=(STEPS, BATCH)))
        return tb.sgd(lambda w: self.gradient(w, next(batches)), self.domain, STEPS, self.tail, **options).gap


def standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / values.std(axis=0)


def logistic(radius: float = 5) -> tuple[Problem, np.ndarray]:
    """The problem, and scikit-learn's solution of it."""
    features, labels = datasets.load_breast_cancer(return_X_y=True)
    features, rows = standardised(features), len(labels)

    def gradient(w: np.ndarray, batch: np.ndarray | slice = slice(None)) -> np.ndarray:
        chosen = features[batch]
        return (special.expit(chosen @ w) - labels[batch]) @ chosen / len(chosen) + w / rows

    one_row = np.linalg.norm(features, axis=1).max() + radius / rows
    lipschitz = np.linalg.norm(features, 2) / math.sqrt(rows) + radius / rows
    model = linear_model.LogisticRegression(fit_intercept=False, tol=1e-6).fit(features, labels)
    return Problem(gradient, rows, tb.Ball(np.zeros(30), radius), one_row, lipschitz), model.coef_


def least_squares(radius: float = 1) -> Problem:
    features, target = map(standardised, datasets.load_diabetes(return_X_y=True))
    rows, norms = len(target), np.linalg.norm(features, axis=1)

    def gradient(w: np.ndarray, batch: np.ndarray) -> np.ndarray:
        return (features[batch] @ w - target[batch]) @ features[batch] / len(batch)

    lipschitz = (np.linalg.norm(features, 2) ** 2 * radius + np.linalg.norm(target @ features)) / rows
    one_row = (norms * (norms * radius + np.abs(target))).max()
    return Problem(gradient, rows, tb.Ball(np.zeros(10), radius), one_row, lipschitz)


def model_rows(rng: np.random.Generator, runs: int = 5) -> list[str]:
    problems = {
        "logistic regression on `load_breast_cancer`, penalty ‖w‖²/(2·569), radius 5": logistic()[0],
        "least squares on `load_diabetes`, radius 1": least_squares(),
    }
    rows = []
    for name, problem in problems.items():
        planned = tb.sgd_bound(problem.tail, STEPS, diameter=problem.domain.diameter, lipschitz=problem.lipschitz)
        gaps = [
            np.median([problem.certified(rng, **options) for _ in range(runs)])
            for options in ({}, {"lipschitz": problem.lipschitz})
        ]
        rows.append(f"| {name} | {planned.value:.3g} | {gaps[0]:.3g} | {gaps[1]:.3g} |")
    return rows


def fitted_gaps() -> list[float]:
    problem, weights = logistic()
    return [
        tb.certify(weights, problem.gradient, problem.domain, 1, tb.BoundedNoise(0), strong_convexity=curvature).gap
        for curvature in (0, 1 / problem.rows)
    ]


def curved_rows(rng: np.random.Generator) -> list[str]:
    def gap(n: int, curvature: float) -> float:
        noise = iter(heaviest_noise(TAILS["γ = 2"], rng, n, 5))
        ball = tb.Ball(np.zeros(5), 1)
        return tb.sgd(lambda x: x - 0.2 + next(noise), ball, n, TAILS["γ = 2"], strong_convexity=curvature).gap

    return [f"| {n:,} | {gap(n, 0):.2g} | {gap(n, 1):.2g} |" for n in (1000, 10_000, 100_000)]


Noise = Callable[[np.random.Generator, int], np.ndarray]


def rare(size: float, chance: float) -> Noise:
    return lambda rng, n: np.where(rng.random(n) < chance, size, -size * chance / (1 - chance))


TIGHT: dict[str, tuple[tb.Tail, Noise]] = {
    "±1": (tb.BoundedNoise(1), rare(1, 0.5)),
    "±0.05": (tb.BoundedNoise(1), rare(0.05, 0.5)),
    "1 once in 100": (tb.BoundedNoise(1), rare(1, 0.01)),
    "6 once in 202": (TAILS["γ = 1"], rare(6, 1 / 202)),
    "the heaviest": (TAILS["γ = 1"], lambda rng, n: heaviest_noise(TAILS["γ = 1"], rng, n, 1)[:, 0]),
}


def failure_rate(
    tail: tb.Tail,
    noise: Noise,
    horizon: int | None,
    rng: np.random.Generator,
    runs: int = 300,
    n: int = 1000,
    delta: float = 0.05,
) -> float:
    # On [-1, 1], the gap of the point 1 is twice the slope. A gentler one would hide under the allowance for noise.
    slope, point = 0.2 * math.sqrt(tail.variance_bound), np.ones(1)

    def fails() -> bool:
        certificate = tb.GapCertificate(tb.Box(-1, 1), tail, delta, horizon=horizon, lipschitz=slope)
        for gradients in (slope + noise(rng, n)).reshape(-1, 50, 1):
            for gradient in gradients:
                certificate.update(point, gradient)
            if certificate.gap < 2 * slope:
                return True
        return False

    return sum(fails() for _ in range(runs)) / runs


def tight_rows(rng: np.random.Generator) -> list[str]:
    rows = []
    for name, (tail, noise) in TIGHT.items():
        rates = (f"{failure_rate(tail, noise, horizon, rng):.1%}" for horizon in (1000, None))
        rows.append(f"| {name} | `{tail!r}` | {' | '.join(rates)} |")
    return rows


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
        models="\n".join(model_rows(rng)),
        fitted=fitted_gaps(),
        width="\n".join(width_rows(rng)),
        curved="\n".join(curved_rows(rng)),
        tight="\n".join(tight_rows(rng)),
        speed="\n".join(speed_row(dimension, fresh, rng) for dimension in (10, 10_000) for fresh in (True, False)),
    )
