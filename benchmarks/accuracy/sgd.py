"""The width and the misses of the SGD bounds."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import special
from sklearn import datasets, linear_model

import tailbound as tb

from ..tools import EXPONENTIAL, table

STEPS, BATCH, TIGHT_RUNS = 10_000, 64, 100


def heaviest_noise(tail: tb.Tail, rng: np.random.Generator, count: int, dimension: int) -> np.ndarray:
    directions = rng.normal(size=(count, dimension))
    sizes = tail.inverse_survival(1 - rng.random(count)) / np.linalg.norm(directions, axis=1)
    return directions * sizes[:, None]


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


def problem_row(name: str, problem: Problem, rng: np.random.Generator) -> list[str]:
    sizes = {"diameter": problem.domain.diameter, "lipschitz": problem.lipschitz}
    bounds = [tb.sgd_bound(problem.tail, STEPS, method=method, **sizes).value for method in ("attia-koren", "best")]
    return [name, *(f"{gap:.3g}" for gap in (*bounds, problem.certified(rng, lipschitz=problem.lipschitz)))]


def fitted_gaps() -> list[float]:
    problem, weights = logistic()
    return [
        tb.certify(weights, problem.gradient, problem.domain, 1, tb.BoundedNoise(0), strong_convexity=curvature).gap
        for curvature in (0, 1 / problem.rows)
    ]


Noise = Callable[[np.random.Generator, int], np.ndarray]


def rare(size: float, chance: float) -> Noise:
    return lambda rng, n: np.where(rng.random(n) < chance, size, -size * chance / (1 - chance))


TIGHT: dict[str, tuple[tb.Tail, Noise]] = {
    "±1": (tb.BoundedNoise(1), rare(1, 0.5)),
    "±0.05": (tb.BoundedNoise(1), rare(0.05, 0.5)),
    "1 once in 100": (tb.BoundedNoise(1), rare(1, 0.01)),
    "6 once in 202": (EXPONENTIAL, rare(6, 1 / 202)),
    "the heaviest": (EXPONENTIAL, lambda rng, n: heaviest_noise(EXPONENTIAL, rng, n, 1)[:, 0]),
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


def report(data: Path) -> str:
    rng = np.random.default_rng(0)
    problems = {"logistic, `load_breast_cancer`": logistic()[0], "least squares, `load_diabetes`": least_squares()}
    rows = [problem_row(name, problem, rng) for name, problem in problems.items()]
    wrong = max(failure_rate(tail, noise, 1000, rng, runs=TIGHT_RUNS) for tail, noise in TIGHT.values())
    return f"""Bounds on SGD's gap after {STEPS:,} steps with batches of {BATCH}, on scikit-learn's data:

{table(["Problem", "Corollary 5", "`sgd_bound`", "The certificate"], rows)}

At scikit-learn's own logistic solution, `certify` gives {fitted_gaps()[0]:.0e}. For an optimiser stuck at the worst
point, the certificate was wrong in at most {wrong:.0%} of {TIGHT_RUNS} runs, under each of {len(TIGHT)} hard noises.
"""
