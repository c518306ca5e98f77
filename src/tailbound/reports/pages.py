"""A readout's record as one page of HTML or Markdown, which needs no other file."""

import base64
from collections.abc import Sequence
from importlib import resources
from typing import NamedTuple

from ..core.text import ESTIMATED, confidence, counted
from . import readouts
from .readouts import Record
from .tables import html_table, html_text, markdown_table, markdown_text

_MOST_DECISIONS = 40
_CAVEAT = "The assumptions on the tails were fitted to data. A rare value far beyond those seen would void them."


class Picture(NamedTuple):
    description: str
    media_type: str
    content: bytes

    @property
    def address(self) -> str:
        return f"data:{self.media_type};base64,{base64.b64encode(self.content).decode()}"


class Pictures(NamedTuple):
    changes: Picture | None = None
    tails: Sequence[Picture] = ()


def _opening(readout: Record) -> str:
    gates = {"passed": "Every gate passed. ", "failed": "A gate failed. ", "undecided": "A gate is undecided. "}
    if undecided := sum(each["gate"] == "undecided" and each["segment"] is not None for each in readout["results"]):
        # These are not among the decisions below, which may all have passed.
        gates["undecided"] = f"A gate is undecided: the table has {counted(undecided, 'such result')} in segments. "
    caveat = "" if readout["guaranteed"] else f" This is {ESTIMATED}."
    level = f"With {confidence(readout['delta'])} confidence, everything on this page holds at once."
    return gates.get(readout["gate"], "") + level + caveat


def _decided(readout: Record) -> list[Record]:
    """The results that lead the page: those about all rows, and of the segments' those that show something."""
    results = readout["results"]
    whole = [result for result in results if result["segment"] is None]
    parts = [result for result in results if result["segment"] is not None]
    if whole:
        parts = [each for each in parts if each.get("verdict") in ("higher", "lower") or each["gate"] == "failed"]
    decided = whole + parts
    if len(decided) > _MOST_DECISIONS:
        decided.sort(key=lambda each: each["gate"] != "failed")
    return decided[:_MOST_DECISIONS]


def _basis(readout: Record) -> list[str]:
    return [*readouts.gaps(readout), *readouts.quantities(readout), *readout["remarks"], *readout["notes"]]


def _assumed(readout: Record) -> list[str]:
    return [*readouts.premises(readout), *([] if readout["guaranteed"] else [_CAVEAT])]


def markdown_page(readout: Record, title: str, pictures: Pictures) -> str:
    def bullets(lines: Sequence[str]) -> str:
        return "\n".join(f"- {markdown_text(line)}" for line in lines)

    # The pictures' long addresses go last, so that the source stays readable.
    addresses: list[str] = []

    def image(picture: Picture) -> str:
        addresses.append(f"[picture{len(addresses)}]: {picture.address}")
        return f"![{markdown_text(picture.description)}][picture{len(addresses) - 1}]"

    decisions = (
        f"- **{markdown_text(readouts.place_text(result).strip())}**: {markdown_text(readouts.decision(result))}"
        for result in _decided(readout)
    )
    parts = [
        f"# {markdown_text(title)}",
        markdown_text(_opening(readout)),
        "\n".join(decisions),
        image(pictures.changes) if pictures.changes else "",
        "## Results",
        markdown_table(*readouts.grid(readout)),
        bullets(_basis(readout)),
        "## Assumptions",
        bullets([*_assumed(readout), *readouts.tails(readout)]),
        *map(image, pictures.tails),
    ]
    return "\n\n".join(filter(None, [*parts, *addresses])) + "\n"


def _html_list(lines: Sequence[str]) -> str:
    return f"<ul>{''.join(f'<li>{html_text(line)}</li>' for line in lines)}</ul>"


def _html_image(picture: Picture) -> str:
    return f'<img alt="{html_text(picture.description)}" src="{picture.address}">'


def _html_tails(readout: Record) -> str:
    """Fitted assumptions are many and long, and the plots show them, so they start folded."""
    if not (lines := readouts.tails(readout)):
        return ""
    state = " open" if readout["guaranteed"] else ""
    return f"<details{state}><summary>The assumptions on the tails</summary>{_html_list(lines)}</details>"


def html_fragment(readout: Record) -> str:
    """For a notebook."""
    lines = _html_list([*_basis(readout), *_assumed(readout), *readouts.tails(readout)])
    parts = f"<p><strong>{html_text(readout['statement'])}</strong></p>{html_table(*readouts.grid(readout))}"
    details = f"<details><summary>Assumptions</summary>{lines}</details>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{parts}{details}</div>'


def html_page(readout: Record, title: str, pictures: Pictures) -> str:
    def decision(result: Record) -> str:
        kind = result["gate"] or ("shown" if result.get("verdict") in ("higher", "lower") else "open")
        name, said = html_text(readouts.place_text(result)), html_text(readouts.decision(result))
        return f'<li class="{kind}"><strong>{name}</strong>: {said}</li>'

    body = f"""<p>{html_text(_opening(readout))}</p>
<ul class="decisions">{"".join(map(decision, _decided(readout)))}</ul>
{_html_image(pictures.changes) if pictures.changes else ""}
<h2>Results</h2>
<div class="wide">{html_table(*readouts.grid(readout))}</div>
{_html_list(_basis(readout))}
<h2>Assumptions</h2>
{_html_list(_assumed(readout))}
{_html_tails(readout)}
<div class="tails">{"".join(map(_html_image, pictures.tails))}</div>"""
    return html_document(title, body)


def html_document(title: str, body: str) -> str:
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{html_text(title)}</title>
<style>
{(resources.files(__package__) / "page.css").read_text(encoding="utf-8")}</style>
</head>
<body>
<h1>{html_text(title)}</h1>
{body}
</body>
</html>
"""
