"""Checksums of a watch's rows, so that a resumed run neither repeats them nor mixes in others."""

import zlib
from dataclasses import asdict, dataclass, field
from typing import NamedTuple, Self

import numpy as np

from ...core.arrays import Floats
from ...core.errors import Remedy, TailboundError
from ...core.packing import Record
from ...tables.names import name_key, unnamed
from .arrivals import Arrival
from .estimates import Prepared

_OPENING_ROWS = 256
_OPENINGS_KEPT = 50
# Fewer distinct rows could well come again by chance.
_TELLING_ROWS = 8
ANOTHER_FILE = Remedy("To start again, name another state file")


def _checksum(rows: Floats, before: int = 0) -> int:
    return zlib.crc32(rows.astype("<f8").tobytes(), before)


class Marks(NamedTuple):
    """A line of numbers for each row, which the same input gives again in any run."""

    lines: Floats
    #: For a lone monitor's blocks, which `lines` marks by their sums: their values.
    blocks: Floats | None = None

    @classmethod
    def of_columns(cls, rows: Arrival) -> Self:
        lines = np.column_stack([rows.columns[name] for name in sorted(rows.columns)])
        return cls(np.nan_to_num(lines, nan=np.inf))

    @classmethod
    def of_one_monitor(cls, part: Prepared) -> Self:
        (values,) = part.unblocked.values()
        if values.ndim == 2:
            return cls(values.sum(axis=1, keepdims=True), values)
        return cls(values[:, None] if (arms := part.rows.arms) is None else np.column_stack([values, arms]))

    def by_means(self, count: int) -> Floats:
        """The lines, with the first `count` as 0.1.0 marked blocks."""
        if self.blocks is None or count <= 0:
            return self.lines
        blocks = self.blocks[:count]
        means = np.clip(blocks.mean(axis=1), blocks.min(axis=1), blocks.max(axis=1))
        return np.concatenate([means[:, None], self.lines[count:]])


@dataclass
class Provenance:
    #: What a lone monitor's values are called.
    column: str | None = None
    block: int = 1
    #: The checksum of the first `rows` rows that were taken in.
    rows: int = 0
    crc: int = 0
    #: For each earlier run, the count and the checksum of its first rows.
    openings: list[list[int]] = field(default_factory=list)
    #: Rows with no value, which never reach a metric.
    omitted: int = 0
    #: The first rows, which 0.1.0 took in.
    marked_by_means: int = 0

    def to_state(self) -> Record:
        return asdict(self)

    @classmethod
    def from_state(cls, record: Record, traced: int) -> Self:
        """`traced` counts the rows whose order a record of format 2 holds, which are those that came after 0.1.0."""
        rows, column = int(record["rows"]), record["column"]
        return cls(
            column=None if column is None else str(column),
            block=int(record["block"]),
            rows=rows,
            crc=int(record["crc"]),
            openings=[[int(count), int(crc)] for count, crc in record["openings"]],
            omitted=int(record.get("omitted", 0)),
            marked_by_means=int(record.get("marked_by_means", max(rows - traced, 0))),
        )

    def check_column(self, column: str) -> None:
        """A bare list of numbers has no name, and may continue any column."""
        if column == unnamed(0):
            return
        if self.column is not None and name_key(self.column) != name_key(column):
            raise TailboundError(f"The state holds values of {self.column!r}, not {column!r}.", ANOTHER_FILE)
        self.column = column

    def add(self, marks: Marks) -> None:
        self.rows, self.crc = self.rows + len(marks.lines), _checksum(marks.lines, self.crc)


class Opening:
    """The first rows of this run, however slowly they come, by which a repeat of an earlier run's input is known.

    `carried` are the rows that an earlier run left waiting, in the order of its log.
    """

    def __init__(self, provenance: Provenance, carried: Arrival) -> None:
        self._carried = Marks.of_columns(carried).lines.tobytes() if len(carried) else b""
        self._provenance, self._earlier = provenance, provenance.openings
        self._marks: list[Marks] = []
        self._rows = 0

    @property
    def is_complete(self) -> bool:
        return self._rows >= _OPENING_ROWS

    def add(self, marks: Marks) -> bool:
        """Returns whether the rows so far repeat an earlier run's."""
        self._marks.append(marks)
        self._rows += len(marks.lines)
        opening, by_means = (
            np.concatenate([each.by_means(count)[:_OPENING_ROWS] for each in self._marks])[:_OPENING_ROWS]
            for count in (0, _OPENING_ROWS)
        )
        distinct = len(np.unique(opening, axis=0))
        if distinct >= _TELLING_ROWS or (distinct > 1 and len(opening) >= 64):
            first, latest = self._earlier[:1], self._earlier[1:][-_OPENINGS_KEPT:]
            self._provenance.openings = [*first, *latest, [len(opening), _checksum(opening)]]
        return self._overlaps(opening[:_TELLING_ROWS]) or any(
            count <= len(opening) and crc in (_checksum(opening[:count]), _checksum(by_means[:count]))
            for count, crc in self._earlier
        )

    def _overlaps(self, first: Floats) -> bool:
        if len(first) < _TELLING_ROWS:
            return False
        carried, self._carried = self._carried, b""
        return len(np.unique(first, axis=0)) == _TELLING_ROWS and first.tobytes() in carried


class Replay:
    """Skips the first `count` rows of an input, and checks that they are the ones that the state holds."""

    def __init__(self, count: int, provenance: Provenance) -> None:
        self.left = self._count = count
        # A monitor that was also updated from Python has rows of which there is no record.
        self._expected = provenance.crc if provenance.rows == count else None
        self._crc, self._marked_by_means = 0, provenance.marked_by_means

    def skip(self, marks: Marks) -> int:
        """How many of these rows are old."""
        lines = marks.by_means(self._marked_by_means - (self._count - self.left))[: self.left]
        self.left, self._crc = self.left - len(lines), _checksum(lines, self._crc)
        if not self.left and self._expected not in (None, self._crc):
            raise TailboundError(
                f"The input does not start with the {self._count:,} rows that the state holds, so it is no replay.",
                Remedy("Check the input, or name another state file"),
            )
        return len(lines)

    def require_finished(self) -> None:
        if self.left:
            raise TailboundError(
                f"The input has fewer rows than the {self._count:,} that a replay skips.", Remedy("Check the input")
            )
