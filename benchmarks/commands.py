"""Speed and memory of each command, and of Dask."""

import pathlib
import tempfile
import time

import tailbound as tb
from tailbound.core.parallel import cores

from .processes import TAIL, Bench

COMMANDS = [
    f"mean {{}} --column x {TAIL}",
    "mean {} --column x --low 0 --tail fit",
    f"mean {{}} --column x --block 10 {TAIL}",
    f"mean {{}} --column x --unit user --per-unit mean {TAIL}",
    f"mean {{}} --column x --drift {TAIL}",
    f"mean {{}} --column x --where 'y > 1' {TAIL}",
    f"compare {{}} --column x --by variant {TAIL}",
    f"compare {{}} --column x --by variant --covariate y {TAIL}",
    "compare {} --column x --by variant --per y --low 0 --tail fit",
    f"compare {{}} --column x --by variant --drift --split A=50,B=50 {TAIL}",
    "compare {} --column x --by variant --q 0.5",
    f"compare {{}} --paired x y {TAIL}",
    "quantile {} --column x --q 0.99",
    f"watch {{}} --column x {TAIL}",
    f"watch {{}} --column x --by variant --split A=50,B=50 {TAIL}",
    "watch {} --column x --q 0.99",
    "report experiment.toml {} --out report.html",
    "plan --from {} --column x --low 0 --effect 5%",
    f"rank {{}} --column x --column y --goal min {TAIL}",
    f"select {{}} --column x --column y --goal min {TAIL}",
    f"bandit {{}} --column x --by variant --goal min {TAIL}",
    "fit {} --column x",
]
COMMANDS_WITHOUT_DATA = ["demo", f"plan {TAIL} --margin 0.01", f"bound mean {TAIL} --n 1000", f"reduce {TAIL} --n 1000"]
_EXPERIMENT = """by = "variant"
metrics.x = { column = "x", tail = "fit", low = 0 }
metrics.y = { column = "y", tail = "fit", low = 0 }
"""
_PAGE = """# The command line

Whole processes on {cores} cores, on exponential values in cached files.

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


def billion_rows() -> str:
    import dask.array as da
    from distributed import Client, LocalCluster

    values = da.random.default_rng(0).exponential(size=10**9, chunks=4_000_000)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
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
        (bench.folder / "experiment.toml").write_text(_EXPERIMENT)
        startup, scaling = startup_rows(bench, small), []
        for kind, sizes in (("parquet", (10**7, 10**8)), ("csv", (3 * 10**6, 3 * 10**7))):
            for rows in sizes:
                cost = bench.tailbound(COMMANDS[0].format(bench.write(f"rows.{kind}", rows)), runs=1)
                scaling.append(f"| {kind} | {rows:,} | {cost.seconds:.2f} | {cost.megabytes:.0f} |")
        commands = [command_row(bench, command, small, large) for command in COMMANDS]
        plain = [f"| `{each.split()[0]}` | {bench.tailbound(each).seconds:.2f} |" for each in COMMANDS_WITHOUT_DATA]
    tables = {"scaling": scaling, "startup": startup, "commands": commands, "plain": plain}
    joined = {name: "\n".join(rows) for name, rows in tables.items()}
    return _PAGE.format(cores=cores(), dask=billion_rows(), **joined)
