"""Each kind of analysis of one table."""

from pathlib import Path

import numpy as np
import pyarrow as pa

import tailbound as tb

from ..tools import FITTED, UNIT, duration, seconds, table
from . import processes
from .routes import HEADER, Job, timed

SMALL, LARGE = 1000, 1_000_000
CAPPED, CAP = tb.Capped(200, low=0), "--low 0 --cap 200"
ARMS, EVEN = {"by": "arm", "baseline": "A"}, {"A": 1, "B": 1}


def users(n: int) -> dict:
    rng = np.random.default_rng(n)
    in_b, keenness = rng.integers(2, size=n), rng.gamma(2, 0.5, n)
    orders, judge = rng.poisson(keenness), rng.integers(2, size=n)
    # B is about six standard errors ahead, so that there is a verdict.
    usd = rng.gamma(2 * orders, 12) * (1 + 16 / n**0.5 * in_b)
    return {
        "arm": pa.array(["A", "B"]).take(in_b),
        "user": 2 * rng.integers(n // 8, size=n) + in_b,
        "phase": rng.integers(10, size=n),
        "usd": usd.round(2),
        "before": rng.gamma(2 * rng.poisson(keenness), 12).round(2),
        "orders": orders,
        "ms": rng.lognormal(3, 0.5, n).round(1),
        "judge": judge,
        "label": pa.array(judge ^ (rng.random(n) < 0.15), mask=rng.random(n) > 0.1),
    }


def jobs(n: int) -> dict[str, Job]:
    file = processes.write(f"users{n}.csv", users(n))
    compare, split = f"compare {file} --by arm --ignore user", "--by arm --split A=50,B=50"

    def compared(metric: tb.Mean | tb.Ratio | tb.Quantile, flags: str, **design: str) -> Job:
        return Job(lambda: tb.analyze(file, metric, ignore="user", **ARMS, **design).to_dict(), f"{compare} {flags}")

    def watched(metric: tb.Mean | tb.Quantile, flags: str) -> Job:
        return Job(
            lambda: tb.watch(file, metric, ignore="user", split=EVEN, **ARMS),
            f"watch {file} {split} --ignore user {flags}",
        )

    every_row = tb.Quantile("ms", 0.95, per_unit="all", size_tail=tb.Bounded(1, 30))
    of_every_row = "--per-unit all --size-tail bounded:low=1,high=30"
    return {
        "a table of ceilings": compared(tb.Mean("usd", tb.Bounded(0, np.inf)), "--column usd --low 0"),
        "a cap": compared(tb.Mean("usd", CAPPED), f"--column usd {CAP}"),
        "a fit": compared(tb.Mean("usd", FITTED), "--column usd --low 0 --tail fit"),
        "a covariate": compared(tb.Mean("usd", CAPPED, covariate="before"), f"--column usd --covariate before {CAP}"),
        "a ratio": compared(tb.Ratio("usd", "orders", FITTED), "--column usd --per orders --low 0 --tail fit"),
        "10 strata": compared(tb.Mean("usd", CAPPED), f"--column usd --strata phase {CAP}", strata="phase"),
        "a p95": compared(tb.Quantile("ms", 0.95), "--column ms --q 0.95"),
        "a p95 of users' requests": Job(
            lambda: tb.analyze(tb.read(file, unit="user"), every_row, **ARMS),
            f"compare {file} --by arm --column ms --q 0.95 --unit user {of_every_row}",
        ),
        "one mean with a proxy": Job(
            lambda: tb.analyze(file, tb.Mean("label", UNIT, proxy="judge"), ignore="user"),
            f"mean {file} --column label --proxy judge --low 0 --high 1 --ignore user",
        ),
        "`watch`, a mean": watched(tb.Mean("usd", CAPPED), f"--column usd {CAP}"),
        "`watch`, a p95 at planned looks": watched(tb.Quantile("ms", 0.95), "--column ms --q 0.95"),
        "`plan`": Job(
            lambda: tb.plan_experiment(file, tb.Mean("usd", CAPPED), effect="5%"),
            f"plan --from {file} --column usd {CAP} --effect 5%",
        ),
    }


def added_by_ceilings(n: int) -> float:
    rows = users(n)
    in_b = rows["user"] % 2 == 1
    a, b, fit = tb.summarize(rows["usd"][~in_b]), tb.summarize(rows["usd"][in_b]), tb.fit_tail(rows["usd"], low=0)
    assert tb.compare(a, b, fit).ceilings.holds_up_to is not None
    return seconds(lambda: tb.compare(a, b, fit).ceilings.holds_up_to) - seconds(lambda: tb.compare(a, b, fit))


def report(data: Path) -> str:
    with processes.scratch_folder():
        small, large = jobs(SMALL), jobs(LARGE)
        rows = [[name, *timed(small[name], large[name])] for name in small]
    return f"""### Each job

Two arms in a CSV file of nine columns. Each cell is for {SMALL:,} rows, and for {LARGE:,}. A command's time is
that of the whole process, the quicker of two.

{table(["Analysis", *HEADER], rows)}

`holds_up_to` adds {duration(added_by_ceilings(SMALL))} and {duration(added_by_ceilings(LARGE))} to a comparison.
"""
