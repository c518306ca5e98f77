"""How the rows of a table came about, and which groups of them to set side by side."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Literal

from ..core import checks
from ..core.checks import Side
from ..core.errors import Remedy, TailboundError
from ..guards.premises import Independent, Premise, Randomised, drifts
from ..guards.split import checked_shares
from ..tables.shared_units import SharedUnits
from ..tables.table import Table
from .labels import Label, find_label, label_text, listed
from .weights import Weights, check_weights

Names = str | Sequence[str] | None
Policy = Literal["raise", "omit"]
_USUAL_BASELINES = ("baseline", "control", "a")


class Baseline(Enum):
    #: Whichever group is named baseline, control or A.
    USUAL = "usual"
    #: In a tool's output, the benchmark or model that comes first.
    FIRST = "first"


class Contrast(Enum):
    #: Each group for itself.
    SINGLE = auto()
    #: Each group against a baseline of other rows.
    GROUPS = auto()
    #: Each group against a baseline whose rows are matched with its own.
    PAIRS = auto()


class Split:
    """The stated chances of the arms: one set, or one for each stratum."""

    def __init__(self, given: Mapping[Any, Any]) -> None:
        self.is_by_stratum = isinstance(given, Mapping) and any(isinstance(each, Mapping) for each in given.values())
        by_stratum = given if self.is_by_stratum else {"": given}
        self._shares = {_as_label(stratum): checked_shares(each) for stratum, each in by_stratum.items()}

    @property
    def is_even(self) -> bool:
        return all(max(each.values()) <= 1.05 * min(each.values()) for each in self._shares.values())

    def shares(self, stratum: Label, groups: Collection[Label]) -> dict[str, float]:
        """By the groups' own labels. An arm with no rows keeps the name that it was given."""
        place = find_label(stratum, [*self._shares], "the split", "stratum") if self.is_by_stratum else ("",)
        shares = {}
        for given, share in self._shares[place].items():
            try:
                name = label_text(find_label(given, [*groups], "the table"))
            except TailboundError:
                name = str(given)
            if name in shares:
                raise TailboundError(f"The split names the group {name!r} twice. Give it one share.")
            shares[name] = share
        return shares


def _as_label(given: Any) -> Label:
    return tuple(map(str, given)) if isinstance(given, tuple) else (str(given),)


@dataclass(frozen=True, kw_only=True)
class Design:
    """The arguments of `analyze` that concern every metric."""

    table: Table
    premise: Premise = field(default_factory=Independent)
    by: tuple[str, ...] = ()
    baseline: Any = None
    pair_on: tuple[str, ...] = ()
    strata: tuple[str, ...] = ()
    weights: Weights = "size"
    split: Split | None = None
    side: Side = "two-sided"
    seed: int = 0
    unmatched: Policy = "raise"
    shared_units: SharedUnits = "raise"
    time: str | None = None
    #: The columns that the guard leaves out of its checks.
    ignore: tuple[str, ...] = ()
    #: Whether the rows are a tool's runs of benchmarks, in the order in which it made them.
    of_benchmarks: bool = False

    def __post_init__(self) -> None:
        checks.one_of("side", self.side, checks.SIDES)
        checks.one_of("unmatched", self.unmatched, ("raise", "omit"))
        checks.one_of("shared_units", self.shared_units, ("raise", "omit", "first"))
        check_weights(self.weights, has_strata=bool(self.strata))
        self._check_groups()
        self._check_split()
        self._check_shared_units()

    @property
    def contrast(self) -> Contrast:
        return Contrast.SINGLE if self.baseline is None else Contrast.PAIRS if self.pair_on else Contrast.GROUPS

    @property
    def drifts(self) -> bool:
        return drifts(self.premise)

    @property
    def row(self) -> str:
        """What one of the counted values is."""
        return "block" if self.table.block else "unit" if self.table.unit else "row"

    @property
    def unit_text(self) -> str:
        return " and ".join(repr(self.table.resolve(name)) for name in self.table.unit or self.pair_on)

    def _check_groups(self) -> None:
        if not self.by and (self.baseline is not None or self.pair_on or self.split is not None):
            raise TailboundError(
                "A baseline, pairs and a split are about groups, and none were named.",
                Remedy("To name the column of groups", by=...),
            )
        if self.pair_on and self.baseline is None:
            raise TailboundError("Pairs are for comparing groups.", Remedy("To compare them", baseline=...))
        if self.unmatched == "omit" and not self.pair_on:
            raise TailboundError("Only a key can be unmatched, and none is named.", Remedy("To name it", pair_on=...))
        if self.strata and (self.drifts or self.table.block):
            raise TailboundError("Strata are independent samples, so they do not go with drift or blocks. Use one.")

    def _check_split(self) -> None:
        if self.drifts and self.contrast is Contrast.GROUPS and not isinstance(self.premise, Randomised):
            raise TailboundError(
                "Under drift, two groups may differ just because they were seen at different times.",
                Remedy("If each row was assigned to its group at random", split=...),
                Remedy("If the groups were measured in pairs", pair_on=...),
            )
        if self.split is None:
            return
        if self.pair_on:
            raise TailboundError("A split puts each unit in one group, and pairs have it in every group. State one.")
        if self.split.is_by_stratum and not self.strata:
            raise TailboundError(
                "The split is given by stratum, and there are none.", Remedy("To name them", strata=...)
            )
        if self.table.block:
            raise TailboundError(
                "A split is about units that were assigned one by one, and blocks were not. Leave out the block.",
                Remedy("If a column names what was assigned, such as the day", unit=...),
            )

    def _check_shared_units(self) -> None:
        if self.shared_units == "first" and self.time is None:
            raise TailboundError(
                "A unit's first arm is known only from a column of times, since the order of a file says nothing.",
                Remedy("To name that column", time=...),
            )
        if self.time is not None and self.shared_units != "first":
            raise TailboundError(
                "The column of times is only for finding each unit's first arm.",
                Remedy("To count each unit there", shared_units="first"),
            )
        if self.shared_units == "raise":
            return
        if not self.table.unit:
            raise TailboundError("Only a unit can be in two groups, and none is named.", Remedy("To name it", unit=...))
        if not (self.contrast is Contrast.GROUPS or (self.strata and self.time and not self.pair_on)):
            raise TailboundError("Units in two groups matter only where separate groups are compared. Leave that out.")


def baseline_among(baseline: Any, groups: Sequence[Label], by: Sequence[str], *, of_split: bool = False) -> Label:
    where = ("The split of " if of_split else "") + " and ".join(map(repr, by))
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
