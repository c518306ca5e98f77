"""One arm's rewards, counted in the order of its pulls."""

import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from ..assumptions import Tail, require_tail
from ..core import checks
from ..core.arrays import Floats, as_batch, drop_missing
from ..core.checks import Goal
from ..core.errors import TailboundError
from ..inference.diagnostics.contradiction import check_support
from ..inference.sequential.stream import Stream
from ..inference.sequential.tally import Tally
from ..inference.sequential.wealth import GENERAL, Prior

MOST_ARMS = 100_000
MOST_OVERTAKEN = 100_000
# An arm is ruled out within hundreds or thousands of pulls, so the wealth goes to the bets for short streams.
SHORT_STREAMS = Prior(head=0, knee=5)
ARM_PREMISE = "each arm's rewards have one mean, whatever came before, and are counted in the order of its pulls"


class Arm:
    """`waiting` counts the pulls whose reward has not come; `held` keeps rewards that wait for an earlier pull's."""

    __slots__ = ("held", "index", "label", "name", "stream", "waiting")

    def __init__(self, label: Hashable, tail: Tail, schedule: Callable[[int], int]) -> None:
        self.label, self.name = label, f"arm {label!r}"
        self.stream = Stream(tail, schedule)
        self.waiting = 0
        self.held: dict[int, float] = {}
        self.index = math.inf

    @property
    def pulls(self) -> int:
        return self.stream.n + len(self.held) + self.waiting

    def receive(self, rewards: Any, pull: int | None) -> None:
        """Takes in the rewards of consecutive pulls from `pull` on, by default from the earliest that is missing."""
        values = drop_missing(as_batch(rewards, self.name), self.name)
        due = self.stream.n + 1
        first = due if pull is None else checks.count("pull", pull)
        numbers = range(first, first + len(values))
        pulls = max(self.pulls, numbers.stop - 1)
        if first < due or (self.held and not self.held.keys().isdisjoint(numbers)):
            repeated = first if first < due else min(self.held.keys() & numbers)
            raise TailboundError(f"Pull {repeated} of {self.name} already has a reward. Pulls count from 1.")
        if first > due:
            self._hold(values, numbers)
        else:
            released = list(itertools.takewhile(self.held.__contains__, itertools.count(numbers.stop)))
            self.stream.add(np.append(values, [self.held[number] for number in released]), self.name)
            for number in released:
                del self.held[number]
        self.waiting = pulls - self.stream.n - len(self.held)

    def _hold(self, values: Floats, numbers: range) -> None:
        if numbers.start > self.stream.n + MOST_OVERTAKEN:
            raise TailboundError(
                f"Pull {numbers.start:,} of {self.name} is over {MOST_OVERTAKEN:,} ahead of pull "
                f"{self.stream.n + 1:,}, which has no reward yet. Report that one first, as a timeout if it was lost."
            )
        check_support(values, self.stream.tail, self.name)
        self.stream.checked_range(values, numbers.stop, self.name)
        self.held.update(zip(numbers, values.tolist(), strict=True))

    def optimistic(self, tally: Tally, log_alpha: float, goal: Goal, prior: Prior = SHORT_STREAMS) -> float:
        """The upper limit for the mean reward, or for the negated mean cost."""
        stream = self.stream
        tail, wealth = (stream.negated_tail, tally.wealth_below) if goal == "max" else (stream.tail, tally.wealth_above)
        return -wealth(tail, prior).limit(log_alpha, tolerance=0.1) if tally.n else -tail.support[0]

    def pessimistic(self, tally: Tally, log_alpha: float, goal: Goal) -> float:
        return -self.optimistic(tally, log_alpha, "min" if goal == "max" else "max", GENERAL)


def labels_of(arms: int | Iterable[Hashable]) -> list[Hashable]:
    if isinstance(arms, str) or not np.iterable(arms):
        arms = range(min(checks.count("arms", arms), MOST_ARMS + 1))
    labels = checks.labels("arms", arms)
    if not 1 <= len(labels) <= MOST_ARMS:
        raise TailboundError(f"There must be between 1 and {MOST_ARMS:,} arms.")
    return labels


def tails_of(tail: Any, labels: list[Hashable]) -> list[Tail]:
    """One assumption for each arm, from one for all, a list, or a mapping from labels."""
    if isinstance(tail, Mapping):
        return [require_tail(tail.get(label), f"tail[{label!r}]") for label in labels]
    if isinstance(tail, list | tuple):
        if len(tail) != len(labels):
            raise TailboundError(f"tail has {len(tail)} assumptions for {len(labels)} arms. Give one, or one for each.")
        return [require_tail(each, f"tail[{place}]") for place, each in enumerate(tail)]
    return [require_tail(tail)] * len(labels)
