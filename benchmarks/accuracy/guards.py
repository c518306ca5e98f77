"""How often the checks refuse honest rows, and rows that are not independent."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy import signal

import tailbound as tb
from tailbound.guards.order.blocks import check_block
from tailbound.guards.order.trace import OrderTrace
from tests import designs

from ..tools import UNIT, misses, table

GROUPS = {"by": "variant", "baseline": "A"}
EVEN = GROUPS | {"split": {"A": 1, "B": 1}}
NORMAL, ORDER_RUNS = tb.SubGaussian(1), 300
Draw = Callable[[np.random.Generator], np.ndarray]


def honest(rng: np.random.Generator) -> dict:
    return designs.honest(rng, int(rng.choice([200, 1000, 5000])))


TABLES = {
    "independent users, with a country, product, age and signup date": (honest, "bought", {}, 500),
    "the same, in an experiment": (honest, "bought", EVEN, 500),
    "60 stores were assigned, with 12,000 rows": (designs.stores, "bought", EVEN, 100),
    "20 stores, with 4,000 rows": (partial(designs.stores, count=20, rows=4000), "bought", EVEN, 100),
    "20 passages of 10 questions": (designs.passages, "correct", {}, 100),
    "a switchback of 40 hours": (designs.switchback, "bought", EVEN, 100),
    "a ramp, in a table of users": (designs.ramp_by_user, "bought", GROUPS | {"split": {"A": 7, "B": 3}}, 100),
}


def is_refused(call: Callable[..., object], *arguments, **options) -> bool:
    try:
        call(*arguments, **options)
    except tb.AssumptionViolated:
        return True
    return False


def table_row(name: str) -> list[str]:
    (make, column, design, runs), rng = TABLES[name], np.random.default_rng(0)
    refused = sum(is_refused(tb.analyze, make(rng), tb.Mean(column, UNIT), **design) for _ in range(runs))
    return [name, f"{refused} of {runs}"]


def autoregressive(n: int, phi: float) -> Draw:
    spreads = np.append(1, np.full(n - 1, math.sqrt(1 - phi * phi)))
    return lambda rng: signal.lfilter([1], [1, -phi], spreads * rng.normal(size=n))


def days(count: int, rows: int, share: float) -> Draw:
    """Standard normal rows, of whose variance the day explains this share."""
    own, common = math.sqrt(1 - share), math.sqrt(share)
    return lambda rng: (own * rng.normal(size=(count, rows)) + common * rng.normal(size=(count, 1))).ravel()


SERIES = {
    "2,000, independent": days(1, 2000, 0),
    "1,000, autocorrelated at 0.3": autoregressive(1000, 0.3),
    "10 days of 1,000; the day explains 2% of the variance": days(10, 1000, 0.02),
    "the same, 0.5%": days(10, 1000, 0.005),
    "3 days of 3,000; 2%": days(3, 3000, 0.02),
}


def series_row(name: str) -> list[str]:
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(ORDER_RUNS):
        x = SERIES[name](rng)
        wrong, refused = (
            misses(tb.mean_interval(x, NORMAL, independent=True), 0),
            is_refused(tb.mean_interval, x, NORMAL),
        )
        outcomes.append((wrong, refused, wrong and not refused))
    return [name, *(f"{share:.0%}" for share in np.mean(outcomes, axis=0))]


def least_block(x: np.ndarray) -> int | None:
    try:
        check_block(OrderTrace.of(x), 1, "x")
    except tb.RowsDependent as error:
        return error.least_block
    return 1


def wrong_in_blocks(n: int, phi: float) -> str:
    """With the narrowest assumption that is true of a block's mean."""
    rng, wrong = np.random.default_rng(2), 0
    for _ in range(ORDER_RUNS):
        if (block := least_block(x := autoregressive(n, phi)(rng))) is not None:
            lags = np.arange(1, block)
            tail = tb.SubGaussian(math.sqrt(block + 2 * (block - lags) @ phi**lags) / block)
            means = x[: n // block * block].reshape(-1, block).mean(axis=1)
            wrong += misses(tb.mean_interval(means, tail, independent=True), 0)
    return f"{wrong / ORDER_RUNS:.1%}"


def report(data: Path) -> str:
    return f"""### The checks of independence

{table(["Table", "Refused"], map(table_row, TABLES))}

The check of the rows' order, on normal values, over {ORDER_RUNS} runs. It was tuned with the third row in view.

{table(["Rows", "Wrong if unchecked", "Refused", "Accepted and wrong"], map(series_row, SERIES))}

With the shortest `block` that is accepted, the mean of 10,000 rows autocorrelated at 0.5, 0.9 and 0.99 was wrong in
{wrong_in_blocks(10_000, 0.5)}, {wrong_in_blocks(10_000, 0.9)} and {wrong_in_blocks(10_000, 0.99)} of as many runs.
"""
