"""How the rows of a table came about, and which groups of them to set side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal

import numpy as np

from ..core import checks
from ..core.checks import Side
from ..core.errors import Remedy, TailboundError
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
        checks.one_of("unmatched", self.unmatched, ("raise", "omit"))
        checks.one_of("shared_units", self.shared_units, ("raise", "omit"))
        if not self.by and (self.compares or self.pair_on or self.split is not None):
            raise TailboundError(
                "A baseline, pairs and a split are about groups, and none were named.",
                Remedy("To name the column of groups", by=...),
            )
        if self.pair_on and not self.compares:
            raise TailboundError("Pairs are for comparing groups.", Remedy("To compare them", baseline=...))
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
