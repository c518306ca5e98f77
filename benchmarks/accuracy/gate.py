"""`bench` on simulated machines, beside timing one program after the other."""

import math
from pathlib import Path

import numpy as np
from scipy import stats

import tailbound as tb

from ..tools import table

TRIALS, PAIRS = 200, 100


class Machine:
    """A clock that runs move. A load makes them 1.5 times as long, and comes or goes with a chance at each run."""

    def __init__(self, seed: int, noise: float, switch: float = 0) -> None:
        self.rng, self.noise, self.switch = np.random.default_rng(seed), noise, switch
        self.now, self.loaded = 0.0, self.rng.random() < 0.5

    def run(self, seconds: float = 1) -> float:
        self.loaded ^= self.rng.random() < self.switch
        taken = seconds * (1.5 if self.loaded else 1) * math.exp(self.noise * self.rng.normal())
        self.now += taken
        return taken

    def bench(self, ratio: float, limit: str, **options: int) -> tb.Result:
        return tb.bench(self.run, lambda: self.run(ratio), limit, clock=lambda: self.now, rng=self.rng, **options)


def gate_row(noise: float, ratio: float) -> list[str]:
    results = [Machine(seed, noise).bench(ratio, "5%") for seed in range(TRIALS)]
    shares = (np.mean([result.passed is outcome for result in results]) for outcome in (True, False))
    pairs = np.median([result.n for result in results])
    return [f"{noise:.0%}", f"{ratio - 1:.0%}", f"{pairs:.0f}", *(f"{share:.1%}" for share in shares)]


def called_different(runs_in_a_spell: int) -> np.ndarray:
    """The shares of machines on which `bench`, and Welch's test, tell identical programs apart."""
    outcomes = []
    for seed in range(TRIALS):
        machine = Machine(seed, 0.03, 1 / runs_in_a_spell)
        ours = machine.bench(1, "0%", max_pairs=PAIRS).passed is not None
        old, new = np.array([machine.run() for _ in range(2 * PAIRS)]).reshape(2, -1)
        outcomes.append((ours, stats.ttest_ind(old, new, equal_var=False).pvalue < 0.05))
    return np.mean(outcomes, axis=0)


def report(data: Path) -> str:
    gates = [gate_row(noise, ratio) for noise, ratio in ((0.01, 1), (0.03, 1), (0.1, 1), (0.03, 1.1))]
    ours, welch = called_different(30)
    return f"""### The benchmark gate

`bench` with a 5% gate, on {TRIALS} simulated machines. The noise is the standard deviation of a run's log time.

{table(["Noise", "True change", "Median pairs", "Passed", "Failed"], gates)}

Under a load that slows runs by half, in spells of about 30 runs, `bench` called identical programs different on
{ours:.1%} of machines. Welch's test, on {PAIRS} runs of one and then of the other, did on {welch:.0%}.
"""
