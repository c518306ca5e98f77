"""A user's bound on a log-MGF, made safe to evaluate on one side of 0."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..core.errors import TailboundError
from .margins import nudged_up
from .roots import least_where

# Below this value, a formula such as exp(λ) − 1 − λ is mostly rounding error.
_TRUSTED = 1e-6
_ROUNDING = 1e-10
_STEPS_PER_OCTAVE = 16
# Where bounds read ψ, a table has this many steps to each doubling, so that a chord overstates a parabola by 1e-6.
_FINE_STEPS = 512
_FINE_OCTAVES = 24
_FINE_UP_TO = 1e3


@dataclass(frozen=True, eq=False)
class TabulatedPsi:
    """A bound on a log-MGF for λ ≥ 0 that calls no function: a log-MGF is convex, so it lies below every chord.

    The chords join `heights` at `nodes`. `lams` and `values` are a coarser table, for searches.
    """

    nodes: Floats
    heights: Floats
    lams: Floats
    values: Floats

    def __call__(self, lam: Floats) -> Floats:
        return np.asarray(nudged_up(np.interp(lam, self.nodes, self.heights, right=np.inf)))


class HalfPsi:
    """ψ(sign·λ) for λ ≥ 0, infinite from the first λ at which it is negative, undefined or falling.

    `lams` and `values` tabulate it on a geometric grid inside that domain; they are empty if ψ says nothing.
    """

    def __init__(self, psi: Callable[[float], float], sign: int = 1) -> None:
        self._psi, self._sign = psi, sign
        with np.errstate(all="ignore"):
            self._anchor = self._find_anchor()
            self.edge = self._find_edge() if self._anchor else 0.0
            if self.edge < self._anchor:
                self.edge *= self._raw(self.edge / 4) > 0
                self._anchor = self.edge / 4
            self._at_anchor = max(self._raw(self._anchor), 0.0) if self._anchor else math.inf
        steps = np.arange(-20 * _STEPS_PER_OCTAVE, 50 * _STEPS_PER_OCTAVE) / _STEPS_PER_OCTAVE
        lams = np.concatenate([self._anchor * 2**steps, self.edge * (1 - 2 ** -np.arange(2, 30, 0.25))])
        self.lams: Floats = np.sort(lams[(lams > 0) & (lams < min(self.edge, self._anchor * 2**50))])
        self.values = self(self.lams)

    def __call__(self, lam: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.array([self.at(each) for each in np.ravel(lam).tolist()]).reshape(np.shape(lam))

    def tabulated(self) -> TabulatedPsi:
        """ψ as it is at this moment."""
        nodes = np.append(0.0, self.lams)
        if len(self.lams):
            first = math.floor(math.log2(self._anchor)) - 2
            octaves = 2.0 ** np.arange(first, first + _FINE_OCTAVES)
            fine = np.outer(octaves, 1 + np.arange(_FINE_STEPS) / _FINE_STEPS).ravel()
            last = np.max(self.lams[self.values <= _FINE_UP_TO], initial=0)
            nodes = np.unique(np.concatenate([nodes, fine[fine < last], [min(self.edge, 2 * self.lams[-1])]]))
        heights = self(nodes)
        finite = np.isfinite(heights)
        return TabulatedPsi(nodes[finite], heights[finite], self.lams, self.values)

    def at(self, lam: float) -> float:
        if lam == 0:
            return 0.0
        if lam > self.edge:
            return math.inf
        value = self._raw(lam)
        if lam < self._anchor:
            return max(value, self._at_anchor * (lam / self._anchor) ** 2)
        return value if value >= 0 else math.inf

    def _raw(self, lam: float) -> float:
        try:
            value = self._psi(self._sign * lam)
        except (ArithmeticError, ValueError):
            return math.inf
        if isinstance(value, complex):
            return math.inf
        try:
            value = float(value)
        except (TypeError, ValueError):
            raise TailboundError(f"psi must return a number, but it returned {value!r:.60}.") from None
        return math.inf if math.isnan(value) else value

    def _last_where(self, holds: Callable[[float], bool], low: float, high: float) -> float:
        first = least_where(lambda lam: np.asarray(lam >= high or (lam > low and not holds(float(lam)))))
        return math.nextafter(float(first), 0)

    def _find_anchor(self) -> float:
        """The λ at which ψ first stands clear of rounding error, or 0 if it is never small."""
        lam = 1e-145
        if not abs(self._raw(lam)) < _TRUSTED:
            return 0.0
        while lam < 1e145 and abs(self._raw(4 * lam)) < _TRUSTED:
            lam *= 4
        return self._last_where(lambda each: abs(self._raw(each)) < _TRUSTED, lam, 4 * lam)

    def _find_edge(self) -> float:
        before, lam, value = 0.0, self._anchor / 2**24, 0.0
        while lam < 1e150:
            ahead = lam * (2 ** (1 / _STEPS_PER_OCTAVE) if lam < self._anchor * 2**40 else 4)
            following = self._raw(ahead)
            if following < value - _ROUNDING and (following >= 0 or lam < self._anchor):
                # A pole may lie in either of the last two steps.
                return before
            if not value - _ROUNDING <= following < math.inf:
                break
            before, lam, value = lam, ahead, max(following, value)
        return self._last_where(lambda each: value - _ROUNDING <= self._raw(each) < math.inf, lam, ahead)
