"""A canary that is guarded by its p99 and its error rate together, and what each kind of watch costs."""

import time

import numpy as np

import tailbound as tb

RUNS, ROWS, ROWS_IN_A_DAY = 200, 20_000, 8000
DESIGN = {"by": "arm", "split": {"baseline": 50, "canary": 50}}
UNIT = tb.Bounded(0, 1)
_PAGE = """# Watching

A 50:50 split with a daily cycle, and a slow path on 0.3% of the baseline's requests. One watch guards p99 and the
error rate, over up to {rows:,} rows.

| The canary's slow path | Gates | Runs | Failed | Refused | Median rows at a failure |
|---|---|---|---|---|---|
{canaries}

CPU seconds for a table in memory, to its end:

| Watch | 10,000 rows | 1 million rows |
|---|---|---|
{costs}
"""


def traffic(seed, rows, slow=0.003):
    rng = np.random.default_rng(seed)
    is_canary, busy = rng.random(rows) < 0.5, 1 + 0.5 * np.sin(2 * np.pi * np.arange(rows) / ROWS_IN_A_DAY)
    slow_path = rng.uniform(400, 900, rows) * (rng.random(rows) < np.where(is_canary, slow, 0.003))
    return {
        "arm": np.where(is_canary, "canary", "baseline"),
        "ms": busy * rng.lognormal(3, 0.4, rows) + slow_path,
        "failed": (rng.random(rows) < 0.01 * busy).astype(float),
    }


def _canary(slow, change, difference, runs):
    metrics = {
        "p99": tb.Quantile("ms", 0.99, require_below=change),
        "errors": tb.Mean("failed", UNIT, require_below=difference),
    }
    stops, refused = [], 0
    for seed in range(runs):
        try:
            watched = tb.watch(traffic(seed, ROWS, slow), metrics, **DESIGN)
        except tb.AssumptionViolated:
            refused += 1
            continue
        if watched.passed is False:
            stops.append(watched.n)
    median = f"{np.median(stops):,.0f}" if stops else ""
    return f"| {slow:.1%} | below {change}, below {difference} | {runs} | {len(stops)} | {refused} | {median} |"


def _cost(metrics, rows, options):
    rng = np.random.default_rng(0)
    table = {"arm": rng.choice(["baseline", "canary"], rows), "x": rng.random(rows), "y": rng.random(rows)}
    if "time" in options:
        table["start"] = np.arange(rows) // 2 / 1000
        in_order_of_end = np.argsort(table["start"] + table["x"])
        table = {name: values[in_order_of_end] for name, values in table.items()}
    start = time.process_time()
    tb.watch(table, metrics, **options)
    return f"{time.process_time() - start:.2f}"


def report(data):
    # With limits of 0, the A/A runs lie on the very edge of the gates.
    canaries = [_canary(0.03, "20%", 0.005, 40), _canary(0.003, "0%", 0, RUNS)]
    mean, p99 = tb.Mean("x", UNIT), tb.Quantile("x", 0.99)
    watches = {
        "a mean": (mean, {}),
        "a mean, settled by time": (mean, {"time": "start", "settle": 1}),
        "a ratio": (tb.Ratio("x", "y", UNIT, denominator_tail=UNIT), {}),
        "a mean between arms": (mean, DESIGN),
        "a p99 between arms": (p99, DESIGN),
    }
    costs = [
        f"| {name} | {' | '.join(_cost(metric, rows, options) for rows in (10_000, 1_000_000))} |"
        for name, (metric, options) in watches.items()
    ]
    return _PAGE.format(rows=ROWS, canaries="\n".join(canaries), costs="\n".join(costs))
