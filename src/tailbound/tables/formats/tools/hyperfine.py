"""hyperfine's exported JSON. Every run is a process of its own."""

from ...layout import BENCHMARK, FAILED, PARAMETERS, Layout
from ...part import Hints, Part
from ...sources import File
from .records import Record, as_part, document_of, parameters_text, told_apart

TOOL = "hyperfine"
_TIMES = frozenset({"seconds", "seconds_to_exit"})
_LAYOUT = Layout(
    tool=TOOL,
    measures=("seconds",),
    kinds=(BENCHMARK, PARAMETERS),
    costs=_TIMES,
    times=_TIMES,
    command="hyperfine ./app --export-json {out}",
    more_runs="--runs {}",
    shorter_runs="--runs 3",
)


def read(file: File, hints: Hints) -> Part | None:
    if (document := document_of(file, hints)) is None:
        return None
    results, records = document["results"], list[Record]()
    settings = [_parameters(result) for result in results]
    names = told_apart((result["command"] for result in results), settings)
    for name, parameters, result in zip(names, settings, results, strict=True):
        kind, times = {BENCHMARK: name, PARAMETERS: parameters}, result["times"]
        # The code is null for a run that a signal ended. Old versions wrote no codes.
        codes = result.get("exit_codes", [0] * len(times))
        records += [
            kind | {"seconds": time, "seconds_to_exit": time, "exit_code": code, FAILED: code != 0}
            for time, code in zip(times, codes, strict=True)
        ] or [kind | {FAILED: True}]
    return as_part(file, records, _LAYOUT)


def _parameters(result: Record) -> str:
    """Old versions had one parameter, with no name."""
    return str(result.get("parameter") or parameters_text(result.get("parameters", {})))
