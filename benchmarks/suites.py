"""`bench` on simulated suites, `Shift` on recordings, and how wide an interval is with no gate."""

import math
from pathlib import Path

import numpy as np

from tailbound.analysis.benchmark.decision import Track, decide, relative_gate
from tailbound.analysis.benchmark.medians import Levels, MedianChange
from tailbound.analysis.benchmark.totals import Sighting

from .tools import table

GATE, DELTA, MOST_PAIRS = relative_gate("5%", None), 0.05, 300


def run_suite(seed: int, factors: np.ndarray, noise: float, drift: float = 0) -> tuple[str, int, int]:
    """The decision, its pair, and the pair at which the tests alone reached it.

    With `drift`, the machine's speed wanders by that much from run to run, and each process is off by as much again.
    """
    rng, levels = np.random.default_rng(seed), Levels.of(DELTA, len(factors) + 1, None)
    tracks, log_load, shown_at = [Track(MedianChange(levels, ""), GATE) for _ in factors], 0.0, 0
    for pair in range(1, MOST_PAIRS + 1):
        loads = log_load + drift * rng.normal(size=2).cumsum()
        log_load = loads[-1]
        speeds = loads[:, None] + drift * rng.normal(size=(2, 1)) + noise * rng.normal(size=(2, len(factors)))
        old, new = np.exp(rng.permutation(speeds))
        for track, before, after in zip(tracks, old.tolist(), (new * factors).tolist(), strict=True):
            track.add(Sighting(before, [before]), Sighting(after, [after]))
        shown_at = shown_at or (pair if all(track.is_shown for track in tracks) else 0)
        if (decision := decide(tracks, may_pass=True)) != "open":
            return decision, pair, shown_at or pair
    return "open", MOST_PAIRS, shown_at or MOST_PAIRS


def suite(size: int, first: float = 1) -> np.ndarray:
    return np.array([first, *[1] * (size - 1)])


def pairs_row(name: str, noise: float, first: float) -> list[str]:
    cells = []
    for size, trials in ((20, 101), (200, 61)):
        _, waited, tested = zip(*(run_suite(seed, suite(size, first), noise) for seed in range(trials)), strict=True)
        cells.append(f"{np.median(tested):.0f} ({np.median(waited):.0f})")
    return [name, *cells]


def errors_row(name: str, first: float, trials: int) -> list[str]:
    decisions = [run_suite(seed, suite(20, first), 0.01, drift=0.02)[0] for seed in range(trials)]
    return [name, str(trials), *(f"{decisions.count(each) / trials:.1%}" for each in ("passed", "failed"))]


def width_with_no_gate(planned: int | None) -> float:
    widths = []
    for seed in range(200):
        estimates = MedianChange(Levels.of(DELTA, 1, planned), "")
        for change in np.random.default_rng(seed).normal(0, 0.03, 50):
            estimates.add(1, math.exp(change))
        widths.append(estimates.change().high - estimates.change().low)
    return float(np.median(widths))


def report(data: Path | None) -> str:
    pairs = [
        pairs_row("identical, 1% noise", 0.01, 1),
        pairs_row("identical, 3% noise", 0.03, 1),
        pairs_row("one is 20% slower, 3% noise", 0.03, 1.2),
    ]
    errors = [errors_row("identical", 1, 400), errors_row("one is 5.01% slower", 1.0501, 200)]
    return f"""# Suites of benchmarks

`bench` with a 5% gate and δ = 0.05. The noise is the standard deviation of the log of a run's value. These are the
median pairs until the tests decide, and in brackets until the totals agree too.

{table(["Suite", "20 benchmarks", "200 benchmarks"], pairs)}

## A machine that drifts

20 benchmarks with 1% noise, for at most {MOST_PAIRS} pairs. The machine's speed takes a random step of 2% at each run,
and each process has a speed of its own, within about 2% of that.

{table(["Suite", "Machines", "Passed", "Failed"], errors)}

## No gate

After the 50 planned pairs, the interval is {width_with_no_gate(50) / width_with_no_gate(None):.2f} times as wide as
one that holds at every pair.
"""
