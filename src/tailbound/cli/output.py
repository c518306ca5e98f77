"""The options that say how a result is shown, and the one method that shows it."""

import json
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..core.errors import TailboundError
from ..core.files import write_whole
from ..reports.document import Document, Record
from ..reports.markdown import as_markdown
from ..reports.pages import as_html
from ..reports.terminal import text_lines
from .render import note, say

OUTPUT = "Output"
_PAGES = {".html": as_html, ".md": as_markdown}


@dataclass(frozen=True)
class Printing:
    """`--explain`, `--out` and `--json`, for a result that has no plot."""

    explain: Annotated[
        bool, Option("--explain", help="Also print every assumption, count and method.", rich_help_panel=OUTPUT)
    ] = False
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a page: .html or .md.", rich_help_panel=OUTPUT)
    ] = None
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.", rich_help_panel=OUTPUT)] = False

    def __post_init__(self) -> None:
        if self.out is not None and (self.out.suffix.lower() not in _PAGES or not self.out.parent.is_dir()):
            raise TailboundError(
                f"Cannot write the page {self.out}: name an .html or .md file in a folder that exists."
            )

    def show(self, result: Any, *, document: Document | None = None, record: Record | None = None) -> None:
        """Prints `result` and writes its page. Its `to_document()` and `to_dict()` serve unless others are given."""
        document = document or result.to_document()
        # First, so that a pipe that closes early does not leave an old page in place.
        if self.out is not None:
            write_whole(self.out, _PAGES[self.out.suffix.lower()](document).encode())
        if document.notes:
            note(*document.notes)
        if self.as_json:
            record = result.to_dict() if record is None else record
            print(json.dumps({**record, "results": record.get("results", [record])}, allow_nan=False), flush=True)
            if document.remarks:
                note(*document.remarks)
        else:
            say(*text_lines(document, explain=self.explain))


@dataclass(frozen=True)
class Output(Printing):
    """The same and `--plot`."""

    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the result: .png, .svg or .pdf.", rich_help_panel=OUTPUT)
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.plot is not None and not self.plot.parent.is_dir():
            raise TailboundError(f"Cannot write the plot {self.plot}: there is no folder {self.plot.parent}.")

    def show(
        self, result: Any, *, document: Document | None = None, record: Record | None = None, subject: str | None = None
    ) -> None:
        """Also draws `result` (or a dict of results) if asked. `subject` heads the plot."""
        if self.plot is not None:
            from ..plots import save_plot

            with warnings.catch_warnings(record=True) as caught:
                save_plot(result, self.plot, subject)
            if any("Glyph" in str(each.message) for each in caught) and self.plot.suffix.lower() != ".svg":
                note("The plot's font lacks some letters of your labels. A plot in .svg shows them.")
        super().show(result, document=document, record=record)
