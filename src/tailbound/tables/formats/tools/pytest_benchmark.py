"""pytest-benchmark's JSON. A row is a round, and its time is that of one call."""

from ....core.errors import TailboundError
from ...layout import BENCHMARK, Layout
from ...part import Hints, Part
from ...sources import File
from .records import as_part, document_of, process_name, told_apart

TOOL = "pytest-benchmark"


def read(file: File, hints: Hints) -> Part | None:
    if (document := document_of(file, hints)) is None:
        return None
    benchmarks, process = document["benchmarks"], process_name(file, 1)
    if any("data" not in each["stats"] for each in benchmarks):
        raise TailboundError(f"{file.name} has only statistics of the rounds. Have {TOOL} save its data too.")
    names = told_apart(each.get("fullname") or each["name"] for each in benchmarks)
    records = [
        {BENCHMARK: name, "seconds": time, "process": process}
        for name, benchmark in zip(names, benchmarks, strict=True)
        for time in benchmark["stats"]["data"]
    ]
    return as_part(file, records, Layout(tool=TOOL, measures=("seconds",), kinds=(BENCHMARK,), unit="process"))
