"""How the rows of a table came about, and which groups of them to set side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal

import numpy as np

from ..core import checks
from ..core.checks import Side
from ..core.errors import Remedy, TailboundError
from ..tables.table import Table
from .labels import Label, find_label, label_text, listed

Names = str | Sequence[str] | None
Policy = Literal["raise", "omit"]
_USUAL_BASELINES = ("baseline", "control", "a")


class Baseline(Enum):
    #: Whichever group is named baseline, control or A.
    USUAL = "usual"
    #: In a tool's output, the benchmark or model that comes first.
    FIRST = "first"


@dataclass(frozen=True, kw_only=True)
class Design:
    """The arguments of `analyze` that concern every metric."""

    by: tuple[str, ...]
    baseline: Any
    pair_on: tuple[str, ...]
    segment: tuple[str, ...]
    split: Mapping[Any, float] | None
    drift: bool
    independent: bool
    side: Side
    rng: np.random.Generator
    #: Picks the one row of each unit.
    seed: int
    unmatched: Policy
    shared_units: Policy
    #: Whether the rows are a tool's runs of benchmarks, in the order in which it made them.
    of_benchmarks: bool = False

    def __post_init__(self) -> None:
        checks.one_of("side", self.side, checks.SIDES)
        for name in ("drift", "independent"):
            require_switch(name, getattr(self, name))
        checks.one_of("unmatched", self.unmatched, ("raise", "omit"))
        checks.one_of("shared_units", self.shared_units, ("raise", "omit"))
        if not self.by and (self.compares or self.pair_on or self.split is not None):
            raise TailboundError(
                "A baseline, pairs and a split are about groups, and none were named.",
                Remedy("To name the column of groups", by=...),
            )
        if self.pair_on and not self.compares:
            raise TailboundError("Pairs are for comparing groups.", Remedy("To compare them", baseline=...))
        if self.unmatched == "omit" and not self.pair_on:
            raise TailboundError("Only a key can be unmatched, and none is named.", Remedy("To name it", pair_on=...))
        if self.pair_on and self.split is not None:
            raise TailboundError("A split puts each unit in one group, and pairs have it in every group. State one.")
        if self.drift and self.compares and not self.pair_on and self.split is None:
            raise TailboundError(
                "Under drift, two groups may differ just because they were seen at different times.",
                Remedy("If each row was assigned to its group at random", split=...),
                Remedy("If the groups were measured in pairs", pair_on=...),
            )

    @property
    def compares(self) -> bool:
        return self.baseline is not None

    @property
    def checks_order(self) -> bool:
        """Random assignment cancels a cycle that the groups share, so a comparison under it may be in time order."""
        return not (self.independent or self.drift or (self.compares and self.split is not None))

    @property
    def checks_identifiers(self) -> bool:
        """Drift allows rows that are alike, unless each is said to have got its own arm at random."""
        return not self.independent and (not self.drift or (self.compares and self.split is not None))

    @property
    def needs_one_split(self) -> bool:
        """Whether one split for the whole table is all that excuses its order. A drift engine checks that itself."""
        return self.compares and self.split is not None and not (self.independent or self.drift)

    def check_table(self, table: Table) -> None:
        """Refuses what these rows would make void or idle."""
        if table.block and self.split is not None:
            raise TailboundError(
                "A split is about units that were assigned one by one, and blocks were not. Leave out the block.",
                Remedy("If a column names what was assigned, such as the day", unit=...),
            )
        if self.shared_units == "omit" and not (table.unit and self.compares and not self.pair_on):
            raise TailboundError(
                "Units in two groups are left out only where separate groups of units are compared.",
                *[Remedy("To name the unit", unit=...)] * (not table.unit),
            )


def require_switch(name: str, value: object) -> None:
    """The text "false" would count as true."""
    if value not in (True, False):
        checks.refuse(name, value, "true or false")


def baseline_among(baseline: Any, groups: Sequence[Label], by: Sequence[str]) -> Label:
    where = " and ".join(map(repr, by))
    if len(groups) < 2:
        raise TailboundError(f"{where} has only the group {label_text(groups[0])!r}, and a comparison needs two.")
    if baseline is not Baseline.USUAL:
        return find_label(baseline, groups, where)
    usual = [group for group in groups if label_text(group).casefold() in _USUAL_BASELINES]
    if len(usual) != 1:
        raise TailboundError(
            f"{where} has {listed(groups)}.", Remedy("To choose the group to compare with", baseline=...)
        )
    return usual[0]
