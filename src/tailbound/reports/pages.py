"""A document as one page of HTML that needs no other file and runs no script, or as a fragment for a notebook."""

import html
from collections.abc import Sequence
from importlib import resources

from ..core.text import printable
from .bars import drawn_bars
from .document import Block, Document, Figure, Grid


def html_text(text: str) -> str:
    return html.escape(printable(text))


def as_html(document: Document) -> str:
    """The answer, the tables and the cautions are in view; the details are folded away."""
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{html_text(document.title)}</title>
<style>
{(resources.files(__package__) / "page.css").read_text(encoding="utf-8")}</style>
</head>
<body>
<h1>{html_text(document.title)}</h1>
{_content(document, drawings=True)}
</body>
</html>
"""


def as_fragment(document: Document) -> str:
    """With no drawings, which need the page's styles."""
    return _content(document, drawings=False)


def _content(document: Document, *, drawings: bool) -> str:
    def section(kind: str, blocks: Sequence[Block]) -> str:
        parts = "\n".join(_block(block, drawings) for block in blocks)
        return parts and f'<div class="{kind}">{parts}</div>'

    details = section("small", document.details)
    parts = [
        section(f"answer {document.tone}", document.answer),
        section("body", document.body),
        section("remarks", document.remarks),
        section("small", [*document.notes, *document.premise, *document.advice]),
        details and f"<details><summary>Assumptions and details</summary>{details}</details>",
    ]
    # The classes keep MathJax from reading a dollar sign in a label as the start of a formula.
    return "\n".join(['<div class="tex2jax_ignore mathjax_ignore">', *filter(None, parts), "</div>"])


def _block(block: Block, drawings: bool) -> str:
    if isinstance(block, Grid):
        return _table(block if drawings else block._replace(bars=()))
    if isinstance(block, Figure):
        return f"<figure><figcaption>{html_text(block.caption)}</figcaption>{block.svg}</figure>" if drawings else ""
    return f"<p>{html_text(block)}</p>"


def _table(grid: Grid) -> str:
    bars = drawn_bars(grid.bars)

    def line(tag: str, row: Sequence[str], bar: str) -> str:
        cells = []
        for column, (heading, cell) in enumerate(zip(grid.header, row, strict=True)):
            kind = "number" if grid.is_numeric(column) else "label" if column < grid.labels else "words"
            # A narrow screen has no header row, and shows this beside each cell.
            name = f' data-name="{html_text(heading)}"' if tag == "td" else ""
            cells.append(f'<{tag} class="{kind}"{name}>{html_text(cell)}</{tag}>')
        if any(bars):
            cells.insert(len(cells) - grid.words, f'<{tag} class="bar">{bar}</{tag}>')
        return "".join(cells)

    tones = grid.tones or ["plain"] * len(grid.rows)
    body = "\n".join(
        f'<tr class="{tone}">{line("td", row, bar)}</tr>'
        for row, tone, bar in zip(grid.rows, tones, bars or [""] * len(grid.rows), strict=True)
    )
    caption = grid.caption and f'<p class="caption">{html_text(grid.caption)}</p>'
    head = f"<thead><tr>{line('th', grid.header, '')}</tr></thead>"
    kind = "cards" if grid.tones else "scrolling" if grid.is_wide else "simple"
    return f'{caption}<div class="wide"><table class="{kind}">{head}\n<tbody>\n{body}\n</tbody></table></div>'
