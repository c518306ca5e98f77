"""The optimistic values by which UCB ranks its arms. Proofs: docs/proofs/bandits.md."""

import bisect
import itertools
import math
from typing import Protocol

from ..assumptions import Tail
from ..core.checks import Goal
from ..core.errors import TailboundError
from .arm import Arm
from .published import log_term, reward_span


def bandit_schedule(n: int) -> int:
    """A stale index costs a worse arm extra pulls. An arm that has lasted long is nearly the best, so it can wait."""
    return n + max(min(n, 2), 1, n // (12 if n < 4096 else 5))


# They reach past 2⁶⁴ rewards.
_CHECKPOINTS = list(itertools.accumulate(range(300), lambda n, _: bandit_schedule(n), initial=0))


class Index(Protocol):
    def next_refresh(self, n: int) -> int:
        """The count of rewards at which the index is next worked out, after it was at n."""

    def __call__(self, arm: Arm) -> float: ...


class SequenceIndex:
    """The upper limit of the arm's confidence sequence. Only the best arm's has to hold, so each gets all of delta."""

    def __init__(self, tails: list[Tail], delta: float, horizon: int | None, goal: Goal) -> None:
        self._log_delta, self._goal = math.log(delta), goal

    def next_refresh(self, n: int) -> int:
        return _CHECKPOINTS[bisect.bisect(_CHECKPOINTS, n)]

    def __call__(self, arm: Arm) -> float:
        return arm.optimistic(self._log_delta, self._goal)


class PublishedIndex:
    """UCB(δ) of Attia and Koren's Theorems 6 and 7, written for unscaled rewards."""

    def __init__(self, tails: list[Tail], delta: float, horizon: int | None, goal: Goal) -> None:
        if horizon is None or horizon < len(tails):
            raise TailboundError('method="attia-koren" needs a horizon of at least the number of arms.')
        span, inner_delta = reward_span(tails, horizon, delta)
        self._bonus = span * math.sqrt(log_term(horizon, inner_delta) / 2)
        self._sign = 1 if goal == "max" else -1

    def next_refresh(self, n: int) -> int:
        return n + 1

    def __call__(self, arm: Arm) -> float:
        return self._sign * arm.rewards.mean() + self._bonus / math.sqrt(arm.rewards.n)


INDICES: dict[str, type[SequenceIndex | PublishedIndex]] = {"best": SequenceIndex, "attia-koren": PublishedIndex}
