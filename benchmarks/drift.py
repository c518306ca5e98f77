"""Widths and speeds of the monitors of a mean that moves, and their answers on real logs in file order."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

import tailbound as tb

from .tools import read, seconds, t_width, table

UNIT, EXPONENTIAL = tb.Bounded(0, 1), tb.SubWeibull(gamma=1, sigma=1)
CYCLING, EVEN = tb.SubWeibull(gamma=1, sigma=1.5), {"a": 0.5, "b": 0.5}
RUNS = {100: 50, 1000: 30, 10_000: 10, 100_000: 5}


def one_stream(x: np.ndarray, tail: tb.Tail, horizon: int | None = None) -> float:
    monitor = tb.Monitor(tail, drift=True, horizon=horizon)
    monitor.update(x)
    return monitor.interval.width / t_width(x)


def experiment(n: int, rng: np.random.Generator, horizon: int | None = None, batch: int | None = None) -> float:
    x = rng.exponential(size=2 * n) * (1 + 0.5 * np.sin(np.arange(2 * n) * 2 * np.pi / 1000))
    got_b = rng.random(2 * n) < 0.5
    welch = np.hypot(t_width(x[got_b]), t_width(x[~got_b]))
    if batch is None:
        ordered = tb.ExperimentMonitor(CYCLING, EVEN, horizon=horizon)
        ordered.update_indexed(x, got_b)
        return ordered.comparisons["b"].width / welch
    monitor = tb.ComparisonMonitor(CYCLING, split=EVEN)
    for values, is_b in zip(x.reshape(-1, batch), got_b.reshape(-1, batch), strict=True):
        monitor.update(a=values[~is_b], b=values[is_b])
    return monitor.interval.width / welch


def width_rows(rng: np.random.Generator) -> list[list[str]]:
    cases: dict[str, Callable[[int], float]] = {
        "exponential ÷ t": lambda n: one_stream(rng.exponential(size=n), EXPONENTIAL),
        "the same with `horizon=n`": lambda n: one_stream(rng.exponential(size=n), EXPONENTIAL, n),
        "uniform ÷ t": lambda n: one_stream(rng.random(n), UNIT),
        "Bernoulli(0.2) ÷ t": lambda n: one_stream(1.0 * (rng.random(n) < 0.2), UNIT),
        "A/B with a cycle, n a side ÷ Welch": lambda n: experiment(n, rng),
        "the same with `horizon=2n`": lambda n: experiment(n, rng, horizon=2 * n),
        "the same in unordered batches of 100": lambda n: experiment(n, rng, batch=100),
    }
    return [
        [name, *(f"{np.mean([ratio(n) for _ in range(runs)]):.2f}" for n, runs in RUNS.items())]
        for name, ratio in cases.items()
    ]


def speed_rows(rng: np.random.Generator) -> list[list[str]]:
    x, got_b = rng.exponential(size=2_000_000), rng.random(2_000_000) < 0.5
    singles = list(zip(x[:200_000].tolist(), np.where(got_b, "b", "a")[:200_000].tolist(), strict=True))
    batches = [(v[~b], v[b]) for v, b in zip(x.reshape(200, -1), got_b.reshape(200, -1), strict=True)]

    def rates(new: Callable[[], object], one: Callable[..., object], many: Callable[..., object]) -> list[str]:
        def singly() -> None:
            monitor = new()
            for value, arm in singles:
                one(monitor, value, arm)

        return [f"{len(singles) / seconds(singly, 3):,.0f}", f"{len(x) / seconds(lambda: many(new()), 3):,.0f}"]

    one_stream = (lambda m, value, _: m.update(value), lambda m: m.update(x))
    two_streams = (
        lambda m, value, arm: m.update(a=value) if arm == "a" else m.update(b=value),
        lambda m: [m.update(a, b) for a, b in batches],
    )
    labelled = (tb.ExperimentMonitor.update, lambda m: m.update_indexed(x, got_b))
    return [
        ["`Monitor(drift=True)`", *rates(lambda: tb.Monitor(EXPONENTIAL, drift=True), *one_stream)],
        ["`ComparisonMonitor(split=)`", *rates(lambda: tb.ComparisonMonitor(EXPONENTIAL, split=EVEN), *two_streams)],
        ["`ExperimentMonitor`", *rates(lambda: tb.ExperimentMonitor(EXPONENTIAL, EVEN), *labelled)],
    ]


def on_real_logs(data: Path) -> str:
    machines = read(data, "postgres_latency").group_by("vm", maintain_order=True)
    logs = {f"postgres_latency, {vm}": rows["latency_ms"] for (vm,), rows in machines}
    rows = []
    for name, column in (logs | {"flight_delays": read(data, "flight_delays")["arr_delay_min"]}).items():
        x = column.to_numpy().astype(float)
        result = tb.mean_interval(x, tb.fit_tail(x), drift=True)
        rows.append([name, f"{len(x):,}", f"{result.low:.4f} to {result.high:.4f}", f"{result.width / t_width(x):.2f}"])
    return f"""
Real logs in file order, each with a tail fitted on itself, so estimated and not guaranteed. Student's t is only a
yardstick here, since these rows are not independent.

{table(["Log", "Rows", "Mean over the period", "Width ÷ t"], rows)}
"""


def report(data: Path | None) -> str:
    rng = np.random.default_rng(0)
    return f"""# A mean that moves: width and speed

These intervals hold at every time. Exponential rows have `SubWeibull(gamma=1, sigma=1)`. In the A/B test both arms are
exponential with a cycle of ±50% every 1,000 rows, under `sigma=1.5`. The cells are means of 50, 30, 10 and 5 streams.

{table(["Width", *(f"n = {n:,}" for n in RUNS)], width_rows(rng))}

{table(["Rows a second", "One at a time", "In batches"], speed_rows(rng))}
{on_real_logs(data) if data else ""}"""
