"""pyperf's JSON. A run is a process, and its warm-ups are not data."""

from ...layout import BENCHMARK, Layout
from ...part import Hints, Part
from ...sources import File
from .records import as_part, document_of, process_name

TOOL = "pyperf"
_COLUMNS = {"second": "seconds", "byte": "bytes", "integer": "count"}


def read(file: File, hints: Hints) -> Part | None:
    if (document := document_of(file, hints)) is None:
        return None
    records, measures = [], dict[str, None]()
    for benchmark in document["benchmarks"]:
        # What all benchmarks share is written once, at the top.
        metadata = document.get("metadata", {}) | benchmark.get("metadata", {})
        column = _COLUMNS[metadata.get("unit", "second")]
        measures[column] = None
        records += [
            {BENCHMARK: metadata["name"], column: value, "process": process_name(file, number)}
            for number, run in enumerate(benchmark["runs"], 1)
            for value in run.get("values", ())
        ]
    layout = Layout(tool=TOOL, measures=tuple(measures), kinds=(BENCHMARK,), unit="process", always_pooled=True)
    return as_part(file, records, layout)
