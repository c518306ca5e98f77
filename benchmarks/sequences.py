"""Sequences, comparisons and model selection, beside `ville.BettingCS` and Welch's interval."""

from pathlib import Path

import numpy as np
import ville
from scipy import stats

import tailbound as tb

from .tools import duration, read, seconds, t_width, table

UNIT, EXPONENTIAL = tb.Bounded(0, 1), tb.SubWeibull(gamma=1, sigma=1)
CASES = {
    "uniform": (stats.uniform(), UNIT),
    "Bernoulli(0.05)": (stats.bernoulli(0.05), UNIT),
    "normal": (stats.norm(), tb.SubWeibull(gamma=2, sigma=1.41)),
    "exponential": (stats.expon(), EXPONENTIAL),
}
RUNS = {100: 100, 1000: 30, 10_000: 10, 100_000: 5, 1_000_000: 2}


def width_row(name: str, rng: np.random.Generator) -> list[str]:
    law, tail = CASES[name]
    cells = []
    for n, runs in RUNS.items():
        ours = peer = student = 0.0
        for x in law.rvs(size=(runs, n), random_state=rng).astype(float):
            monitor = tb.Monitor(tail)
            monitor.update(x)
            ours, student = ours + monitor.interval.width, student + t_width(x)
            if tail is UNIT:
                path = ville.BettingCS().fit(x)
                peer += path.upper_[-1] - path.lower_[-1]
        cells.append(f"{ours / student:.2f}" + (f" ({peer / student:.2f})" if peer else ""))
    return [name, *cells]


def speed_row(n: int, rng: np.random.Generator) -> list[str]:
    x = rng.beta(2, 5, n)
    ours, peer = seconds(lambda: tb.mean_sequence(x, UNIT), 7), seconds(lambda: ville.BettingCS().fit(x), 7)
    values = x.tolist()

    def one_at_a_time() -> None:
        monitor = tb.Monitor(UNIT)
        for value in values:
            monitor.update(value)

    return [f"{n:,}", duration(ours), duration(peer), f"{peer / ours:.1f}", f"{n / seconds(one_at_a_time, 3):,.0f}"]


def comparison_row(n: int, rng: np.random.Generator) -> list[str]:
    ratios = []
    for a, b in rng.exponential(size=(10, 2, n)):
        endless, planned = tb.ComparisonMonitor(EXPONENTIAL), tb.ComparisonMonitor(EXPONENTIAL, horizon=2 * n)
        single = tb.Monitor(EXPONENTIAL, horizon=n)
        endless.update(a=a, b=b)
        planned.update(a=a, b=b)
        single.update(a)
        ratios.append(
            [
                endless.interval.width / np.ptp(stats.ttest_ind(a, b, equal_var=False).confidence_interval()),
                planned.interval.width / tb.compare(a, b, EXPONENTIAL).width,
                single.interval.width / tb.mean_interval(a, EXPONENTIAL).width,
            ]
        )
    return [f"{n:,}", *(f"{ratio:.3f}" for ratio in np.mean(ratios, axis=0))]


def on_real_data(data: Path) -> str:
    losses = read(data, "mt_model_losses")
    published = tb.erm_bound(tb.Bounded(0, 25), len(losses), class_size=losses.width, method="rebeschini").value
    return f"""
On `mt_model_losses.csv`, `select_model` certifies an excess risk of
{tb.select_model(losses, tb.Bounded(0, 25)).excess_risk:.3g}, where Proposition 6.9 gives {published:.3g}.
"""


def report(data: Path | None) -> str:
    rng = np.random.default_rng(0)
    losses = rng.beta(2, 5, (100_000, 100))
    speed = ["n", "`mean_sequence`", "ville", "Times faster", "Single updates a second"]
    compared = ["n a side", "`ComparisonMonitor` ÷ Welch", "At the horizon ÷ `compare`", "`Monitor` ÷ `mean_interval`"]
    return f"""# Sequences, comparisons and selection

The width of a sequence, with that of `ville.BettingCS` (bounded data only) in brackets. **On short bounded streams
ville is narrower.** It reports the running intersection of its limits, which by luck can be narrow on a long one too.
The cells are means of 100, 30, 10, 5 and 2 streams.

{table(["Width ÷ t", *(f"n = {n:,}" for n in RUNS)], [width_row(name, rng) for name in CASES])}

The whole path on Beta(2, 5) data:

{table(speed, [speed_row(n, rng) for n in (10_000, 1_000_000)])}

Widths on exponential samples: with no horizon beside Welch's, and at the horizon beside the fixed-n interval.

{table(compared, [comparison_row(n, rng) for n in (30, 100, 1000, 10_000, 100_000)])}

`select_model` takes {duration(seconds(lambda: tb.select_model(losses, UNIT), 3))}
on 100,000 examples by 100 tied models.
{on_real_data(data) if data else ""}"""
