"""The command line. Its modules import NumPy and the engines inside functions, so that `--help` is quick."""

import io
import sys
import traceback

# Exit codes 1 and 3 are the verdicts of gates, so a bug of ours must not end with Python's usual 1.
INTERNAL_ERROR = 70


def main() -> None:
    from .app import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="tailbound")
    except Exception:
        traceback.print_exc()
        sys.exit(INTERNAL_ERROR)
