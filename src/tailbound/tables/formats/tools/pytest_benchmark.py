"""pytest-benchmark's JSON. A row is a round, and its time is that of one call."""

import numpy as np

from ....core.errors import TailboundError
from ...layout import BENCHMARK, FAILED, Layout
from ...part import Hints, NoRows, Part
from ...sources import File
from .records import Record, document_of, process_name, series_as_part, told_apart

TOOL = "pytest-benchmark"


def read(file: File, hints: Hints) -> Part | None:
    if (document := document_of(file, hints, object_hook=_with_packed_rounds)) is None:
        return None
    benchmarks, process = document["benchmarks"], process_name(file, 1)
    if not benchmarks:
        raise NoRows(f"Every test in {file.name} failed: {TOOL} leaves out those whose timed call raised an error.")
    if any("data" not in each["stats"] and not _has_error(each) for each in benchmarks):
        raise TailboundError(f"{file.name} has only statistics of the rounds. Have {TOOL} save its data too.")
    names = told_apart(each.get("fullname") or each["name"] for each in benchmarks)
    records, series = [], []
    for name, benchmark in zip(names, benchmarks, strict=True):
        times = np.asarray(benchmark["stats"].get("data", ()), float)
        records.append({BENCHMARK: name, "process": process, FAILED: _has_error(benchmark) or not len(times)})
        series.append(times if len(times) else np.full(1, np.nan))
    cpu = document["machine_info"].get("cpu")
    layout = Layout(
        tool=TOOL,
        measures=("seconds",),
        kinds=(BENCHMARK,),
        unit="process",
        omits_failures=True,
        premise="pytest exited with 0, since its file does not show a test that failed after its timing",
        costs=frozenset({"seconds"}),
        times=frozenset({"seconds"}),
        machine=cpu.get("brand_raw") if isinstance(cpu, dict) else None,
        # The path makes each tree import its own code, and not a copy that is installed.
        command="PYTHONPATH=src python -m pytest --benchmark-json {out}",
        more_runs="--benchmark-min-rounds {}",
        shorter_runs="--benchmark-max-time 0.05",
    )
    return series_as_part(file, records, series, layout)


def _with_packed_rounds(record: Record) -> Record:
    """A microbenchmark has a hundred thousand rounds, which take four times the room as Python's floats."""
    if "data" in record and "ld15iqr" in record:
        record["data"] = np.array(record["data"], float)
    return record


def _has_error(benchmark: Record) -> bool:
    return bool(benchmark.get("has_error") or benchmark["stats"].get("has_error"))
