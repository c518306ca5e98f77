"""Reading large tables, beside DuckDB alone; and how soon a limit is refused."""

import io
import pathlib
import tempfile
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet

from tailbound.core.parallel import cores
from tailbound.tables.memory import QUERY_BYTES

from .processes import GROUPS, TAIL, Bench

_PAGE = """# Reading tables

Whole processes on {cores} cores, on exponential values in cached files. Each time is the quickest of three.
`tailbound mean` checks every value and the order of the rows, and computes an interval for each group. DuckDB computes
only the plain mean and standard deviation; for units, under the same memory limit, and in no particular order.

| Input | tailbound, s | Processor, s | Peak, MB | DuckDB, s | Processor, s | Ratio | Of processor times | Target |
|---|---|---|---|---|---|---|---|---|
{speeds}

Where a ratio is above its target: starting Python, NumPy, SciPy and Arrow takes about half a second; each group's
interval and check of order take about 3 ms on one core; and units are added up on one thread, so that their sums
repeat to the bit, and are then sorted.

Input that is past a limit:

| Input | Refused after, s | Peak, MB |
|---|---|---|
{limits}
"""


def speed_row(bench: Bench, title: str, options: str, query: str, target: int | str = "") -> str:
    ours = bench.tailbound(f"mean {options} {TAIL}")
    code = f"import duckdb; duckdb.sql(\"set memory_limit = '{QUERY_BYTES}B'\"); duckdb.sql({query!r}).fetchall()"
    peer = bench.python("-c", code)
    costs = (
        f"{ours.seconds:.2f} | {ours.processor:.2f} | {ours.megabytes:.0f} | {peer.seconds:.2f} | {peer.processor:.2f}"
    )
    return (
        f"| {title} | {costs} | {ours.seconds / peer.seconds:.1f} | {ours.processor / peer.processor:.1f} | {target} |"
    )


def row_speeds(bench: Bench, kind: str, rows: int) -> list[str]:
    file, title = bench.write(f"rows.{kind}", rows), f"{rows:,} rows, {kind}"
    plain, grouped = (f"select {key} avg(x), stddev(x) from '{file}' group by all" for key in ("", "g,"))
    return [
        speed_row(bench, title, f"{file} --column x", plain, target=2),
        speed_row(bench, f"{title}, {GROUPS:,} groups", f"{file} --column x --by g", grouped, target=5),
    ]


def unit_speed(bench: Bench, rows: int, units: int) -> str:
    rng = np.random.default_rng(0)
    table = pa.table({"user": rng.permutation(rows) % units, "x": rng.exponential(size=rows)})
    pyarrow.parquet.write_table(table, bench.folder / "units.parquet")
    query = "select avg(x), stddev(x) from (select avg(x) as x from 'units.parquet' group by user)"
    title, options = f"{rows:,} rows, {units:,} units", "units.parquet --column x --unit user --per-unit mean"
    return speed_row(bench, title, options, query, target=2)


def small_speed(bench: Bench) -> str:
    file = bench.write("small.csv", 100)
    return speed_row(bench, "100 rows, csv", f"{file} --column x", f"select avg(x), stddev(x) from '{file}'")


def wide_speed(bench: Bench, rows: int, columns: int) -> str:
    rng = np.random.default_rng(0)
    names = [f"x{column}" for column in range(columns)]
    table = pa.table({name: rng.exponential(size=rows) for name in names})
    pyarrow.parquet.write_table(table, bench.folder / "wide.parquet")
    options = " ".join(["wide.parquet", *(f"--column {name}" for name in names)])
    query = "select avg(columns(*)), stddev(columns(*)) from 'wide.parquet'"
    return speed_row(bench, f"{rows:,} rows, {columns} columns", options, query)


def write_large_sheet(path: pathlib.Path) -> None:
    """25 million cells, which openpyxl would take minutes to write."""
    book, empty = openpyxl.Workbook(write_only=True), io.BytesIO()
    book.create_sheet().append(["x"])
    book.save(empty)
    with zipfile.ZipFile(empty) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for member in old.namelist():
            start, end, rest = old.read(member).partition(b"</sheetData>")
            with new.open(member, "w", force_zip64=True) as file:
                file.write(start)
                for _ in range(250 if end else 0):
                    file.write((b"<row>" + b"<c><v>1.25</v></c>" * 25 + b"</row>") * 4000)
                file.write(end + rest)


def limit_rows(bench: Bench) -> list[str]:
    write_large_sheet(bench.folder / "large.xlsx")
    names = ",".join(f"m{model}" for model in range(20_000))
    (bench.folder / "models.csv").write_text(names + "\n" + (",".join(["0.5"] * 20_000) + "\n") * 100)
    (bench.folder / "open.csv").write_text('g,x\na,1\n"' + "b,2\n" * 10_000_000)
    commands = {
        "20,000 models": "select models.csv --goal max",
        "20 million groups": "mean units.parquet --column x --by user",
        "300 million values to hold": "mean rows.parquet --column x --column 2*x --column 3*x --drift",
        "a sheet of 25 million cells": "mean large.xlsx",
        "a quote left open for 40 MB": "mean open.csv --column x",
    }
    costs = {title: bench.tailbound(f"{command} {TAIL}", runs=1, code=2) for title, command in commands.items()}
    return [f"| {title} | {cost.seconds:.1f} | {cost.megabytes:.0f} |" for title, cost in costs.items()]


def report(data: pathlib.Path | None) -> str:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(pathlib.Path(folder))
        speeds = [*row_speeds(bench, "parquet", 10**8), *row_speeds(bench, "csv", 10**7)]
        speeds += [unit_speed(bench, 10**7, 2 * 10**6), unit_speed(bench, 2 * 10**7, 2 * 10**7)]
        speeds += [wide_speed(bench, 100_000, 300), small_speed(bench)]
        limits = limit_rows(bench)
    return _PAGE.format(cores=cores(), speeds="\n".join(speeds), limits="\n".join(limits))
