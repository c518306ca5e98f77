"""`compare(paired=True)`: the checks of a user's two columns, and then the engine."""

from dataclasses import replace
from typing import Any

from ....assumptions import Tail
from ....core.arrays import Floats, NanPolicy
from ....core.checks import Side
from ....core.errors import Remedy
from ....guards.order.trace import RowsDependent, check_order
from ...capping import capped_sample, with_cuts
from ..two_sample import Comparison, Scale
from .columns import matched_columns
from .means import compare_paired_columns

_SHARED_FACTOR = Remedy("If both columns drift by a shared factor, as times on one machine do", scale="relative")


def compare_pairs_of_rows(
    a: Any,
    b: Any,
    tails: tuple[Tail, Tail],
    delta: float,
    difference_tail: Tail | None,
    side: Side,
    nan_policy: NanPolicy,
    scale: Scale,
    independent: bool,
) -> Comparison:
    a, b, omitted = matched_columns((a, b), ("a", "b"), tails, nan_policy)
    (a, cut_a), (b, cut_b) = capped_sample(a, tails[0], "a"), capped_sample(b, tails[1], "b")
    steady = independent or _looks_independent(a)
    result = compare_paired_columns(
        a, b, tails, delta, difference_tail=difference_tail, side=side, scale=scale, baseline_independent=steady
    )
    if not independent:
        _check_differences(a, b, scale, steady)
    return with_cuts(replace(result, omitted=omitted), cut_a, cut_b)


def _looks_independent(a: Floats) -> bool:
    try:
        check_order(a, "a")
    except RowsDependent:
        return False
    return True


def _check_differences(a: Floats, b: Floats, scale: Scale, steady: bool) -> None:
    """A sorted column excuses nothing: a counter or a running total is sorted in the order in which it was drawn."""
    if scale == "relative":
        change = float((b - a).mean() / a.mean()) if a.mean() else 0.0
        check_order((b - a) - change * a, f"b - {1 + change:.4g}·a")
        return
    try:
        check_order(b - a, "b - a")
    except RowsDependent as error:
        if not steady:
            error.remedies = (_SHARED_FACTOR, *error.remedies)
        raise
