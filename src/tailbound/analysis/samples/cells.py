"""The cells into which a design sorts the rows, and what a reading finds in them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...guards.rows import Cell
from ..design import Design
from ..labels import Label
from .sample import Sample


class Cells(dict[Label, Cell]):
    """From a row's values in the columns `names`, to its segment, stratum and group. A column may have two jobs."""

    def __init__(self, design: Design, segment: Sequence[str]) -> None:
        parts = [tuple(map(design.table.resolve, names)) for names in (segment, design.strata, design.by)]
        self.segment, self.strata, self.by = parts
        #: The segment's and the stratum's columns come first.
        self.outer = tuple(dict.fromkeys([*self.segment, *self.strata]))
        self.names = tuple(dict.fromkeys([*self.outer, *self.by]))
        self._places = [[self.names.index(name) for name in part] for part in parts]

    def __missing__(self, label: Label) -> Cell:
        self[label] = Cell(*(tuple(label[place] for place in places) for places in self._places))
        return self[label]

    def within(self, outer: Label, group: Label) -> Cell:
        """The cell of a group, given the values of the columns `outer`."""
        values = dict(zip(self.outer, outer, strict=True)) | dict(zip(self.by, group, strict=True))
        return self[tuple(values[name] for name in self.names)]


@dataclass
class Reading:
    """One pass over a table."""

    #: Those that have rows.
    cells: list[Cell]
    #: By metric.
    samples: dict[str, dict[Cell, Sample]]
    remarks: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
