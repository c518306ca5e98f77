"""One table as aligned text, Markdown or HTML. Cells are plain text, and stay text in each."""

import html
import re
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from ..core.text import printable

Rows = Iterable[Sequence[str]]
# All that can begin markup, a formula, an entity or a link inside a line.
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]<>|~$&#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@")


def text_table(header: Sequence[str], rows: Rows, labels: int = 1) -> list[str]:
    """Lines of aligned columns: the first `labels` to the left, the rest to the right."""
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(place: int, cell: str) -> str:
        gap = " " * (widths[place] - cell_len(cell))
        return cell + gap if place < labels else gap + cell

    return ["  ".join(padded(place, cell) for place, cell in enumerate(row)).rstrip() for row in cells]


def markdown_text(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", printable(text))


def html_text(text: str) -> str:
    return html.escape(printable(text))


def markdown_table(header: Sequence[str], rows: Rows, labels: int = 1) -> str:
    rule = [":--" if place < labels else "--:" for place in range(len(header))]
    top, *body = ([markdown_text(cell) for cell in row] for row in (header, *rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in (top, rule, *body))


def html_table(header: Sequence[str], rows: Rows, labels: int = 1) -> str:
    def line(tag: str, row: Sequence[str]) -> str:
        sides = ("left" if place < labels else "right" for place in range(len(row)))
        cells = (
            f'<{tag} style="text-align:{side}">{html_text(cell)}</{tag}>' for side, cell in zip(sides, row, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    body = "\n".join(line("td", row) for row in rows)
    # The classes keep MathJax from reading a dollar sign in a label as the start of a formula.
    opening = '<table class="tex2jax_ignore mathjax_ignore">'
    return f"{opening}\n<thead>{line('th', header)}</thead>\n<tbody>\n{body}\n</tbody>\n</table>"
