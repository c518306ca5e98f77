"""A guarantee for bounded noise, lifted to light-tailed noise. Proof: docs/proofs/reduction.md."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, overload

import numpy as np

from ..assumptions import Tail, require_tail
from ..assumptions.bounded import sure_radius
from ..bounds.reduction import METHODS, reduction_bound
from ..bounds.terms import collect_terms
from ..core import checks
from ..core.arrays import Floats
from ..core.result import Result
from ..core.text import confidence, counted, round_up
from .endless import LiftedSequence, lift_endlessly
from .kept import lifting_premise, variance_kept

_LOG_ODDS = range(-12, 7, 2)
_HALVINGS = 7


@dataclass(frozen=True, kw_only=True, repr=False)
class Lifted(Result):
    """A guarantee for bounded noise, as it holds for light-tailed noise.

    Attributes
    ----------
    value : float
        `guarantee(noise_bound, guarantee_delta)`.
    noise_bound : float or ndarray
        The B to which an algorithm must be tuned; an array if each call has its own assumption.
    variance_bound : float or ndarray
        At least the variance of the bounded noise given the past; for vectors, its mean squared norm.
    coupling_delta, guarantee_delta : float
        The parts of `delta` that the reduction and the guarantee spend.
    n : int
        The most oracle calls.

    Examples
    --------
    >>> import tailbound as tb
    >>> lifted = tb.lift(lambda bound, delta: bound, tb.SubWeibull(gamma=1, sigma=1), 1000)
    >>> round(lifted.noise_bound, 1), round(lifted.variance_bound, 1)
    (11.6, 3.9)
    """

    value: float
    noise_bound: Any = field(compare=False)
    variance_bound: Any = field(compare=False)
    coupling_delta: float
    guarantee_delta: float
    n: int

    def claim(self) -> str:
        """The lifted value and its B, as a sentence."""
        if self.value == math.inf:
            return "The lifted guarantee is infinite, so it says nothing."
        largest = round_up(float(np.max(self.noise_bound)))
        bounds = f"each call's own B, at most {largest}" if np.ndim(self.noise_bound) else largest
        return (
            f"With probability at least {confidence(self.delta)}, the guarantee holds at {round_up(self.value)}, "
            f"for an algorithm that is tuned to noise bounded by {bounds}."
        )

    def premise(self) -> str:
        """For which noise the guarantee must be true, which is all that the coupling keeps."""
        return lifting_premise(self.method, f"at most {counted(self.n, 'oracle call')}")


class _Split(NamedTuple):
    value: float
    coupling_delta: float
    noise_bound: Any


@overload
def lift(
    guarantee: Callable[[Any, float], float], tail: Tail, n: None = None, delta: float = ..., method: str = ...
) -> LiftedSequence: ...
@overload
def lift(
    guarantee: Callable[[Any, float], float], tail: Tail, n: int, delta: float = ..., method: str = ...
) -> Lifted: ...
@overload
def lift(
    guarantee: Callable[[Any, float], float],
    tail: Iterable[Tail],
    n: int | None = None,
    delta: float = ...,
    method: str = ...,
) -> Lifted: ...
def lift(
    guarantee: Callable[[Any, float], float],
    tail: Tail | Iterable[Tail],
    n: int | None = None,
    delta: float = 0.05,
    method: str = "best",
) -> Lifted | LiftedSequence:
    """Carries a guarantee for bounded noise over to noise with a light tail.

    The default coupling keeps each mean and raises no convex moment, so the guarantee may also use the variance or
    the moment generating function of the real noise. It does not keep symmetry. Proof: docs/proofs/reduction.md.

    Parameters
    ----------
    guarantee : callable
        `guarantee(B, delta)` is an upper bound that fails with probability at most delta when the noise has mean 0
        given the past and is at most B. With a list of assumptions, or with no horizon, B is an array with an entry
        for each call.
    tail : Tail or list of Tail
        The assumption on each call's noise given the past, or one for each call.
    n : int, optional
        The most oracle calls. With one assumption and no n there is no horizon, and the guarantee must hold at all
        times at once.
    delta : float
        The total failure probability.
    method : {"best", "attia-koren"}
        The first uses the sharper reduction and chooses the split of delta. The second is Theorem 1 with an even
        split, and keeps only the means.

    Returns
    -------
    Lifted or LiftedSequence
        The second with no horizon. An algorithm that is tuned to B must be run with the B that is reported.

    Raises
    ------
    TailboundError
        If a parameter is out of range, or the guarantee does not return a number.

    Examples
    --------
    >>> import tailbound as tb
    >>> def azuma(bound, delta):
    ...     return bound * math.sqrt(2 * 100 * math.log(1 / delta))
    >>> round(tb.lift(azuma, tb.SubWeibull(gamma=2, sigma=1), 100).value)
    84
    """
    if not callable(guarantee):
        checks.refuse("guarantee", guarantee, "a function of the noise bound and delta")
    delta, method = checks.probability("delta", delta), checks.one_of("method", method, METHODS)
    if n is None and isinstance(tail, Tail):
        return lift_endlessly(guarantee, require_tail(tail), delta, method)
    terms = collect_terms(tail, n, None)
    stated, distinct = terms.stated, [group.tail for group in terms.groups]

    def for_each_call(question: Callable[[Tail], float]) -> float | Floats:
        answers = {each: question(each) for each in distinct}
        return answers[stated] if isinstance(stated, Tail) else np.array([answers[each] for each in stated])

    def evaluate(noise_bound: Any, coupling_delta: float) -> _Split:
        rest, value = delta - coupling_delta, math.inf
        if np.all(np.isfinite(noise_bound)) and rest > 0:
            with suppress(OverflowError):
                # The product is a copy, which the guarantee may overwrite.
                answer = guarantee(1 * noise_bound, rest)
                value = checks.number(f"guarantee({np.max(noise_bound):g}, {rest:g})", answer)
        return _Split(value, coupling_delta, noise_bound)

    @cache
    def bound_of(each: Tail, coupling_delta: float) -> float:
        return reduction_bound(each, terms.n, coupling_delta, method)

    def split_at(coupling_delta: float) -> _Split:
        return evaluate(for_each_call(lambda each: bound_of(each, coupling_delta)), coupling_delta)

    half = _share(delta, 0)
    best = even = split_at(half)
    if method == "best" and np.any(even.noise_bound):
        widest = max(distinct, key=lambda each: bound_of(each, half))

        def guessed_value(coupling_delta: float) -> float:
            # Any split is valid, so the search may suppose that every B moves as the widest does.
            growth = bound_of(widest, coupling_delta) / bound_of(widest, half)
            return evaluate(even.noise_bound * growth, coupling_delta).value

        # Noise that is already bounded needs no coupling.
        uncoupled = evaluate(for_each_call(sure_radius), 0.0)
        best = min(uncoupled, even, split_at(_best_share(guessed_value, delta)), key=_value_then_bound)
    variances = variance_kept(method, for_each_call(lambda each: each.variance_bound), best.noise_bound)
    return Lifted(
        delta=delta,
        tail=stated,
        method=method,
        n=terms.n,
        variance_bound=variances,
        guarantee_delta=delta - best.coupling_delta,
        **best._asdict(),
    )


def _value_then_bound(split: _Split) -> tuple[float, float]:
    return split.value, float(np.max(split.noise_bound))


def _share(delta: float, log_odds: float) -> float:
    return max(delta / (1 + math.exp(-log_odds)), math.ulp(0))


def _best_share(value: Callable[[float], float], delta: float) -> float:
    """The part of delta at which `value` is about least."""

    @cache
    def value_at(log_odds: float) -> tuple[float, float]:
        # Of equal values, the larger share gives the smaller B.
        return value(_share(delta, log_odds)), -log_odds

    log_odds: float = min(_LOG_ODDS, key=value_at)
    for step in (0.5**halving for halving in range(_HALVINGS)):
        log_odds = min((log_odds - step, log_odds, log_odds + step), key=value_at)
    return _share(delta, log_odds)
