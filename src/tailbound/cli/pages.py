"""`--out`: a result as a page to send."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from ..core.errors import TailboundError
from ..core.files import write_whole
from .options import OUTPUT


@dataclass(frozen=True)
class Page:
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the page here: .html or .md.", rich_help_panel=OUTPUT)
    ] = None

    def __post_init__(self) -> None:
        if self.out is not None and (self.out.suffix.lower() not in (".html", ".md") or not self.out.parent.is_dir()):
            raise TailboundError(
                f"Cannot write the page {self.out}: name an .html or .md file in a folder that exists."
            )

    def write(self, *, markdown: Callable[[], str], html: Callable[[], str]) -> None:
        if self.out is not None:
            write_whole(self.out, (markdown if self.out.suffix.lower() == ".md" else html)().encode())
