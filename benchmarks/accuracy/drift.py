"""How often the monitors of a mean that moves are ever wrong, or refuse rows that meet their assumption."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import tailbound as tb

from ..tools import misses, table

ROWS, RUNS = 10_000, 60
# An exponential row with a mean from 0.5 to 1.5 meets this about the centre 1.
TAIL = tb.SubWeibull(gamma=1, sigma=1.5)
TIME = np.arange(ROWS)
CYCLE = 1 + 0.5 * np.sin(TIME * 2 * np.pi / 1000)
STEPS = np.repeat([0.5, 1.5, 0.7, 1.2], ROWS // 4)
EVEN, RAMP = np.full(ROWS, 0.5), np.repeat([0.05, 0.2, 0.5, 0.8], ROWS // 4)
ALWAYS_READ = np.union1d(np.arange(1, 11), np.geomspace(10, ROWS, 13).astype(int))


class Run(NamedTuple):
    """`targets` holds each row's expected value, or its effect. An experiment has b's `chances`, and who got b."""

    x: np.ndarray
    targets: np.ndarray
    chances: np.ndarray | None = None
    got_b: np.ndarray | None = None


def stream(means: np.ndarray, rng: np.random.Generator) -> Run:
    return Run(means * rng.exponential(size=ROWS), means)


def experiment(a: np.ndarray, b: np.ndarray, chances: np.ndarray, rng: np.random.Generator) -> Run:
    got_b = rng.random(ROWS) < chances
    return Run(np.where(got_b, b, a) * rng.exponential(size=ROWS), b - a, chances, got_b)


def adversary(randomised: bool, rng: np.random.Generator) -> Run:
    """Keeps the mean, and so the noise, low while the rows lag behind their means, and high while they lead."""
    noise, got_b = rng.exponential(size=ROWS), rng.random(ROWS) < (0.5 if randomised else 1)
    means, lead = [], 0.0
    for draw, is_b in zip(noise.tolist(), got_b.tolist(), strict=True):
        means.append(1.5 if lead > 0 else 0.5)
        lead += means[-1] * (draw - 1) if is_b else 1 - draw
    b = np.array(means)
    return Run(np.where(got_b, b, 1) * noise, b - 1, EVEN, got_b) if randomised else Run(b * noise, b)


CASES: dict[str, Callable[[np.random.Generator], Run]] = {
    "a cycle": lambda rng: stream(CYCLE, rng),
    "an adversary": lambda rng: adversary(False, rng),
    "two arms, steps, and a ramp from 5% to 80%": lambda rng: experiment(STEPS, STEPS, RAMP, rng),
    "two arms, and an adversary": lambda rng: adversary(True, rng),
}


def errors_of_rows(run: Run) -> np.ndarray:
    """Each row's score, as in the proof, minus its expected value."""
    if run.chances is None:
        return run.x - run.targets
    totals = np.append(0, run.x.cumsum())
    guesses = np.append(run.x[0], (totals[TIME] - totals[np.maximum(TIME - 128, 0)])[1:] / np.minimum(TIME[1:], 128))
    return (run.x - guesses) / np.where(run.got_b, run.chances, run.chances - 1) - run.targets


def ever_wrong(run: Run, total_errors: np.ndarray) -> bool:
    """Reads the monitor at fixed rows, and wherever the total error is near what its last reading allowed."""

    def split(row: int) -> dict[str, float]:
        return {"a": 1 - run.chances[row], "b": run.chances[row]}

    monitor = tb.Monitor(TAIL, drift=True) if run.chances is None else tb.ExperimentMonitor(TAIL, split(0))
    ramps = [] if run.chances is None else np.flatnonzero(np.diff(run.chances)) + 1
    planned, near = np.isin(TIME + 1, np.union1d(ALWAYS_READ, ramps)), np.inf
    while (done := monitor.n) < ROWS:
        n = done + 1 + int(np.argmax(planned[done:] | (np.abs(total_errors[done:]) > near)))
        if run.chances is None:
            monitor.update(run.x[done:n])
            now = monitor.interval
        else:
            monitor.update_indexed(run.x[done:n], run.got_b[done:n], split=split(done))
            now = monitor.comparisons["b"]
        if misses(now, run.targets[:n].mean()):
            return True
        near = 0.9 * n * min(now.estimate - now.low, now.high - now.estimate)
    return False


def row(name: str, rng: np.random.Generator) -> list[str]:
    wrong = refused = peeking = 0
    for _ in range(RUNS):
        run = CASES[name](rng)
        errors = errors_of_rows(run)
        peeking += np.any((np.abs(errors.cumsum()) > 1.96 * np.sqrt((errors**2).cumsum()))[30:])
        try:
            wrong += ever_wrong(run, errors.cumsum())
        except tb.AssumptionViolated:
            refused += 1
    return [name, *map(str, (wrong, refused, peeking))]


def report(data: Path) -> str:
    rng = np.random.default_rng(0)
    header = ["The mean follows", "Ever wrong", "Refused", "Peeking at ±1.96 errors"]
    return f"""Out of {RUNS} streams of {ROWS:,} exponential rows whose mean moves by ±50%, read wherever they come near
a limit, this many were ever wrong:

{table(header, [row(name, rng) for name in CASES])}
"""
