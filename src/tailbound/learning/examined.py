"""The scores and leads on whose independence a ranking or a choice rests, as the guard takes them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ..core.arrays import Floats
from ..core.checks import Goal
from ..guards.guard import Series
from ..guards.order.trace import OrderTrace
from .scores import Scores, about_model


class Line(NamedTuple):
    """One model's scores, or those less another's. Models are named by their places."""

    model: int
    other: int | None = None


def lines_of_ranks(scores: Scores, goal: Goal) -> list[Line]:
    """The leads between neighbours, of which every other lead is a sum; and each model's scores, for its interval."""
    order = _best_first(scores, goal)
    return [*(Line(*pair) for pair in pairwise(order)), *map(Line, order)]


def lines_of_choice(scores: Scores, goal: Goal) -> list[Line]:
    """A choice rests on leads alone, so a hard stretch of items that all models share does no harm."""
    best, *others = _best_first(scores, goal)
    return [Line(other, best) for other in others]


def _best_first(scores: Scores, goal: Goal) -> list[int]:
    means = scores.strata.means(scores.complete) @ scores.strata.weights
    return list((-means if goal == "max" else means).argsort(kind="stable").tolist())


def values_of(values: Floats, line: Line) -> Floats:
    return values[line.model] if line.other is None else values[line.model] - values[line.other]


def name_of(scores: Scores, line: Line) -> str:
    name = about_model(scores.models[line.model])
    return name if line.other is None else f"{name} minus {scores.models[line.other]!r}"


def series_of(scores: Scores, lines: Sequence[Line]) -> list[Series]:
    """Each line's order in each stratum."""
    series = []
    for line in lines:
        values, names = values_of(scores.complete, line), scores.strata.names(name_of(scores, line))
        rows = None if scores.unblocked is None else OrderTrace.of(values_of(scores.unblocked, line))
        for name, places in zip(names, scores.strata.places, strict=True):
            series.append(Series(name, OrderTrace.of(values[places]), rows))
    return series
