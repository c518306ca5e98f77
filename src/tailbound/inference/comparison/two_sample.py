"""Limits for the difference and the relative change of two means, from the evidence of each sample."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from ...assumptions import Tail, require_tail
from ...core.arrays import Floats
from ...core.checks import Side
from ...core.result import jsonable
from ...core.text import round_outward
from ..interval import Interval, rows_used
from .frontier import Frontier, ScoreCurve

Tails = Tail | tuple[Tail, Tail]
Verdict = Literal["higher", "lower", "undecided"]
Scale = Literal["absolute", "relative"]
SCALES: tuple[Scale, ...] = ("absolute", "relative")

INDEPENDENT_SAMPLES = (
    "all rows are independent, those of each group share one mean, and their numbers were not chosen by looking at them"
)


@dataclass(frozen=True)
class RelativeChange:
    """The difference as a fraction of the baseline's size: (b − a) / |a|.

    Attributes
    ----------
    estimate : float
        The change between the two samples; NaN if a's value is 0.
    low, high : float
        Limits that hold together with those of the difference. One that the data cannot give is infinite.

    Examples
    --------
    >>> import tailbound as tb
    >>> tb.compare([0, 1] * 200, [1, 1, 1, 0] * 100, tb.Bounded(0, 1)).relative.estimate
    0.5
    """

    estimate: float
    low: float = -math.inf
    high: float = math.inf

    def to_dict(self) -> dict[str, float | None]:
        """Strict JSON, with null for an infinite end."""
        return jsonable(vars(self))


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(Interval):
    """An interval for b's value minus a's, and for the relative change. The two hold at once.

    Attributes
    ----------
    estimate, low, high : float
        The difference between the samples, and the limits of the true one.
    relative : RelativeChange
        The same as a fraction of a's value.
    verdict : {"higher", "lower", "undecided"}
        What is shown of b, beside a.
    estimate_a, estimate_b : float
        Each sample's own value.
    n_a, n_b, omitted : int
        The rows of each sample, and the missing ones that were dropped.
    paired : bool
        Whether row i of a and row i of b belong together.
    scale : {"absolute", "relative"}
        Which of the two intervals was made narrowest.
    labels : tuple of str
        The names of a and b.
    quantity : str or None
        What each group has, such as "the mean of 'ms'". None stands for "the mean".

    Examples
    --------
    >>> import tailbound as tb
    >>> result = tb.compare([0, 1] * 200, [1, 1, 1, 0] * 100, tb.Bounded(0, 1))
    >>> result.estimate_a, result.estimate_b, result.verdict
    (0.5, 0.75, 'higher')
    """

    relative: RelativeChange
    verdict: Verdict
    n_a: int
    n_b: int
    paired: bool
    omitted: int = 0
    estimate_a: float = math.nan
    estimate_b: float = math.nan
    scale: Scale = "absolute"
    labels: tuple[str, str] = ("a", "b")
    _premise: str
    #: What each of several assumptions describes, with {a} and {b} for the labels.
    _described: tuple[str, ...] = ("{a}", "{b}", "{b} - {a}")

    def claim(self) -> str:
        """The difference, the verdict and the relative change, rounded outward."""
        a, b = self.labels
        subject = f"{self.quantity or 'the mean'} for {b} minus that for {a}"
        difference = Interval._limits_clause(replace(self, quantity=None), subject, self._source())
        verdict = "which is higher is undecided" if self.verdict == "undecided" else f"{b} is {self.verdict}"
        return " ".join(filter(None, [f"{difference}: {verdict}.", self._relative_claim(), self._values()]))

    def _source(self) -> str:
        if self.paired:
            return rows_used(self.n_a, self.omitted, "pair" if self.row == "row" else f"paired {self.row}")
        return f"{self.n_a:,} and {rows_used(self.n_b, self.omitted, self.row)}"

    def _relative_claim(self) -> str:
        relative = self.relative
        low, _, high = round_outward(100 * relative.low, 100 * relative.estimate, 100 * relative.high)
        has_low = self.side != "upper" and math.isfinite(relative.low)
        has_high = self.side != "lower" and math.isfinite(relative.high)
        if has_low and has_high:
            return f"The relative change is between {low}% and {high}%."
        if has_low or has_high:
            return f"The relative change is {f'at least {low}' if has_low else f'at most {high}'}%."
        return ""

    def _values(self) -> str:
        """Each group's own value, to the precision of the difference."""
        if not math.isfinite(self.estimate_a + self.estimate_b):
            return ""
        gaps = (self.width, self.estimate - self.low, self.high - self.estimate)
        half = next((gap / 2 for gap in gaps if 0 < gap < math.inf), 0.0)
        a, b = (round_outward(value - half, value, value + half)[1] for value in (self.estimate_a, self.estimate_b))
        return f"Observed: {a} for {self.labels[0]}, {b} for {self.labels[1]}."

    def premise(self) -> str:
        """What is assumed besides the tails."""
        return self._premise

    def _subjects(self) -> list[str]:
        return [subject.format(a=self.labels[0], b=self.labels[1]) for subject in self._described]


def pair_of_tails(tail: object) -> tuple[Tail, Tail]:
    if isinstance(tail, tuple | list) and len(tail) == 2:
        return require_tail(tail[0], "tail[0]"), require_tail(tail[1], "tail[1]")
    return require_tail(tail), require_tail(tail)


def verdict_of(low: float, high: float) -> Verdict:
    return "higher" if low > 0 else "lower" if high < 0 else "undecided"


def relative_estimate(difference: float, baseline: float) -> float:
    return difference / abs(baseline) if baseline else math.nan


class SampleEvidence(NamedTuple):
    """The evidence that a sample's mean is not low, and the same for the negated sample."""

    above: ScoreCurve
    below: ScoreCurve


def independent_limits(
    a: SampleEvidence, b: SampleEvidence, threshold: float, side: Side
) -> tuple[float, float, RelativeChange]:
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


Sample = SampleEvidence
