"""Reading large tables, beside DuckDB alone."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from tailbound.tables.memory import QUERY_BYTES

from ..tools import table
from . import processes

GROUPS, PART, RUNS = 1000, 1_000_000, 3
TAIL = "--low 0 --tail subweibull:gamma=1,sigma=1.5"


def write_groups(name: str, rows: int) -> None:
    rng, labels = np.random.default_rng(0), pa.array([f"g{group}" for group in range(GROUPS)])

    def part(count: int) -> pa.Table:
        x = rng.exponential(size=count)
        return pa.table({"g": labels.take(rng.integers(GROUPS, size=count)), "x": x.round(6) if is_csv else x})

    is_csv = name.endswith("csv")
    with (pyarrow.csv.CSVWriter if is_csv else pyarrow.parquet.ParquetWriter)(name, part(1).schema) as writer:
        for start in range(0, rows, PART):
            writer.write_table(part(min(rows - start, PART)))


def row(title: str, options: str, query: str) -> list[str]:
    ours = processes.tailbound(f"mean {options} --column x {TAIL}", RUNS)
    code = f"import duckdb; duckdb.sql(\"set memory_limit = '{QUERY_BYTES}B'\"); duckdb.sql({query!r}).fetchall()"
    peer = processes.python("-c", code, runs=RUNS).seconds
    return [title, f"{ours.seconds:.2f}", f"{peer:.2f}", f"{ours.seconds / peer:.1f}", f"{ours.megabytes:,.0f}"]


def rows_of_file(kind: str, rows: int) -> list[list[str]]:
    write_groups(file := f"rows.{kind.lower()}", rows)
    plain, grouped = (f"select {key} avg(x), stddev(x) from '{file}' group by all" for key in ("", "g,"))
    found = [row(f"{rows:,} rows of {kind}", file, plain)]
    return found if rows < PART else [*found, row(f"in {GROUPS:,} groups", f"{file} --by g", grouped)]


def row_of_units(rows: int, units: int) -> list[str]:
    rng = np.random.default_rng(0)
    processes.write("units.parquet", {"user": rng.permutation(rows) % units, "x": rng.exponential(size=rows)})
    query = "select avg(x), stddev(x) from (select avg(x) as x from 'units.parquet' group by user)"
    return row(f"{rows:,} rows of {units:,} users", "units.parquet --unit user --per-unit mean", query)


def report(data: Path) -> str:
    files = ("CSV", 100), ("CSV", 10**7), ("Parquet", 10**7), ("Parquet", 10**8)
    with processes.scratch_folder():
        rows = [*(each for file in files for each in rows_of_file(*file)), row_of_units(10**7, 2 * 10**6)]
    return f"""`tailbound mean` on cached files, beside DuckDB's plain mean and standard deviation. Whole processes, the
quickest of {RUNS}.

{table(["Input", "Our seconds", "DuckDB's", "Ratio", "Peak MB"], rows)}
"""
