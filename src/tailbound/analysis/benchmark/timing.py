"""Timing one run of a function or a command."""

import gc
import math
import os
import sys
import time
import timeit
from collections.abc import Callable, Sequence
from typing import Literal

from ...core import checks
from ...core.errors import Remedy, TailboundError
from .shell import Command, Shell

Program = Callable[[], object] | str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Clock = Literal["wall", "cpu"] | Callable[[], float]

# A short function is called in a loop, until a run takes this long; on the user's own clock, this many readings of it.
_LEAST_SECONDS, _LEAST_READINGS = 0.002, 10_000
# A call that cannot be looped must still take this many readings.
_LEAST_READINGS_OF_ONE_CALL = 100
# So many calls are written out in the loop's body, since the loop itself costs a third of the shortest call.
_UNROLLED = 10


class Timed:
    """A program, and the clock that times it. `name` is what errors call it. `prepare` comes before every run."""

    def __init__(
        self, program: Program, name: str, clock: Clock, shell: Shell, prepare: Callable[[], object] | None = None
    ) -> None:
        self._name, self._shell, self._prepare = name, shell, prepare
        self._program = program if callable(program) else checked_command(program, name)
        self._read = clock if callable(clock) else _clock(clock, in_this_process=callable(program))
        #: How many calls make one run.
        self.calls = 1
        #: All that the clock has counted.
        self.counted = 0.0
        self._least_run = self._least_call = 0.0
        if callable(program):
            self._loops = {size: _loop(program, size, self._read) for size in (1, _UNROLLED)}
            reading = min(-self._read() + self._read() for _ in range(20))
            if prepare is not None:
                self._least_call = _LEAST_READINGS_OF_ONE_CALL * reading
            else:
                self._least_run = _LEAST_READINGS * reading if callable(clock) else _LEAST_SECONDS

    def run(self) -> float:
        """Makes one run, and returns what the clock counted for each call."""
        if self._prepare is not None:
            self._prepare()
        if callable(self._program):
            size = _UNROLLED if self.calls >= _UNROLLED else 1
            taken = self._loops[size].timeit(self.calls // size)
        else:
            taken = self._run_command(self._program)
        self.counted += taken
        return taken / self.calls

    def _run_command(self, command: Command) -> float:
        return self._shell.run(command, self._name, self._read)

    def time(self) -> tuple[float, float]:
        """The time of a lead-in, which takes whatever the other program left behind, and that of the run after it."""
        while 0 <= (lead_in := self.run()) * self.calls < self._least_run:
            wanted = math.ceil(1.2 * self._least_run / lead_in) if lead_in else _UNROLLED * self.calls
            self.calls = wanted if wanted < _UNROLLED else _UNROLLED * math.ceil(wanted / _UNROLLED)
        if not self._least_call < (taken := self.run()) < math.inf:
            raise TailboundError(
                f"A run of {self._name} took a time of {taken:g}, which the clock cannot measure well enough.",
                Remedy("Give each run more work"),
            )
        return lead_in, taken


def _loop(function: Callable[[], object], calls: int, read: Callable[[], float]) -> timeit.Timer:
    # timeit turns off the collection of garbage, which is part of a function's cost.
    names = {"function": function, "restore": gc.enable if gc.isenabled() else gc.disable}
    return timeit.Timer("call();" * calls, "call = function; restore()", read, names)


def checked_command(command: object, name: str) -> Command:
    if isinstance(command, str) and command.strip():
        return command
    words = command if isinstance(command, list | tuple) else [command] if isinstance(command, os.PathLike) else []
    if not words or not all(isinstance(word, str | os.PathLike) for word in words):
        checks.refuse(name, command, "a function of no arguments, a command, or a list of a command's words")
    return [os.fspath(word) for word in words]


def _clock(kind: str, in_this_process: bool) -> Callable[[], float]:
    if checks.one_of("clock", kind, ("wall", "cpu")) == "wall":
        return time.perf_counter
    if sys.platform == "win32":
        raise TailboundError(
            "Windows counts processor time too coarsely to compare runs.", Remedy("For elapsed time", clock="wall")
        )
    import resource

    def processor_time() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return children.ru_utime + children.ru_stime + (time.process_time() if in_this_process else 0.0)

    return processor_time
