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
    }


def slow_paths() -> dict[str, np.ndarray]:
    rng, n = np.random.default_rng(2), POPULATION
    fast, delay, draw = rng.lognormal(3, 0.3, n), rng.exponential(200, n), rng.random(n)
    return {
        **{f"about 20 ms, delayed for {share:.1%}": fast + delay * (draw < share) for share in (0.05, 0.02, 0.002)},
        "10 ± 2 ms, or 200 ± 20 for 2%": np.where(draw < 0.02, 200, 10)
        + np.where(draw < 0.02, 20, 2) * rng.normal(size=n),
    }


def report(data: Path | None) -> str:
    return f"""# The fit on other distributions

`mean_interval(x, fit_tail(x))` on samples of distributions that played no part in choosing the fit's
constants.

{PRECISION}

{own_fit_table(other_distributions())}

## Latency with a rare slow path

The delays are exponential, with a mean of 200 ms. The allowance for unseen values was chosen with these in view.

{own_fit_table(slow_paths())}

This is the limit of any fit. Of samples of 100 rows, 13% hold no request from a path that 2% take, and look light; most
of the others are refused. Where the slow path is as far from the rest as in the last distribution, every interval
that is given on such a sample is wrong.
"""
