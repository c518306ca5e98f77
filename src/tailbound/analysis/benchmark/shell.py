"""Running commands so that every failure shows, and so that no process or file outlives the benchmark."""

import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import IO, Any

from ...core.errors import Remedy, TailboundError

#: A line for the shell, or a program and its arguments.
Command = str | list[str]

_IS_POSIX = sys.platform != "win32"
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""")
# `sh -e` overlooks a failure before `|`, and one before `&&` if another step follows.
_PIPE, _STEP_AFTER_A_CHAIN = re.compile(r"(?<!\|)\|(?!\|)"), re.compile(r"(?s)&&\s*\S.*[;\n]\s*\S")
_EXPECTS_A_FAILURE = re.compile(r"\|\||(?:^|[\s;&|(])(?:if|while|until|!)\s")
# The shell says that it has started, and waits for the clock. Its own start-up would dilute a short command's ratio.
_HANDSHAKE = "echo; read -r _ || :; exec </dev/null >{output}; "
# After each pipeline, in subshells too: exit if a stage failed, other than by SIGPIPE or as one of the last `_spared`.
# `pipefail` would let a SIGPIPE hide an earlier failure, and would skip the rest of `yes | head -1 && more`.
_CHECK_STAGES = (
    '_stages() { while [ $# -gt $_spared ]; do case $1 in 0|141) shift;; *) exit "$1";; esac; done; }; '
    """_check='_stages "${PIPESTATUS[@]}"'; set -T; """
    """trap "$_check"'; [ "${_depth-}" = $BASH_SUBSHELL ] || { _depth=$BASH_SUBSHELL; trap "$_check" EXIT; }' DEBUG; """
)
# The leader of the commands' process group. Its input ends when this process does, even by SIGKILL.
_WATCHDOG = 'trap "" TERM; read -r _; rm -rf "$0"; kill -s KILL 0'
_SECONDS_TO_TIDY_UP, _BYTES_SHOWN = 2, 300


class TimedOut(TailboundError):
    """A run took too long. The pairs before it still stand."""


class Shell(ExitStack):
    """Leaving its context ends all that the commands started. All `commands` get the same shell."""

    def __init__(self, commands: Iterable[object], timeout: float | None) -> None:
        super().__init__()
        self._timeout = timeout
        lines = [_syntax_of(each) for each in commands if isinstance(each, str)]
        has_pipes = any(map(_PIPE.search, lines))
        self._needs_bash = has_pipes or any(map(_STEP_AFTER_A_CHAIN.search, lines))
        if has_pipes and not _IS_POSIX:
            raise TailboundError("Windows hides a failure inside a pipeline.", Remedy("Put the pipeline in a script"))

    @cached_property
    def folder(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="tailbound-")))

    @cached_property
    def _group(self) -> int:
        words = ["/bin/sh", "-c", _WATCHDOG, str(self.folder)]
        watchdog = self.enter_context(subprocess.Popen(words, stdin=PIPE, stdout=DEVNULL, process_group=0))
        self.callback(_signal_group, watchdog.pid, signal.SIGKILL)
        return watchdog.pid

    def run(
        self, command: Command, name: str, clock: Callable[[], float] = time.perf_counter, *, report: Path | None = None
    ) -> float:
        """What the clock counted. A command that writes a `report` may explain its failure there, or on its output."""
        shown = f"The command for {name} ({command if isinstance(command, str) else shlex.join(command):.200})"
        with tempfile.TemporaryFile() as errors:
            try:
                code, taken = self._timed(command, clock, errors, keeps_output=report is not None)
            except (OSError, ValueError) as error:
                raise TailboundError(f"{shown} could not start: {error}.") from error
            if code is None:
                raise TimedOut(
                    f"{shown} was still running after {self._timeout:g} seconds, and was ended.",
                    Remedy("If it needs longer", timeout=10 * (self._timeout or 0)),
                )
            if code:
                said = _last_words(errors)
                if not said and report is not None and report.is_file():
                    with report.open("rb") as file:
                        said = _last_words(file)
                ending = f"exited with {code}" if code > 0 else f"was ended by signal {-code}"
                raise TailboundError(
                    f"{shown} {ending}, so its time means nothing." + (f" It said: {said}" if said else "")
                )
        return taken

    def _timed(
        self, command: Command, clock: Callable[[], float], errors: IO[bytes], *, keeps_output: bool
    ) -> tuple[int | None, float]:
        """The exit code, or None after a timeout; and the time."""
        options: dict[str, Any] = {"stdin": DEVNULL, "stdout": errors if keeps_output else DEVNULL, "stderr": errors}
        options |= {"process_group": self._group} if _IS_POSIX else {"shell": isinstance(command, str)}
        if _IS_POSIX and isinstance(command, str):
            opening = _HANDSHAKE.format(output="&2" if keeps_output else "/dev/null")
            checks = f"_spared={1 if _EXPECTS_A_FAILURE.search(_syntax_of(command)) else 0}; {_CHECK_STAGES}"
            shell, opening = ("bash", opening + checks) if self._needs_bash else ("/bin/sh", opening)
            command, options = [shell, "-ec", opening + command], options | {"stdin": PIPE, "stdout": PIPE}
        start = clock()
        with subprocess.Popen(command, **options) as process, self._supervised(process) as is_late:
            if process.stdin and process.stdout:
                process.stdout.readline()
                start = clock()
                process.stdin.close()
            code = process.wait()
            taken = clock() - start
        return None if is_late.is_set() else code, taken

    @contextmanager
    def _supervised(self, process: subprocess.Popen[bytes]) -> Iterator[threading.Event]:
        """Ends the process at the timeout, or on an interrupt. `wait(timeout)` polls, which would spoil the time."""
        is_late = threading.Event()

        def kill() -> None:
            is_late.set()
            _signal_group(self._group, signal.SIGKILL) if _IS_POSIX else process.kill()

        timer = threading.Timer(min(self._timeout or 0, threading.TIMEOUT_MAX), kill)
        try:
            if self._timeout is not None:
                timer.start()
            yield is_late
        except BaseException:
            try:
                _signal_group(self._group, signal.SIGTERM) if _IS_POSIX else process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_SECONDS_TO_TIDY_UP)
            finally:
                kill()
            raise
        finally:
            timer.cancel()


def _syntax_of(line: str) -> str:
    """Without what is only text. A substitution in double quotes is run."""
    return _QUOTED.sub(lambda text: text[0] if text[0].startswith('"') and "$(" in text[0] else "_", line)


def _signal_group(group: int, number: int) -> None:
    # macOS refuses to signal a group whose processes have all ended.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def _last_words(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - _BYTES_SHOWN, 0))
    return " ".join(file.read().decode(errors="replace").split())
