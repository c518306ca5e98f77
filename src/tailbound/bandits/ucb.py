"""The upper-confidence-bound policy, for live use. Proof: docs/proofs/bandits.md."""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Literal, Self

from ..core import checks
from ..core.arrays import Floats
from ..core.checks import Goal
from ..core.errors import AssumptionViolated, Remedy, TailboundError
from ..core.packing import Record, pack, require, unpack, unpack_label
from ..inference.sequential.guarded import Guarded
from ..inference.sequential.stream import SCALARS
from .arm import new_arms
from .certificate import RegretCertificate, certify
from .indices import INDICES, Index, bandit_schedule
from .rewards import Rewards
from .tournament import Key, Tournament


class UCB(Guarded):
    """A policy that plays the arm with the highest upper limit, untried arms first.

    With probability 1 − delta, a worse arm is played only while its own limit is above the best mean. A choice among
    K arms costs O(log K). Threads may share one policy.

    Parameters
    ----------
    arms : int or iterable of hashable
        A count, or the arms' labels; at most 100,000.
    tail : Tail, or a list or mapping of them
        The assumption on the rewards: one for all, or one for each arm. `Capped` caps each reward.
    delta : float, default 0.05
        The chance that the guarantee fails.
    horizon : int, optional
        The number of rounds. Only the published policy uses it, and needs it.
    method : {"best", "attia-koren"}, default "best"
        "attia-koren" is the published policy.
    goal : {"max", "min"}, default "max"
        With "min" the rewards are costs.

    Raises
    ------
    TailboundError
        If a parameter is out of range, or labels repeat.

    Examples
    --------
    >>> import tailbound as tb
    >>> policy = tb.UCB(["old", "new"], tb.Bounded(0, 1))
    >>> for _ in range(200):
    ...     arm = policy.select()
    ...     policy.update(arm, 0.9 if arm == "new" else 0.4)
    >>> policy.select()
    'new'
    """

    def __init__(
        self,
        arms: int | Iterable[Hashable],
        tail: Any,
        delta: float = 0.05,
        horizon: int | None = None,
        method: Literal["best", "attia-koren"] = "best",
        *,
        goal: Goal = "max",
    ) -> None:
        super().__init__()
        self._arms = new_arms(arms, tail, bandit_schedule)
        self._places = {arm.label: place for place, arm in enumerate(self._arms)}
        self._delta, self._goal = checks.probability("delta", delta), checks.one_of("goal", goal, checks.GOALS)
        self._horizon = None if horizon is None else checks.count("horizon", horizon)
        self._method = checks.one_of("method", method, INDICES)
        tails = [arm.tail for arm in self._arms]
        self._index_of: Index = INDICES[self._method](tails, self._delta, self._horizon, self._goal)
        # Indices are compared in steps of this size, so that rounding does not decide between equal ones.
        self._step = 1e-9 * min(each.noise_scale for each in tails)
        self._indices = [math.inf] * len(tails)
        #: For each arm, the count of rewards at which its index is next worked out.
        self._refresh_at = [1] * len(tails)
        #: For each arm, whether its index allowed for missing rewards, and so is worked out again once all are in.
        self._cautious = [False] * len(tails)
        self._ranking = Tournament([self._key(place, 0) for place in range(len(tails))])

    @property
    def pulls(self) -> dict[Hashable, int]:
        """How often each arm was played."""
        with self._lock:
            return {arm.label: arm.pulls for arm in self._arms}

    def select(self) -> Any:
        """The label of the arm to play now. Each call counts as one pull."""
        # Here and in `update`, a `with` statement would take a fifth of the round's time.
        try:
            self._lock.acquire()
            place = self._ranking.winner
            arm = self._arms[place]
            arm.waiting += 1
            if self._indices[place] == math.inf:
                # Arms that still wait for their first reward take turns.
                self._ranking.enter(self._key(place, arm.pulls))
            return arm.label
        finally:
            self._lock.release()

    def select_numbered(self) -> tuple[Any, int]:
        """`select`, with the number of that arm's pull, to pass to `update` if rewards can arrive out of order."""
        with self._lock:
            label = self.select()
            return label, self._arms[self._places[label]].pulls

    def update(self, arm: Hashable, reward: Any, *, pull: int | None = None) -> None:
        """Takes in rewards. A refused update changes nothing.

        Parameters
        ----------
        arm : hashable
            The arm's label.
        reward : float or array_like
            One reward, or several.
        pull : int, optional
            The number of the pull that the (first) reward answers, from `select_numbered`. It is held back until all
            earlier ones are in. Without a number, the policy allows for the worst in every pull of that arm that is
            still awaited, which is as safe but learns more slowly if there are many.

        Raises
        ------
        AssumptionViolated
            If the rewards contradict the assumption, or their mean has moved.
        TailboundError
            If there is no such arm, a reward is not a number, or that pull already has one.
        """
        try:
            place = self._places[arm]
        except (KeyError, TypeError):
            raise TailboundError(f"There is no arm {arm!r:.60}; the arms are {list(self._places)!r:.200}.") from None
        state = self._arms[place]
        try:
            self._lock.acquire()
            rewards = state.rewards
            stream = rewards.stream
            # The usual round, written out because each call would add a tenth to its time: the one awaited reward
            # comes, and goes into the buffer with no check or new index due.
            if (
                pull is None
                and state.waiting == 1
                and stream is not None
                and type(reward) in SCALARS
                and stream.least <= reward <= stream.greatest
                and len(stream.buffer) < stream.room
                and rewards.n + 1 < self._refresh_at[place]
                and not (state.held or state.unordered)
            ):
                stream.buffer.append(float(reward))
                rewards.n += 1
                state.waiting = 0
            else:
                self._receive(place, reward, pull)
        finally:
            self._lock.release()

    def _receive(self, place: int, reward: Any, pull: int | None) -> None:
        state = self._arms[place]
        was_unordered = state.unordered
        try:
            state.receive(reward, pull)
        except AssumptionViolated as error:
            if was_unordered:
                error.remedies += (Remedy("If rewards arrive out of order", pull=...),)
            raise
        if state.rewards.n >= self._refresh_at[place] or (self._cautious[place] and not state.unordered):
            self._refresh(place)

    def certificate(self) -> RegretCertificate:
        """A bound on the regret so far, from the rewards that were seen. It holds however often you ask."""
        with self._lock:
            return certify(self._arms, self._delta, self._goal, self._method)

    def play_simulated(self, draw: Callable[[Hashable, int], Floats], most: int) -> tuple[Hashable, int]:
        """For `simulate_bandit`: plays the leader until its index changes, or `most` times, and checks no reward."""
        place = self._ranking.winner
        arm = self._arms[place]
        count = min(self._refresh_at[place] - arm.rewards.n, most)
        arm.rewards.add_trusted(draw(arm.label, count))
        if arm.rewards.n == self._refresh_at[place]:
            self._refresh(place)
        return arm.label, count

    def _refresh(self, place: int) -> None:
        arm = self._arms[place]
        index = self._index_of(arm)
        # An older limit still holds, and may be lower than one that allows for the worst in many pulls.
        self._indices[place] = min(index, self._indices[place]) if arm.unordered else index
        self._refresh_at[place] = self._index_of.next_refresh(arm.rewards.n)
        self._cautious[place] = bool(arm.unordered)
        self._ranking.enter(self._key(place, arm.pulls))

    def _key(self, place: int, pulls: int) -> Key:
        """The highest index wins, and of equal ones the arm that had the fewest pulls."""
        steps = self._indices[place] / self._step
        return -(round(steps) if math.isfinite(steps) else steps), pulls, place

    def to_state(self) -> Record:
        """The record that `tb.save` writes."""
        with self._lock:
            return {
                "delta": self._delta,
                "horizon": self._horizon,
                "method": self._method,
                "goal": self._goal,
                "arms": [arm.to_state() for arm in self._arms],
                "indices": pack(self._indices),
                "cautious": list(self._cautious),
                "ranked_pulls": [self._ranking.key(place)[1] for place in range(len(self._arms))],
            }

    @classmethod
    def from_state(cls, record: Record) -> Self:
        """The policy that wrote this record."""
        labels = [unpack_label(arm["label"]) for arm in record["arms"]]
        tails = [Rewards.tail_of(arm) for arm in record["arms"]]
        policy = cls(labels, tails, record["delta"], record["horizon"], record["method"], goal=record["goal"])
        for arm, saved in zip(policy._arms, record["arms"], strict=True):
            arm.restore(saved)
        policy._refresh_at = [policy._index_of.next_refresh(arm.rewards.n) for arm in policy._arms]
        if "indices" in record:
            policy._indices, ranked_pulls = unpack(record["indices"], math.inf).tolist(), record["ranked_pulls"]
            policy._cautious = [bool(each) for each in record["cautious"]]
        else:
            policy._indices = [policy._index_of(arm) if arm.rewards.n else math.inf for arm in policy._arms]
            policy._cautious = [bool(arm.unordered) for arm in policy._arms]
            ranked_pulls = [arm.pulls for arm in policy._arms]
        require(len(policy._indices) == len(policy._cautious) == len(ranked_pulls) == len(labels), "arms")
        policy._ranking = Tournament([policy._key(place, int(pulls)) for place, pulls in enumerate(ranked_pulls)])
        return policy

    def __repr__(self) -> str:
        return f"UCB with pulls {self.pulls!r:.400}"
