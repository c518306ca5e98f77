"""The usual `Comparison`, from two weighted sums."""

from ...assumptions import Tail
from ...core.checks import Side
from ..comparison.two_sample import Comparison, Limits, Scale, verdict_of
from .changes import Contrast


def comparison_of(
    contrast: Contrast,
    limits: Limits,
    delta: float,
    side: Side,
    scale: Scale,
    *,
    paired: bool,
    tail: Tail | tuple[Tail, ...],
    premise: str,
) -> Comparison:
    a, b, difference = contrast.estimates
    return Comparison(
        estimate=difference,
        low=limits.low,
        high=limits.high,
        relative=limits.relative,
        verdict=verdict_of(*limits),
        estimate_a=a,
        estimate_b=b,
        n_a=sum(term.summary.n for term in contrast.a),
        n_b=sum(term.summary.n for term in contrast.b),
        paired=paired,
        omitted=sum(term.summary.omitted for term in contrast.difference),
        scale=scale,
        side=side,
        delta=float(delta),
        tail=tail,
        method="best",
        _premise=premise,
    )
