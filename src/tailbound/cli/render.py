"""Text for the terminal. Nothing here is read as markup or cut short, so labels and numbers show as they are."""

import sys
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from ..core.text import printable


def say(*lines: str) -> None:
    """Part of the answer, on standard output."""
    print("\n".join(map(printable, lines)), flush=True)


def note(*lines: str) -> None:
    """A remark or an error, on standard error."""
    print("\n".join(map(printable, lines)), file=sys.stderr, flush=True)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """Lines of aligned columns: the first to the left, the rest to the right."""
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        rest = (gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))
        lines.append("  ".join([row[0] + gaps[0], *rest]).rstrip())
    return lines


def sentences(record: dict[str, object]) -> list[str]:
    """The claim and the premise of a result's `to_dict()`."""
    return [str(record["statement"]), str(record["assumes"])]
