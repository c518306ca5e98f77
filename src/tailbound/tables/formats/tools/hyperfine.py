"""hyperfine's exported JSON. Every run is a process of its own."""

from ...layout import BENCHMARK, FAILED, Layout
from ...part import Hints, Part
from ...sources import File
from .records import as_part, document_of, told_apart

TOOL = "hyperfine"


def read(file: File, hints: Hints) -> Part | None:
    if (document := document_of(file, hints)) is None:
        return None
    results, records = document["results"], []
    for name, result in zip(told_apart(each["command"] for each in results), results, strict=True):
        times = result["times"]
        # The code is null for a run that a signal ended. Old versions wrote no codes.
        codes = result.get("exit_codes", [0] * len(times))
        records += [
            {BENCHMARK: name, "seconds": time, "seconds_to_exit": time, "exit_code": code, FAILED: code != 0}
            for time, code in zip(times, codes, strict=True)
        ]
    return as_part(file, records, Layout(tool=TOOL, measures=("seconds",), kinds=(BENCHMARK,)))
