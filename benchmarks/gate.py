"""`bench` on simulated machines, beside timing one program after the other, and one short real run."""

import math
import sys
from pathlib import Path

import numpy as np
from scipy import stats

import tailbound as tb

from .tools import table

TRIALS, PAIRS = 400, 100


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
    shares = (np.mean([result.passed is outcome for result in results]) for outcome in (True, False, None))
    pairs = np.quantile([result.n for result in results], [0.5, 0.9])
    return [f"{noise:.0%}", f"{ratio - 1:.0%}", *(f"{n:.0f}" for n in pairs), *(f"{share:.1%}" for share in shares)]


def load_row(runs_in_a_spell: int) -> list[str]:
    ours = welch = 0
    for seed in range(TRIALS):
        machine = Machine(seed, 0.03, 1 / runs_in_a_spell)
        ours += machine.bench(1, "0%", max_pairs=PAIRS).passed is not None
        old, new = np.array([machine.run() for _ in range(2 * PAIRS)]).reshape(2, -1)
        welch += stats.ttest_ind(old, new, equal_var=False).pvalue < 0.05
    return [f"{runs_in_a_spell} runs", f"{ours / TRIALS:.1%}", f"{welch / TRIALS:.1%}"]


def real_row(name: str, terms: int) -> list[str]:
    old, new = ([sys.executable, "-S", "-c", f"sum(range({count}))"] for count in (1_000_000, terms))
    result = tb.bench(old, new, "5%", max_seconds=10)
    verdict = {True: "passed", False: "failed", None: "undecided"}[result.passed]
    return [name, str(result.n), f"{result.low:.1%} to {result.high:.1%}", verdict]


def rare_slow_passes() -> float:
    def passes(machine: Machine) -> bool:
        def new() -> None:
            machine.run(10 if machine.rng.random() < 0.2 else 1)

        return bool(tb.bench(machine.run, new, "5%", clock=lambda: machine.now, rng=machine.rng, max_pairs=30).passed)

    return float(np.mean([passes(Machine(seed, 0.01)) for seed in range(TRIALS)]))


def report(data: Path | None) -> str:
    gates = [gate_row(noise, ratio) for noise, ratio in ((0.01, 1), (0.03, 1), (0.1, 1), (0.03, 1.1))]
    real = [real_row("the same", 1_000_000), real_row("1.5 million terms", 1_500_000)]
    return f"""# The benchmark gate

`bench` with `require_below="5%"` and δ = 0.05, on {TRIALS} simulated machines for each row. The noise is the standard
deviation of the log of a run's time.

{table(["Noise", "True change", "Median pairs", "9 in 10 by", "Passed", "Failed", "Undecided"], gates)}

Where one new run in five takes ten times as long, at random, the gate passed on {rare_slow_passes():.1%} of machines.

## A load that comes and goes

How often identical programs with 3% noise are called different, when a load makes runs 1.5 times as long in random
spells. `bench` looks after each of {PAIRS} pairs. Welch's test looks once, at {PAIRS} runs of one program
and then {PAIRS} of the other.

{table(["Mean length of a spell", "`bench`", "One after the other, and Welch"], map(load_row, (5, 30, 200)))}

## Real commands

One run of a 5% gate, on elapsed time. The old command starts Python and adds up a million terms.

{table(["New command", "Pairs", "Median change", "Gate"], real)}
"""
