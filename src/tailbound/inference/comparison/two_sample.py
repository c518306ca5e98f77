"""Limits for the difference and the relative change of two means, from the evidence of each sample."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ...assumptions import Tail, require_tail
from ...core.arrays import Floats
from ...core.checks import Side
from ...core.result import jsonable
from ...core.text import counted, round_outward
from ..interval import Interval
from .frontier import Frontier, Staircase

Tails = Tail | tuple[Tail, Tail]
Verdict = Literal["higher", "lower", "undecided"]


@dataclass(frozen=True)
class RelativeChange:
    """(mean(b) − mean(a)) / |mean(a)|, as a fraction. It has no finite limits if a's interval holds 0."""

    estimate: float
    low: float = -math.inf
    high: float = math.inf

    def to_dict(self) -> dict[str, float | None]:
        return jsonable(vars(self))


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(Interval):
    """An interval for mean(b) − mean(a). The verdict says whether b's mean is "higher", "lower" or "undecided"."""

    relative: RelativeChange
    verdict: Verdict
    n_a: int
    n_b: int
    paired: bool
    omitted: int = 0
    _premise: str

    def claim(self) -> str:
        source = counted(self.n_a, "pair") if self.paired else f"{self.n_a:,} and {counted(self.n_b, 'row')}"
        claim = self._limits_clause(
            "mean(b) - mean(a)", source + (f"; {self.omitted:,} missing dropped" if self.omitted else "")
        )
        verdict = "which is higher is undecided" if self.verdict == "undecided" else f"b is {self.verdict}"
        relative = self.relative
        if not math.isfinite(relative.high - relative.low):
            return f"{claim}: {verdict}."
        low, _, high = round_outward(100 * relative.low, 100 * relative.estimate, 100 * relative.high)
        return f"{claim}: {verdict}. The relative change is between {low}% and {high}%."

    def premise(self) -> str:
        return self._premise

    def _subjects(self) -> list[str]:
        return ["a", "b", "b - a"]


def pair_of_tails(tail: object) -> tuple[Tail, Tail]:
    if isinstance(tail, tuple | list) and len(tail) == 2:
        return require_tail(tail[0], "tail[0]"), require_tail(tail[1], "tail[1]")
    return require_tail(tail), require_tail(tail)


def verdict_of(low: float, high: float) -> Verdict:
    return "higher" if low > 0 else "lower" if high < 0 else "undecided"


def relative_estimate(difference: float, baseline: float) -> float:
    return difference / abs(baseline) if baseline else math.nan


class Sample(NamedTuple):
    """The evidence that a sample's mean is not low, and the same for the negated sample."""

    above: Staircase
    below: Staircase


def independent_limits(a: Sample, b: Sample, threshold: float, side: Side) -> tuple[float, float, RelativeChange]:
    """The limits of the difference, and the relative change, all from one region of pairs of means."""
    estimate = b.above.estimate - a.above.estimate
    a_low, a_high = a.above.limit, -a.below.limit
    has_rows = not math.isnan(estimate)
    signed = a_low > 0 or a_high < 0
    change = relative_estimate(estimate, a.above.estimate)

    def limits(frontier: Frontier, sign: int) -> tuple[float, float]:
        """With sign −1, everything is negated, and the result bounds the negated difference and change."""
        far_end = min(sign * a_low, sign * a_high)

        @np.errstate(all="ignore")
        def relative(b_means: Floats, negated_a: Floats) -> Floats:
            # The change is monotone in a's mean, so its least value is at one end of a's range.
            ends = [b_means / np.abs(end) - np.sign(end) for end in (np.maximum(-negated_a, far_end), far_end)]
            return np.nan_to_num(np.minimum(*ends), nan=-np.inf, posinf=np.inf, neginf=-np.inf)

        least = frontier.least(lambda u, v: np.nextafter(u + v, -np.inf), sign * estimate)
        least_change = frontier.least(relative, sign * change) if signed else -math.inf
        return min(least, sign * estimate), min(least_change - 1e-15 * (2 + abs(least_change)), sign * change)

    low, relative_low = b.above.limit - a_high, -math.inf
    negated_high, negated_relative_high = b.below.limit + a_low, -math.inf
    if side != "upper" and has_rows:
        low, relative_low = limits(Frontier(b.above, a.below, threshold), 1)
    if side != "lower" and has_rows:
        negated_high, negated_relative_high = limits(Frontier(b.below, a.above, threshold), -1)
    return low, 0.0 - negated_high, RelativeChange(change, relative_low, 0.0 - negated_relative_high)
