"""The text of `go test -bench`: a name, a count of iterations, and then pairs of a value and its unit."""

import re

from ...layout import BENCHMARK, FAILED, Layout
from ...part import Hints, Part
from ...sources import File
from ..text import opening_text, whole_rows
from .records import SECONDS, Record, as_part, process_name

TOOL = "go test"
_NAME = re.compile(r"Benchmark(?![a-z])\S*")
# What a benchmark prints comes between its name and its result, which is then on a line of its own.
_RESULT = re.compile(r"(?:Benchmark\S*)?\s+\d+((?:\s+[-+]?\d[\d.e+-]*\s+[^\s\d]\S*)+)\s*")
_FAILURE = re.compile(r"--- FAIL: (\S+)")
_END_OF_PROCESS = re.compile(r"(?:ok|FAIL)\s+\S+|PASS\s*$")


def read(file: File, hints: Hints) -> Part | None:
    records: list[Record] = []
    measures = {"seconds": None}
    package, name, process, has_failed = "none", None, 1, False
    for _, text in whole_rows(file, opening_text(file, hints)[1], []):
        for line in text.splitlines():
            row = {"package": package, "process": process_name(file, process)}
            name = named[0] if (named := _NAME.match(line)) else name
            if line.startswith("pkg:"):
                package, process = line.removeprefix("pkg:").strip(), process + 1
            elif failure := _FAILURE.search(line):
                records.append({BENCHMARK: failure[1], **row, FAILED: True})
                has_failed = True
            elif name is not None and (result := _RESULT.fullmatch(line)) and "/" in result[1]:
                values = _values(result[1].split())
                measures |= dict.fromkeys(values)
                records.append({BENCHMARK: name, **values, **row})
                name = None
            elif _END_OF_PROCESS.match(line):
                if line.startswith("FAIL") and not has_failed:
                    # A panic or a failed build ends the package's process with no word of which benchmark failed.
                    records.append({BENCHMARK: name or line.split()[1], **row, FAILED: True})
                name, process, has_failed = None, process + 1, False
    rates = frozenset(unit for unit in measures if unit.endswith(("/s", "/sec")))
    layout = Layout(tool=TOOL, measures=tuple(measures), kinds=("package", BENCHMARK), unit="process", rates=rates)
    return as_part(file, records, layout) if records else None


def _values(words: list[str]) -> Record:
    values = {unit: float(value) for value, unit in zip(words[::2], words[1::2], strict=True)}
    time = values.pop("ns/op", None)
    return values if time is None else {"seconds": time * SECONDS["ns"], **values}
