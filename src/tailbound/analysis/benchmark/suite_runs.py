"""One run of a tool's suite: its command, the file that it writes, and the values of each benchmark."""

import re
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.errors import Remedy, TailboundError
from ...tables.layout import FAILED, IS_RATE, Layout
from ...tables.names import listed
from ...tables.scan import Column, Scan
from ...tables.table import Table, read
from ..labels import Label, label_text
from .measures import check_reported, has_value
from .shell import Command, Shell

# `${out}` is the shell's own variable.
OUT = re.compile(r"(?<!\$)\{out\}")
_OUTPUT_OPTIONS = Remedy(
    "Have the tool write its results there: pytest --benchmark-json {out}, go test -bench . > {out}, "
    "--benchmark_out={out} for Google Benchmark, -o {out} for pyperf, -rf json -rff {out} for JMH, "
    "or hyperfine --export-json {out}"
)


class SuiteRun(NamedTuple):
    layout: Layout
    #: For each measure, the values of each benchmark that has it. A label has all of the layout's `kinds`.
    rounds: dict[str, dict[Label, Floats]]
    #: Every benchmark, and whether its score is a throughput.
    is_rate: dict[Label, bool]


class Suite:
    """A command that writes `{out}`. With no `columns`, the measure is the one that the tool reports first."""

    def __init__(
        self, command: Command, name: str, columns: Sequence[str], shell: Shell, prepare: Callable[[], object] | None
    ) -> None:
        self._command, self._name, self._columns, self._shell, self._prepare = command, name, columns, shell, prepare
        self._first: SuiteRun | None = None

    def run(self) -> SuiteRun:
        # The ending makes no difference to us, but some tools choose their format by it.
        path = self._shell.folder / f"{self._name}.json"
        path.unlink(missing_ok=True)
        if self._prepare is not None:
            self._prepare()
        self._shell.run(_with_path(self._command, str(path)), self._name, report=path)
        if not path.is_file() or not path.stat().st_size:
            raise TailboundError(f"The command for {self._name} wrote nothing to {{out}}.", _OUTPUT_OPTIONS)
        try:
            run = _summarised(read(path, summary_rows="data"), self._columns)
        except TailboundError as error:
            error.problem = error.problem.replace(str(path), "{out}")
            raise error.about(self._name) from None
        self._first = first = self._first or run
        if changed := _benchmarks_of(first) ^ _benchmarks_of(run):
            raise TailboundError(
                f"The runs of {self._name} do not all report {listed(sorted(map(label_text, changed)))}, so those that "
                "do may not be typical.",
                Remedy("Mend that benchmark, or leave it out with the tool's filter"),
            )
        return run


def has_out(program: object) -> bool:
    words = program if isinstance(program, list | tuple) else [program]
    return any(isinstance(word, str) and OUT.search(word) for word in words)


def _with_path(command: Command, path: str) -> Command:
    if not isinstance(command, str):
        return [OUT.sub(lambda _: path, word) for word in command]
    quoted = subprocess.list2cmdline([path]) if sys.platform == "win32" else shlex.quote(path)
    return OUT.sub(lambda _: quoted, command)


def _benchmarks_of(run: SuiteRun) -> set[Label]:
    return {(*label, column) for column, rounds in run.rounds.items() for label in rounds}


def _summarised(table: Table, columns: Sequence[str]) -> SuiteRun:
    if (layout := table.layout) is None or layout.is_evaluation:
        raise TailboundError("{out} does not hold the results of a benchmark tool.", _OUTPUT_OPTIONS)
    check_reported(table, columns)
    names = dict.fromkeys(map(table.resolve, columns or [table.default_column()]))
    if failed := [label for label, flags in _by_benchmark(table, f"{FAILED} = true").items() if flags.any()]:
        raise TailboundError(f"{listed(map(label_text, failed))} failed or was cut short, so it measures nothing.")
    rates = _by_benchmark(table, f"{IS_RATE if table.has_column(IS_RATE) else FAILED} = true")
    rounds = {}
    for name in names:
        found = _by_benchmark(table.replace(where=has_value(table, name)), name)
        if negative := [label for label, values in found.items() if values.min() < 0]:
            raise TailboundError(f"{name!r} is negative for {label_text(negative[0])!r}, so it has no ratio.")
        rounds[name] = {label: found[label] for label in rates if label in found}
    return SuiteRun(layout, rounds, {label: bool(flags.any()) for label, flags in rates.items()})


def _by_benchmark(table: Table, column: str) -> dict[Label, Floats]:
    """In the order of the file."""
    assert table.layout is not None
    pieces: dict[Label, list[Floats]] = defaultdict(list)
    for batch in Scan(table, [Column(column)], by=table.layout.kinds).batches():
        assert batch.groups is not None
        found = batch.split()
        for label in map(batch.labels.__getitem__, dict.fromkeys(batch.groups.tolist())):
            pieces[label].append(found[label][0])
    return {label: np.concatenate(parts) for label, parts in pieces.items()}
