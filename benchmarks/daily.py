"""An experiment from raw logs: the width of its last look, its daily looks in A/A tests, and the cost of a page."""

import contextlib
import datetime
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import tea_tasting as tt

import tailbound as tb

from .processes import Bench
from .tools import table

START, DAY, CAP = np.datetime64("2026-03-02", "s"), 86_400, 300
TESTS = 200
FIVE_METRICS = """
baseline = "A"
split = { A = 50, B = 50 }
starts = 2026-03-02
ends = 2026-03-22
explore = ["country"]
assignments = { source = "exposures.FORMAT", unit = "user", arm = "variant", time = "seen_at" }
events.orders = { source = "orders.FORMAT", time = "placed_at" }

[metrics]
revenue = { column = "usd", window = "7d", before = "14d", low = 0, cap = 500, require_above = "-2%" }
orders = { window = "7d", before = "14d", cap = 20 }
bought = { per_unit = "any", window = "7d" }
total = { column = "usd", low = 0, cap = 2000 }
basket = { numerator = "usd", window = "7d", low = 0, cap = 500, denominator_tail = "bounded:low=0,high=60" }
"""


def shop(rng: np.random.Generator, users: int, days: int, orders_a_day: float, ramp: int = 0, lift: float = 1):
    """Logs with a weekly cycle in traffic and in orders. B has a tenth of the users on the first `ramp` days."""

    def times(count: int, first: int, last: int) -> np.ndarray:
        weights = np.where(np.arange(first, last) % 7 >= 5, 2.0, 1.0)
        return DAY * rng.choice(np.arange(first, last), count, p=weights / weights.sum()) + rng.integers(
            DAY, size=count
        )

    seen = times(users, 0, days)
    in_b = rng.random(users) < np.where(seen < ramp * DAY, 0.1, 0.5)
    # Weekends bring keener users too, and the ramp's days less keen ones.
    keenness = (
        rng.gamma(0.7, 1 / 0.7, users) * np.where(seen // DAY % 7 >= 5, 1.4, 1) * np.where(seen < ramp * DAY, 0.6, 1)
    )
    buyer = np.arange(users).repeat(rng.poisson(keenness * orders_a_day * (days + 22)))
    placed = times(len(buyer), -14, days + 8)
    usd = rng.lognormal(3, 0.8, len(buyer)) * np.where(in_b[buyer] & (placed >= seen[buyer]), lift, 1)
    exposures = {
        "user": np.arange(users),
        "variant": pa.array(["A", "B"]).take(in_b.astype(int)),
        "country": pa.array(["DE", "FR", "US"]).take(rng.integers(3, size=users)),
        "seen_at": START + seen,
    }
    orders = pa.table({"user": buyer, "usd": usd.round(2), "placed_at": START + placed})
    return pa.table(exposures), orders.take(placed.argsort())


def experiment(logs, metrics, days: int, **design) -> tb.Experiment:
    exposures = tb.Assignments(logs[0], unit="user", arm="variant", time="seen_at")
    ends = datetime.date(2026, 3, 1) + datetime.timedelta(days=days)
    return tb.Experiment(
        exposures, metrics(tb.Events(logs[1], time="placed_at")), starts="2026-03-02", ends=ends, **design
    )


def width_row(users: int, orders_a_day: float) -> list[str]:
    def revenue(orders: tb.Events):
        return {"usd": orders.mean("usd", tb.Capped(CAP, low=0), window="7d", before="14d", require_above="0%")}

    ratios = []
    for seed in range(5):
        test = experiment(
            shop(np.random.default_rng(seed), users, 14, orders_a_day), revenue, 14, split={"A": 1, "B": 1}
        )
        ours, units = test.report(as_of="2026-03-22").get(), test.units(as_of="2026-03-22")
        capped = {
            "y": np.minimum(units["usd"], CAP),
            "x": np.minimum(units["usd before"], CAP),
            "variant": units["variant"],
        }
        (theirs,) = tt.Experiment(usd=tt.Mean("y", "x", confidence_level=0.96)).analyze(pa.table(capped)).values()
        relative = theirs.rel_effect_size_ci_upper - theirs.rel_effect_size_ci_lower
        absolute = theirs.effect_size_ci_upper - theirs.effect_size_ci_lower
        ratios.append([(ours.relative.high - ours.relative.low) / relative, (ours.high - ours.low) / absolute])
    buyers = np.mean(np.array(units["usd"]) > 0)
    return [f"{users:,}", f"{buyers:.0%}", *(f"{ratio:.2f}" for ratio in np.max(ratios, axis=0))]


def a_a_row(tests: int) -> list[str]:
    def three(orders: tb.Events):
        return {
            "revenue": orders.mean("usd", tb.Capped(CAP, low=0), before="14d", require_above=0),
            "bought": orders.conversion(require_above="0%"),
            "orders": orders.mean(None, tb.Capped(10, low=0), require_above="0%"),
        }

    wrong = refused = 0
    phases = {"2026-03-02": {"A": 90, "B": 10}, "2026-03-05": {"A": 50, "B": 50}}
    for seed in range(tests):
        test = experiment(shop(np.random.default_rng(seed), 7000, 14, 0.05, ramp=3), three, 14, phases=phases)
        try:
            days = test.report(as_of="2026-03-15").days.values()
        except tb.AssumptionViolated:
            refused += 1
            continue
        results = [entry.result for entries in days for entry in entries]
        wrong += any(not each.low <= 0 <= each.high for result in results for each in (result, result.relative))
    return [str(tests), str(wrong), str(refused)]


def plan_row(tests: int) -> list[str]:
    def revenue(orders: tb.Events):
        return {"usd": orders.mean("usd", tb.Capped(1000, low=0), window="7d", before="14d", require_above="0%")}

    rng, even, passed = np.random.default_rng(0), {"A": 1, "B": 1}, 0
    plan = experiment(shop(rng, 56_000, 28, 0.1), revenue, 28, split=even).plan(effect="10%")
    for _ in range(tests):
        with contextlib.suppress(tb.AssumptionViolated):
            passed += (
                experiment(shop(rng, plan.total, 7, 0.1, lift=1.1), revenue, 7, split=even).report().passed is True
            )
    return [f"{plan.total:,}", str(plan.days), f"{plan.power:.0%}", f"{passed / tests:.0%}"]


def page_rows() -> list[list[str]]:
    logs = dict(
        zip(("exposures", "orders"), shop(np.random.default_rng(0), 1_000_000, 21, 0.2, lift=1.01), strict=True)
    )
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for kind in ("parquet", "csv"):
            for name, log in logs.items():
                duckdb.from_arrow(log).query("log", f"COPY log TO '{folder}/{name}.{kind}'")
            Path(folder, "test.toml").write_text(FIVE_METRICS.replace("FORMAT", kind))
            cost = Bench(Path(folder)).tailbound("report test.toml --as-of 2026-03-29 --out page.html", runs=1)
            rows.append(
                [
                    kind,
                    f"{len(logs['orders']):,}",
                    f"{cost.seconds:.1f}",
                    f"{cost.processor:.1f}",
                    f"{cost.megabytes:,.0f}",
                ]
            )
    return rows


def report(data: Path | None) -> str:
    widths = [
        width_row(users, rate) for users, rate in ((20_000, 0.1), (20_000, 0.02), (20_000, 0.005), (200_000, 0.02))
    ]
    return f"""# An experiment from raw logs

The last look at capped revenue with a covariate: its width over tea-tasting's on the same capped values, both at 0.8δ.
Each figure is the greatest of five experiments.

{table(["Users", "Buyers", "Relative change", "Difference"], widths)}

A/A tests with a weekly cycle, a ramp from 10% to 50%, and 14 daily looks at three metrics. A test is wrong if any
interval of any day misses 0.

{table(["Tests", "Wrong", "Refused on the last day"], [a_a_row(TESTS)])}

A plan from earlier logs for a rise of 10% in capped revenue with a covariate, and {TESTS} experiments of that size.

{table(["Users", "Days", "Power asked", "Power found"], [plan_row(TESTS)])}

From logs of a million users to a page with five metrics, three segments and 28 daily looks.

{table(["Format", "Orders", "Seconds", "Processor seconds", "Peak MB"], page_rows())}
"""
