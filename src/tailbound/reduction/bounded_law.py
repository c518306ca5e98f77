"""Two ways to bound a law's noise, keep its mean, and change few draws. Proofs: docs/proofs/reduction.md."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..assumptions import Tail
from ..bounds.reduction import reduction_bound
from ..core.errors import AssumptionViolated, TailboundError
from ..numerics.margins import nudged_up
from .laws import Answer, Law, Top

# A law that meets its assumption with equality must pass, though it is integrated numerically.
_TOLERANCE = 1e-9
# An oracle whose mean moves with the query gives a new law at each call, under the same assumption.
_promised_bound = lru_cache(maxsize=64)(reduction_bound)


class BoundedLaw(NamedTuple):
    """`replace(u, rng)` is the bounded draw that goes with `real.at(u)`, or None where that draw is kept."""

    real: Law
    noise_bound: float
    replace: Callable[[float, np.random.Generator], Answer | None]


def by_averaging(law: Law, tail: Tail | None, n: int, delta: float) -> BoundedLaw:
    """The farthest delta/n of the law is replaced by its own mean."""
    top = law.top(_per_call(n, delta))
    needed = max(top.reach, law.size(top.noise))
    allowed = needed if tail is None else _allowed(law, tail, n, delta, "best", needed - law.top_slack)
    average = law.mean + top.noise
    return BoundedLaw(law, float(nudged_up(max(needed, allowed))), lambda u, rng: average if top.holds(u) else None)


def by_rejection(law: Law, tail: Tail, n: int, delta: float) -> BoundedLaw:
    """Lemma 1: redraw what falls outside a ball, and with a small probability return an atom that cancels the bias."""
    coin = _per_call(n, delta) / 2
    radius = _promised_bound(tail, n, delta, "attia-koren") / 4
    rejected = law.share_beyond(radius)
    if rejected > coin * (1 + _TOLERANCE):
        raise AssumptionViolated(
            f"The oracle's noise exceeds {radius:.4g} with probability {rejected:.3g}, but {tail!r} allows "
            f"{coin:.3g}. State a heavier tail."
        )
    top = law.top(rejected) if rejected else Top(lambda u: False, 0 * law.mean, radius)
    bias = -top.noise * (rejected / (1 - rejected))
    correction = -bias * ((1 - coin) / coin)

    def replace(u: float, rng: np.random.Generator) -> Answer | None:
        if rng.random() < coin:
            return law.mean + correction
        if not top.holds(u):
            return None
        while top.holds(u):
            u = rng.random()
        return law.at(u)

    return BoundedLaw(law, _allowed(law, tail, n, delta, "attia-koren", law.size(correction)), replace)


def _per_call(n: int, delta: float) -> float:
    if delta / n < 1e-14:
        raise TailboundError(f"delta/n is {delta / n:.3g}, too rare to simulate. Keep it above 1e-14.")
    return delta / n


def _allowed(law: Law, tail: Tail, n: int, delta: float, method: str, needed: float) -> float:
    """The B that the assumption promises, once it is seen to cover what the law needs."""
    if np.size(law.mean) > 1 and not tail.bounds_norm:
        raise TailboundError(f"Vectors need an assumption on the norm, SubWeibull or BoundedNoise, not {tail!r}.")
    allowed = _promised_bound(tail, n, delta, method)
    if needed > allowed * (1 + _TOLERANCE):
        raise AssumptionViolated(
            f"The oracle's distribution needs a noise bound of {needed:.4g}, but {tail!r} allows {allowed:.4g}. "
            "State a heavier tail."
        )
    return allowed
