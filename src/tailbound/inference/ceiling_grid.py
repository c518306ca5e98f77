"""The fixed grid of round ceilings, and what each says of the values. Proof: docs/proofs/ceilings.md."""

import math
from dataclasses import dataclass

from ..assumptions import Bounded
from ..reports import ceilings as wording

_DIGITS = (1, 2, 5)
# The grid runs from 1e-130 to 5e139, which is about the range of scales that an assumption may have.
_FIRST_PLACE, _LAST_PLACE = -130 * len(_DIGITS), 140 * len(_DIGITS) - 1
# Validity needs a least grid value that does not depend on the data. With a negative floor, it is this share of it.
_SHARE_OF_FLOOR = 1e-3


class OneCeiling(Bounded):
    """The range under one ceiling of the grid. Its type tells it from a range that the user stated."""


@dataclass(frozen=True)
class CeilingGrid:
    """The ceilings 1, 2, 5, 10, … that the data allow, for values with the known ends `low` and `high`.

    A ceiling bounds the values from above if there is a floor, from below if only `high` is known, and otherwise in
    size.
    """

    low: float
    high: float
    least_seen: float
    greatest_seen: float

    @property
    def known(self) -> Bounded:
        """The range with no ceiling but one that is known."""
        return Bounded(self.low, self.high)

    @property
    def bounds(self) -> str:
        """What a ceiling H says: "above" is X ≤ H, "below" is X ≥ −H, and "size" is both."""
        return "above" if math.isfinite(self.low) else "below" if math.isfinite(self.high) else "size"

    @property
    def largest(self) -> float:
        above, below = self.greatest_seen, 0.0 - self.least_seen
        return {"above": above, "below": below, "size": max(above, below)}[self.bounds]

    def ceiling(self, step: int) -> float | None:
        """The ceiling that is so many steps above the least that the data allow, or None past the last one."""
        place = self._first_place() + step
        known = self.high if self.bounds == "above" else math.inf
        if step and (place > _LAST_PLACE or _at(place - 1) >= known):
            return None
        return min(_at(place), known)

    def is_certain(self, ceiling: float) -> bool:
        """Whether this ceiling is the upper end that is known."""
        return self.bounds == "above" and ceiling >= self.high

    def _first_place(self) -> int:
        floor = {"above": self.low, "below": -self.high, "size": 0.0}[self.bounds]
        if floor == 0 and self.largest == 0:
            # Every value is 0, so the intervals are nested and any ceiling may come first.
            return 0
        least = max(self.largest, math.nextafter(floor, math.inf), -floor * _SHARE_OF_FLOOR, _at(_FIRST_PLACE))
        place = len(_DIGITS) * (math.floor(math.log10(least)) - 1)
        while _at(place) < least:
            place += 1
        return place

    def range_under(self, ceiling: float) -> Bounded:
        low = self.low if self.bounds == "above" else -ceiling
        return OneCeiling(low, self.high if self.bounds == "below" else ceiling)

    def condition(self, ceiling: float | None, name: str) -> str:
        """Such as "no value of 'usd' can exceed 5,000". With no ceiling, it stops short, to head a column."""
        return wording.condition(self.bounds, ceiling, name)

    def seen(self) -> str:
        """Such as "the largest seen is 412"."""
        return wording.seen(self.bounds, self.largest, self.least_seen)


def _at(place: int) -> float:
    power, digit = divmod(place, len(_DIGITS))
    return float(f"{_DIGITS[digit]}e{power}")
