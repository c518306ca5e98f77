"""Times whole processes on generated files."""

import os
import pathlib
import shlex
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

GROUPS = 1000
TAIL = "--low 0 --tail subweibull:gamma=1,sigma=1.5"
# Linux counts a parent's memory in its child's peak, so a small process starts the one that is measured.
_STOPWATCH = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    processor: float
    megabytes: float


class Bench:
    def __init__(self, folder: pathlib.Path) -> None:
        self.folder = folder
        # An installed package has its bytecode compiled, so these runs keep theirs.
        self._environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "cache")}

    def python(self, *arguments: str, runs: int = 3, code: int = 0) -> Cost:
        line = [sys.executable, "-S", "-c", _STOPWATCH, sys.executable, *arguments]
        outputs = (subprocess.check_output(line, cwd=self.folder, env=self._environment) for _ in range(runs))
        seconds, processor, peak, ended = min(tuple(map(float, output.split())) for output in outputs)
        if ended != code:
            raise RuntimeError(f"{arguments} ended with {ended:.0f}")
        return Cost(seconds, processor, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)

    def tailbound(self, command: str, runs: int = 3, code: int = 0) -> Cost:
        return self.python("-m", "tailbound", *shlex.split(command), runs=runs, code=code)

    def import_seconds(self, statement: str) -> float:
        code = f"import numpy, scipy.special, timeit; print(timeit.timeit({statement!r}, number=1))"
        return min(
            float(subprocess.check_output([sys.executable, "-c", code], env=self._environment)) for _ in range(3)
        )

    def write(self, name: str, rows: int, wide: bool = False) -> str:
        rng = np.random.default_rng(0)
        labels = pa.array([f"g{group}" for group in range(GROUPS)])

        def part(count: int) -> pa.Table:
            x, y = (
                rng.exponential(size=(2, count)).round(6) if name.endswith("csv") else rng.exponential(size=(2, count))
            )
            columns = {"g": labels.take(rng.integers(GROUPS, size=count)), "x": x}
            users = rng.integers(rows // 5, size=count)
            more = {"y": y, "user": users, "variant": pa.array(["A", "B"]).take(users % 2)} if wide else {}
            return pa.table(columns | more)

        open_writer = pyarrow.csv.CSVWriter if name.endswith("csv") else pyarrow.parquet.ParquetWriter
        with open_writer(str(self.folder / name), part(1).schema) as writer:
            for start in range(0, rows, 1_000_000):
                writer.write_table(part(min(rows - start, 1_000_000)))
        return name
