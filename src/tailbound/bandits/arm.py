"""One arm: which of its pulls have their rewards, and the limits that follow. Proof: docs/proofs/bandits.md."""

import itertools
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal

import numpy as np

from ..assumptions import Tail, require_tail
from ..core import checks
from ..core.arrays import Floats, as_batch, drop_missing
from ..core.checks import Goal
from ..core.errors import TailboundError
from ..core.packing import Record, pack_label, require
from ..inference.capping import capped_sample
from ..inference.fitting.contradiction import check_support
from ..inference.sequential.wealth import GENERAL, Prior
from .rewards import Noise, Rewards, Schedule

MOST_ARMS = 100_000
MOST_OVERTAKEN = 100_000
# An arm is ruled out within hundreds or thousands of pulls, so the wealth goes to the bets for short streams.
SHORT_STREAMS = Prior(head=0, knee=5)
ARM_PREMISE = (
    "every reward that is reported answers one pull, and given all of that arm's earlier pulls it has the arm's one "
    "mean and meets the assumption"
)


class Arm:
    """The pulls of one arm.

    `waiting` counts the pulls whose reward has not come. `held` keeps numbered rewards that wait for an earlier pull's.
    `unordered` says that rewards came without numbers while others were awaited, so that any may be the missing ones.
    It is "perhaps" after a state of version 1, which did not record that, until the next reward shows which it is.
    """

    __slots__ = ("held", "label", "rewards", "unordered", "waiting")

    def __init__(self, label: Hashable, noise: Noise, schedule: Schedule) -> None:
        self.label = label
        self.rewards = Rewards(noise, schedule, f"arm {label!r}")
        self.waiting = 0
        self.held: dict[int, float] = {}
        self.unordered: bool | Literal["perhaps"] = False

    @property
    def tail(self) -> Tail:
        return self.rewards.noise.tail

    @property
    def pulls(self) -> int:
        return self.rewards.n + len(self.held) + self.waiting

    def receive(self, rewards: Any, pull: int | None) -> None:
        """Takes in the rewards of consecutive pulls from `pull` on; with None, of any pulls that are awaited."""
        if pull is None and not self.held and self.rewards.add_quickly(rewards):
            if self.waiting:
                self.waiting -= 1
                self.unordered = self.waiting > 0
            return
        name = self.rewards.name
        values, _ = capped_sample(drop_missing(as_batch(rewards, name), name), self.tail, name)
        if pull is not None:
            self._receive_numbered(values, checks.count("pull", pull))
        elif len(values):
            self.rewards.add(np.append(values, [self.held[number] for number in sorted(self.held)]))
            self.held.clear()
            self.waiting = max(self.waiting - len(values), 0)
            self.unordered = self.waiting > 0

    def _receive_numbered(self, values: Floats, first: int) -> None:
        name, due = self.rewards.name, self.rewards.n + 1
        if self.unordered is True:
            raise TailboundError(
                f"Rewards of {name} came without a number while other pulls were awaited, so pull {first} may already "
                f"have one. Report the {self.waiting:,} that are awaited without numbers too; then number them all."
            )
        numbers = range(first, first + len(values))
        pulls = max(self.pulls, numbers.stop - 1)
        if first < due or (self.held and not self.held.keys().isdisjoint(numbers)):
            repeated = first if first < due else min(self.held.keys() & numbers)
            raise TailboundError(f"Pull {repeated} of {name} already has a reward. Pulls count from 1.")
        if first > due:
            self._hold(values, numbers)
        else:
            released = list(itertools.takewhile(self.held.__contains__, itertools.count(numbers.stop)))
            self.rewards.add(np.append(values, [self.held[number] for number in released]))
            for number in released:
                del self.held[number]
        self.waiting, self.unordered = pulls - self.rewards.n - len(self.held), False

    def _hold(self, values: Floats, numbers: range) -> None:
        name, n = self.rewards.name, self.rewards.n
        if numbers.start > n + MOST_OVERTAKEN:
            raise TailboundError(
                f"Pull {numbers.start:,} of {name} is over {MOST_OVERTAKEN:,} ahead of pull {n + 1:,}, which has no "
                "reward yet. Report that one first, as a timeout if it was lost."
            )
        check_support(values, self.tail, name)
        self.rewards.check_range(values, numbers.stop)
        self.held.update(zip(numbers, values.tolist(), strict=True))

    def optimistic(self, log_alpha: float, goal: Goal, prior: Prior = SHORT_STREAMS) -> float:
        """The upper limit for the mean reward, or for the negated mean cost."""
        missing = self.waiting if self.unordered else 0
        return -self.rewards.lower_limit(-1 if goal == "max" else 1, log_alpha, prior, missing)

    def pessimistic(self, log_alpha: float, goal: Goal) -> float:
        """The lower limit for the same."""
        return -self.optimistic(log_alpha, "min" if goal == "max" else "max", GENERAL)

    def to_state(self) -> Record:
        return {
            "label": pack_label(self.label),
            "pulls": self.pulls,
            "held": sorted(self.held.items()),
            "unordered": self.unordered,
            **self.rewards.to_state(),
        }

    def restore(self, record: Record) -> None:
        """Fills this arm, which is new, from what `to_state` wrote."""
        self.rewards.restore(record)
        first_held = self.rewards.n + 2
        self.held = {checks.count("pull", pull, first_held): checks.finite("reward", x) for pull, x in record["held"]}
        self.waiting = checks.count("pulls", record["pulls"], self.pulls) - self.pulls
        # A reward that is held shows that rewards had numbers.
        self.unordered = record.get("unordered", "perhaps" if self.waiting and not self.held else False)
        require(isinstance(self.unordered, bool) or self.unordered == "perhaps", "unordered")
        require(not self.unordered or (self.waiting and not self.held), "pulls")


def new_arms(arms: int | Iterable[Hashable], tail: Any, schedule: Schedule) -> list[Arm]:
    labels = labels_of(arms)
    tails = tails_of(tail, labels)
    noises = {each: Noise(each) for each in set(tails)}
    return [Arm(label, noises[each], schedule) for label, each in zip(labels, tails, strict=True)]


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
