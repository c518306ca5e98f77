"""A bound on the regret of any policy, from the rewards that it saw. Proof: docs/proofs/bandits.md."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ..assumptions import shown_tails
from ..core.arrays import Floats
from ..core.checks import Goal
from ..core.result import Result
from ..core.text import confidence, counted, round_up
from ..numerics.margins import nudged_down, nudged_up
from .arm import ARM_PREMISE, Arm

# UCB leaves every upper limit near the best mean, and their excess over it is paid on every pull. So they get most.
_UPPER_SHARE = 0.95
# Room for the rounding of sums over up to 100,000 arms.
_ROUNDING = 1e-10


@dataclass(frozen=True, kw_only=True, repr=False)
class RegretCertificate(Result):
    """A bound on a policy's regret so far, from `UCB.certificate`.

    Attributes
    ----------
    regret : float
        At least the pseudo-regret: the sum over all pulls of the arm's distance from the best mean.
    trivial : bool
        Whether the range of the rewards alone gives as good a bound.
    pulls, means : dict
        Each arm's count of pulls, and the mean of the rewards that it has taken in.
    awaited : int
        The pulls whose reward has not come.
    goal : {"max", "min"}
        Whether the rewards are gains or costs.

    Examples
    --------
    >>> import tailbound as tb
    >>> policy = tb.UCB(["old", "new"], tb.Bounded(0, 1))
    >>> policy.update("old", [0, 1] * 50)
    >>> policy.update("new", [1, 1, 1, 0] * 500)
    >>> 25 < policy.certificate().regret < 60
    True
    """

    regret: float
    trivial: bool
    pulls: dict[Hashable, int]
    means: dict[Hashable, float]
    awaited: int
    goal: Goal

    def claim(self) -> str:
        bound = f"is at most {round_up(self.regret)}" if math.isfinite(self.regret) else "has no finite bound yet"
        if self.trivial and math.isfinite(self.regret):
            bound += ", which says no more than the range of the rewards does"
        rounds = counted(sum(self.pulls.values()), "pull")
        awaited = f" ({self.awaited:,} with no reward yet)" if self.awaited else ""
        return f"With {confidence(self.delta)} confidence, the regret after {rounds}{awaited} {bound}."

    def premise(self) -> str:
        return ARM_PREMISE


def certify(arms: list[Arm], delta: float, goal: Goal, method: str) -> RegretCertificate:
    # Only the best arm's upper limit and the others' lower limits have to hold.
    log_high = math.log(delta) + math.log(_UPPER_SHARE)
    log_low = math.log(delta) + math.log((1 - _UPPER_SHARE) / max(len(arms) - 1, 1))
    lows = np.array([arm.pessimistic(log_low, goal) for arm in arms])
    highs = np.array([arm.optimistic(log_high, goal) for arm in arms])
    pulls = np.array([arm.pulls for arm in arms], dtype=float)
    ends = np.array([arm.tail.support for arm in arms])
    floors, ceilings = ends.T if goal == "max" else -ends.T[::-1]
    regret, sure = worst_regret(pulls, lows, highs), worst_regret(pulls, floors, ceilings)
    return RegretCertificate(
        regret=regret,
        trivial=regret > 0 and regret >= nudged_down(sure, _ROUNDING),
        pulls={arm.label: arm.pulls for arm in arms},
        means={arm.label: arm.rewards.mean() for arm in arms},
        awaited=sum(arm.waiting for arm in arms),
        goal=goal,
        delta=delta,
        tail=shown_tails([arm.tail for arm in arms]),
        method=method,
    )


def worst_regret(pulls: Floats, lows: Floats, highs: Floats) -> float:
    """At least the largest, over j, of the sum over k ≠ j of pulls[k]·(highs[j] − lows[k])₊, in O(K log K)."""
    played = pulls > 0
    # An arm can be the better one only where some other arm was played.
    rivals = played.sum() - played > 0
    if not rivals.any():
        return 0.0
    if np.isinf(lows[played]).any() or np.isinf(highs[rivals]).any():
        return math.inf
    order = np.argsort(lows[played])
    kinks, slopes = lows[played][order], pulls[played][order].cumsum()
    # The sum over every k is piecewise linear in highs[j]. Its pieces are all positive, so nothing cancels.
    at_kinks = np.append(0, (slopes[:-1] * np.diff(kinks)).cumsum())
    tops = np.maximum(highs[rivals], kinks[0])
    last = kinks.searchsorted(tops, side="right") - 1
    totals = at_kinks[last] + slopes[last] * (tops - kinks[last])
    own = pulls[rivals] * np.maximum(tops - np.where(played[rivals], lows[rivals], tops), 0)
    return float(np.max(nudged_up(totals, _ROUNDING) - own))
