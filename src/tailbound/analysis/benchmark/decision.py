"""When the gates of some benchmarks pass together, fail, or wait. Proof: docs/proofs/bench.md."""

import math
from collections.abc import Collection
from typing import Literal

from ...core.errors import Remedy, TailboundError
from ...inference.comparison.two_sample import RelativeChange
from ..gates import Gate, Limit, Verdict
from .means import MeanChange
from .medians import MedianChange
from .totals import Sighting, Totals

Decision = Literal["passed", "failed", "slow runs", "open"]


def relative_gate(below: Limit, above: Limit) -> Gate:
    """Every limit here is on a relative change, so "5%" and 0.05 are the same. Typed as text, 0.05 may mean seconds."""
    requirements = Gate.of(below, above).requirements
    for each in requirements:
        is_text = isinstance(below if each.direction == "below" else above, str)
        if not each.relative and (abs(each.limit) >= 1 or (is_text and each.limit != 0)):
            raise TailboundError(
                f"The limit {each.text} would mean a change of {100 * each.limit:g}%.",
                Remedy("Write it with a percent sign"),
            )
    if len(requirements) == 2 and requirements[0].limit >= requirements[1].limit:
        raise TailboundError(f"No change is {Gate(requirements).wanted}.", Remedy("Swap the two limits"))
    return Gate(tuple(each._replace(relative=True) for each in requirements))


class Track:
    """One benchmark's pairs so far, and its gate, whose limits are relative."""

    def __init__(self, estimates: MedianChange | MeanChange, gate: Gate, *, of_rates: bool = False) -> None:
        self.estimates, self.gate, self.totals = estimates, gate, Totals(of_rates=of_rates)
        self._on_change = Gate(tuple(each._replace(relative=False) for each in gate.requirements))

    def add(self, old: Sighting, new: Sighting) -> None:
        self.estimates.add(old.value, new.value)
        self.totals.add(old, new)

    @property
    def has_failed(self) -> bool:
        return self._on_change.verdict(self.estimates.change()) is Verdict.FAILED

    @property
    def is_shown(self) -> bool:
        """Whether its tests have rejected every limit, and its estimate is still within them."""
        tested = self.estimates.tested()
        return self._on_change.verdict(tested) is Verdict.PASSED and self._allows(tested.estimate)

    @property
    def is_held_up(self) -> bool:
        """Whether the total time alone keeps it from passing."""
        return self.gate.is_set and self.is_shown and not self._allows(self.totals.change)

    def _allows(self, change: float) -> bool:
        return self._on_change.verdict(RelativeChange(change, change, change)) is Verdict.PASSED

    def change(self, decision: Decision) -> RelativeChange:
        """After a pass, the interval is cut at the limits, which is right whenever the pass is."""
        change = self.estimates.change()
        low, high = change.low, change.high
        for each in self.gate.requirements if decision == "passed" else ():
            if each.direction == "below":
                high = min(high, math.nextafter(each.limit, -math.inf))
            else:
                low = max(low, math.nextafter(each.limit, math.inf))
        return RelativeChange(change.estimate, low, high)


def decide(tracks: Collection[Track], *, may_pass: bool) -> Decision:
    if not any(track.gate.is_set for track in tracks):
        return "open"
    if any(track.has_failed for track in tracks):
        return "failed"
    if not all(track.is_shown for track in tracks):
        return "open"
    if held_up := [track for track in tracks if track.is_held_up]:
        return "slow runs" if any(track.totals.is_lopsided() for track in held_up) else "open"
    return "passed" if may_pass else "open"
