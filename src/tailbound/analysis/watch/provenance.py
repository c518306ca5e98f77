"""Where a watched monitor's rows came from, so that a resumed run neither repeats them nor mixes in others."""

import zlib
from dataclasses import asdict, dataclass, field
from typing import Self

import numpy as np

from ...core.arrays import Floats
from ...core.errors import Remedy, TailboundError
from ...core.packing import Record
from ...tables.names import name_key, unnamed

SAME_ROWS = Remedy("If the input starts again with those rows", replay=True)
NEW_ROWS = Remedy("If it has none of them", new_rows=True)
_OPENING_ROWS = 256
_OPENINGS_KEPT = 50


def _checksum(rows: Floats, before: int = 0) -> int:
    return zlib.crc32(rows.astype("<f8").tobytes(), before)


@dataclass
class Provenance:
    """Its methods take a two-dimensional array, with one line for each row."""

    column: str | None = None
    block: int = 1
    #: The checksum of the first `rows` rows that were taken in.
    rows: int = 0
    crc: int = 0
    #: For each earlier run, the count and the checksum of its first rows.
    openings: list[list[int]] = field(default_factory=list)
    #: Rows with a missing value, which never reach the monitor. An experiment's premise has a clause for them.
    omitted: int = 0

    def to_state(self) -> Record:
        return asdict(self)

    @classmethod
    def from_state(cls, record: Record) -> Self:
        openings = [[int(count), int(crc)] for count, crc in record["openings"]]
        omitted = int(record.get("omitted", 0))
        column = None if record["column"] is None else str(record["column"])
        return cls(column, int(record["block"]), int(record["rows"]), int(record["crc"]), openings, omitted)

    def check_column(self, column: str) -> None:
        """A bare list of numbers has no name, and may continue any column."""
        if column == unnamed(0):
            return
        if self.column is not None and name_key(self.column) != name_key(column):
            raise TailboundError(f"The state holds values of {self.column!r}, not {column!r}. Name another file.")
        self.column = column

    def add(self, rows: Floats) -> None:
        self.rows, self.crc = self.rows + len(rows), _checksum(rows, self.crc)


class Opening:
    """The first rows of this run, however slowly they come, by which a repeat of an earlier run's input is known."""

    def __init__(self, provenance: Provenance) -> None:
        self._provenance, self._earlier = provenance, provenance.openings
        self._rows: Floats | None = None

    def add(self, rows: Floats) -> None:
        if self._rows is not None and len(self._rows) == _OPENING_ROWS:
            return
        self._rows = opening = (rows if self._rows is None else np.concatenate([self._rows, rows]))[:_OPENING_ROWS]
        distinct = len(np.unique(opening, axis=0))
        # A few plain values could well come again by chance.
        if distinct >= 8 or (distinct > 1 and len(opening) >= 64):
            first, latest = self._earlier[:1], self._earlier[1:][-_OPENINGS_KEPT:]
            self._provenance.openings = [*first, *latest, [len(opening), _checksum(opening)]]

    @property
    def is_a_repeat(self) -> bool:
        rows = self._rows
        return rows is not None and any(
            count <= len(rows) and _checksum(rows[:count]) == crc for count, crc in self._earlier
        )


class Replay:
    """Skips the first `count` rows of an input, and checks that they are the ones that the state holds."""

    def __init__(self, count: int, provenance: Provenance) -> None:
        self.left = self._count = count
        # A monitor that was also updated from Python has rows of which there is no record.
        self._expected = provenance.crc if provenance.rows == count else None
        self._crc = 0

    def skip(self, rows: Floats) -> int:
        """How many of these rows are old."""
        old = min(self.left, len(rows))
        self.left, self._crc = self.left - old, _checksum(rows[:old], self._crc)
        if old and not self.left and self._expected not in (None, self._crc):
            raise TailboundError(
                f"The input does not start with the {self._count:,} rows that the state holds, so it is no replay. "
                "Check the input, or name another state file."
            )
        return old

    def require_finished(self) -> None:
        if self.left:
            raise TailboundError(f"The input has fewer rows than the {self._count:,} that a replay skips. Check it.")
