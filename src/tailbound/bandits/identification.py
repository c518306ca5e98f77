"""Finding the best arm with few pulls. Proof: docs/proofs/bandits.md."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from ..assumptions import shown_tails
from ..core import checks
from ..core.checks import Goal
from ..core.result import Result
from ..core.text import confidence, counted, round_up
from ..inference.sequential.stream import every_two_percent
from ..inference.sequential.wealth import GENERAL
from .arm import ARM_PREMISE, Arm, new_arms
from .published import known_span
from .tournament import Tournament


@dataclass(frozen=True, kw_only=True, repr=False)
class BestArm(Result):
    """The arm that `best_arm` found.

    Attributes
    ----------
    best : hashable
        Its label.
    gap : float
        Its mean is within this of the best mean.
    certain : bool
        Whether `gap` met the margin that was asked for.
    pulls, means : dict
        Each arm's count of rewards, and their mean.
    goal : {"max", "min"}
        Whether the rewards were gains or costs.

    Examples
    --------
    >>> import tailbound as tb
    >>> found = tb.best_arm({"a": 0.2, "b": 0.8}.get, ["a", "b"], tb.Bounded(0, 1))
    >>> found.best, found.gap, found.certain
    ('b', 0.0, True)
    """

    best: Hashable
    gap: float
    certain: bool
    pulls: dict[Hashable, int]
    means: dict[Hashable, float]
    goal: Goal
    _trivial: bool = False

    def claim(self) -> str:
        claim = "is the best" if self.gap == 0 else f"is within {round_up(self.gap, 3)} of the best"
        if self._trivial:
            claim += ", which says no more than the assumption does"
        ending = "" if self.certain else "; max_pulls ended the search before the margin was met"
        pulls = counted(sum(self.pulls.values()), "pull")
        return f"With {confidence(self.delta)} confidence, arm {self.best!r} {claim} ({pulls}{ending})."

    def premise(self) -> str:
        return ARM_PREMISE


def best_arm(
    pull: Callable[[Any], float],
    arms: int | Iterable[Hashable],
    tail: Any,
    margin: float = 0,
    delta: float = 0.05,
    *,
    goal: Goal = "max",
    max_pulls: int = 10_000_000,
) -> BestArm:
    """Pulls arms until one is sure to be within `margin` of the best.

    Parameters
    ----------
    pull : callable
        Takes an arm's label, and returns one new reward.
    arms : int or iterable of hashable
        A count, or the arms' labels.
    tail : Tail, or a list or mapping of them
        The assumption on the rewards: one for all, or one for each arm. `Capped` caps each reward.
    margin : float, default 0
        How far from the best mean is good enough.
    delta : float, default 0.05
        The chance that the result is wrong.
    goal : {"max", "min"}, default "max"
        With "min" the rewards are costs.
    max_pulls : int, default 10,000,000
        The search also ends here, since arms that tie can never be told apart with `margin=0`.

    Returns
    -------
    BestArm

    Raises
    ------
    AssumptionViolated
        If an arm's rewards contradict the assumption, or their mean has moved.
    TailboundError
        If a parameter is out of range, or a reward is not a number.

    Examples
    --------
    >>> import tailbound as tb
    >>> tb.best_arm({"a": 0.2, "b": 0.8}.get, ["a", "b"], tb.Bounded(0, 1)).best
    'b'
    """
    states = new_arms(arms, tail, every_two_percent)
    margin, delta = checks.at_least("margin", margin, 0), checks.probability("delta", delta)
    goal, left = checks.one_of("goal", goal, checks.GOALS), checks.count("max_pulls", max_pulls, len(states))
    race = _Race(states, math.log(delta) - math.log(len(states)), goal)
    chosen: Iterable[int] = range(len(states))
    while True:
        for place in chosen:
            arm = states[place]
            count = min(every_two_percent(arm.rewards.n) - arm.rewards.n, left)
            arm.receive([pull(arm.label) for _ in range(count)], None)
            left -= count
            race.refresh(place)
        leader, gap, most_telling = race.standing()
        if gap <= margin or left == 0:
            break
        chosen = [most_telling]
    tails = [arm.tail for arm in states]
    return BestArm(
        best=states[leader].label,
        gap=gap,
        certain=gap <= margin,
        pulls={arm.label: arm.rewards.n for arm in states},
        means={arm.label: arm.rewards.mean() for arm in states},
        goal=goal,
        delta=delta,
        tail=shown_tails(tails),
        method="best",
        _trivial=gap >= known_span(tails),
    )


class _Race:
    """The arms, ranked by their mean gain and by their upper limit."""

    def __init__(self, arms: list[Arm], log_alpha: float, goal: Goal) -> None:
        self._arms, self._log_alpha, self._goal = arms, log_alpha, goal
        self._gains, self._highs = [0.0] * len(arms), [0.0] * len(arms)
        #: Only a leader's lower limit is needed, so each is worked out when it is first asked for.
        self._lows: dict[int, float] = {}
        self._by_gain, self._by_high = (Tournament([(0.0, 0, place) for place in range(len(arms))]) for _ in range(2))

    def refresh(self, place: int) -> None:
        arm = self._arms[place]
        self._gains[place] = arm.rewards.mean() * (1 if self._goal == "max" else -1)
        self._highs[place] = arm.optimistic(self._log_alpha, self._goal, GENERAL)
        self._lows.pop(place, None)
        self._by_gain.enter((-self._gains[place], 0, place))
        self._by_high.enter((-self._highs[place], 0, place))

    def standing(self) -> tuple[int, float, int]:
        """The leader, how far it may be from the best, and the arm whose next pull narrows that gap most."""
        leader = self._by_gain.winner
        if len(self._arms) == 1:
            return leader, 0.0, leader
        rival = self._by_high.winner_without(leader)
        if leader not in self._lows:
            self._lows[leader] = self._arms[leader].pessimistic(self._log_alpha, self._goal)
        low, high = self._lows[leader], self._highs[rival]
        leader_rises = (self._gains[leader] - low) / self._arms[leader].rewards.n
        rival_falls = (high - self._gains[rival]) / self._arms[rival].rewards.n
        return leader, max(high - low, 0.0), leader if leader_rises >= rival_falls else rival
