"""What is shown of a result, in reading order. The terminal's text, Markdown and HTML are all made from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

#: A result's `to_dict()`.
Record = Mapping[str, Any]
Tone = Literal["passed", "failed", "undecided", "shown", "plain"]


class Bar(NamedTuple):
    """An interval to draw beside its row. An open end is infinite."""

    low: float
    estimate: float
    high: float
    #: Bars that name the same axis are drawn to one scale.
    axis: str = ""
    #: The value that means no change, if there is one.
    zero: float | None = None
    #: The limits of a gate.
    marks: Sequence[float] = ()


class Grid(NamedTuple):
    """A table of plain text."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: How many of the first columns, and of the last, hold words and are aligned left. Those between hold numbers.
    labels: int = 1
    words: int = 0
    caption: str = ""
    #: For HTML alone, one for each row: its colour, and the bar that follows its numbers.
    tones: Sequence[Tone] = ()
    bars: Sequence[Bar | None] = ()
    #: For Markdown alone: only the caption shows until the reader opens it.
    folded: bool = False
    #: Too wide for a terminal, which shows it only with `--explain`. On a page it scrolls past its first column.
    is_wide: bool = False

    def is_numeric(self, column: int) -> bool:
        return self.labels <= column < len(self.header) - self.words


class Figure(NamedTuple):
    """A drawing, for HTML alone. `svg` goes into the page as it is, so its maker must escape any text in it."""

    caption: str
    svg: str


#: A line of plain text, a table or a drawing.
Block = str | Grid | Figure


@dataclass(frozen=True, kw_only=True)
class Document:
    """All strings are plain text, which each rendering escapes. Extend one with `dataclasses.replace`."""

    title: str = "Result"
    answer: Sequence[str]
    tone: Tone = "plain"
    #: The tables, and whatever else supports the answer.
    body: Sequence[Block] = ()
    #: What was left out of the data, and other cautions. With `--json` they go to standard error.
    remarks: Sequence[str] = ()
    premise: Sequence[str] = ()
    #: What the user might do next.
    advice: Sequence[str] = ()
    #: What `--explain` adds, and a page folds away.
    details: Sequence[Block] = ()
    #: How the input was read. A command prints these on standard error.
    notes: Sequence[str] = ()
