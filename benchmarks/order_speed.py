"""What the check of the order of rows costs, and how fast quantiles are watched and compared."""

from pathlib import Path

import numpy as np
from scipy import stats

import tailbound as tb
from tailbound.guards.order.trace import OrderTrace

from .tools import duration, seconds, table

TAIL = tb.SubWeibull(gamma=1, sigma=1)


def mean_row(x: np.ndarray) -> list[str]:
    calls = (
        lambda: tb.mean_interval(x, TAIL),
        lambda: tb.mean_interval(x, TAIL, independent=True),
        lambda: stats.ttest_1samp(x, 0).confidence_interval(),
    )
    return [f"{len(x):,}", *(duration(seconds(call, 9)) for call in calls)]


def report(data: Path | None) -> str:
    x = np.random.default_rng(0).exponential(size=10_000_000)
    singles = x[:1_000_000].tolist()

    def traced(traces: int, rows: int) -> None:
        for _ in range(traces):
            trace = OrderTrace()
            for start in range(0, rows, 100_000):
                trace.add(x[start % len(x) :][: min(rows, 100_000)])
            trace.check("x", false_alarm=1e-300)

    def watched(batches: list) -> None:
        monitor = tb.QuantileMonitor(0.5)
        for batch in batches:
            monitor.update(batch)
        assert monitor.interval.n

    others = [
        ["the check, on 100 million rows in batches", duration(seconds(lambda: traced(1, 10**8), 3))],
        ["the check, on 1,000 groups of 100,000 rows", duration(seconds(lambda: traced(1000, 10**5), 1))],
        ["the check, on 1,000 groups of 1,000 rows", duration(seconds(lambda: traced(1000, 1000), 3))],
        ["`QuantileMonitor`, a million single rows", duration(seconds(lambda: watched(singles), 3))],
        ["`QuantileMonitor`, 10 million rows in 100 batches", duration(seconds(lambda: watched(np.split(x, 100)), 3))],
        [
            "`compare_quantiles`, 100,000 rows a side",
            duration(seconds(lambda: tb.compare_quantiles(x[:100_000], x[-100_000:], 0.99))),
        ],
    ]
    means = [mean_row(x[:n]) for n in (100, 1000, 10_000, 100_000, 300_000, 500_000, 700_000, 1_000_000, 10_000_000)]
    return f"""# The speed of the order check, and of quantiles

{table(["Rows", "`mean_interval`", "With `independent=True`", "SciPy's t"], means)}

{table(["Job", "Time"], others)}
"""
