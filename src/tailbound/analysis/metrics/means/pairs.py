"""A mean compared in pairs, whether they come as two columns or as two groups with a key."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ....assumptions import Difference, Tail
from ....core.checks import Side
from ....core.errors import FALSE_ALARM, AssumptionViolated, Remedy, TailboundError
from ....guards.order.trace import RowsDependent
from ....guards.premises import Independent
from ....inference import weighted
from ....inference.comparison.paired.means import compare_paired, compare_paired_columns
from ....inference.interval import Interval
from ...design import Design
from ...samples.needs import DIFFERENCE, VALUE, old
from ...samples.sample import Groups, Sample, Values
from ..assumed import Fitted, tail_of
from ..base import Estimator
from .plain import checked_strata

if TYPE_CHECKING:
    from ..mean import Mean


def tails_of(metric: "Mean", sample: Sample) -> tuple[Tail, Tail | None]:
    """The assumption on both columns, and the one on their difference if it has its own."""
    tail, assumed = tail_of(metric.tail, [sample], old(VALUE), VALUE), metric.tail
    can_be_fitted = isinstance(assumed, Fitted) and DIFFERENCE in (sample.history or sample)
    if isinstance(assumed, Fitted) and can_be_fitted and not metric.difference_tail and metric.narrowest == "absolute":
        # Where the differences show too little of their tail, the columns' assumption serves for them.
        with suppress(TailboundError):
            return tail, tail_of(assumed.without_ends(), [sample], DIFFERENCE)
    return tail, metric.difference_tail


def estimator(metric: "Mean", groups: Groups, design: Design) -> Estimator:
    def estimate(sample: Sample, delta: float, side: Side) -> Interval:
        (tail, stated), shares = tails_of(metric, sample), groups.shares(sample)
        tails, is_relative = (tail, tail), metric.narrowest == "relative"
        strata = [sample.strata[label] for label in shares]
        baselines = [each[old(VALUE)] for each in strata]
        is_steady = has_steady_baseline(baselines, design, is_needed=is_relative and len(strata) > 1)
        options = {"difference_tail": stated, "side": side, "baseline_independent": is_steady}
        if len(strata) > 1:
            a, b = (checked_strata(sample, shares, tail, name) for name in (old(VALUE), VALUE))
            differences = checked_strata(sample, shares, stated or Difference(*tails), DIFFERENCE)
            arrays = [(each[old(VALUE)].array, each[VALUE].array) for each in strata] if is_relative else None
            summaries, weights = list(zip(a, b, differences, strict=True)), [*shares.values()]
            return weighted.strata.compare_paired_strata(summaries, weights, tails, delta, columns=arrays, **options)  # type: ignore[arg-type]
        before, after, change = (strata[0][name] for name in (old(VALUE), VALUE, DIFFERENCE))
        if is_relative:
            return compare_paired_columns(before.array, after.array, tails, delta, scale="relative", **options)  # type: ignore[arg-type]
        return compare_paired(before.summary, after.summary, change.summary, tails, delta, **options)  # type: ignore[arg-type]

    return estimate


def has_steady_baseline(baselines: Sequence[Values], design: Design, *, is_needed: bool) -> bool:
    """Pairs cancel a drift that both columns share, but the baseline's own mean then has no interval.

    Such a drift is refused if that interval `is_needed`.
    """
    try:
        for each in baselines if design.premise == Independent() else ():
            each.order.check("the baseline", false_alarm=FALSE_ALARM / len(baselines))
    except RowsDependent:
        if not is_needed:
            return False
        raise AssumptionViolated(
            "The baseline is autocorrelated: nearby rows are similar, so its mean has no interval, and the relative "
            "change needs one.",
            Remedy("For the difference, in which a shared drift cancels", scale="absolute"),
        ) from None
    return True
