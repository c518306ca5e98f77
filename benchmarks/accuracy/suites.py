"""The rule by which `bench` decides a suite, on simulated machines."""

from pathlib import Path

import numpy as np

from tailbound.analysis.benchmark.decision import Track, decide, relative_gate
from tailbound.analysis.benchmark.medians import Levels, MedianChange
from tailbound.analysis.benchmark.totals import Sighting

from ..tools import table

GATE, DELTA, MOST_PAIRS = relative_gate("5%", None), 0.05, 300
# The number of benchmarks, the first one's new time over its old, the noise, the drift and the runs.
CASES = {
    "20 identical, 3% noise": (20, 1, 0.03, 0, 100),
    "200 identical, 3% noise": (200, 1, 0.03, 0, 20),
    "one of 20 is 20% slower, 3% noise": (20, 1.2, 0.03, 0, 100),
    "20 identical, drift": (20, 1, 0.01, 0.02, 100),
    "one of 20 is 5.01% slower, drift": (20, 1.0501, 0.01, 0.02, 100),
}


def run_suite(seed: int, factors: np.ndarray, noise: float, drift: float) -> tuple[str, int]:
    """The decision, and the pairs that it took.

    With `drift`, the machine's speed wanders by that much from run to run, and each process is off by as much again.
    """
    rng, levels = np.random.default_rng(seed), Levels.of(DELTA, len(factors) + 1, None)
    tracks, log_load = [Track(MedianChange(levels, ""), GATE) for _ in factors], 0.0
    for pair in range(1, MOST_PAIRS + 1):
        loads = log_load + drift * rng.normal(size=2).cumsum()
        log_load = loads[-1]
        speeds = loads[:, None] + drift * rng.normal(size=(2, 1)) + noise * rng.normal(size=(2, len(factors)))
        old, new = np.exp(rng.permutation(speeds))
        for track, before, after in zip(tracks, old.tolist(), (new * factors).tolist(), strict=True):
            track.add(Sighting(before, [before]), Sighting(after, [after]))
        if (decision := decide(tracks, may_pass=True)) != "open":
            return decision, pair
    return "open", MOST_PAIRS


def row(name: str) -> list[object]:
    size, first, noise, drift, runs = CASES[name]
    factors = np.array([first, *[1] * (size - 1)])
    decisions, pairs = zip(*(run_suite(seed, factors, noise, drift) for seed in range(runs)), strict=True)
    return [name, runs, f"{np.median(pairs):.0f}", decisions.count("passed"), decisions.count("failed")]


def report(data: Path) -> str:
    return f"""**Suites,** with the same gate and at most {MOST_PAIRS} pairs. With drift, the machine's speed takes a
random step of 2% at each run, and each process is off by as much again.

{table(["Benchmarks", "Runs", "Median pairs", "Passed", "Failed"], map(row, CASES))}
"""
