"""Explicit forms of Attia and Koren's Theorems 6 and 7 and Corollary 8. Proofs: docs/proofs/bandits.md."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..assumptions import Tail, require_tail
from ..bounds import reduction_bound
from ..core import checks
from ..core.arrays import as_column, drop_missing
from ..core.errors import TailboundError
from ..core.result import Result
from ..core.text import confidence, round_up


def log_term(horizon: int, delta: float) -> float:
    return math.log(2) + 2 * math.log(horizon) - math.log(delta)


def known_span(tails: list[Tail]) -> float:
    return max(tail.support[1] for tail in tails) - min(tail.support[0] for tail in tails)


def _reduced_span(tails: list[Tail], horizon: int, delta: float) -> float:
    return 2 * max(reduction_bound(tail, horizon, delta, method="attia-koren") for tail in set(tails)) + 1


def reward_span(tails: list[Tail], horizon: int, delta: float) -> tuple[float, float]:
    """The length W by which the policy scales rewards, and the δ inside its formula."""
    if math.isfinite(span := known_span(tails)):
        return span, delta
    return _reduced_span(tails, horizon, delta / 2), delta / 2


@dataclass(frozen=True, kw_only=True, repr=False)
class RegretBound(Result):
    """A bound on the pseudo-regret of `UCB(method="attia-koren")`, or on its expectation.

    Attributes
    ----------
    value : float
        The theorem's bound.
    trivial : bool
        Whether always playing the worst arm would do no worse than `value`.
    horizon : int
        The number of rounds.
    expected : bool
        Whether the bound is on the expectation.

    Examples
    --------
    >>> import tailbound as tb
    >>> tb.regret_bound([0, 0.1], tb.Bounded(0, 1), 100).trivial
    True
    """

    value: float
    trivial: bool
    horizon: int
    expected: bool
    _premise: str

    def claim(self) -> str:
        subject = "The expected regret" if self.expected else f"With {confidence(self.delta)} confidence, the regret"
        remark = ", which says nothing: always playing the worst arm does no worse" if self.trivial else ""
        return f"{subject} after {self.horizon:,} rounds is at most {round_up(self.value)}{remark}."

    def premise(self) -> str:
        return self._premise


def regret_bound(gaps: Any, tail: Tail, horizon: int, delta: float = 0.05, *, expected: bool = False) -> RegretBound:
    """The published policy's regret: Theorem 6 for a known range, and Theorem 7 for a tail.

    Parameters
    ----------
    gaps : array_like or int
        Each arm's distance from the best mean. A number of arms gives the bound that holds for all gaps.
    tail : Tail
        The assumption on every arm's rewards.
    horizon : int
        The number of rounds.
    delta : float, default 0.05
        The chance that the bound fails.
    expected : bool, default False
        Bound the expectation, by Corollary 8. That is for the policy with δ = 2/horizon² inside its formula; the
        result's `delta` is the total to pass to `UCB` for it.

    Returns
    -------
    RegretBound

    Raises
    ------
    TailboundError
        If a gap is wider than the theorem allows, or there are fewer rounds than arms.

    Examples
    --------
    >>> import tailbound as tb
    >>> round(tb.regret_bound([0, 0.1], tb.Bounded(0, 1), 100_000).value)
    534
    """
    tails, delta = [require_tail(tail)], checks.probability("delta", delta)
    sizes = None if not np.iterable(gaps) else drop_missing(as_column(gaps, "gaps"), "gaps")
    arms = checks.count("the number of arms", gaps if sizes is None else len(sizes), 2)
    horizon = checks.count("horizon", horizon, max(arms, 3 * expected))
    has_range = math.isfinite(known_span(tails))
    widest = known_span(tails) if has_range else 1.0
    if sizes is not None and not (sizes.min() >= 0 and sizes.max() <= widest):
        raise TailboundError(f"gaps must lie between 0 and {widest:g}, the widest that this theorem allows.")
    if expected:
        delta = checks.probability("2/horizon²", 2 / horizon / horizon) * (1 if has_range else 2)
    span, inner_delta = reward_span(tails, horizon, delta)
    scale = 2 * span * span * log_term(horizon, inner_delta)
    if sizes is None:
        value = math.sqrt(scale * (arms - 1) * (horizon - arms)) + (arms - 1) * widest
    else:
        value, widest = sum(scale / gap + gap for gap in sizes.tolist() if gap), float(sizes.max())
    if expected:
        value += widest * (2 / horizon + 1 / horizon**2)
    means = "" if has_range else " with a mean in [0, 1]"
    return RegretBound(
        value=value,
        trivial=value > 0 and value >= horizon * widest,
        horizon=horizon,
        expected=expected,
        delta=delta,
        tail=tail,
        method="attia-koren",
        _premise=f"each arm's rewards are independent draws from one distribution{means}, the arms are independent, "
        "and every reward is in before the next choice",
    )
