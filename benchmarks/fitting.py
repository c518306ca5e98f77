"""Intervals from a fitted assumption, on resamples of the data that the fit was tuned on."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
import tea_tasting

import tailbound as tb
from tailbound.inference.fitting.fit import fit_arms

from .tools import real_sets, t_width, table

TRIALS, MOST_TRIALS, CLOSE = 1000, 5000, 0.045
PRECISION = (
    f"Each row has {TRIALS:,} samples, where a share near 5% has a standard error of 0.7 points. A row that is then "
    f"wrong more than {CLOSE:.1%} of the time goes on to {MOST_TRIALS:,}, where it is 0.3."
)
SIZES = (100, 1000, 10_000)
POPULATION = 1_000_000


@cache
def shop_revenue() -> np.ndarray:
    return tea_tasting.make_users_data(rng=0, n_users=POPULATION)["revenue"].to_numpy()


def tuning_sets(data: Path) -> dict[str, np.ndarray]:
    lognormal = np.random.default_rng(0).lognormal(0, 1.5, POPULATION)
    return real_sets(data) | {"revenue": shop_revenue(), "log-normal(0, 1.5)": lognormal}


def outcomes(population: np.ndarray, n: int, history: int | None = None) -> list[str]:
    """Shares of fits refused, (with `history`) refuted, wrong and wrong for t, and the median width over t's."""
    rng, mean = np.random.default_rng(n), population.mean()
    refused, refuted, wrong, student_wrong, ratios = 0, 0, 0, 0, []
    trials, is_close = 0, False
    while trials < TRIALS or (trials < MOST_TRIALS and is_close):
        trials += 1
        x = rng.choice(population, n)
        summary, student = tb.summarize(x), t_width(x)
        student_wrong += abs(summary.mean - mean) > student / 2
        try:
            result = tb.mean_interval(summary, tb.fit_tail(rng.choice(population, history) if history else summary))
        except tb.AssumptionViolated:
            refuted += 1
        except tb.TailboundError:
            refused += 1
        else:
            wrong += not result.low <= mean <= result.high
            ratios.append(result.width / student)
        if trials == TRIALS:
            is_close = wrong > CLOSE * TRIALS
    counts = (refused, refuted, wrong, student_wrong) if history else (refused + refuted, wrong, student_wrong)
    return [*(f"{count / trials:.1%}" for count in counts), f"{np.median(ratios):.2f}" if ratios else ""]


def one_line_rule(population: np.ndarray, n: int) -> str:
    """The median width over t's, with ends at 1.5 times the extremes seen, and at 0 if that is further."""
    samples = [x for x in np.random.default_rng(n).choice(population, (100, n)) if x.std() > 0]
    ranges = [tb.Bounded(min(1.5 * x.min(), 0), max(1.5 * x.max(), 0)) for x in samples]
    ratios = [
        tb.mean_interval(tb.summarize(x), ends).width / t_width(x) for x, ends in zip(samples, ranges, strict=True)
    ]
    return f"{np.median(ratios):.2f}"


def own_fit_table(populations: Mapping[str, np.ndarray]) -> str:
    rows = [
        [name, f"{n:,}", *outcomes(values, n), one_line_rule(values, n)]
        for name, values in populations.items()
        for n in SIZES
    ]
    return table(
        [
            "Data",
            "n",
            "Refused",
            "Wrong",
            "t wrong",
            "Median width ÷ t",
            "The same, for a ceiling of 1.5 times the largest",
        ],
        rows,
    )


def against_welch(n: int) -> list[str]:
    rng, ratios = np.random.default_rng(n), []
    for _ in range(50):
        a, b = rng.choice(shop_revenue(), (2, n))
        result = tb.compare(a, b, fit_arms([tb.summarize(a), tb.summarize(b)], low=0), independent=True)
        ratios.append(result.width / np.hypot(t_width(a), t_width(b)))
    return [f"{n:,}", f"{np.median(ratios):.3f}"]


def report(data: Path | None) -> str:
    if data is None:
        return "# Fitted assumptions\n\nThis section needs the data folder."
    return f"""# Fitted assumptions

`mean_interval(x, fit_tail(x))` on resamples of each data set, with no floor given. "revenue" is that of
`tea_tasting.make_users_data`. The fit's constants were chosen with these data in view;
[other distributions](fit_elsewhere.md) and [reuse](fit_reuse.md) have their own pages.

{PRECISION}

{own_fit_table(tuning_sets(data))}

## An A/B test on that revenue

`compare` with one fit for both arms, and a floor of 0.

{table(["Users in each arm", "Median width ÷ Welch"], map(against_welch, (1000, 10_000, 50_000)))}
"""
