"""pyperf's JSON. A run is a process, and its warm-ups are not data."""

from ...layout import BENCHMARK, FAILED, Layout
from ...part import Hints, Part
from ...sources import File
from .records import Record, as_part, document_of, process_name

TOOL = "pyperf"
_COLUMNS = {"second": "seconds", "byte": "bytes", "integer": "count"}


def read(file: File, hints: Hints) -> Part | None:
    if (document := document_of(file, hints)) is None:
        return None
    records, measures, shared = list[Record](), dict[str, None](), document.get("metadata", {})
    for benchmark in document["benchmarks"]:
        # What all benchmarks share is written once, at the top.
        metadata = shared | benchmark.get("metadata", {})
        column = _COLUMNS[metadata.get("unit", "second")]
        measures[column] = None
        records += [
            {BENCHMARK: metadata["name"], column: value, "process": process_name(file, number)}
            for number, run in enumerate(benchmark["runs"], 1)
            for value in run.get("values", ())
        ] or [{BENCHMARK: metadata["name"], "process": process_name(file, 1), FAILED: True}]
    layout = Layout(
        tool=TOOL,
        measures=tuple(measures),
        kinds=(BENCHMARK,),
        unit="process",
        always_pooled=True,
        costs=frozenset({"seconds", "bytes"}),
        times=frozenset({"seconds"}),
        machine=shared.get("cpu_model_name"),
        command="python benchmarks.py -o {out}",
        more_runs="--processes {}",
        shorter_runs="--processes 1",
    )
    return as_part(file, records, layout)
