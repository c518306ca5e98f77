"""The reduction with no horizon: a bound that grows slowly with the call. Proof: docs/proofs/reduction.md."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..assumptions import Tail
from ..assumptions.bounded import sure_radius
from ..bounds.reduction import reduction_bound
from ..core import checks
from ..core.arrays import Floats
from ..core.errors import Remedy, TailboundError
from ..core.result import Result
from ..core.text import confidence, round_up
from .kept import lifting_premise

# The guarantee is handed one number for each call.
_MOST_LISTED = 10**8


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LiftedSequence(Result):
    """A lifted guarantee with no horizon. `value_at(t)` holds for every t at once, except with probability `delta`.

    Attributes
    ----------
    coupling_delta, guarantee_delta : float
        The parts of `delta` that the reduction and the guarantee spend.

    Examples
    --------
    >>> import tailbound as tb
    >>> largest = tb.lift(lambda bounds, delta: bounds.max(), tb.SubWeibull(gamma=1, sigma=1))
    >>> round(largest.value_at(1000), 1), round(largest.noise_bound_at(10**9), 1)
    (16.3, 32.3)
    """

    coupling_delta: float
    guarantee_delta: float
    _guarantee: Callable[[Floats, float], float]
    _tail: Tail

    def noise_bound_at(self, t: int) -> float:
        """The B of call t, counting from 1. It is fixed in advance, and never falls."""
        return self._bounds_by_epoch(checks.count("t", t))[-1]

    def value_at(self, t: int) -> float:
        """The guarantee after t calls, from the array of their bounds; t is at most 100 million."""
        if (t := checks.count("t", t)) > _MOST_LISTED:
            checks.refuse("t", t, f"at most {_MOST_LISTED:,}")
        by_epoch = self._bounds_by_epoch(t)
        if math.isinf(by_epoch[-1]):
            return math.inf
        starts = 2 ** np.arange(len(by_epoch))
        bounds = np.repeat(by_epoch, np.diff(starts, append=t + 1))
        try:
            value = self._guarantee(bounds, self.guarantee_delta)
        except OverflowError:
            return math.inf
        except TypeError as error:
            raise _needs_an_array() from error
        if np.ndim(value):
            raise _needs_an_array()
        return checks.number(f"the guarantee after call {t:,}", value)

    def _bounds_by_epoch(self, t: int) -> list[float]:
        if self.coupling_delta == 0:
            return [sure_radius(self._tail)] * t.bit_length()
        return [_epoch_bound(self._tail, epoch, self.coupling_delta, self.method) for epoch in range(t.bit_length())]

    def claim(self) -> str:
        """How the bounds grow, as a sentence."""
        if math.isinf(self.noise_bound_at(1)):
            return "No finite bound on the noise follows from this assumption, so the lifted guarantee says nothing."
        first, later = (round_up(self.noise_bound_at(t)) for t in (1, 10**6))
        return (
            f"With probability at least {confidence(self.delta)}, the guarantee holds at every time, for an algorithm "
            f"that is tuned to each call's own B: {first} for the first call, and {later} for the millionth."
        )

    def premise(self) -> str:
        """For which noise the guarantee must be true, which is all that the coupling keeps."""
        premise = lifting_premise(self.method, "any number of oracle calls")
        return f"{premise}, that the guarantee holds at all times at once for bounds that differ from call to call"


def _needs_an_array() -> TailboundError:
    return TailboundError(
        "With no horizon, guarantee gets an array of the calls' bounds, and must return one number.",
        Remedy("For one bound over a fixed number of calls", n=...),
    )


@lru_cache(maxsize=1024)
def _epoch_bound(tail: Tail, epoch: int, delta: float, method: str) -> float:
    """The 2^epoch calls from number 2^epoch on share 1/((epoch + 1)(epoch + 2)) of delta. These shares sum to 1."""
    bound = reduction_bound(tail, 2**epoch * (epoch + 1) * (epoch + 2), delta, method)
    return max(bound, _epoch_bound(tail, epoch - 1, delta, method)) if epoch else bound


def lift_endlessly(
    guarantee: Callable[[Floats, float], float], tail: Tail, delta: float, method: str
) -> LiftedSequence:
    coupling_delta = 0.0 if method == "best" and math.isfinite(tail.noise_radius) else max(delta / 2, math.ulp(0))
    lifted = LiftedSequence(
        delta=delta,
        tail=tail,
        method=method,
        coupling_delta=coupling_delta,
        guarantee_delta=delta - coupling_delta,
        _guarantee=guarantee,
        _tail=tail,
    )
    # A guarantee that was written for a single B is refused here, and not at its first use.
    lifted.value_at(1)
    return lifted
