"""Two ratios on the same units, with the same denominators. Proof: docs/proofs/ratio.md."""

from dataclasses import replace

import numpy as np

from ....assumptions import Tail
from ....assumptions.difference import Difference
from ....core.arrays import Floats
from ....core.checks import Side
from ....core.errors import TailboundError
from ..ratio.intervals import ratio_interval
from ..two_sample import Comparison, Scale, verdict_of
from .means import compare_paired_columns

# For width only: the part of δ that goes to the scale that was asked for. The other scale has the rest.
_MAIN_SHARE = 0.9


def compare_paired_ratios(
    a: tuple[Floats, Floats],
    b: tuple[Floats, Floats],
    tails: tuple[Tail, Tail],
    denominator_tail: Tail,
    delta: float,
    *,
    side: Side = "two-sided",
    scale: Scale = "absolute",
    residual_tail: Tail | None = None,
) -> Comparison:
    """`a` and `b` are numerators and denominators, and `tails` describe the numerators.

    `residual_tail` describes the difference of the numerators less the true difference of ratios times the denominator.
    """
    (old, denominators), (new, others) = a, b
    if unequal := np.count_nonzero(denominators != others):
        raise TailboundError(
            f"Ratios can be compared in pairs only if each pair has one denominator, and {unequal:,} of the "
            f"{len(old):,} pairs have two."
        )
    share = _MAIN_SHARE if scale == "absolute" else 1 - _MAIN_SHARE
    difference = ratio_interval(
        new - old,
        denominators,
        Difference(*tails),
        denominator_tail,
        delta * share,
        side=side,
        residual_tail=residual_tail,
    )
    numerators = compare_paired_columns(old, new, tails, delta * (1 - share), side=side, scale="relative")
    described = {
        "the numerator of {a}": tails[0],
        "the numerator of {b}": tails[1],
        "the denominator": denominator_tail,
    } | ({} if residual_tail is None else {"the residual of the difference": residual_tail})
    return replace(
        numerators,
        estimate=difference.estimate,
        low=difference.low,
        high=difference.high,
        verdict=verdict_of(difference.low, difference.high, numerators.relative),
        estimate_a=float(old.sum() / denominators.sum()),
        estimate_b=float(new.sum() / denominators.sum()),
        quantity="the ratio of means",
        scale=scale,
        delta=float(delta),
        tail=tuple(described.values()),
        _described=tuple(described),
        _ceilings=None,
        _premise="the {pair}s are independent and share their means, each has one denominator, whose mean is "
        "positive, and the sample size was fixed in advance",
    )
