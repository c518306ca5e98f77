"""How often the checks refuse honest tables, and clustered designs."""

import pathlib
from functools import partial

import numpy as np

import tailbound as tb
from tests import designs

from .tools import table

GROUPS = {"by": "variant", "baseline": "A"}
EVEN = GROUPS | {"split": {"A": 1, "B": 1}}


def _honest(rng: np.random.Generator) -> dict:
    return designs.honest(rng, int(rng.choice([200, 1000, 5000, 20_000])))


ROWS = {
    "independent users with a country, product, age and signup date: one mean": (_honest, "bought", {}, 500),
    "the same, compared": (_honest, "bought", GROUPS, 500),
    "the same, with a split": (_honest, "bought", EVEN, 500),
    "60 stores were assigned, with 12,000 rows": (designs.stores, "bought", EVEN, 100),
    "the same for 20 stores, with 4,000 rows": (partial(designs.stores, count=20, rows=4000), "bought", EVEN, 100),
    "20 passages of 10 questions": (designs.passages, "correct", {}, 100),
    "a switchback of 40 hours, with 20,000 rows": (designs.switchback, "bought", EVEN, 100),
    "a ramp, in a table of users": (designs.ramp_by_user, "bought", GROUPS | {"split": {"A": 7, "B": 3}}, 100),
}


def _is_refused(rows: dict, column: str, design: dict) -> bool:
    try:
        tb.analyze(rows, tb.Mean(column, tb.Bounded(0, 1)), **design)
    except tb.AssumptionViolated:
        return True
    return False


def report(data: pathlib.Path | None) -> str:
    rng = np.random.default_rng(0)
    rows = [
        [title, runs, f"{np.mean([_is_refused(make(rng), column, design) for _ in range(runs)]):.1%}"]
        for title, (make, column, design, runs) in ROWS.items()
    ]
    return f"## Clusters, switchbacks and ramps\n\n{table(['Table', 'Runs', 'Refused'], rows)}"
