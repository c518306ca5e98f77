"""The command line. Its modules import NumPy and the engines inside functions, so that `--help` is quick."""

import contextlib
import errno
import gc
import io
import os
import signal
import sys
import traceback
from typing import NoReturn

from ..tables.memory import spare_address_space

# Exit codes 1 and 3 are the verdicts of gates, so no failure may end with Python's usual 1. These follow sysexits.h,
# and the shell's 128 plus a signal's number.
INTERNAL_ERROR = 70
OUT_OF_MEMORY = 71
IO_FAILED = 74
INTERRUPTED = 130
CLOSED_PIPE = 141
# Under a cap on the address space, a library cannot be loaded, a thread has no stack, or Python's compiler gives up.
_SIGNS_OF_A_CAP = ("failed to map segment", "can't start new thread", "compile> returned NULL")


def main() -> None:
    # Idle BLAS threads spin, and collecting garbage among freshly imported modules finds none: a tenth of a short run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(500_000)
    spare_address_space()
    endings = _leave_on_signals()
    try:
        _prepare_streams()
        _run()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        if endings:
            # DuckDB and Arrow turn whatever stops them into errors of their own.
            sys.exit(endings[0])
        code, message = _explained(error)
        with contextlib.suppress(OSError):
            print(message, end="", file=sys.stderr, flush=True)
        # Python flushes both streams on its way out, and would answer a second failure with another code.
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        if code == OUT_OF_MEMORY and isinstance(error, ImportError):
            # A library that is half loaded may crash as Python shuts down.
            os._exit(code)
        sys.exit(code)
    finally:
        gc.freeze()


def _leave_on_signals() -> list[int]:
    """Being told to end then removes temporary files, as any exit does. The list receives the exit code."""
    endings: list[int] = []

    def leave(number: int, _: object) -> NoReturn:
        endings.append(128 + number)
        sys.exit(endings[0])

    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, leave)
    return endings


def _prepare_streams() -> None:
    """Python has None for a stream that was closed before it started."""
    if sys.stdin is None:
        sys.stdin = open(os.devnull)  # noqa: SIM115, PTH123
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115, PTH123
    if sys.stdout is None:
        raise OSError(errno.EBADF, "Standard output is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A locale of plain ASCII is nearly always one that was never set, and labels should still show as typed.
        sys.stdout.reconfigure(encoding="utf-8" if sys.stdout.encoding == "ascii" else None, errors="backslashreplace")


def _run() -> None:
    from .app import app

    try:
        app(prog_name="tailbound")
    except SystemExit as leaving:
        # Typer and Rich answer a closed pipe, and input that ends too soon, by exiting with 1.
        cause = leaving.__context__
        while leaving.code == 1 and cause is not None:
            if isinstance(cause, BrokenPipeError | EOFError):
                raise cause from None
            cause = cause.__cause__
        sys.stdout.flush()
        raise


def _is_lack_of_memory(error: Exception) -> bool:
    if isinstance(error, ImportError | RuntimeError | SystemError):
        return any(words in str(error) for words in _SIGNS_OF_A_CAP)
    return isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM)


def _explained(error: Exception) -> tuple[int, str]:
    if isinstance(error, BrokenPipeError):
        return CLOSED_PIPE, ""
    if _is_lack_of_memory(error):
        return OUT_OF_MEMORY, "Error: There is not enough memory. Free some, or read less at once.\n"
    if isinstance(error, OSError):
        where = f"{error.filename!r}: " if error.filename else ""
        return IO_FAILED, f"Error: Cannot read or write: {where}{error.strerror or error}.\n"
    if isinstance(error, EOFError):
        return IO_FAILED, "Error: The input ended too soon.\n"
    return INTERNAL_ERROR, "".join(traceback.format_exception(error))
