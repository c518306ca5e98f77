"""The checked units of a ratio, and the pooled test of two such samples. Proof: docs/proofs/ratio.md."""

import math
from typing import Any, NamedTuple

import numpy as np

from ....core.arrays import Floats, as_column, locate
from ....core.checks import LARGEST, Side
from ....core.errors import AssumptionViolated, TailboundError
from ....core.text import exact
from ....numerics.roots import SLACK
from ...fitting.contradiction import checked_summary
from ...summaries.bins import Bins
from ...summaries.summary import Summary
from ..paired.columns import matched_columns
from ..pooled.clipping import RatioTails, ratio_clips
from ..pooled.gaffke import PooledTest
from ..pooled.limits import divided, lower_limits, share_for_box
from ..pooled.means import limits_of_means
from ..pooled.region import Least, Range, least_above, negated
from ..pooled.residuals import Residuals
from ..pooled.terms import SampleTerms
from ..two_sample import Limits, Scale
from .rows import RatioRows

# Width only: the box of two ratios has more edges than that of two means, and they matter more.
_BOX_SHARE_FACTOR, _MOST_BOX_SHARE = 3.0, 0.3
# With fewer units of unbounded data, each group's own limits at a quarter of delta are narrower than the pooled test.
_FEWEST_UNBOUNDED = 40


class RatioSample(NamedTuple):
    """One group's units, after every check."""

    ratio: RatioRows
    numerators: Bins
    denominators: Summary

    @property
    def n(self) -> int:
        return self.denominators.n

    def negated(self) -> "RatioSample":
        return self._replace(ratio=self.ratio.negated(), numerators=self.numerators.negated())


def checked_sample(columns: Any, tails: RatioTails, owner: str, false_alarm: float) -> RatioSample:
    """`owner` follows the columns' names in an error, as in "the numerator of a"."""
    names = f"the numerator{owner}", f"the denominator{owner}"
    if not isinstance(columns, tuple | list) or len(columns) != 2:
        raise TailboundError(f"Pass {names[0]} and {names[1]} as a pair of columns.")
    n, d, _ = matched_columns((columns[0], columns[1]), names, (tails.numerator, tails.denominator), None)
    numerators = checked_summary(Summary.of_checked(n), tails.numerator, names[0], false_alarm=false_alarm)
    denominators = checked_summary(Summary.of_checked(d), tails.denominator, names[1], false_alarm=false_alarm)
    if denominators.min < 0:
        given = as_column(columns[1], names[1])
        row = int((given < 0).argmax())
        raise TailboundError(f"{locate(names[1], row)} is {exact(given[row])}, but a denominator cannot be negative.")
    if not abs(numerators.mean) < denominators.mean * LARGEST:
        raise TailboundError(f"There is no ratio, because {names[1]} is 0, or next to it, in every row.")
    estimate = numerators.mean / denominators.mean
    residuals, name = n - estimate * d, f"the numerator less the ratio times the denominator{owner}"
    ratio = RatioRows(Residuals.of_columns(residuals, d, estimate), tails)
    if tails.residual is not None:
        try:
            checked_summary(residuals, tails.residual, name, false_alarm=false_alarm)
        except AssumptionViolated:
            # The assumption is about the true ratio, so the error of the estimate must not count against it.
            checked_summary(_least_residuals(n, d, ratio.box(math.log(false_alarm / 2))), tails.residual, name)
    return RatioSample(ratio, numerators.bins, denominators)


def _least_residuals(n: Floats, d: Floats, box: Range) -> Floats:
    """For each row, the value of N − r·D that is nearest 0 for any r in the box."""
    with np.errstate(invalid="ignore"):
        greatest, least = (n - np.where(d > 0, r * d, 0) for r in box)
    return np.clip(0, least, greatest)


def limits_of_ratios(a: RatioSample, b: RatioSample, delta: float, side: Side, scale: Scale) -> Limits:
    lower, upper = _by_box_alone(a, b, delta) if _is_small(a) or _is_small(b) else _pooled(a, b, delta, side, scale)
    if side == "upper":
        lower = Least(b.ratio.tails.floor + a.ratio.tails.negated().floor)
    if side == "lower":
        upper = Least(b.ratio.tails.negated().floor + a.ratio.tails.floor)
    estimate_a = a.ratio.rows.origin
    return Limits.around(estimate_a, b.ratio.rows.origin - estimate_a, lower, upper)


def _is_small(sample: RatioSample) -> bool:
    tails = sample.ratio.tails
    return sample.n < _FEWEST_UNBOUNDED and math.isinf(tails.numerator.noise_radius + tails.denominator.noise_radius)


def _by_box_alone(a: RatioSample, b: RatioSample, delta: float) -> tuple[Least, Least]:
    a_box, b_box = (sample.ratio.box(math.log(delta) - math.log(4)) for sample in (a, b))
    return least_above(a_box, b_box, -math.inf), least_above(negated(a_box), negated(b_box), -math.inf)


def _pooled(a: RatioSample, b: RatioSample, delta: float, side: Side, scale: Scale) -> tuple[Least, Least]:
    share = min(_BOX_SHARE_FACTOR * share_for_box(a.n, b.n), _MOST_BOX_SHARE)
    log_edge, log_alpha = divided(delta, side, share, edges=8)
    # Four of the eight parts go to the edges of the two ratios, and four to the weights.
    shares = _shares_of_a(a, b, 4 * math.exp(log_edge))
    a_box, b_box = a.ratio.box(log_edge), b.ratio.box(log_edge)
    lower = upper = Least()
    if side != "upper":
        lower = _lower_limits((b, a.negated()), (b_box, negated(a_box)), shares, log_alpha, scale)
    if side != "lower":
        upper = _lower_limits((b.negated(), a), (negated(b_box), a_box), shares, log_alpha, scale)
    return lower, upper


def _lower_limits(
    samples: tuple[RatioSample, RatioSample], boxes: tuple[Range, Range], shares: Range, log_alpha: float, scale: Scale
) -> Least:
    first, second = samples
    clips = ratio_clips((first.ratio.tails, second.ratio.tails), (first.n, second.n), log_alpha)
    terms = SampleTerms(first.ratio.rows, clips[0], *boxes[0]), SampleTerms(second.ratio.rows, clips[1], *boxes[1])
    return lower_limits(PooledTest(*terms, log_alpha, shares), scale, (first.numerators, second.numerators))


def _shares_of_a(a: RatioSample, b: RatioSample, delta: float) -> Range:
    """Limits for a's share of the weight, which is b's share of the two mean denominators."""
    if delta == 0:
        return 0.0, 1.0
    tails = a.ratio.tails.denominator, b.ratio.tails.denominator
    change = limits_of_means(a.denominators, b.denominators, tails, delta, "two-sided", "relative").relative
    low, high = (1 - 1 / (2 + max(end, -1.0)) for end in (change.low, change.high))
    return max(low - SLACK, 0.0), min(high + SLACK, 1.0)
