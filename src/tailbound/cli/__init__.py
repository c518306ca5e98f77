"""The command line. Its modules import NumPy and the engines inside functions, so that `--help` is quick."""

import gc
import io
import os
import sys
import traceback

# Exit codes 1 and 3 are the verdicts of gates, so a bug of ours must not end with Python's usual 1.
INTERNAL_ERROR = 70


def main() -> None:
    # Idle BLAS threads spin, and collecting garbage among freshly imported modules finds none: a tenth of a short run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)
    from .app import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        # A locale of plain ASCII is nearly always one that was never set, and labels should still show as typed.
        sys.stdout.reconfigure(encoding="utf-8" if sys.stdout.encoding == "ascii" else None, errors="backslashreplace")
    try:
        app(prog_name="tailbound")
    except Exception:
        traceback.print_exc()
        sys.exit(INTERNAL_ERROR)
    finally:
        gc.freeze()
