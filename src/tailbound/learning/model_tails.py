"""An assumption for each model: stated for all, stated for each, or fitted for each."""

import math
import sys
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

from ..assumptions import Bounded, Tail, require_tail
from ..assumptions.base import shown_tails
from ..core.errors import FALSE_ALARM, AssumptionViolated, TailboundError
from ..core.result import Result
from ..core.text import counted
from ..inference.capping import Cut
from ..inference.fitting.contradiction import check_support, checked_summary
from ..inference.summaries.summary import Summary
from .scores import Scores, about_model, as_scores

_MOST_NAMED = 10
_MOST_DESCRIBED = 3


@runtime_checkable
class Fitter(Protocol):
    """What `tailbound.Fitted` offers."""

    @property
    def history(self) -> Any: ...

    @property
    def support(self) -> tuple[float, float]: ...

    def tail_for(self, *summaries: Summary) -> Tail: ...


Assumptions = Tail | Fitter | Mapping[Any, Tail | Fitter] | Sequence[Tail | Fitter]


class ModelTails(NamedTuple):
    """`tails` is keyed by a model's place, and lacks the models that are in `unfitted` with the reason."""

    #: For each model, a summary of each stratum.
    summaries: list[list[Summary]]
    tails: dict[int, Tail]
    unfitted: dict[Hashable, str]
    supports: list[tuple[float, float]]

    @property
    def shown(self) -> Tail | tuple[Tail, ...]:
        return shown_tails(list(self.tails.values()))


def one_for_each(tail: Any, models: Sequence[Hashable]) -> list[Any]:
    """One assumption for all, a mapping by name or a list in the models' order, as such a list."""
    if isinstance(tail, Mapping):
        tail = {str(model): each for model, each in tail.items()} | dict(tail)
        if lacking := [model for model in models if model not in tail]:
            raise TailboundError(f"tail has no assumption for {listed(lacking)}. Give one for every model.")
        return [tail[model] for model in models]
    if isinstance(tail, list | tuple):
        if len(tail) != len(models):
            raise TailboundError(f"tail has {counted(len(tail), 'assumption')} for {counted(len(models), 'model')}.")
        return list(tail)
    return [tail] * len(models)


def model_tails(scores: Scores, tail: Assumptions) -> ModelTails:
    """Fits what is to be fitted, and holds every model's values against its assumption."""
    given = one_for_each(tail, scores.models)
    found = ModelTails([scores.strata.summaries(line) for line in scores.complete], {}, {}, [])
    histories = {id(each.history): each.history for each in given if isinstance(each, Fitter)}
    earlier = {key: _History(history) for key, history in histories.items() if history is not None}
    for place, (model, each) in enumerate(zip(scores.models, given, strict=True)):
        name, summaries = about_model(model), found.summaries[place]
        stated = each if isinstance(each, Fitter) else require_tail(each)
        found.supports.append(stated.support)
        check_support(scores.values[place], stated, name)  # type: ignore[arg-type]
        if isinstance(stated, Fitter):
            rows = summaries if stated.history is None else [earlier[id(stated.history)].of(model)]
            if isinstance(fit := _tail_or_reason(stated, rows), str):
                found.unfitted[model] = fit
                continue
            stated = fit
        for summary, part in zip(summaries, scores.strata.names(name), strict=True):
            checked_summary(summary, stated, part, false_alarm=FALSE_ALARM / (len(given) * len(summaries)))
        found.tails[place] = stated
    if not found.tails:
        model, reason = next(iter(found.unfitted.items()))
        raise TailboundError(f"No model's assumption could be fitted. For {about_model(model)}: {reason}")
    return found


def _tail_or_reason(fitter: Fitter, rows: Sequence[Summary]) -> Tail | str:
    try:
        return fitter.tail_for(*rows)
    except AssumptionViolated:
        raise
    except TailboundError as error:
        low, high = fitter.support
        # Two known ends are an assumption by themselves.
        return Bounded(low, high) if math.isfinite(high - low) else error.problem


class _History:
    """A model is fitted on its namesake in the history, or else on all of it."""

    def __init__(self, table: Any) -> None:
        scores = as_scores(table, "history", sys.maxsize, None, "raise")
        self._summaries = dict(zip(scores.models, map(Summary.of_checked, scores.complete), strict=True))
        self._pooled = Summary.merge(self._summaries.values())

    def of(self, model: Hashable) -> Summary:
        return self._summaries.get(model, self._pooled)


def listed(models: Sequence[Hashable]) -> str:
    """The first few names."""
    rest = len(models) - _MOST_NAMED
    return ", ".join(map(repr, models[:_MOST_NAMED])) + (f" and {rest:,} more" if rest > 0 else "")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class AboutModels(Result):
    """A result about several models, of which some may have no assumption."""

    unfitted: dict[Hashable, str] = field(default_factory=dict)
    #: What a reader must know of the rows behind the result, and lesser notes on how the table was read.
    remarks: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    #: What a cap took from each model, in the table's order.
    cuts: tuple[Cut, ...] = ()
    #: With strata: the columns that name them, each one's weight and number of items, and each model's mean in each.
    strata: tuple[str, ...] = ()
    weights: dict[Hashable, float] = field(default_factory=dict)
    stratum_sizes: dict[Hashable, int] = field(default_factory=dict)
    stratum_means: dict[Hashable, dict[Hashable, float]] = field(default_factory=dict)
    #: The models that have an assumption, in the order of `tail`.
    _assumed: Sequence[Hashable] = ()

    @property
    def guaranteed(self) -> bool:
        """False if an assumption was estimated from data, or was to be."""
        return super().guaranteed and not self.unfitted

    def _subjects(self) -> list[str]:
        return [about_model(model) for model in self._assumed]

    def _tail_clauses(self) -> list[str]:
        if len(self._tails()) > _MOST_DESCRIBED:
            return [f"each of the {len(self._tails()):,} models meets its own assumption"]
        return super()._tail_clauses()

    def _in_strata(self) -> str:
        """Such as " in 4 strata of equal weight", to follow the number of items."""
        if len(self.weights) < 2:
            return ""
        several = f" in {len(self.weights):,} {'tasks' if self.strata == ('task',) else 'strata'}"
        total = sum(self.stratum_sizes.values())
        if all(math.isclose(weight, self.stratum_sizes[label] / total) for label, weight in self.weights.items()):
            return f"{several}, weighted by size"
        is_equal = len(set(self.weights.values())) == 1
        return f"{several}, {'weighted equally' if is_equal else 'with the given weights'}"

    def _items_like_these(self, row: str) -> str:
        """The premise of a result about the source of a fixed number of items."""
        source = "one distribution for each stratum" if len(self.weights) > 1 else "one distribution"
        chosen = "their numbers and weights were" if len(self.weights) > 1 else "their number was"
        return (
            f"the {row}s are independent draws from {source} (the result is about {row}s like these), that "
            f"{chosen} fixed in advance, that they played no part in building the models"
        )

    def _unfitted_sentence(self) -> str:
        names = listed(list(self.unfitted))
        return f" No assumption could be fitted for {names}, which may therefore stand anywhere." if names else ""
