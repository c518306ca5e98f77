"""The text of `go test -bench`: a name, a count of iterations, and then pairs of a value and its unit.

Go prints a benchmark's name and a tab, runs it, and prints its result. So the benchmark's own output may come before
the name and between the two, with or without line ends.
"""

import re
from decimal import Decimal

from ...layout import BENCHMARK, FAILED, Layout
from ...names import listed
from ...part import Hints, Part, row_error
from ...sources import File
from ..text import opening_text, whole_rows
from .records import Record, as_part, counter_column, is_throughput, process_name

TOOL = "go test"
_NAME = r"Benchmark(?![a-z])\S*"
_NUMBER = r"(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|NaN|[-+]Inf)"
# After a tab, a name with no result is a field of a logger's line.
_START = re.compile(rf"(?=Benchmark)(?:(?<!\t)|(?=.* ns/op))({_NAME}) *\t")
_MENTION = re.compile(_NAME)
_WHOLE_RESULT = re.compile(rf"({_NAME})\s+(\d+)((?:\s+{_NUMBER}\s+\S+)+)\s*")
# After other output, only its padding to ten places or its first unit tell a result from a printed row of numbers.
_TABBED_RESULT = re.compile(rf"(?<!\d)(\d+)(?=\t[ \d.+NaInf-]{{10}})((?:\t *{_NUMBER} \S+)+)\s*$")
_TIMED_RESULT = re.compile(rf"(?<!\d)(\d+)(\s+{_NUMBER} ns/op(?:\s+{_NUMBER}\s+\S+)*)\s*$")
_OUTCOME = re.compile(r"--- (FAIL|SKIP): (\S+)")
_END_OF_PROCESS = re.compile(r"(ok|FAIL)\s+(\S+)\s+(?:[\d.]+s|[(\[])|(PASS|FAIL)\s*$")
_DIRECTION = re.compile(r"Unit\s+(\S+)\s.*\bbetter=(higher|lower)\b")
_COUNTS = frozenset({"B/op", "allocs/op"})


def read(file: File, hints: Hints) -> Part | None:
    log = _Log(file)
    for first, text in whole_rows(file, opening_text(file, hints)[1], []):
        for number, line in enumerate(text.split("\n"), first):
            log.add(number, line)
    log.end_process(passed=False)
    return as_part(file, log.records, log.layout()) if log.records else None


class _Log:
    def __init__(self, file: File) -> None:
        self.records: list[Record] = []
        self._file, self._package, self._process, self._machine = file, "none", 1, ""
        self._measures, self._better = {"seconds": None}, dict[str, str]()
        self._without_result: list[str] = []
        #: The benchmark whose result is due.
        self._started: str | None = None
        #: In this process: the names that opened a line, as under -v, and those whose outcome is known.
        self._mentioned: list[str] = []
        self._settled: set[str] = set()
        self._has_failed = False

    def add(self, number: int, line: str) -> None:
        if whole := _WHOLE_RESULT.fullmatch(line):
            self._start(whole[1])
            self._add_result(number, whole[2], whole[3])
            return
        # While a result is due, a bare PASS or FAIL is the benchmark's own output.
        if (ending := _END_OF_PROCESS.match(line)) and (ending[2] or self._started is None):
            self._end(ending[1] or ending[3], ending[2])
            return
        if start := _START.search(line):
            self._start(start[1])
        elif mention := _MENTION.match(line):
            self._mentioned.append(mention[0])
        if outcome := _OUTCOME.search(line):
            (self._fail if outcome[1] == "FAIL" else self._skip)(outcome[2])
        elif result := (self._started and _TABBED_RESULT.search(line)) or _TIMED_RESULT.search(line):
            self._add_result(number, result[1], result[2])
        elif line.startswith("pkg:") and self._started is None:
            self._package, self._process = line.removeprefix("pkg:").strip(), self._process + 1
        elif line.startswith("cpu:") and self._started is None:
            self._machine = line.removeprefix("cpu:").strip()
        elif direction := _DIRECTION.match(line):
            self._better[_column_of(direction[1])] = direction[2]

    def _start(self, name: str) -> None:
        if self._started not in (None, name):
            self._fail(str(self._started))
        self._started = name

    def _add_result(self, number: int, iterations: str, pairs: str) -> None:
        name = self._started or (self._mentioned[-1] if self._mentioned else None)
        if name is None:
            raise row_error(self._file.name, number, "this result of a benchmark has no name before it.")
        if int(iterations) == 0:
            self._skip(name)
            return
        words = pairs.split()
        # Scaling the decimal text keeps its few digits, which show how it was rounded.
        values = {
            _column_of(unit): float(Decimal(value).scaleb(-9 if unit == "ns/op" else 0))
            for value, unit in zip(words[::2], words[1::2], strict=True)
        }
        self._measures |= dict.fromkeys(values)
        self._record(name, values)

    def _record(self, name: str, cells: Record) -> None:
        process = process_name(self._file, self._process)
        self.records.append({BENCHMARK: name, **cells, "package": self._package, "process": process})
        self._settle(name)

    def _settle(self, name: str) -> None:
        """A result also accounts for the name without its count of cores, and for its parents."""
        self._settled |= {name, *(name[: cut.start()] for cut in re.finditer(r"/|-\d+$", name))}
        self._started = None

    def _fail(self, name: str) -> None:
        self._record(name, {FAILED: True})
        self._has_failed = True

    def _skip(self, name: str) -> None:
        self._without_result.append(name)
        self._settle(name)

    def _end(self, word: str, package: str | None) -> None:
        self.end_process(passed=word != "FAIL")
        if package is None:
            return
        if word == "FAIL" and not self._has_failed:
            # A panic or a failed build may leave no word of which benchmark failed.
            self._fail(package)
        self._has_failed = False

    def end_process(self, *, passed: bool) -> None:
        if self._started is not None:
            self._fail(self._started)
        for name in reversed(self._mentioned):
            if name not in self._settled:
                (self._skip if passed else self._fail)(name)
        self._mentioned, self._settled, self._process = [], set(), self._process + 1

    def layout(self) -> Layout:
        usual = {name: "higher" for name in self._measures if is_throughput(name)}
        better = usual | dict.fromkeys(["seconds", *_COUNTS], "lower") | self._better
        names = listed(dict.fromkeys(self._without_result))
        return Layout(
            tool=TOOL,
            measures=tuple(self._measures),
            kinds=("package", BENCHMARK),
            unit="process",
            rates=frozenset(name for name, way in better.items() if way == "higher"),
            costs=frozenset(name for name, way in better.items() if way == "lower"),
            times=frozenset({"seconds"}),
            rounded=frozenset(self._measures) - _COUNTS,
            machine=self._machine or None,
            command="go test -bench . -benchmem > {out}",
            more_runs="-count={}",
            shorter_runs="-benchtime 100ms",
            remarks=(f"Skipped, or named with no result: {names}.",) if self._without_result else (),
        )


def _column_of(unit: str) -> str:
    return "seconds" if unit == "ns/op" else counter_column(unit, ["package"])
