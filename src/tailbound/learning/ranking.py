"""A leaderboard on which every rank, interval and comparison holds at once. Proof: docs/proofs/ranks.md."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..core.checks import Goal
from ..core.errors import TailboundError
from ..core.text import confidence, counted
from ..inference.interval import MeanInterval
from ..inference.sequential.population import in_random_order
from ..reports import frames
from ..reports.document import Document
from ..reports.leaderboards import ranking_document
from ..reports.terminal import as_text
from .model_tails import AboutModels, listed

#: Entry (a, b) says that model a is shown to be better than model b.
Wins = NDArray[np.bool_]
#: The share of delta for the models' own intervals. The tests of pairs get the rest.
INTERVALS_SHARE = 0.1
_MOST_NAMED = 3


def with_implied(wins: Wins) -> Wins:
    """The wins and all that follow from them. Those in a circle cannot all be true, and are left out."""
    reach = wins.copy()
    for middle in np.flatnonzero(wins.any(axis=0) & wins.any(axis=1)):
        reach[reach[:, middle]] |= reach[middle]
    return reach & ~reach.T


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Ranking(AboutModels):
    """The result of `rank` and of `RankMonitor`. Its ranks, intervals and comparisons all hold at once.

    It prints as a table, and `plot` draws it.

    Attributes
    ----------
    ranks : dict
        For each model, from the top down, the best and the worst rank that it can have. 1 is the best, and models
        that truly tie may be ranked in any order.
    intervals : dict
        For each model, an interval for its mean. Two that overlap may still be separated by `beats`.
    better_than : dict
        For each model, those that it is shown to beat.
    contenders : list
        The models whose best rank is 1.
    n, omitted : int
        The items that were used, and those dropped on request for a missing value.
    population : int or None
        The size of the fixed set of items that the result is about; None if it is about items like these.
    sequential : bool
        Whether it stays valid however often you look.
    unfitted : dict
        The models for which no assumption could be fitted, each with the reason. They may have any rank.
    weights, stratum_sizes, stratum_means : dict
        With strata, each one's weight and number of items, and each model's mean in each. Otherwise empty.
    remarks, notes : tuple of str
        What a row is and which rows were left out, and how the table was read.

    Examples
    --------
    >>> import numpy as np
    >>> import tailbound as tb
    >>> difficulty = np.random.default_rng(0).random(300)
    >>> ranking = tb.rank({"small": difficulty < 0.7, "large": difficulty < 0.8}, tb.Bounded(0, 1), goal="max")
    >>> ranking.ranks, ranking.beats("large", "small")
    ({'large': (1, 1), 'small': (2, 2)}, True)
    """

    ranks: dict[Hashable, tuple[int, int]]
    intervals: dict[Hashable, MeanInterval]
    better_than: dict[Hashable, list[Hashable]]
    contenders: list[Hashable]
    goal: Goal
    n: int
    omitted: int = 0
    population: int | None = None
    sequential: bool = False
    quantity: str | None = None
    row: str = "item"

    @classmethod
    def of(
        cls, models: Sequence[Hashable], intervals: Sequence[MeanInterval], wins: Wins, goal: Goal, **fields: Any
    ) -> Self:
        """From wins that `with_implied` has completed, and intervals in the same order."""
        best, worst = (1 + wins.sum(axis=0)).tolist(), (len(models) - wins.sum(axis=1)).tolist()
        most_rows = max(interval.n for interval in intervals)
        any_dropped = any(interval.n < most_rows for interval in intervals)

        def standing(place: int) -> tuple[int, float]:
            # A model that was dropped has its mean from other rows than the rest, so the ranks come first.
            mean = intervals[place].estimate if intervals[place].n else 0.0
            return best[place] if any_dropped else 0, mean if goal == "min" else -mean

        order = sorted(range(len(models)), key=standing)
        return cls(
            ranks={models[a]: (best[a], worst[a]) for a in order},
            intervals={models[a]: intervals[a] for a in order},
            better_than={models[a]: [models[b] for b in order if wins[a, b]] for a in order},
            contenders=[models[a] for a in order if best[a] == 1],
            goal=goal,
            n=most_rows,
            **fields,
        )

    def beats(self, a: Hashable, b: Hashable) -> bool:
        """Whether model `a` is shown to be better than model `b`. False means undecided, or the reverse."""
        return self._model(b) in self.better_than[self._model(a)]

    def _model(self, name: Hashable) -> Hashable:
        """Names from a table's cells are text, though the user's may be numbers."""
        for model in (name, str(name)):
            if model in self.ranks:
                return model
        raise TailboundError(f"There is no model {name!r}. The models are {listed(list(self.ranks))}.")

    @property
    def separated(self) -> int:
        """How many pairs of models are shown to differ."""
        return sum(map(len, self.better_than.values()))

    def claim(self) -> str:
        """Which models may be the best, on which items, and how many pairs are separated."""
        count = len(self.ranks)
        ideal = f"the {'highest' if self.goal == 'max' else 'lowest'} {self.quantity or 'mean'} of {count:,} models"
        if self.population is None:
            scope, source = f"{self.row}s like these", counted(self.n, self.row) + self._in_strata()
        else:
            scope, source = f"these {counted(self.population, self.row)}", f"{self.n:,} of them"
        source += f"; {self.omitted:,} with missing values dropped" if self.omitted else ""
        leaders = len(self.contenders)
        named = listed(self.contenders) if leaders <= _MOST_NAMED else f"{leaders:,} contenders"
        finding = "any model may have" if leaders == count else f"{'one of ' if leaders > 1 else ''}{named} has"
        return (
            f"With {confidence(self.delta)} confidence, {finding} {ideal} on {scope} (from {source}), and every rank "
            f"and interval holds at once{', however often you look' if self.sequential else ''}. "
            f"Pairs separated: {self.separated:,} of {math.comb(count, 2):,}.{self._unfitted_sentence()}"
        )

    def premise(self) -> str:
        """How the items must have come."""
        if self.population is not None:
            return in_random_order(self.population)
        if self.sequential:
            return (
                f"the {self.row}s played no part in building the models (the result is about {self.row}s like these), "
                "that given all earlier rows, each model's next score has the same mean and meets its assumption"
            )
        return self._items_like_these(self.row)

    def to_records(self) -> list[dict[str, Any]]:
        """One flat dict for each model, from the top down."""
        return [
            {
                "model": model,
                "best_rank": self.ranks[model][0],
                "worst_rank": self.ranks[model][1],
                "estimate": interval.estimate,
                "low": interval.low,
                "high": interval.high,
                "n": interval.n,
                "guaranteed": self.guaranteed,
            }
            for model, interval in self.intervals.items()
        ]

    def to_pandas(self) -> Any:
        """`to_records` as a pandas data frame."""
        return frames.to_pandas(self.to_records())

    def to_polars(self) -> Any:
        """`to_records` as a Polars data frame."""
        return frames.to_polars(self.to_records())

    def to_document(self) -> Document:
        """The statement, each model's ranks and interval, and the assumptions."""
        return ranking_document(self.to_dict())

    def to_lines(self) -> list[str]:
        """What it prints, line by line."""
        return repr(self).splitlines()

    def __repr__(self) -> str:
        return as_text(self.to_document())
