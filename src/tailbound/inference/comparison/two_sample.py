"""Limits for the difference and the relative change of two means, from the evidence of each sample."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from ...assumptions import Tail, require_tail
from ...core.arrays import Floats
from ...core.checks import Side
from ...core.result import jsonable
from ...core.text import confidence, round_outward
from ..interval import Interval, rows_used
from .pooled.frontier import Frontier, ScoreCurve
from .pooled.region import Least, Range, least_above, negated

Tails = Tail | tuple[Tail, Tail]
Verdict = Literal["higher", "lower", "undecided"]
Scale = Literal["absolute", "relative"]
SCALES: tuple[Scale, ...] = ("absolute", "relative")

# Validity: room for the rounding of b/|a| − 1.
_ROUNDING = 1e-15

INDEPENDENT_SAMPLES = (
    "all {row}s are independent, those of each group share one mean, and the sample sizes were fixed in advance"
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
    #: With {row} and {pair} for what is counted.
    _premise: str
    #: What each of several assumptions describes, with {a} and {b} for the labels.
    _described: tuple[str, ...] = ("{a}", "{b}", "{b} - {a}")

    def claim(self) -> str:
        """The limits on the chosen scale and the verdict; then those on the other scale, and each group's value."""
        (a, b), quantity, relative = self.labels, self.quantity or "the mean", self.relative
        if self.ceilings and self.guaranteed:
            return self._observed_change()
        # A change of −100% in what cannot be negative is no finding by itself.
        percent_low = -math.inf if (relative.low, relative.high) == (-1, math.inf) else 100 * relative.low
        change, percent = self._worded(percent_low, 100 * relative.estimate, 100 * relative.high, "%")
        difference, estimate = self._worded(self.low, self.estimate, self.high, "")
        if self.scale == "relative" and change:
            first, estimate = f"the relative change in {quantity} from {a} to {b} {change}", percent
            second = difference and f"The difference {difference}."
        else:
            first = f"{quantity} for {b} minus that for {a} {difference or 'has no finite limit'}"
            second = change and f"The relative change {change}."
        basis = f"estimate {estimate}, from {self._source()}" if estimate else f"from {self._source()}"
        undecided = {"lower": f"{b} is not shown to be higher", "upper": f"{b} is not shown to be lower"}
        verdict = f"{b} is {self.verdict}"
        if self.verdict == "undecided":
            verdict = undecided.get(self.side, "which is higher is undecided")
        opening = f"With {confidence(self.delta)} confidence, {first} ({basis}): {verdict}."
        return " ".join(filter(None, [opening, second, self._values()]))

    def _observed_change(self) -> str:
        """Where an end is unknown there are no limits, so this states the estimate alone."""
        (a, b), change = self.labels, self.relative.estimate
        size = f"{100 * abs(change):.3g}%" if math.isfinite(change) else f"{abs(self.estimate):.4g}"
        where = f"{size} {'above' if self.estimate > 0 else 'below'}" if self.estimate else "the same as"
        return f"In the data, {self.quantity or 'the mean'} for {b} is {where} that for {a} (from {self._source()})."

    def spanning(self, other: Self) -> Self:
        """This result, widened to hold the limits of another, and with a verdict only if both have it."""
        mine, theirs = self.relative, other.relative
        relative = RelativeChange(mine.estimate, min(mine.low, theirs.low), max(mine.high, theirs.high))
        verdict = self.verdict if self.verdict == other.verdict else "undecided"
        return replace(super().spanning(other), relative=relative, verdict=verdict)

    def without_limits(self) -> Self:
        """This result's estimates, with nothing claimed of them."""
        return replace(super().without_limits(), relative=RelativeChange(self.relative.estimate), verdict="undecided")

    def _finding(self, result: Any) -> str:
        return "" if result.verdict == "undecided" else f"{self.labels[1]} is {result.verdict}"

    def _opening_of_rows(self) -> str:
        return f"Not enough data to tell which is higher: with {confidence(self.delta)} confidence, the difference"

    def _groups(self) -> tuple[str, ...]:
        return self.labels

    @property
    def _pair(self) -> str:
        return "pair" if self.row == "row" else f"paired {self.row}"

    def _source(self) -> str:
        if self.paired:
            return rows_used(self.n_a, self.omitted, self._pair)
        return f"{self.n_a:,} and {rows_used(self.n_b, self.omitted, self.row)}"

    def _worded(self, low: float, estimate: float, high: float, unit: str) -> tuple[str, str]:
        """Where a value lies, and its estimate, rounded outward. Either is empty where there is nothing to say."""
        least, middle, greatest = (text + unit for text in round_outward(low, estimate, high))
        where = {
            (True, True): f"is between {least} and {greatest}",
            (True, False): f"is at least {least}",
            (False, True): f"is at most {greatest}",
            (False, False): "",
        }[self.side != "upper" and math.isfinite(low), self.side != "lower" and math.isfinite(high)]
        return where, middle if math.isfinite(estimate) else ""

    def _values(self, heading: str = "Observed") -> str:
        """Each group's own value, to the precision of the difference."""
        if not math.isfinite(self.estimate_a + self.estimate_b):
            return ""
        gaps = (self.width, self.estimate - self.low, self.high - self.estimate)
        half = next((gap / 2 for gap in gaps if 0 < gap < math.inf), 0.0)
        a, b = (round_outward(value - half, value, value + half)[1] for value in (self.estimate_a, self.estimate_b))
        return f"{heading}: {a} for {self.labels[0]}, {b} for {self.labels[1]}."

    def premise(self) -> str:
        """What is assumed besides the tails."""
        return self._premise.format(row=self.row, pair=self._pair)

    def _subjects(self) -> list[str]:
        return [subject.format(a=self.labels[0], b=self.labels[1]) for subject in self._described]


def pair_of_tails(tail: object, name: str = "tail", *, open_ends: bool = False) -> tuple[Tail, Tail]:
    if isinstance(tail, tuple | list) and len(tail) == 2:
        a, b = (require_tail(each, f"{name}[{place}]", open_ends=open_ends) for place, each in enumerate(tail))
        return a, b
    checked = require_tail(tail, name, open_ends=open_ends)
    return checked, checked


def verdict_of(low: float, high: float, relative: RelativeChange | None = None) -> Verdict:
    """The difference and the relative change have the same sign, so either may show it."""
    if relative is not None:
        low, high = max(low, relative.low), min(high, relative.high)
    return "higher" if low > 0 else "lower" if high < 0 else "undecided"


def relative_estimate(difference: float, baseline: float) -> float:
    return difference / abs(baseline) if baseline else math.nan


class Limits(NamedTuple):
    """The limits of the difference, and the relative change, all from one region."""

    low: float
    high: float
    relative: RelativeChange

    @classmethod
    def around(cls, a: float, difference: float, lower: Least, negated_upper: Least) -> Self:
        """From the lower limits for (a, b) and those for (−a, −b), widened to hold the estimates."""
        change = relative_estimate(difference, a)
        # An undefined change is NaN, which min and max pass over when it comes second.
        relative = RelativeChange(change, min(lower.change, change), max(0.0 - negated_upper.change, change))
        return cls(min(lower.difference, difference), max(0.0 - negated_upper.difference, difference), relative)


class SampleEvidence(NamedTuple):
    """The evidence that a sample's mean is not low, and the same for the negated sample."""

    above: ScoreCurve
    below: ScoreCurve


def independent_limits(a: SampleEvidence, b: SampleEvidence, threshold: float, side: Side) -> Limits:
    """The limits over the pairs of means whose two scores add up to at most `threshold`."""
    a_range, b_range = ((each.above.limit, -each.below.limit) for each in (a, b))
    lower, upper = Least(b_range[0] - a_range[1]), Least(a_range[0] - b_range[1])
    has_rows = not math.isnan(b.above.estimate - a.above.estimate)
    if side != "upper" and has_rows:
        lower = _least(Frontier(b.above, a.below, threshold), a_range, b_range)
    if side != "lower" and has_rows:
        upper = _least(Frontier(b.below, a.above, threshold), negated(a_range), negated(b_range))
    return Limits.around(a.above.estimate, b.above.estimate - a.above.estimate, lower, upper)


def _least(frontier: Frontier, a_range: Range, b_range: Range) -> Least:
    """The lower limits from a frontier of b and negated a."""
    b, a, far_end = frontier.first.estimate, -frontier.second.estimate, a_range[0]

    @np.errstate(all="ignore")
    def relative(b_means: Floats, negated_a: Floats) -> Floats:
        # The change is monotone in a's mean, so its least value is at one end of a's range.
        ends = [b_means / np.abs(end) - np.sign(end) for end in (np.maximum(-negated_a, far_end), far_end)]
        return np.nan_to_num(np.minimum(*ends), nan=-np.inf, posinf=np.inf, neginf=-np.inf)

    difference = frontier.least(lambda u, v: np.nextafter(u + v, -np.inf), b - a)
    change = least_above(a_range, b_range, difference).change
    if a != 0 and (a_range[0] >= 0 or a_range[1] <= 0):
        searched = frontier.least(relative, relative_estimate(b - a, a))
        change = max(change, searched - _ROUNDING * (2 + abs(searched)))
    return Least(difference, change)
