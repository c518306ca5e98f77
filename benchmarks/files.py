"""Speed and memory of the command line and of Dask."""

import os
import pathlib
import shlex
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import tailbound as tb

GROUPS = 1000
TAIL = "--low 0 --tail subweibull:gamma=1,sigma=1.5"
PEERS = {
    "DuckDB": "import duckdb; duckdb.sql(\"select {key} avg(x), stddev(x) from '{file}' group by all\").fetchall()",
    "Polars": "import polars as pl; x = pl.col('x'); "
    "pl.scan_{kind}('{file}').{verb}(m=x.mean(), s=x.std()).collect(engine='streaming')",
}
COMMANDS = [
    f"mean {{}} --column x {TAIL}",
    "mean {} --column x --low 0 --tail fit",
    f"mean {{}} --column x --block 10 {TAIL}",
    f"mean {{}} --column x --unit user --per-unit mean {TAIL}",
    f"compare {{}} --column x --by variant {TAIL}",
    f"compare {{}} --paired x y {TAIL}",
    "quantile {} --column x --q 0.99",
    f"watch {{}} --column x {TAIL}",
    f"select {{}} --column x --column y --goal min {TAIL}",
    f"bandit {{}} --column x --by variant --goal min {TAIL}",
    "fit {} --column x",
]
COMMANDS_WITHOUT_DATA = ["demo", f"plan {TAIL} --margin 0.01", f"bound mean {TAIL} --n 1000", f"reduce {TAIL} --n 1000"]
# Linux counts a parent's memory in its child's peak, so a small process starts the one that is measured.
_STOPWATCH = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status != 0)
"""
_PAGE = """# Files and the command line

Whole processes on {cores} cores, on exponential values in cached files; each figure is from the quickest of 3 runs.
The peers compute only the plain mean and standard deviation. The target is 3 times the quicker peer, in under 500 MB;
with {groups:,} groups, 5 times the peer plus 10 ms a group.

| Input | tailbound, s | Processor, s | Peak, MB | DuckDB, s | Polars, s | ÷ quicker peer | Target, s |
|---|---|---|---|---|---|---|---|
{peers}

Ten times the rows should take at most 11 times as long, and no more memory.

| Format | Rows | Seconds | Peak, MB |
|---|---|---|---|
{scaling}

{dask}

| Start-up | Seconds | Target, s |
|---|---|---|
{startup}

Each command once, on a CSV file of five columns, in seconds:

| Command | 1,000 rows | 5 million rows | Peak, MB |
|---|---|---|---|
{commands}

| Command with no input | Seconds |
|---|---|
{plain}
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

    def python(self, *arguments: str, runs: int = 3) -> Cost:
        line = [sys.executable, "-S", "-c", _STOPWATCH, sys.executable, *arguments]
        outputs = (subprocess.check_output(line, cwd=self.folder, env=self._environment) for _ in range(runs))
        seconds, processor, peak = min(tuple(map(float, output.split())) for output in outputs)
        return Cost(seconds, processor, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)

    def tailbound(self, command: str, runs: int = 3) -> Cost:
        return self.python("-m", "tailbound", *shlex.split(command), runs=runs)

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


def peer_row(bench: Bench, file: str, rows: int, grouped: bool) -> str:
    kind = file.rpartition(".")[2]
    ours = bench.tailbound(f"mean {file} --column x {TAIL}" + " --by g" * grouped)
    blanks = {"file": file, "kind": kind, "key": "g," * grouped, "verb": "group_by('g').agg" if grouped else "select"}
    peers = [bench.python("-c", code.format(**blanks)).seconds for code in PEERS.values()]
    target = 5 * min(peers) + 0.01 * GROUPS if grouped else 3 * min(peers)
    cells = [
        f"{rows:,} rows, {kind}" + f", {GROUPS:,} groups" * grouped,
        f"{ours.seconds:.2f}",
        f"{ours.processor:.2f}",
    ]
    cells += [f"{ours.megabytes:.0f}", *(f"{peer:.2f}" for peer in peers), f"{ours.seconds / min(peers):.1f}"]
    return f"| {' | '.join(cells)} | {target:.2f} |"


def billion_rows() -> str:
    import dask.array as da
    from distributed import Client, LocalCluster

    values = da.random.default_rng(0).exponential(size=10**9, chunks=4_000_000)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster),
    ):
        start = time.perf_counter()
        values.mean().compute()
        middle = time.perf_counter()
        result = tb.mean_interval(tb.summarize(values), tb.SubWeibull(gamma=1, sigma=1))
        end = time.perf_counter()
    return (
        f"Through Dask, on two worker processes, {result.n:,} values with mean 1 were generated and gave the interval "
        f"[{result.low:.6f}, {result.high:.6f}] in {end - middle:.1f} s. Generating them for Dask's own plain mean "
        f"took {middle - start:.1f} s."
    )


def startup_rows(bench: Bench, small: str) -> list[str]:
    added = [bench.import_seconds(f"import tailbound{use}") for use in ("", "; tailbound.mean_interval")]
    return [
        f"| `import tailbound`, beyond NumPy and `scipy.special` | {added[0]:.3f} | 0.1 |",
        f"| the same, with `mean_interval` loaded | {added[1]:.3f} | |",
        f"| `tailbound --help` | {bench.tailbound('--help').seconds:.2f} | 0.5 |",
        f"| `tailbound mean` on 1,000 rows | {bench.tailbound(COMMANDS[0].format(small)).seconds:.2f} | 1.2 |",
    ]


def command_row(bench: Bench, command: str, small: str, large: str) -> str:
    quick, slow = bench.tailbound(command.format(small), runs=2), bench.tailbound(command.format(large), runs=1)
    shown = (
        command.replace(" {}", "").replace(f" {TAIL}", "").replace(" --column x", "", command.count("--column") == 1)
    )
    return f"| `{shown}` | {quick.seconds:.2f} | {slow.seconds:.2f} | {slow.megabytes:.0f} |"


def report(data: pathlib.Path | None) -> str:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(pathlib.Path(folder))
        small, large = bench.write("small.csv", 1000, wide=True), bench.write("large.csv", 5_000_000, wide=True)
        startup = startup_rows(bench, small)
        peers, scaling = [], []
        for kind, target_rows in (("parquet", 10**8), ("csv", 10**7)):
            for rows in (10**7, 10**8):
                file = bench.write(f"rows.{kind}", rows)
                cost = bench.tailbound(COMMANDS[0].format(file))
                scaling.append(f"| {kind} | {rows:,} | {cost.seconds:.2f} | {cost.megabytes:.0f} |")
                if rows == target_rows:
                    peers += [peer_row(bench, file, rows, grouped) for grouped in (False, True)]
            (bench.folder / file).unlink()
        commands = [command_row(bench, command, small, large) for command in COMMANDS]
        plain = [f"| `{each.split()[0]}` | {bench.tailbound(each).seconds:.2f} |" for each in COMMANDS_WITHOUT_DATA]
    tables = {"peers": peers, "scaling": scaling, "startup": startup, "commands": commands, "plain": plain}
    joined = {name: "\n".join(rows) for name, rows in tables.items()}
    return _PAGE.format(cores=pa.cpu_count(), groups=GROUPS, dask=billion_rows(), **joined)
