"""What all the drawings share: colours, users' labels as plain text, and a figure as bytes."""

import io
import textwrap
from collections.abc import Iterable

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..core.text import ESTIMATED, printable

MAIN, MUTED, ACCENT = "#1f62a8", "#9aa3ad", "#c8501e"
MOST_ROWS = 60


def literal(label: object) -> str:
    """A user's text, safe from Matplotlib's formula parser."""
    return printable(label).replace("$", r"\$")


def _shortened(text: str) -> str:
    """Names of models and files often differ only at their ends, so the middle goes."""
    return text if len(text) <= 32 else f"{text[:13]}…{text[-18:]}"


def label_rows(ax: Axes, labels: Iterable[object]) -> None:
    texts = [str(label) for label in labels]
    ax.set_yticks(range(len(texts)), [literal(_shortened(text)) for text in texts])
    ax.set_ylim(len(texts) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right"]].set_visible(False)


def caption(title: str, guaranteed: bool, width: int = 52) -> str:
    return textwrap.fill(literal(title), width) + ("" if guaranteed else f"\n({ESTIMATED})")


def rendered(figure: Figure, kind: str) -> bytes:
    content = io.BytesIO()
    # Text stays text in an SVG, so the viewer's fonts supply any letters that Matplotlib's lack.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "tailbound"}):
        figure.savefig(content, format=kind, metadata={"Date": None} if kind == "svg" else None)
    return content.getvalue()
