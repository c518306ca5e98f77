"""Where a monitor's rows came from, so that a resumed stream neither repeats them nor mixes in others."""

import zlib
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import TailboundError
from ..io.layout import unnamed
from ..io.spelling import name_key

_OPENING_ROWS = 256
_OPENINGS_KEPT = 50


def checksum(values: Floats, before: int = 0) -> int:
    return zlib.crc32(values.astype("<f8").tobytes(), before)


@dataclass
class Provenance:
    column: str | None = None
    block: int = 1
    #: The checksum of the first `rows` values that were taken in.
    rows: int = 0
    crc: int = 0
    #: For each earlier run, the count and the checksum of its first values.
    openings: list[list[int]] = field(default_factory=list)

    @classmethod
    def from_record(cls, record: dict[str, Any] | None, block: int) -> "Provenance":
        if record is None:
            return cls(block=block)
        try:
            openings = [[int(count), int(crc)] for count, crc in record["openings"]]
            column = None if record["column"] is None else str(record["column"])
            saved = cls(column, int(record["block"]), int(record["rows"]), int(record["crc"]), openings)
        except (LookupError, TypeError, ValueError, OverflowError):
            raise TailboundError("The state's record of its input is damaged. Name another file.") from None
        if saved.block != block:
            flag = "no --block" if saved.block == 1 else f"--block {saved.block}"
            raise TailboundError(f"The state was started with {flag}. Do the same, or name another file.")
        return saved

    def to_record(self) -> dict[str, Any]:
        return asdict(self)

    def check_column(self, column: str) -> None:
        """A bare list of numbers has no name, and may continue any column."""
        if column == unnamed(0):
            return
        if self.column is not None and name_key(self.column) != name_key(column):
            raise TailboundError(f"The state holds values of {self.column!r}, not {column!r}. Name another file.")
        self.column = column

    def opened_before(self, values: Floats) -> bool:
        return any(count <= len(values) and checksum(values[:count]) == crc for count, crc in self.openings)

    def note_opening(self, values: Floats) -> None:
        opening = values[:_OPENING_ROWS]
        distinct = len(np.unique(opening))
        # A few plain values could well come again by chance.
        if distinct >= 8 or (distinct > 1 and len(opening) >= 64):
            self.openings = [
                *self.openings[:1],
                *self.openings[1:][-_OPENINGS_KEPT:],
                [len(opening), checksum(opening)],
            ]

    def add(self, values: Floats) -> None:
        self.rows, self.crc = self.rows + len(values), checksum(values, self.crc)
