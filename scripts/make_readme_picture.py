"""Draws docs/jobs.png, the README's picture of the three main jobs, from made-up data."""

import shlex
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import tailbound as tb

rng = np.random.default_rng(0)


def experiment(n=60_000):
    variant, keenness = rng.choice(["A", "B"], n), rng.gamma(1, 0.6, n)
    orders = rng.poisson(keenness * np.where(variant == "B", 1.1, 1))
    users = {"variant": variant, "orders": orders, "usd": rng.gamma(2 * orders, 12)}
    capped = tb.Capped(300, low=0)
    metrics = {
        "revenue": tb.Mean("usd", capped, require_above="0%"),
        "converted": tb.Mean("orders > 0", tb.Bounded(0, 1)),
        "basket": tb.Ratio("usd", "orders", capped, denominator_tail=tb.Bounded(0, 30), require_above="-5%"),
    }
    return tb.analyze(users, metrics, by="variant", baseline="A", split={"A": 1, "B": 1})


def leaderboard(n=2000):
    difficulty = rng.normal(size=n)
    skill = {"large": 1.2, "medium": 0.7, "tuned": 0.65, "small": 0.0}
    right = {model: level + rng.normal(0, 0.5, n) > difficulty for model, level in skill.items()}
    return tb.rank(right, tb.Bounded(0, 1), goal="max")


def suite(**nanoseconds):
    """A command that prints these times as Go does, with 2% noise."""
    code = f"from random import gauss\nfor name, ns in {nanoseconds}.items():\n"
    code += "    print(f'Benchmark{name} 1000 {gauss(ns, ns / 50):.1f} ns/op')"
    return shlex.join([sys.executable, "-S", "-c", code]) + " > {out}"


def gate():
    old, new = suite(Parse=900, Encode=400, Sort=2000), suite(Parse=1020, Encode=400, Sort=1800)
    return tb.bench(old, new, require_below="5%")


figure = Figure(figsize=(12, 2.7), dpi=100, layout="constrained")
left, middle, right = figure.subplots(1, 3)
tb.plot(experiment(), left)
left.set_title("An experiment")
tb.plot(gate(), middle)
middle.set_title("A benchmark gate")
tb.plot(leaderboard(), right)
right.set_title("A leaderboard")
figure.savefig(Path(__file__).parent.parent / "docs" / "jobs.png")
