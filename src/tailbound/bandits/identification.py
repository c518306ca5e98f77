"""Finding the best arm with few pulls. Proof: docs/proofs/bandits.md."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..assumptions import shown_tails
from ..core import checks
from ..core.checks import Goal
from ..core.result import Result
from ..core.text import confidence, counted, round_up
from ..inference.sequential.stream import every_two_percent
from ..inference.sequential.wealth import GENERAL
from .arm import ARM_PREMISE, Arm, labels_of, tails_of


@dataclass(frozen=True, kw_only=True, repr=False)
class BestArm(Result):
    """The mean of `best` is within `gap` of the best mean. `certain` says whether that met the margin asked for."""

    best: Hashable
    gap: float
    certain: bool
    pulls: dict[Hashable, int]
    means: dict[Hashable, float]
    goal: Goal

    def claim(self) -> str:
        claim = "is the best" if self.gap == 0 else f"is within {round_up(self.gap, 3)} of the best"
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
    """Calls `pull(arm)` for one reward at a time, until one arm is sure to be within `margin` of the best.

    Arms that tie can never be told apart with `margin=0`, so the search also ends after `max_pulls`.

    >>> import tailbound as tb
    >>> tb.best_arm({"a": 0.2, "b": 0.8}.get, ["a", "b"], tb.Bounded(0, 1)).best
    'b'
    """
    labels = labels_of(arms)
    tails = tails_of(tail, labels)
    margin, delta = checks.at_least("margin", margin, 0), checks.probability("delta", delta)
    goal, left = checks.one_of("goal", goal, checks.GOALS), checks.count("max_pulls", max_pulls, len(labels))
    states = [Arm(label, each, every_two_percent) for label, each in zip(labels, tails, strict=True)]
    lows, highs, gains = np.zeros((3, len(states)))
    log_alpha = math.log(delta) - math.log(len(states))
    chosen = list(range(len(states)))
    while True:
        for place in chosen:
            arm = states[place]
            count = min(max(arm.stream.next_checkpoint - arm.stream.n, 1), left)
            arm.receive([pull(arm.label) for _ in range(count)], None)
            left -= count
            tally = arm.stream.everything()
            lows[place] = arm.pessimistic(tally, log_alpha, goal)
            highs[place] = arm.optimistic(tally, log_alpha, goal, GENERAL)
            gains[place] = arm.stream.mean() * (1 if goal == "max" else -1)
        leader = int(gains.argmax())
        rivals = np.where(np.arange(len(states)) == leader, -np.inf, highs)
        rival = int(rivals.argmax())
        gap = max(float(rivals[rival] - lows[leader]), 0.0) if len(states) > 1 else 0.0
        if gap <= margin or left == 0:
            break
        # The pull that narrows the gap most is that of the arm whose limit falls faster.
        leader_gain = (gains[leader] - lows[leader]) / states[leader].stream.n
        chosen = [leader if leader_gain >= (highs[rival] - gains[rival]) / states[rival].stream.n else rival]
    return BestArm(
        best=labels[leader],
        gap=gap,
        certain=gap <= margin,
        pulls={arm.label: arm.stream.n for arm in states},
        means={arm.label: arm.stream.mean() for arm in states},
        goal=goal,
        delta=delta,
        tail=shown_tails(tails),
        method="best",
    )
