"""A document as Markdown, such as a comment on a pull request. It holds no images."""

import html
import re
from collections.abc import Sequence

from ..core.text import printable
from .document import Block, Document, Grid

# All that can begin markup, a formula, an entity or a link inside a line.
_SIGNS = re.compile(r"[\\`*\[\]<>|~$&#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@")
# What would make a list or a rule of a line that starts with a user's label.
_OPENING = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)](?= |$))")


def as_markdown(document: Document) -> str:
    parts = [
        f"# {_escaped(document.title)}",
        *_blocks([*document.answer, *document.body, *document.remarks, *document.notes, *document.premise]),
        *_blocks(document.advice),
    ]
    if details := _blocks(document.details):
        parts += ["<details><summary>Details</summary>", *details, "</details>"]
    return "\n\n".join(parts) + "\n"


def _escaped(text: str) -> str:
    return _SIGNS.sub(r"\\\g<0>", printable(text))


def _paragraph(text: str) -> str:
    return _OPENING.sub(r"\1\\\2", _escaped(text.strip()))


def _blocks(blocks: Sequence[Block]) -> list[str]:
    parts = []
    for block in blocks:
        if isinstance(block, str):
            parts.append(_paragraph(block))
        elif isinstance(block, Grid) and block.folded:
            summary = html.escape(printable(block.caption))
            parts += [f"<details><summary>{summary}</summary>", _table(block), "</details>"]
        elif isinstance(block, Grid):
            parts += [_paragraph(block.caption), _table(block)]
    return list(filter(None, parts))


def _table(grid: Grid) -> str:
    rule = ["--:" if grid.is_numeric(column) else ":--" for column in range(len(grid.header))]
    top, *body = ([_escaped(cell) for cell in row] for row in (grid.header, *grid.rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in (top, rule, *body))
