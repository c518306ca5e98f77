"""The options of `read` that describe a file's form. A new one is a field here and a parameter of `read`."""

from dataclasses import dataclass, field, fields

from ..core import checks
from ..core.errors import Remedy, TailboundError

TEXT, JSON, WORKBOOK = "delimited text", "JSON", "a workbook"


@dataclass(frozen=True)
class Hints:
    """What the user has said of a file's form. None leaves the matter to the file."""

    delimiter: str | None = field(default=None, metadata={"formats": (TEXT,)})
    decimal: str | None = None
    encoding: str | None = field(default=None, metadata={"formats": (TEXT, JSON)})
    header_row: int | None = field(default=None, metadata={"formats": (TEXT, WORKBOOK)})
    sheet: str | None = field(default=None, metadata={"formats": (WORKBOOK,)})
    #: The names that were asked for, which show where the header is.
    wanted: tuple[str, ...] = ()
    #: Hand on a pipe's rows as they arrive.
    live: bool = False
    #: A file is still being written, so a last line with no end is not yet a row.
    hold_last_line: bool = False

    def __post_init__(self) -> None:
        if self.delimiter in ("tab", r"\t"):
            object.__setattr__(self, "delimiter", "\t")
        delimiter = "," if self.delimiter is None else self.delimiter
        if not isinstance(delimiter, str) or len(delimiter) != 1 or delimiter in '"\r\n\0':
            checks.refuse("delimiter", delimiter, "one character, other than a quote or a line end")
        checks.one_of("decimal", self.decimal or ".", (".", ","))
        if self.header_row is not None:
            checks.count("header_row", self.header_row, least=0)
        if not isinstance(self.sheet, str | None):
            checks.refuse("sheet", self.sheet, "text")
        try:
            "".encode("utf-8" if self.encoding is None else self.encoding)
        except (LookupError, ValueError, TypeError):
            raise TailboundError(
                f"The encoding {self.encoding!r} is not known.", Remedy("Try utf-8, utf-16 or cp1252")
            ) from None

    def formats_needed(self) -> dict[str, tuple[str, ...]]:
        """For each option that was given and that only some formats have, those formats."""
        given = (each for each in fields(self) if getattr(self, each.name) is not None)
        return {each.name: each.metadata["formats"] for each in given if each.metadata}
