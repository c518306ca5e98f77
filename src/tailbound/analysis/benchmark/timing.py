"""Timing one run of a callable or a command."""

import math
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Literal

from ...core import checks
from ...core.errors import Remedy, TailboundError

Program = Callable[[], object] | str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Clock = Literal["wall", "cpu"] | Callable[[], float]

_ERROR_BYTES_SHOWN = 300


class Timed:
    """A program, and the clock that times it. `name` is what errors call it."""

    def __init__(self, program: Program, name: str, clock: Clock) -> None:
        self._name = name
        self._program = program if callable(program) else _checked_command(program, name)
        self._read = clock if callable(clock) else _clock(clock, in_this_process=callable(program))

    def run(self) -> float:
        """Runs it once, and returns what the clock counted."""
        if not callable(self._program):
            return self._run_command(self._program)
        start = self._read()
        self._program()
        return self._read() - start

    def time(self) -> float:
        """The time of a run that follows an untimed one, which takes whatever the other program left behind."""
        self.run()
        if not 0 < (taken := self.run()) < math.inf:
            raise TailboundError(
                f"A run of {self._name} took a time of {taken:g}, which gives no ratio. Give each run more work, so "
                "that the clock can measure it."
            )
        return taken

    def _run_command(self, command: str | list[str]) -> float:
        shown = f"The command for {self._name} ({command if isinstance(command, str) else shlex.join(command):.200})"
        with tempfile.TemporaryFile() as errors:
            start = self._read()
            try:
                code = subprocess.call(
                    command,
                    shell=isinstance(command, str),
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=errors,
                )
            except (OSError, ValueError) as error:
                raise TailboundError(f"{shown} could not start: {error}.") from error
            taken = self._read() - start
            if code:
                errors.seek(max(errors.seek(0, os.SEEK_END) - _ERROR_BYTES_SHOWN, 0))
                said = " ".join(errors.read().decode(errors="replace").split())
                ending = f"exited with {code}" if code > 0 else f"was ended by signal {-code}"
                raise TailboundError(
                    f"{shown} {ending}, so its time means nothing." + (f" It said: {said}" if said else "")
                )
        return taken


def _checked_command(command: object, name: str) -> str | list[str]:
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
