"""What the table of ceilings costs, and the fit on revenue with few buyers or one outlier."""

import math
import time
from pathlib import Path

import numpy as np

import tailbound as tb
from tailbound.inference.fitting.fit import fit_arms

from .tools import duration, seconds, t_width, table

FLOOR = tb.Bounded(0, math.inf)
BUYER_RUNS, HALVINGS, SEGMENTS = 300, 2000, 1000


def ceilings_row(n: int, standard_errors: float) -> list[str]:
    rng = np.random.default_rng(n)
    a, b = (rng.random((2, n)) < 0.4) * rng.lognormal(3.4, 0.6, (2, n))
    b = b * (a.mean() + standard_errors * a.std() * math.sqrt(2 / n)) / b.mean()
    a, b = tb.summarize(a), tb.summarize(b)
    fit = fit_arms([a, b], low=0)
    alone = seconds(lambda: tb.compare(a, b, fit))
    both = seconds(lambda: tb.compare(a, b, fit).ceilings.holds_up_to)
    ceilings = tb.compare(a, b, FLOOR).ceilings
    times = "none" if ceilings.holds_up_to is None else f"{ceilings.holds_up_to / ceilings.largest:,.1f}"
    return [f"{n:,}", f"{standard_errors:g}", times, duration(both - alone)]


def few_buyers() -> list[list[str]]:
    rng, n, chances = np.random.default_rng(1), 20_000, (0.006, 0.012)
    metrics = [tb.Mean("usd", tb.Fitted(low=0)), tb.Ratio("usd", "orders", tb.Fitted(low=0))]
    truths = (chances[1] - chances[0]) * math.exp(4.4 + 0.8**2 / 2), 0
    widths, misses = np.zeros((2, 2, BUYER_RUNS))
    for run in range(BUYER_RUNS):
        orders = (rng.random((2, n)) < np.array(chances)[:, None]).astype(float)
        usd = orders * rng.lognormal(4.4, 0.8, (2, n))
        users = {"arm": np.repeat([0, 1], n), "usd": usd.ravel(), "orders": orders.ravel()}
        # With one order each, the delta method is Welch's interval on the buyers.
        normal = np.hypot(*map(t_width, usd)), np.hypot(*(t_width(x[x > 0]) for x in usd))
        for place, metric in enumerate(metrics):
            result = tb.analyze(users, metric, by="arm", baseline=0).get()
            widths[place, run] = result.width / normal[place]
            misses[place, run] = not result.low <= truths[place] <= result.high
    names = "revenue per user", "revenue per order"
    return [[name, f"{np.median(widths[i]):.2f}", f"{misses[i].mean():.1%}"] for i, name in enumerate(names)]


def false_verdicts_with_an_outlier() -> float:
    rng, wrong = np.random.default_rng(2), 0
    values = np.append(np.floor(rng.lognormal(2.8, 1.5, 90_000)).clip(0, 3000), 50_000)
    for _ in range(HALVINGS):
        in_a = rng.random(len(values)) < 0.5
        halves = [tb.summarize(values[in_a]), tb.summarize(values[~in_a])]
        wrong += tb.compare(*halves, fit_arms(halves, low=0)).verdict != "undecided"
    return wrong / HALVINGS


def small_segments() -> float:
    rng, n = np.random.default_rng(3), 200 * SEGMENTS
    rows = {"x": rng.lognormal(3, 0.8, n), "arm": rng.integers(2, size=n), "segment": rng.integers(SEGMENTS, size=n)}
    start = time.perf_counter()
    tb.analyze(rows, tb.Mean("x", tb.Fitted(low=0)), by="arm", baseline=0, segment="segment").to_dict()
    return time.perf_counter() - start


def report(data: Path | None) -> str:
    header = [
        "Users in each arm",
        "Effect, in standard errors",
        "`holds_up_to` ÷ the largest seen",
        "Time that it adds",
    ]
    cases = [(1000, 4), (10_000, 4), (100_000, 4), (1_000_000, 4), (1_000_000, 100)]
    return f"""# Ceilings, and the fit on hard revenue

An A/B test in which 40% of users buy, for log-normal amounts.

{table(header, [ceilings_row(*case) for case in cases])}

20,000 users in each arm, of whom 0.6% and 1.2% buy for log-normal(4.4, 0.8), with a fit; {BUYER_RUNS} runs.

{table(["Difference of", "Median width ÷ the normal interval's", "Wrong"], few_buyers())}

Random halves of 90,000 counts, with one value 200 standard deviations out, gave a false verdict in
{false_verdicts_with_an_outlier():.1%} of {HALVINGS:,} runs.

{SEGMENTS:,} segments of 200 rows, each with its own fit, took {duration(small_segments())}.
"""
