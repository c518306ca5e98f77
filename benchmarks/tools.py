"""What the benchmarks share: timing, tables, Student's t and the real data sets."""

import math
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

import tailbound as tb

UNIT, EXPONENTIAL, FITTED = tb.Bounded(0, 1), tb.SubWeibull(gamma=1, sigma=1), tb.Fitted(low=0)
REAL_COLUMNS = {
    "flight_delays": "arr_delay_min",
    "randhie_spend": "spend_usd",
    "rainfall": "precip_mm",
    "postgres_latency": "latency_ms",
    "llm_tokens": "generated_tokens",
    "mt_model_losses": "OPPO",
    "birdstrike_cost": "cost_usd",
}


def seconds(call: Callable[[], object], repeats: int = 5) -> float:
    """The median wall-clock time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def duration(time_taken: float) -> str:
    unit, factor = ("s", 1) if time_taken >= 0.9995 else ("ms", 1e3) if time_taken >= 0.9995e-3 else ("µs", 1e6)
    return f"{time_taken * factor:.3g} {unit}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows])


def t_width(x: np.ndarray) -> float:
    return 2 * special.stdtrit(len(x) - 1, 0.975) * x.std(ddof=1) / math.sqrt(len(x))


def t_misses(x: np.ndarray, mean: float) -> bool:
    return abs(x.mean() - mean) > t_width(x) / 2


def misses(interval: tb.Interval, truth: float) -> bool:
    return not interval.low <= truth <= interval.high


def read(data: Path, name: str) -> pl.DataFrame:
    return pl.read_csv(data / f"{name}.csv", infer_schema_length=None)


def real_sets(data: Path) -> dict[str, np.ndarray]:
    return {f"`{name}`": read(data, name)[column].to_numpy().astype(float) for name, column in REAL_COLUMNS.items()}
