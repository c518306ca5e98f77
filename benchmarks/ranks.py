"""Leaderboards: pairs separated on real tables, miss rates, and what a fixed population saves."""

import math
from pathlib import Path

import numpy as np

import tailbound as tb

from .tools import read, table

UNIT = tb.Bounded(0, 1)
ITEMS = 200
# Each model's chance of a right answer. All are whole numbers of ITEMS, so a population can have the same means.
FIELDS = {
    "five that tie": [0.5] * 5,
    "near ties": [0.5, 0.5, 0.505, 0.51, 0.51],
    "two ties and a weak model": [0.97, 0.97, 0.9, 0.9, 0.3],
}


def report(data: Path | None) -> str:
    return "\n\n".join(["# Ranks", "δ is 0.05 throughout.", *(separated(data) if data else []), *misses(), *stopping()])


def separated(data: Path) -> list[str]:
    losses, passes = read(data, "mt_model_losses"), read(data, "evalperf_pass1").drop("task")
    cases = [
        ("mt_model_losses", losses, "min", tb.Bounded(0, 25), "Bounded(0, 25)"),
        ("mt_model_losses", losses, "min", tb.Fitted(low=0), "Fitted(low=0)"),
        ("evalperf_pass1", passes, "max", UNIT, "Bounded(0, 1)"),
    ]
    rows = []
    for name, frame, goal, tail, written in cases:
        result = tb.rank(frame, tail, goal=goal, independent=True)
        pairs = f"{result.separated} of {math.comb(frame.width, 2)}"
        rows.append([f"`{name}`", frame.width, f"{frame.height:,}", f"`{written}`", pairs, len(result.contenders)])
    header = ["Table", "Models", "Items", "Assumption", "Pairs separated", "Contenders"]
    return ["## Real tables", "The rows are taken as independent.", table(header, rows)]


def is_wrong(result: tb.Ranking, means: list[float]) -> bool:
    missed = any(not each.low <= means[model] <= each.high for model, each in result.intervals.items())
    return missed or any(means[a] <= means[b] for a, beaten in result.better_than.items() for b in beaten)


def ever_wrong(rows: np.ndarray, means: list[float], population: int | None) -> bool:
    monitor = tb.RankMonitor(range(len(means)), UNIT, goal="max", population=population)
    for batch in np.split(rows, 10):
        monitor.update(batch)
        if is_wrong(monitor.ranking, means):
            return True
    return False


def misses(runs: int = 300) -> list[str]:
    rng, rows = np.random.default_rng(0), []
    for name, means in FIELDS.items():
        items = np.arange(ITEMS)[:, None] < np.multiply(means, ITEMS).round()
        wrong = np.zeros(3)
        for _ in range(runs):
            fresh = rng.random((ITEMS, len(means))) < means
            wrong += [
                is_wrong(tb.rank(fresh, UNIT, goal="max"), means),
                ever_wrong(fresh, means, None),
                ever_wrong(rng.permuted(items, axis=0), means, ITEMS),
            ]
        rows.append([name, *(f"{share:.1%}" for share in wrong / runs)])
    return [
        "## How often anything is wrong",
        f"The share of {runs} runs in which any interval missed or any win was false, for five models with 0/1 scores "
        f"on {ITEMS} items. A monitor tests its pairs at every row, and its intervals were read at every 20th.",
        table(["Models", "`rank`", "`RankMonitor`", f"with `population={ITEMS}`"], rows),
    ]


def items_needed(rows: np.ndarray, population: int | None) -> int:
    monitor = tb.RankMonitor(["a", "b"], UNIT, goal="max", population=population)
    for batch in np.split(rows, len(rows) // 20):
        monitor.update(batch)
        if monitor.done:
            break
    return monitor.n


def stopping(runs: int = 200) -> list[str]:
    rng, items = np.random.default_rng(0), np.repeat([[1, 0], [0, 1], [1, 1], [0, 0]], [130, 70, 1300, 500], axis=0)
    orders = [rng.permutation(items) for _ in range(runs)]
    fresh, fixed = (np.median([items_needed(order, population) for order in orders]) for population in (None, 2000))
    return [
        "## Stopping early",
        "Two models are 3 points apart on 2,000 items, and differ on 10% of them. This is the median number of items "
        f"until the better is known, over {runs} random orders, with a look at every 20th item.",
        table(
            ["Without `population`", "With `population=2000`", "Saved"],
            [[f"{fresh:,.0f}", f"{fixed:,.0f}", f"{1 - fixed / fresh:.0%}"]],
        ),
    ]
