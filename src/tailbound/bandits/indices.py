"""The optimistic values by which UCB ranks its arms. Proofs: docs/proofs/bandits.md."""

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


class Index(Protocol):
    #: Whether the index changes with every reward, or only at the stream's checkpoints.
    eager: bool

    def __call__(self, arm: Arm) -> float: ...


class SequenceIndex:
    """The upper limit of the arm's confidence sequence. Only the best arm's has to hold, so each gets all of delta."""

    eager = False

    def __init__(self, tails: list[Tail], delta: float, horizon: int | None, goal: Goal) -> None:
        self._log_delta, self._goal = math.log(delta), goal

    def __call__(self, arm: Arm) -> float:
        return arm.optimistic(arm.stream.shown, self._log_delta, self._goal)


class PublishedIndex:
    """UCB(δ) of Attia and Koren's Theorems 6 and 7, written for unscaled rewards."""

    eager = True

    def __init__(self, tails: list[Tail], delta: float, horizon: int | None, goal: Goal) -> None:
        if horizon is None or horizon < len(tails):
            raise TailboundError('method="attia-koren" needs a horizon of at least the number of arms.')
        span, inner_delta = reward_span(tails, horizon, delta)
        self._bonus = span * math.sqrt(log_term(horizon, inner_delta) / 2)
        self._sign = 1 if goal == "max" else -1

    def __call__(self, arm: Arm) -> float:
        return self._sign * arm.stream.mean() + self._bonus / math.sqrt(arm.stream.n)


INDICES: dict[str, type[SequenceIndex | PublishedIndex]] = {"best": SequenceIndex, "attia-koren": PublishedIndex}
