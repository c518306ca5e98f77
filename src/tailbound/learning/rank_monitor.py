"""A leaderboard that holds at every time at once. Proof: docs/proofs/ranks.md."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any, Self

import numpy as np

from ..assumptions import Tail, require_tail, tail_from_dict
from ..assumptions.base import shown_tails
from ..assumptions.saved import tail_to_state
from ..core import checks
from ..core.arrays import Floats, NanPolicy, present_rows
from ..core.checks import Goal
from ..core.errors import Remedy, TailboundError
from ..core.packing import Record, pack_label, require, unpack_label
from ..inference.fitting.contradiction import check_support
from ..inference.sequential.guarded import Guarded
from ..inference.sequential.monitor import Monitor
from .model_tails import listed, one_for_each
from .pair_bets import PairBets
from .ranking import INTERVALS_SHARE, Ranking, Wins, with_implied
from .score_rows import lines_by_place
from .scores import about_model, check_model_count
from .shuffle import Shuffle

MOST_MONITORED = 200
# The order is saved among the metadata, which every version of the saved format carries along.
_ORDER_KEY = "tailbound.order"


class RankMonitor(Guarded):
    """A live leaderboard: score the `contenders` on more items, look as often as you like, and stop when you like.

    Threads may share it, and `save` stores it. An update that is refused changes nothing.

    Parameters
    ----------
    models : sequence
        The names of 2 to 200 models.
    tail : Tail, or a mapping or list of them
        The assumption on a model's score: one for all, or one for each.
    delta : float
        The probability that anything that it ever shows is wrong.
    goal : {"min", "max"}
        "min" for losses, and "max" for scores.
    population : int, optional
        The size of a fixed benchmark whose items you give in the random `order()`. The result is then about
        these items, and is exact once all are scored. It needs a known floor and ceiling. Without it, the result is
        about items like these.

    Raises
    ------
    TailboundError
        If a parameter is out of range.

    Examples
    --------
    >>> import tailbound as tb
    >>> skill = {"small": 0.6, "medium": 0.7, "large": 0.8}
    >>> monitor = tb.RankMonitor(skill, tb.Bounded(0, 1), goal="max", population=1000)
    >>> for index in monitor.order():
    ...     monitor.update({model: index / 1000 < skill[model] for model in monitor.contenders})
    >>> monitor.contenders, monitor.n < 500
    (['large'], True)
    """

    def __init__(
        self,
        models: Sequence[Hashable],
        tail: Tail | Mapping[Any, Tail] | Sequence[Tail],
        delta: float = 0.05,
        *,
        goal: Goal = "min",
        population: int | None = None,
    ) -> None:
        super().__init__()
        self._models = checks.labels("models", models)
        count = len(self._models)
        if count < 2 or isinstance(models, str):
            checks.refuse("models", models, "a list of two or more names")
        check_model_count(count, MOST_MONITORED)
        self._tails = [require_tail(each) for each in one_for_each(tail, self._models)]
        self._delta, self._goal = checks.probability("delta", delta), checks.one_of("goal", goal, checks.GOALS)
        self._population = None if population is None else checks.count("population", population)
        share = self._delta * INTERVALS_SHARE / count
        self._monitors = [Monitor(each, share, population=self._population) for each in self._tails]
        log_alpha = math.log(self._delta) + math.log1p(-INTERVALS_SHARE) - math.log(count * (count - 1))
        self._bets = PairBets(self._tails, self._goal, log_alpha, self._population)
        self._wins: Wins = self._bets.shown.copy()
        self._omitted = 0
        self._shuffle: Shuffle | None = None
        #: Anything in JSON's types that should be saved along with the monitor.
        self.metadata: dict[str, Any] = {}

    @property
    def models(self) -> list[Hashable]:
        """Every model, in the order in which they were given."""
        return list(self._models)

    @property
    def n(self) -> int:
        """The number of items so far."""
        with self._lock:
            return self._bets.n

    @property
    def contenders(self) -> list[Hashable]:
        """The models that no other is shown to beat, in the order of `models`. The truly best is among them."""
        with self._lock:
            return [self._models[place] for place in np.flatnonzero(~self._wins.any(axis=0))]

    @property
    def done(self) -> bool:
        """Whether the best is known: one contender is left, or those that are left tie on the whole population."""
        with self._lock:
            return len(self.contenders) == 1 or self.n == self._population

    def order(self, *, items: int | None = None) -> Iterator[int]:
        """The items' indices in a fresh random order, which ends when the monitor is `done`.

        Give `update` the scores of every item in this order, singly or in batches, and skip none. A later call, also
        after `save` and `load`, goes on with the first item that `update` has not had.

        Parameters
        ----------
        items : int, optional
            The number of items, if the monitor has no `population`.

        Returns
        -------
        iterator of int

        Raises
        ------
        TailboundError
            If the number of items is unknown or has changed, or the monitor has had items in another order.
        """
        with self._lock:
            size = self._population if self._shuffle is None else self._shuffle.size
            if items is not None and checks.count("items", items) != (size := size or int(items)):
                checks.refuse("items", items, f"{size:,}, the number that this monitor already has")
            if size is None:
                raise TailboundError("The number of items is unknown.", Remedy("To state it", items=...))
            seen = self.n + self._omitted
            if self._shuffle is None and seen:
                raise TailboundError(
                    "This monitor has had items in an order of your own, so a new order would repeat some of them.",
                    Remedy("Go on in that order, or start a new monitor"),
                )
            self._shuffle = self._shuffle or Shuffle.fresh(size)
            return takewhile(lambda _: not self.done, islice(self._shuffle.indices(), seen, None))

    def update(self, rows: Any, *, nan_policy: NanPolicy = "raise") -> None:
        """Takes in the scores on one item, or on a batch of items.

        `rows` is a mapping by model, a list of such mappings, a data frame, or an array with a column for each of
        `models`. Every contender needs a score. A model that is ruled out may be absent or NaN: it is then dropped for
        good, keeps what was shown of it, and any later scores of it are ignored.

        With `nan_policy="omit"`, an item with a NaN is left out for all models, and counted. The result is then about
        the items that every model finishes, so no model can be dropped. A fixed population does not allow it.
        """
        lines = lines_by_place(rows, self._models, MOST_MONITORED)
        with self._lock:
            places = self._still_scored(lines, nan_drops=nan_policy != "omit" or self._population is not None)
            values = np.array([lines[place] for place in places])
            kept = np.ones(values.shape[1], dtype=bool)
            for place, line in zip(places, values, strict=True):
                name = about_model(self._models[place])
                if self._population is None and (present := present_rows(line, name, nan_policy)) is not None:
                    kept &= present
                check_support(line, self._tails[place], name)
            if len(places) < len(self._models) and (self._omitted or not kept.all()):
                raise TailboundError(
                    "A monitor can leave out items with a missing score, or drop models, but not both: the items "
                    "that are kept would change in kind when a model goes, and so would the means. Go on scoring "
                    "every model, or give a failure the score that it should count as."
                )
            commits = [
                self._monitors[place].prepare(line[kept], about_model(self._models[place]))
                for place, line in zip(places, values, strict=True)
            ]
            for commit in commits:
                commit()
            self._omitted += int((~kept).sum())
            before = self._bets.shown.copy()
            self._bets.update(np.array(places), values[:, kept])
            if not np.array_equal(self._bets.shown, before):
                self._wins = with_implied(self._bets.shown)

    def _still_scored(self, lines: Mapping[int, Floats], nan_drops: bool) -> list[int]:
        """The models that have had every row so far, and go on with these."""
        beaten = self._wins.sum(axis=0) > 0
        current = [place for place, monitor in enumerate(self._monitors) if monitor.n == self._bets.n]
        if lacking := [self._models[place] for place in current if not beaten[place] and place not in lines]:
            raise TailboundError(f"rows has no score for {listed(lacking)}. Every contender needs one for each item.")
        given = {place for place, line in lines.items() if not (nan_drops and np.isnan(line).any())}
        return [place for place in current if not beaten[place] or place in given]

    @property
    def ranking(self) -> Ranking:
        """The ranks and intervals so far."""
        with self._lock:
            intervals = [
                replace(monitor.interval, quantity=f"the mean of {about_model(model)}", row="item")
                for model, monitor in zip(self._models, self._monitors, strict=True)
            ]
            return Ranking.of(
                self._models,
                intervals,
                self._wins,
                self._goal,
                omitted=self._omitted,
                population=self._population,
                sequential=True,
                _assumed=self.models,
                delta=self._delta,
                tail=shown_tails(self._tails),
                method="betting",
            )

    def to_state(self) -> Record:
        """Everything that the monitor holds, as strict JSON."""
        with self._lock:
            return {
                "models": [pack_label(model) for model in self._models],
                "tails": [tail_to_state(tail) for tail in self._tails],
                "delta": self._delta,
                "goal": self._goal,
                "population": self._population,
                "omitted": self._omitted,
                "monitors": [monitor.to_state() for monitor in self._monitors],
                "bets": self._bets.to_state(),
                "metadata": {**self.metadata, _ORDER_KEY: self._shuffle._asdict()} if self._shuffle else self.metadata,
            }

    @classmethod
    def from_state(cls, record: Record) -> Self:
        """The monitor that `to_state` described."""
        models, tails = map(unpack_label, record["models"]), map(tail_from_dict, record["tails"])
        restored = cls(list(models), list(tails), record["delta"], goal=record["goal"], population=record["population"])
        restored._monitors = [Monitor.from_state(monitor) for monitor in record["monitors"]]
        restored._bets.restore(record["bets"])
        restored._wins = with_implied(restored._bets.shown)
        restored._omitted, restored.metadata = checks.count("omitted", record["omitted"], 0), dict(record["metadata"])
        if _ORDER_KEY in restored.metadata:
            restored._shuffle = Shuffle.from_state(restored.metadata.pop(_ORDER_KEY))
        require([monitor.tail for monitor in restored._monitors] == restored._tails, "models")
        require(max(monitor.n for monitor in restored._monitors) == restored.n, "counts")
        return restored

    def __repr__(self) -> str:
        return f"RankMonitor: {self.ranking}"
