"""A bound on the regret of any policy, from the rewards that it saw. Proof: docs/proofs/bandits.md."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ..assumptions import shown_tails
from ..core.checks import Goal
from ..core.result import Result
from ..core.text import confidence, counted, round_up
from .arm import ARM_PREMISE, Arm

# UCB leaves every upper limit near the best mean, and their excess over it is paid on every pull. So they get most.
_UPPER_SHARE = 0.95


@dataclass(frozen=True, kw_only=True, repr=False)
class RegretCertificate(Result):
    """`regret` bounds the pseudo-regret so far: the sum over all pulls of the arm's distance from the best mean."""

    regret: float
    pulls: dict[Hashable, int]
    means: dict[Hashable, float]
    goal: Goal

    def claim(self) -> str:
        bound = f"is at most {round_up(self.regret)}" if math.isfinite(self.regret) else "has no finite bound yet"
        rounds = counted(sum(self.pulls.values()), "pull")
        return f"With {confidence(self.delta)} confidence, the regret after {rounds} {bound}."

    def premise(self) -> str:
        return ARM_PREMISE


def certify(arms: list[Arm], delta: float, goal: Goal, method: str) -> RegretCertificate:
    # Only the best arm's upper limit and the others' lower limits have to hold.
    log_high, log_low = math.log(delta) + np.log([_UPPER_SHARE, (1 - _UPPER_SHARE) / max(len(arms) - 1, 1)])
    tallies = [arm.stream.everything() for arm in arms]
    lows = np.array([arm.pessimistic(tally, log_low, goal) for arm, tally in zip(arms, tallies, strict=True)])
    highs = [
        # Both limits come from one sequence, so the lower of them holds too.
        min(arm.optimistic(tally, log_high, goal), arm.optimistic(arm.stream.shown, log_high, goal))
        for arm, tally in zip(arms, tallies, strict=True)
    ]
    pulls = np.array([arm.pulls for arm in arms], dtype=float)

    def regret_if_best(best: int) -> float:
        others = (pulls > 0) & (np.arange(len(arms)) != best)
        return float(pulls[others] @ np.maximum(highs[best] - lows[others], 0))

    return RegretCertificate(
        regret=max(map(regret_if_best, range(len(arms)))) * (1 + 1e-12),
        pulls={arm.label: arm.pulls for arm in arms},
        means={arm.label: arm.stream.mean() for arm in arms},
        goal=goal,
        delta=delta,
        tail=shown_tails([arm.stream.tail for arm in arms]),
        method=method,
    )
