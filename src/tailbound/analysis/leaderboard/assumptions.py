"""The models' assumptions, with the earlier scores that a fit or a cap needs."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from ...assumptions import Capped, Tail
from ...core.errors import TailboundError
from ...inference.summaries.summary import Summary
from ...learning.model_tails import Assumptions, one_for_each
from ...learning.scores import Scores
from ..caps import refuse_own_history
from ..metrics.assumed import Fitted, is_open, no_assumption
from .scores import Items


def tails_for(items: Items, tail: Assumptions, read: Callable[[Any], Scores]) -> list[Any]:
    """One for each model. `read` gives the scores in a history."""
    if isinstance(tail, Tail) and not isinstance(tail, Capped) and is_open(tail):
        raise no_assumption(tail, map(Summary.of_checked, items.scores.complete))

    def history_of(assumed: Fitted | Capped) -> Scores:
        try:
            return read(assumed.history)
        except TailboundError as error:
            raise error.about("the history") from None

    @cache
    def completed(assumed: Fitted | Capped) -> Fitted | Capped:
        if isinstance(assumed, Fitted):
            return assumed if assumed.history is None else replace(assumed, history=history_of(assumed))
        if assumed.cap is None and items.table is not None:
            refuse_own_history(assumed, items.table)
        return assumed.resolved(history_of(assumed).complete.ravel()) if assumed.cap is None else assumed

    given = one_for_each(tail, items.scores.models)
    return [completed(each) if isinstance(each, Fitted | Capped) else each for each in given]
