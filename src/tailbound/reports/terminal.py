"""A document as lines of text that cannot steer a terminal."""

from collections.abc import Sequence
from itertools import groupby

from ..core.text import printable
from .document import Block, Document, Grid


def text_lines(document: Document, *, explain: bool = False) -> list[str]:
    """The answer, the tables, the remarks and the premise, with an empty line between paragraphs."""
    body = [block for block in document.body if explain or not (isinstance(block, Grid) and block.is_wide)]
    paragraphs = [
        *_paragraphs(document.answer),
        *_paragraphs([*body, *document.remarks, *document.premise]),
        *_paragraphs(document.advice),
        *_paragraphs(document.details if explain else ()),
    ]
    return [line for paragraph in paragraphs for line in ("", *paragraph)][1:]


def as_text(document: Document) -> str:
    """What Python prints, which has no second stream for the notes."""
    return "\n".join([*text_lines(document), *map(printable, document.notes)])


def _paragraphs(blocks: Sequence[Block]) -> list[list[str]]:
    paragraphs = []
    for is_text, run in groupby(blocks, lambda block: isinstance(block, str)):
        if is_text:
            paragraphs.append([printable(line) for line in run])
        else:
            paragraphs += [table_lines(block) for block in run if isinstance(block, Grid)]
    return paragraphs


def _width(text: str) -> int:
    """In columns of a terminal, where some characters take two."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def table_lines(grid: Grid) -> list[str]:
    cells = [[printable(cell) for cell in row] for row in (grid.header, *grid.rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - _width(cell))
        return gap + cell if grid.is_numeric(column) else cell + gap

    lines = ["  ".join(padded(column, cell) for column, cell in enumerate(row)).rstrip() for row in cells]
    return [printable(grid.caption), *lines] if grid.caption else lines
