"""Times whole processes in a scratch folder."""

import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow as pa

# Linux counts a parent's memory in its child's peak, so a small process starts the one that is measured.
_STOPWATCH = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""
_PASSED, _UNDECIDED = 0, 3


class Cost(NamedTuple):
    seconds: float
    megabytes: float


@contextlib.contextmanager
def scratch_folder() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield


def write(name: str, columns: dict | pa.Table) -> str:
    """Writes CSV or Parquet, by the name's suffix."""
    duckdb.from_arrow(pa.table(columns)).query("source", f"COPY source TO '{name}'")
    return name


def python(*arguments: str, runs: int) -> Cost:
    """The quickest of the runs."""
    # An installed package has its bytecode compiled, so these runs keep theirs.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(Path("cache").resolve())}
    line, costs = [sys.executable, "-S", "-c", _STOPWATCH, sys.executable, *arguments], []
    for _ in range(runs):
        done = subprocess.run(line, env=environment, capture_output=True, text=True, check=True)
        seconds, peak, code = map(float, done.stdout.split())
        if code not in (_PASSED, _UNDECIDED):
            raise RuntimeError(f"{shlex.join(arguments)[:200]} ended with {code:.0f}: {done.stderr}")
        costs.append(Cost(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6))
    return min(costs)


def tailbound(command: str, runs: int) -> Cost:
    return python("-m", "tailbound", *shlex.split(command), runs=runs)
