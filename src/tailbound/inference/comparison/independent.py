"""An interval for the difference of two means, at fixed sample sizes. Proof: docs/proofs/pooled.md."""

from functools import partial
from typing import Any

from ...assumptions import Tail, shown_tails
from ...core import checks
from ...core.arrays import NanPolicy, as_column, drop_missing
from ...core.checks import Side
from ...core.errors import FALSE_ALARM, Remedy, TailboundError
from ...guards.order.trace import check_order
from ..capping import capped_sample, with_cuts
from ..fitting.contradiction import checked_summary
from ..open_ends import solved_with_ceilings
from ..summaries.summary import Summary
from .paired.rows import compare_pairs_of_rows
from .pooled.means import limits_of_means
from .two_sample import INDEPENDENT_SAMPLES, SCALES, Comparison, Scale, Tails, pair_of_tails, verdict_of


def compare(
    a: Any,
    b: Any,
    tail: Tails,
    delta: float = 0.05,
    *,
    paired: bool = False,
    difference_tail: Tail | None = None,
    side: Side = "two-sided",
    nan_policy: NanPolicy = "raise",
    scale: Scale = "absolute",
    independent: bool = False,
) -> Comparison:
    """An interval for mean(b) − mean(a), with a verdict and the relative change, which all hold at once.

    The sample sizes must not have been chosen by looking at the values; to look as rows arrive, use
    `ComparisonMonitor`. It rests on Gaffke's test (docs/proofs/pooled.md and docs/proofs/comparison.md).

    Parameters
    ----------
    a, b : array-like or Summary
        The baseline, and the sample that is compared with it. Pairs need arrays.
    tail : Tail or pair of Tail
        The assumption on each sample, or one for a and one for b. With an unknown end, as in `Bounded(0, math.inf)`,
        the answer is in the result's `ceilings` (docs/proofs/ceilings.md).
    delta : float
        The most probability that anything in the result is wrong.
    paired : bool
        Whether row i of a and row i of b belong together.
    difference_tail : Tail, optional
        For pairs, a closer assumption on b − a than follows from `tail`.
    side : {"two-sided", "lower", "upper"}
        Which limits to give. One side gets all of `delta`.
    nan_policy : {"raise", "omit"}
        Whether a missing value is an error, or is dropped and counted. A pair with a missing half is dropped whole.
    scale : {"absolute", "relative"}
        Whether the difference or the relative change is made narrowest. Choose before seeing the results. For pairs,
        "relative" also cancels a drifting factor that both columns share, such as the speed of a machine.
    independent : bool
        True skips the check on the order of the rows, for independent rows that were rearranged afterwards.

    Returns
    -------
    Comparison

    Raises
    ------
    AssumptionViolated
        If the values contradict the assumption, or their order shows that the rows are dependent.
    TailboundError
        If a sample is empty, pairs are not equally long, or an argument is not allowed.

    Examples
    --------
    >>> import tailbound as tb
    >>> result = tb.compare([0] * 200 + [1] * 200, [0] * 100 + [1] * 300, tb.Bounded(0, 1), scale="relative")
    >>> result.verdict, round(result.relative.low, 2), round(result.relative.high, 2)
    ('higher', 0.34, 0.69)
    """
    tails = pair_of_tails(tail, open_ends=True)
    checks.log_level(delta, side)
    checks.one_of("scale", scale, SCALES)
    if paired:
        return compare_pairs_of_rows(a, b, tails, delta, difference_tail, side, nan_policy, scale, independent)
    if difference_tail is not None:
        raise TailboundError("difference_tail describes the differences of pairs.", Remedy("For pairs", paired=True))
    (a, cut_a), (b, cut_b) = capped_sample(a, tails[0], "a"), capped_sample(b, tails[1], "b")
    a = _checked(a, tails[0], "a", nan_policy, independent)
    b = _checked(b, tails[1], "b", nan_policy, independent)
    return with_cuts(compare_summaries(a, b, tails, delta, side=side, scale=scale), cut_a, cut_b)


def compare_summaries(
    a: Summary,
    b: Summary,
    tails: tuple[Tail, Tail],
    delta: float,
    *,
    side: Side = "two-sided",
    scale: Scale = "absolute",
) -> Comparison:
    """The engine of `compare` for independent samples, whose values were capped, and checked against `tails`."""
    return solved_with_ceilings(partial(_comparison, a, b, delta, side, scale), tails, (a, b))


def _comparison(a: Summary, b: Summary, delta: float, side: Side, scale: Scale, tails: tuple[Tail, Tail]) -> Comparison:
    low, high, relative = limits_of_means(a, b, tails, delta, side, scale)
    return Comparison(
        estimate=b.mean - a.mean,
        low=low,
        high=high,
        relative=relative,
        verdict=verdict_of(low, high, relative),
        estimate_a=a.mean,
        estimate_b=b.mean,
        n_a=a.n,
        n_b=b.n,
        paired=False,
        omitted=a.omitted + b.omitted,
        scale=scale,
        side=side,
        delta=float(delta),
        tail=shown_tails(tails),
        method="best",
        _premise=INDEPENDENT_SAMPLES,
    )


def _checked(x: Any, tail: Tail, name: str, nan_policy: NanPolicy, independent: bool) -> Summary:
    if not isinstance(x, Summary):
        x = as_column(x, name)
        if not independent:
            check_order(drop_missing(x, name, nan_policy), name, false_alarm=FALSE_ALARM / 2)
    return checked_summary(x, tail, name, nan_policy)
