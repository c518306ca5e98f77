"""The checked units of a ratio, and the pooled test of two such samples. Proof: docs/proofs/ratio.md."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Floats, NanPolicy, as_column, locate
from ...core.checks import LARGEST, Side
from ...core.errors import AssumptionViolated, TailboundError
from ...core.text import exact
from ...numerics.roots import SLACK
from ..diagnostics.contradiction import checked_summary
from ..summaries.summary import Summary
from .arm import Arm
from .clipping import RatioTails, priced_rows, ratio_clip
from .columns import check_order_of_rows, matched_columns
from .limits import divided, lower_limits, share_for_box
from .means import mean_box
from .pooled import PooledTest
from .ratio_rows import RatioRows
from .region import Least, Range, negated
from .residuals import Residuals
from .two_sample import Limits, Scale

# Width only: the box of two ratios has more edges than that of two means, and they matter more.
_BOX_SHARE_FACTOR, _MOST_BOX_SHARE = 3.0, 0.3


class RatioSample(NamedTuple):
    ratio: RatioRows
    numerators: Summary
    denominators: Summary
    omitted: int


def checked_sample(
    columns: Any, tails: RatioTails, owner: str, nan_policy: NanPolicy, independent: bool, false_alarm: float
) -> RatioSample:
    """`owner` follows the columns' names in an error, as in "the numerator of a"."""
    names = f"the numerator{owner}", f"the denominator{owner}"
    if not isinstance(columns, tuple | list) or len(columns) != 2:
        raise TailboundError(f"Pass {names[0]} and {names[1]} as a pair of columns.")
    n, d, omitted = matched_columns(columns, names, (tails.numerator, tails.denominator), nan_policy)
    numerators = checked_summary(Summary.of_checked(n, omitted), tails.numerator, names[0], false_alarm=false_alarm)
    denominators = checked_summary(Summary.of_checked(d), tails.denominator, names[1], false_alarm=false_alarm)
    if denominators.min < 0:
        given = as_column(columns[1], names[1])
        row = int((given < 0).argmax())
        raise TailboundError(f"{locate(names[1], row)} is {exact(given[row])}, but a denominator cannot be negative.")
    if not abs(numerators.mean) < denominators.mean * LARGEST:
        raise TailboundError(f"There is no ratio, because {names[1]} is 0, or next to it, in every row.")
    estimate = numerators.mean / denominators.mean
    residuals, name = n - estimate * d, f"the numerator less the ratio times the denominator{owner}"
    if not independent:
        check_order_of_rows(residuals, (n, d), name, false_alarm)
    ratio = RatioRows(Residuals.of_columns(residuals, d, estimate), tails)
    if tails.residual is not None:
        try:
            checked_summary(residuals, tails.residual, name, false_alarm=false_alarm)
        except AssumptionViolated:
            # The assumption is about the true ratio, so the error of the estimate must not count against it.
            checked_summary(_least_residuals(n, d, ratio.box(math.log(false_alarm / 2))), tails.residual, name)
    return RatioSample(ratio, numerators, denominators, omitted)


def _least_residuals(n: Floats, d: Floats, box: Range) -> Floats:
    """For each row, the value of N − r·D that is nearest 0 for any r in the box."""
    with np.errstate(invalid="ignore"):
        greatest, least = (n - np.where(d > 0, r * d, 0) for r in box)
    return np.clip(0, least, greatest)


def limits_of_ratios(a: RatioSample, b: RatioSample, delta: float, side: Side, scale: Scale) -> Limits:
    n_a, n_b = a.numerators.n, b.numerators.n
    share = min(_BOX_SHARE_FACTOR * share_for_box(n_a, n_b), _MOST_BOX_SHARE)
    log_edge, log_alpha = divided(delta, side, share, edges=8)
    shares = _shares_of_a(_mean_denominator(a, log_edge), _mean_denominator(b, log_edge))
    a_box, b_box = a.ratio.box(log_edge), b.ratio.box(log_edge)

    def least(of_b: RatioRows, b_box: Range, of_negated_a: RatioRows, a_box: Range, bins: tuple[Any, Any]) -> Least:
        first = Arm(of_b.rows, ratio_clip(of_b.tails, priced_rows(n_b, n_a), log_alpha), *b_box)
        second = Arm(of_negated_a.rows, ratio_clip(of_negated_a.tails, priced_rows(n_a, n_b), log_alpha), *a_box)
        return lower_limits(PooledTest(first, second, log_alpha, shares), scale, bins)

    a_down, b_down, a_bins, b_bins = a.ratio.negated(), b.ratio.negated(), a.numerators.bins, b.numerators.bins
    lower, upper = Least(b.ratio.tails.floor + a_down.tails.floor), Least(b_down.tails.floor + a.ratio.tails.floor)
    if side != "upper":
        lower = least(b.ratio, b_box, a_down, negated(a_box), (b_bins, a_bins.negated()))
    if side != "lower":
        upper = least(b_down, negated(b_box), a.ratio, a_box, (b_bins.negated(), a_bins))
    estimate_a = a.ratio.rows.origin
    return Limits.around(estimate_a, b.ratio.rows.origin - estimate_a, lower, upper)


def _mean_denominator(sample: RatioSample, log_edge: float) -> Range:
    bins = sample.denominators.bins
    ends = (*mean_box(bins, bins.negated(), sample.ratio.tails.denominator, log_edge), sample.denominators.mean)
    return max(min(ends), 0.0), max(ends)


def _shares_of_a(a: Range, b: Range) -> Range:
    """The range of a's share of the weight, which is b's share of the two mean denominators."""
    return b[0] / (b[0] + a[1]) * (1 - SLACK), min((1 + SLACK) / (1 + a[0] / b[1]), 1.0)
