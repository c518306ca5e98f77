"""Rows with named columns, as the checks see them, and what the checks are told about those rows."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from types import EllipsisType
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats
from ..core.errors import Remedy
from .premises import Independent, Premise

Label = tuple[str, ...]
Codes = NDArray[np.int32]
#: A hash of each row's value in some column, or 0 where it has none.
Keys = NDArray[np.uint64]
Named = TypeVar("Named", bound=Hashable)


def label_text(label: Label) -> str:
    return ", ".join(label)


class Cell(NamedTuple):
    """The rows that make one sample."""

    segment: Label = ()
    stratum: Label = ()
    group: Label = ()

    @property
    def where(self) -> str:
        """Its segment and stratum in words; empty if it has neither."""
        parts = (("segment", self.segment), ("stratum", self.stratum))
        return " and ".join(f"the {noun} {label_text(label)!r}" for noun, label in parts if label)


class Kind(Enum):
    #: Named like `user` or `doc_id`.
    IDENTIFIER = auto()
    DAY = auto()
    #: Its keys are no hashes, but whole seconds since 1970.
    CLOCK = auto()
    OTHER = auto()


class KeyColumn(NamedTuple):
    """A column that the analysis does not use, and whose values may show that rows belong together."""

    name: str
    kind: Kind = Kind.IDENTIFIER
    #: For a column of times, an expression for their days; or `...` if only the user can write one.
    days: str | EllipsisType | None = None


@dataclass(frozen=True)
class Rows:
    """Consecutive rows or units. NaN marks a missing value."""

    #: What each result rests on, by the words for it.
    values: Mapping[str, Floats]
    keys: Mapping[KeyColumn, Keys] = field(default_factory=dict)
    cells: Sequence[Cell] = (Cell(),)
    #: Each row's place in `cells`, or None if there is only one.
    codes: Codes | None = None
    #: Columns from before assignment, by the words for each.
    covariates: Mapping[str, Floats] = field(default_factory=dict)
    #: Where a row stands for many trials, their number. Its values are then shares of successes.
    trials: Mapping[str, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.values.values())))

    @cached_property
    def weights(self) -> Floats | None:
        """How many units each row stands for, or None for one. Of several metrics' trials, the most are the units."""
        return np.nan_to_num(np.fmax.reduce(list(self.trials.values()))) if self.trials else None

    def recoded(self, numbers: Codes) -> Codes:
        """For each row, the number that is given for its cell."""
        return np.broadcast_to(numbers[0], len(self)) if self.codes is None else numbers[self.codes]


class Numbering(Generic[Named]):
    """Gives things the same numbers in every batch."""

    def __init__(self) -> None:
        self._numbers: dict[Named, int] = {}

    def of(self, things: Iterable[Named]) -> Codes:
        return np.array([self._numbers.setdefault(thing, len(self._numbers)) for thing in things], np.int32)

    @property
    def things(self) -> list[Named]:
        return list(self._numbers)


def _no_remedies(subject: str, column: str | EllipsisType) -> list[Remedy]:
    return []


@dataclass(frozen=True, kw_only=True)
class Setting:
    """How the rows are used."""

    premise: Premise = field(default_factory=Independent)
    #: Whether separate groups are compared with each other.
    compares: bool = False
    #: The stated share of each arm, given a stratum and the groups that were seen.
    shares: Callable[[Label, Collection[Label]], Mapping[str, float]] | None = None
    #: Whether a row is a unit that was pooled from a table's rows.
    pooled: bool = False
    #: The rows in a block, if a row is one.
    block: int | None = None
    #: The ways to analyse a subject whose rows belong together by a column.
    remedies: Callable[[str, str | EllipsisType], list[Remedy]] = _no_remedies
