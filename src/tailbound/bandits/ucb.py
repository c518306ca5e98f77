"""The upper-confidence-bound policy, for live use."""

import math
from collections.abc import Hashable, Iterable
from typing import Any, Literal

from ..core import checks
from ..core.checks import Goal
from ..core.errors import TailboundError
from ..inference.sequential.stream import SCALARS
from .arm import Arm, labels_of, tails_of
from .certificate import RegretCertificate, certify
from .indices import INDICES, Index, bandit_schedule


class UCB:
    """Plays the arm with the highest upper limit, untried arms first. Proof: docs/proofs/bandits.md.

    With probability 1 − delta, a worse arm is played only while its own limit is above the best mean. `arms` is a
    count or a list of labels; `tail` is one assumption, or one for each arm as a list or a mapping. With
    `goal="min"` the rewards are costs. `method="attia-koren"` is the published policy, and needs a `horizon`.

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
        labels = labels_of(arms)
        tails = tails_of(tail, labels)
        self._delta, self._goal = checks.probability("delta", delta), checks.one_of("goal", goal, checks.GOALS)
        self._horizon = None if horizon is None else checks.count("horizon", horizon)
        self._method = checks.one_of("method", method, INDICES)
        self._index: Index = INDICES[self._method](tails, self._delta, self._horizon, self._goal)
        self._eager = self._index.eager
        self._arms = {label: Arm(label, each, bandit_schedule) for label, each in zip(labels, tails, strict=True)}
        # Indices this close count as tied, so that rounding never decides.
        self._tie = 1e-9 * min(each.noise_scale for each in tails)
        self._choose()

    @property
    def pulls(self) -> dict[Hashable, int]:
        """How often each arm was played. Right after `select`, the chosen arm's entry is the number of that pull."""
        return {label: arm.pulls for label, arm in self._arms.items()}

    def select(self) -> Any:
        """The arm to play now. Each call counts as one pull."""
        arm = self._leader
        arm.waiting += 1
        if self._tied:
            self._choose()
        return arm.label

    def update(self, arm: Hashable, reward: Any, *, pull: int | None = None) -> None:
        """Takes in one reward, or a batch of them, in the order of the arm's pulls. A refused update changes nothing.

        Where rewards can overtake each other, pass `pull`, the number of that arm's pull, counting from 1. A reward is
        then held back until all earlier ones are in.
        """
        try:
            state = self._arms[arm]
        except (KeyError, TypeError):
            raise TailboundError(f"There is no arm {arm!r:.60}; the arms are {list(self._arms)!r:.200}.") from None
        stream = state.stream
        shown = stream.shown
        if pull is None and type(reward) in SCALARS and stream.least <= reward <= stream.greatest and not state.held:
            stream.buffer.append(float(reward))
            if len(stream.buffer) > stream.room:
                stream.flush(state.name)
            if state.waiting:
                state.waiting -= 1
        else:
            state.receive(reward, pull)
        if stream.shown is not shown or (self._eager and stream.n):
            self._refresh(state)

    def certificate(self) -> RegretCertificate:
        """A bound on the regret so far, from the rewards that were seen. It holds however often you ask."""
        return certify(list(self._arms.values()), self._delta, self._goal, self._method)

    def _refresh(self, arm: Arm) -> None:
        arm.index = self._index(arm)
        self._choose()

    def _choose(self) -> None:
        cutoff = max([arm.index for arm in self._arms.values()]) - self._tie
        leaders = [arm for arm in self._arms.values() if arm.index >= cutoff]
        # While several arms still wait for their first reward, they take turns.
        self._tied = len(leaders) > 1 and cutoff == math.inf
        self._leader = leaders[0] if len(leaders) == 1 else min(leaders, key=lambda arm: arm.pulls)

    def __repr__(self) -> str:
        return f"UCB with pulls {self.pulls!r:.400}"
