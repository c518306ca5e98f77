"""Google Benchmark's JSON. A row is a repetition; the means, medians and fits that follow them are not data."""

from ....core.errors import TailboundError
from ...layout import BENCHMARK, FAILED, Layout
from ...names import listed
from ...part import Hints, Part
from ...sources import File
from .records import SECONDS, Record, as_part, document_of, process_name

TOOL = "Google Benchmark"
# Old versions mark a statistic only by its name.
_STATISTICS = ("_mean", "_median", "_stddev", "_cv", "_BigO", "_RMS")
_NOT_COUNTERS = {
    *("family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads", "iterations"),
    *("real_time", "cpu_time"),
}


def read(file: File, hints: Hints) -> Part | None:
    if (document := document_of(file, hints)) is None:
        return None
    rows = document["benchmarks"]
    runs = [row for row in rows if not _is_statistic(row) and not row.get("skipped")]
    if not runs:
        raise TailboundError(f"{file.name} has only statistics of the repetitions. Have {TOOL} report each one.")
    measured, process = [_measures(run) for run in runs], process_name(file, 1)
    records = [
        {BENCHMARK: run["name"], **values, "process": process, FAILED: bool(run.get("error_occurred"))}
        for run, values in zip(runs, measured, strict=True)
    ]
    measures = tuple(dict.fromkeys(name for values in measured for name in values))
    rates = frozenset(name for name in measures if name.endswith("_per_second"))
    present = {run.get("run_name") for run in runs}
    fits = ("BigO", "RMS")
    absent = dict.fromkeys(
        row["run_name"] for row in rows if row.get("run_name") not in present and row.get("aggregate_name") not in fits
    )
    remarks = (f"Left out of {file.name}, as skipped or only summarised: {listed(absent)}.",) if absent else ()
    layout = Layout(tool=TOOL, measures=measures, kinds=(BENCHMARK,), unit="process", rates=rates, remarks=remarks)
    return as_part(file, records, layout)


def _is_statistic(row: Record) -> bool:
    return bool(row["run_type"] != "iteration" if "run_type" in row else row["name"].endswith(_STATISTICS))


def _measures(run: Record) -> Record:
    if run.get("error_occurred"):
        return {"seconds": None}
    scale = SECONDS[run["time_unit"]]
    counters = {key: value for key, value in run.items() if type(value) in (int, float) and key not in _NOT_COUNTERS}
    return {"seconds": run["real_time"] * scale, "cpu_seconds": run["cpu_time"] * scale, **counters}
