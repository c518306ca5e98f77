"""Ratio metrics, EN/ED over units: for one sample, and between two. Proof: docs/proofs/ratio.md."""

from dataclasses import dataclass
from typing import Any

from ....assumptions import Tail, require_tail
from ....core import checks
from ....core.checks import Side
from ....core.errors import FALSE_ALARM
from ...interval import Interval, rows_used
from ..pooled.clipping import RatioTails
from ..two_sample import SCALES, Comparison, Scale, Tails, pair_of_tails, verdict_of
from .sample import checked_sample, limits_of_ratios

_PARTS = ("the numerator", "the denominator", "the numerator less the ratio times the denominator")
_QUANTITY = "the ratio of means"


@dataclass(frozen=True, kw_only=True, repr=False)
class RatioInterval(Interval):
    """An interval for the mean of a numerator divided by the mean of a denominator.

    Attributes
    ----------
    estimate, low, high : float
        The ratio of the two sums, and the limits of the true ratio.
    n, omitted : int
        The units that were used, and those dropped for a missing value.

    Examples
    --------
    >>> import tailbound as tb
    >>> ratio_interval([0, 1, 3, 4], [2, 4, 5, 5], tb.Bounded(0, 5), tb.Bounded(1, 5)).estimate
    0.5
    """

    n: int
    omitted: int = 0

    def claim(self) -> str:
        """The limits, rounded outward."""
        return self._limits_clause(_QUANTITY, rows_used(self.n, self.omitted, self.row)) + "."

    def premise(self) -> str:
        """What is assumed besides the tails."""
        return (
            f"the {self.row}s are independent and share one pair of means, the denominator's is positive, "
            "and the sample size was fixed in advance"
        )

    def _subjects(self) -> list[str]:
        return list(_PARTS)


def ratio_interval(
    numerator: Any,
    denominator: Any,
    tail: Tail,
    denominator_tail: Tail,
    delta: float = 0.05,
    *,
    side: Side = "two-sided",
    residual_tail: Tail | None = None,
) -> RatioInterval:
    """An interval for mean(numerator) / mean(denominator), such as revenue per order with a row for each user.

    Parameters
    ----------
    numerator, denominator : array-like
        One value of each for every unit. No denominator may be negative.
    tail, denominator_tail : Tail
        The assumption on each column.
    delta : float
        The most probability that the interval misses.
    side : {"two-sided", "lower", "upper"}
        Which limits to give.
    residual_tail : Tail, optional
        A closer assumption on numerator − r·denominator, at the true ratio r, than follows from the other two.

    Returns
    -------
    RatioInterval

    Raises
    ------
    AssumptionViolated
        If the values contradict an assumption. The order of the rows is the caller's to check.
    TailboundError
        If the columns are empty or not equally long, or a denominator is negative, or all are 0.

    Examples
    --------
    >>> import numpy as np
    >>> import tailbound as tb
    >>> rng = np.random.default_rng(0)
    >>> views = rng.integers(1, 11, size=2000)
    >>> result = ratio_interval(rng.binomial(views, 0.3), views, tb.Bounded(0, 10), tb.Bounded(1, 10))
    >>> 0.28 < result.low < 0.3 < result.high < 0.32
    True
    """
    log_alpha = checks.log_level(delta, side)
    residual_tail = residual_tail and require_tail(residual_tail, "residual_tail")
    tails = RatioTails(require_tail(tail), require_tail(denominator_tail, "denominator_tail"), residual_tail)
    sample = checked_sample((numerator, denominator), tails, "", FALSE_ALARM)
    up, down = sample.ratio, sample.ratio.negated()
    return RatioInterval(
        estimate=up.rows.origin,
        low=up.tails.floor if side == "upper" else up.lower_limit(log_alpha),
        high=0.0 - (down.tails.floor if side == "lower" else down.lower_limit(log_alpha)),
        n=sample.n,
        side=side,
        delta=float(delta),
        tail=tuple(filter(None, tails)),
        method="best",
    )


def compare_ratios(
    a: tuple[Any, Any],
    b: tuple[Any, Any],
    tail: Tails,
    denominator_tail: Tails,
    delta: float = 0.05,
    *,
    side: Side = "two-sided",
    scale: Scale = "absolute",
    residual_tail: Tails | None = None,
) -> Comparison:
    """An interval for b's ratio of means minus a's, with a verdict and the relative change, which all hold at once.

    Parameters
    ----------
    a, b : pair of array-like
        The numerators and the denominators of each group. The groups' mean denominators may differ.
    tail, denominator_tail, residual_tail : Tail or pair of Tail
        As for `ratio_interval`: one for both groups, or one for a and one for b.
    delta, side
        As for `ratio_interval`.
    scale : {"absolute", "relative"}
        Whether the difference or the relative change is made narrowest.

    Returns
    -------
    Comparison

    Raises
    ------
    AssumptionViolated, TailboundError
        As for `ratio_interval`.

    Examples
    --------
    >>> import numpy as np
    >>> import tailbound as tb
    >>> rng = np.random.default_rng(0)
    >>> old, new = rng.integers(1, 11, size=(2, 2000))
    >>> a, b = (rng.binomial(old, 0.3), old), (rng.binomial(new, 0.35), new)
    >>> compare_ratios(a, b, tb.Bounded(0, 10), tb.Bounded(1, 10)).verdict
    'higher'
    """
    checks.log_level(delta, side)
    checks.one_of("scale", scale, SCALES)
    residual_tails = (None, None) if residual_tail is None else pair_of_tails(residual_tail, "residual_tail")
    a_tails, b_tails = map(
        RatioTails, pair_of_tails(tail), pair_of_tails(denominator_tail, "denominator_tail"), residual_tails
    )
    of_a = checked_sample(a, a_tails, " of a", FALSE_ALARM / 2)
    of_b = checked_sample(b, b_tails, " of b", FALSE_ALARM / 2)
    limits = limits_of_ratios(of_a, of_b, delta, side, scale)
    estimate_a, estimate_b = of_a.ratio.rows.origin, of_b.ratio.rows.origin
    owners = {"": a_tails} if a_tails == b_tails else {" of {a}": a_tails, " of {b}": b_tails}
    described = {
        part + owner: each for owner, tails in owners.items() for part, each in zip(_PARTS, tails, strict=True) if each
    }
    return Comparison(
        estimate=estimate_b - estimate_a,
        low=limits.low,
        high=limits.high,
        relative=limits.relative,
        verdict=verdict_of(*limits),
        estimate_a=estimate_a,
        estimate_b=estimate_b,
        n_a=of_a.n,
        n_b=of_b.n,
        paired=False,
        quantity=_QUANTITY,
        scale=scale,
        side=side,
        delta=float(delta),
        tail=tuple(described.values()),
        method="best",
        _described=tuple(described),
        _premise=(
            "all {row}s are independent, those of each group share one pair of means, the denominator's is positive, "
            "and the sample sizes were fixed in advance"
        ),
    )
