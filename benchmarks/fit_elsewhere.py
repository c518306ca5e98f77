"""Intervals from a fitted assumption, on distributions that played no part in choosing the fit."""

from pathlib import Path

import numpy as np

from .fitting import POPULATION, PRECISION, own_fit_table


def other_distributions() -> dict[str, np.ndarray]:
    rng, n = np.random.default_rng(1), POPULATION
    return {
        "gamma(0.3)": rng.gamma(0.3, size=n),
        "Weibull(0.6)": rng.weibull(0.6, n),
        "Pareto(3.5)": rng.pareto(3.5, n),
        "Student's t(4)": rng.standard_t(4, n),
        "negative binomial(0.5, 0.2)": rng.negative_binomial(0.5, 0.2, n).astype(float),
        "beta(8, 0.5)": rng.beta(8, 0.5, n),
        "log-normal(0, 1) for 10%, else 0": rng.lognormal(0, 1, n) * (rng.random(n) < 0.1),
        "latency with a slow path for 5%": rng.lognormal(3, 0.3, n) + rng.exponential(200, n) * (rng.random(n) < 0.05),
    }


def report(data: Path | None) -> str:
    return f"""# The fit on other distributions

`mean_interval(x, fit_tail(x))` on samples of distributions that played no part in choosing the fit's
constants.

{PRECISION}

{own_fit_table(other_distributions())}

The last distribution shows the limit of any fit. At n = 100, most samples that hold a slow request are refused, and one
that holds none looks light. With a rarer slow path, a fit on so few rows is wrong more often still.
"""
