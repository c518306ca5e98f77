"""Draws docs/jobs.png, the README's picture of the three main jobs, from made-up data."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import tailbound as tb
from tailbound.analysis.gates import Gate
from tailbound.plots.intervals import Row, draw_rows

rng = np.random.default_rng(0)


def experiment(n=60_000):
    variant, keenness = rng.choice(["A", "B"], n), rng.gamma(1, 0.6, n)
    orders = rng.poisson(keenness * np.where(variant == "B", 1.1, 1))
    users = {"variant": variant, "orders": orders, "usd": rng.gamma(2 * orders, 12)}
    metrics = {
        "revenue": tb.Mean("usd", tb.Fitted(low=0), require_above="0%"),
        "converted": tb.Mean("orders > 0", tb.Bounded(0, 1)),
        "basket": tb.Ratio("usd", "orders", tb.Fitted(low=0), require_above="-5%"),
    }
    return tb.analyze(users, metrics, by="variant", baseline="A", split={"A": 1, "B": 1})


def leaderboard(n=2000):
    difficulty = rng.normal(size=n)
    skill = {"large": 1.2, "medium": 0.7, "tuned": 0.65, "small": 0.0}
    right = {model: level + rng.normal(0, 0.5, n) > difficulty for model, level in skill.items()}
    return tb.rank(right, tb.Bounded(0, 1), goal="max")


def gate():
    values = rng.random(400_000)
    return tb.bench(lambda: np.sort(values), lambda: np.sort(values[::-1]), require_below="5%", rng=0)


figure = Figure(figsize=(12, 2.7), dpi=100, layout="constrained")
left, middle, right = figure.subplots(1, 3)
tb.plot(experiment(), left)
left.set_title("An experiment (estimated, not guaranteed)")
draw_rows([Row("new", gate(), Gate.of(below=0.05).requirements)], middle)
middle.set(title="A benchmark gate", xlabel="median change in time; orange marks a gate")
middle.xaxis.set_major_formatter(lambda value, place: f"{value:.0%}")
tb.plot(leaderboard(), right)
right.set_title("A leaderboard")
figure.savefig(Path(__file__).parent.parent / "docs" / "jobs.png")
