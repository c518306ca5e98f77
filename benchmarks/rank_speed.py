"""The time and memory that large leaderboards take."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import tailbound as tb

from .tools import duration, seconds, table

UNIT = tb.Bounded(0, 1)
# A fresh parent, so that the peak is this one command's.
PEAK = (
    "import resource, subprocess, sys, time; start = time.perf_counter(); "
    "subprocess.run(sys.argv[1:], capture_output=True).returncode == {status} or sys.exit('unexpected exit status'); "
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def frame(values: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame(values.astype(float), schema=[f"m{model}" for model in range(values.shape[1])])


def select_command(values: np.ndarray, status: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        frame(values).write_csv(path := Path(folder) / "wide.csv", float_precision=3)
        command = [sys.executable, "-m", "tailbound", "select", str(path), "--goal=min", "--low=0", "--high=1"]
        printed = subprocess.check_output([sys.executable, "-c", PEAK.format(status=status), *command], text=True)
    time_taken, kilobytes = map(float, printed.split())
    return [duration(time_taken), f"{kilobytes / 1024:,.0f} MB"]


def report(data: Path | None) -> str:
    rng, shape = np.random.default_rng(0), (15_000, 100)
    spread, two_ties = np.linspace(0.4, 0.8, 100), np.repeat([0.6, 0.62], 50)
    tables = {
        "1,000 models on 1,000 items": rng.random((1000, 1000)) < np.linspace(0.3, 0.8, 1000),
        "0/1 scores, means from 0.4 to 0.8": rng.random(shape) < spread,
        "continuous scores, two ties of 50 that are barely apart": rng.beta(two_ties / 2, (1 - two_ties) / 2, shape),
    }
    ranks = [
        [name, duration(seconds(partial(tb.rank, frame(values), UNIT, goal="max"), 3))]
        for name, values in tables.items()
    ]
    many = rng.logistic(size=(1000, 1000)) + rng.normal(0, 0.6, 1000) > rng.normal(0, 1.5, (1000, 1))
    of_many = duration(seconds(partial(tb.rank, frame(many), UNIT, goal="max"), 1))
    selections = [
        ["10,000", *select_command(rng.random((100, 10_000)), 0)],
        ["20,000, which is refused", *select_command(rng.random((100, 20_000)), 2)],
    ]
    return "\n\n".join(
        [
            "# Speed of ranks",
            "`tb.rank` on a data frame, with every check. Unless it says otherwise, 100 models by 15,000 items:",
            table(["Table", "Time"], ranks),
            f"On 1,000 models by 1,000 items with 0/1 scores, it takes {of_many}.",
            "`tailbound select` on a CSV file of 100 rows:",
            table(["Models", "Time", "Peak memory"], selections),
        ]
    )
