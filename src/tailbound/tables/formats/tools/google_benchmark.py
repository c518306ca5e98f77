"""Google Benchmark's JSON. A row is a repetition; the means, medians and fits that follow them are not data."""

from collections import defaultdict
from typing import Any

from ....core.errors import TailboundError
from ...layout import BENCHMARK, FAILED, Layout
from ...names import listed
from ...part import Hints, Part
from ...sources import File
from .records import SECONDS, Record, as_part, counter_column, document_of, is_throughput, process_name, told_apart

TOOL = "Google Benchmark"
# Old versions mark a statistic only by its name.
_STATISTICS = ("_mean", "_median", "_stddev", "_cv", "_BigO", "_RMS")
_NOT_COUNTERS = {
    *("family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads", "iterations"),
    *("real_time", "cpu_time"),
}
_ERROR = "error_occurred"
_TIMES = frozenset({"seconds", "cpu_seconds"})
_MEMORY = frozenset({"allocs_per_iter", "max_bytes_used", "total_allocated_bytes", "net_heap_growth"})


def read(file: File, hints: Hints) -> Part | None:
    if (document := document_of(file, hints, object_pairs_hook=_with_every_key)) is None:
        return None
    records, measures, process = [], dict[str, None](), process_name(file, 1)
    summarised, absent = list[str](), list[str]()
    for name, rows in _benchmarks(document["benchmarks"]).items():
        runs = [row for row in rows if not _is_statistic(row) and not _is_marked(row, "skipped")]
        if not runs:
            runs = [row for row in rows if row.get("aggregate_name") == "median"]
            (summarised if runs else absent).append(name)
        for run in runs:
            values = _measures(run)
            measures |= dict.fromkeys(values)
            records.append({BENCHMARK: name, **values, "process": process, FAILED: _is_marked(run, _ERROR)})
    if not records:
        raise TailboundError(f"{file.name} has only statistics of the repetitions. Have {TOOL} report each one.")
    remarks = [f"Left out of {file.name}, as skipped or only summarised: {listed(absent)}."] if absent else []
    if summarised:
        remarks.append(f"{file.name} has only the median of {listed(summarised)}, which counts as one run.")
    cores = document.get("context", {}).get("num_cpus")
    layout = Layout(
        tool=TOOL,
        measures=tuple(measures),
        kinds=(BENCHMARK,),
        unit="process",
        rates=frozenset(filter(is_throughput, measures)),
        costs=_TIMES | _MEMORY,
        times=_TIMES,
        machine=cores and f"{cores} cores",
        command="./benchmarks --benchmark_out={out}",
        more_runs="--benchmark_repetitions={}",
        shorter_runs="--benchmark_min_time=0.05s",
        remarks=tuple(remarks),
    )
    return as_part(file, records, layout)


def _with_every_key(pairs: list[tuple[str, Any]]) -> Record:
    """Counters are written after the tool's own keys, even under the same name."""
    row: Record = {}
    for key, value in pairs:
        row[f"counter_{key}" if key in row else key] = value
    return row


def _benchmarks(rows: list[Record]) -> dict[str, list[Record]]:
    """The rows of each benchmark. Two may have one name, and their repetitions may be interleaved."""
    found: dict[tuple[int, int, str], list[Record]] = defaultdict(list)
    for row in rows:
        is_fit = row.get("aggregate_name") in ("BigO", "RMS")
        if not is_fit and ("run_name" in row or not _is_statistic(row)):
            name = row["run_name"] if _is_statistic(row) else row["name"]
            found[row.get("family_index", 0), row.get("per_family_instance_index", 0), name].append(row)
    registered = sorted(found, key=lambda key: key[:2])
    return dict(zip(told_apart(name for *_, name in registered), map(found.__getitem__, registered), strict=True))


def _is_marked(row: Record, key: str) -> bool:
    """A counter may have the same name, and is a number."""
    return row.get(key) is True


def _is_statistic(row: Record) -> bool:
    return bool(row["run_type"] != "iteration" if "run_type" in row else row["name"].endswith(_STATISTICS))


def _measures(run: Record) -> Record:
    if _is_marked(run, _ERROR):
        return {"seconds": None}
    scale = SECONDS[run["time_unit"]]
    counters = {
        counter_column(key, _TIMES): value
        for key, value in run.items()
        if type(value) in (int, float) and key not in _NOT_COUNTERS
    }
    return {"seconds": run["real_time"] * scale, "cpu_seconds": run["cpu_time"] * scale, **counters}
