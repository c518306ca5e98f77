"""A guarantee for bounded noise, lifted to light-tailed noise. Proof: docs/proofs/reduction.md."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ..assumptions import Tail, require_tail
from ..bounds.reduction import METHODS, reduction_bound
from ..core import checks
from ..core.result import Result
from ..core.text import confidence, counted, round_up

_LOG_ODDS = range(-12, 7, 2)
_HALVINGS = 7


@dataclass(frozen=True, kw_only=True, repr=False)
class Lifted(Result):
    """`value` is guarantee(noise_bound, guarantee_delta); the reduction spends the rest of delta, `coupling_delta`."""

    value: float
    noise_bound: float
    coupling_delta: float
    guarantee_delta: float
    n: int

    def claim(self) -> str:
        return (
            f"With probability at least {confidence(self.delta)}, the guarantee holds at {round_up(self.value)}, "
            f"for an algorithm that is tuned to noise bounded by {round_up(self.noise_bound)}."
        )

    def premise(self) -> str:
        return lifting_premise(counted(self.n, "oracle call"))


def lifting_premise(calls: str) -> str:
    return (
        "the guarantee is true for all bounded noise of mean 0, symmetric or not, "
        f"that there are at most {calls}, that each meets the assumption given the past"
    )


class _Split(NamedTuple):
    value: float
    noise_bound: float
    coupling_delta: float


def lift(
    guarantee: Callable[[float, float], float], tail: Tail, n: int, delta: float = 0.05, method: str = "best"
) -> Lifted:
    """Lifts guarantee(B, delta), an upper bound that fails with probability delta when the noise is at most B.

    n counts oracle calls. An algorithm that is tuned to B must be run with the result's `noise_bound`. "best"
    uses the sharper reduction and chooses the split of delta; "attia-koren" is Theorem 1 with an even split.
    Proof: docs/proofs/reduction.md.

    >>> from tailbound import SubWeibull
    >>> def azuma(bound, delta):
    ...     return bound * math.sqrt(2 * 100 * math.log(1 / delta))
    >>> round(lift(azuma, SubWeibull(gamma=2, sigma=1), 100).value)
    84
    """
    if not callable(guarantee):
        checks.refuse("guarantee", guarantee, "a function of the noise bound and delta")
    tail, n, delta = require_tail(tail), checks.count("n", n), checks.probability("delta", delta)

    def evaluate(noise_bound: float, coupling_delta: float) -> _Split:
        rest, value = delta - coupling_delta, math.inf
        if math.isfinite(noise_bound) and rest > 0:
            with suppress(OverflowError):
                value = checks.number(f"guarantee({noise_bound:g}, {rest:g})", guarantee(noise_bound, rest))
        return _Split(value, noise_bound, coupling_delta)

    @cache
    def split_at(log_odds: float) -> _Split:
        coupling_delta = max(delta / (1 + math.exp(-log_odds)), math.ulp(0))
        return evaluate(reduction_bound(tail, n, coupling_delta, method), coupling_delta)

    if checks.one_of("method", method, METHODS) == "best":
        log_odds: float = min(_LOG_ODDS, key=split_at)
        for step in (0.5**halving for halving in range(_HALVINGS)):
            log_odds = min((log_odds - step, log_odds, log_odds + step), key=split_at)
        # Noise that is already bounded needs no coupling.
        best = min(split_at(log_odds), evaluate(tail.noise_radius, 0.0))
    else:
        best = split_at(0)
    return Lifted(
        delta=delta, tail=tail, method=method, n=n, guarantee_delta=delta - best.coupling_delta, **best._asdict()
    )
