"""Text for the terminal. Nothing here is read as markup or cut short, so labels and numbers show as they are."""

import sys

from ..core.text import printable


def say(*lines: str) -> None:
    """Part of the answer, on standard output."""
    print("\n".join(map(printable, lines)), flush=True)


def note(*lines: str) -> None:
    """A remark or an error, on standard error."""
    print("\n".join(map(printable, lines)), file=sys.stderr, flush=True)
