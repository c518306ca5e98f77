"""A mean compared in pairs, whether they come as two columns or as two groups with a key."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...assumptions import Tail
from ...core.arrays import Floats
from ...core.errors import TailboundError
from ...guards.order.trace import RowsDependent
from ...inference.comparison.independent import compare
from ...inference.comparison.paired.drift import compare_drifting_pairs
from ...inference.comparison.paired.means import compare_paired
from ...inference.comparison.two_sample import Comparison, Scale
from ..design import Design
from ..lines import Line
from .base import Group
from .fitted import Fitted

if TYPE_CHECKING:
    from .mean import Mean


def residuals(old: Floats, new: Floats, scale: Scale) -> Floats:
    """What is left of each pair once the change is taken out. A comparison of pairs rests on these alone."""
    total = np.nansum(old) if scale == "relative" else 0
    return new - old * (np.nansum(new) / total if total else 1)


def decisive_line(group: Group, scale: Scale) -> Line:
    old, new, difference = group.lines
    return difference if scale == "absolute" else Line(residuals(old.values, new.values, scale))


def compare_lines(metric: "Mean", group: Group, tails: tuple[Tail, Tail], delta: float, design: Design) -> Comparison:
    """The group's lines are the old values, the new ones and their differences."""
    old, new, difference = group.lines
    side, scale = design.side, metric.narrowest
    stated = metric.difference_tail
    if stated is None and scale == "absolute":
        stated = _fitted_difference(metric, group)
    result: Comparison
    if design.drift:
        result = compare_drifting_pairs(old.values, new.values, tails, delta, difference_tail=stated, side=side)
    elif scale == "relative":
        settings = {"difference_tail": stated, "side": side, "scale": scale, "independent": design.independent}
        result = compare(old.values, new.values, tails, delta, paired=True, **settings)  # type: ignore[arg-type]
    else:
        summaries = old.summary, new.summary, difference.summary
        steady = design.independent or _is_steady(old)
        result = compare_paired(
            *summaries, tails, delta, difference_tail=stated, side=side, baseline_independent=steady
        )
    return replace(result, omitted=difference.omitted)


def _fitted_difference(metric: "Mean", group: Group) -> Tail | None:
    """Where the differences show too little of their tail, the columns' assumptions serve for them."""
    if isinstance(metric.tail, Fitted) and (metric.tail.history is None or group.history is not None):
        with suppress(TailboundError):
            return group.tail(metric.tail.without_ends(), 2, "the differences")
    return None


def _is_steady(line: Line) -> bool:
    try:
        line.order.check("the baseline")
    except RowsDependent:
        return False
    return True
