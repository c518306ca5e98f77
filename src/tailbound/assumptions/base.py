"""The questions that every assumption answers. Proofs: docs/proofs/assumptions.md."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from ..core import checks
from ..core.arrays import Floats
from ..core.errors import TailboundError
from ..core.text import exact
from ..numerics.margins import nudged_up
from ..numerics.roots import SLACK, least_where

_OCTAVES = 2.0 ** np.arange(-90, 61)
_WITHIN_OCTAVE = 2.0 ** np.linspace(-1, 1, 33)


@dataclass(frozen=True, repr=False)
class Tail(ABC):
    """What is known of the noise Y = X − E[X].

    A family overrides the underscored hooks and the properties that it knows in closed form. The public methods
    take the least of every bound that applies, and accept arrays. An assumption never changes once it is built.

    Attributes
    ----------
    estimated : bool
        Whether it comes from data, so that no result built on it is a guarantee.

    Examples
    --------
    >>> import tailbound as tb
    >>> tail = tb.SubWeibull(gamma=1, sigma=2).within(low=0)
    >>> round(float(tail.survival(10)), 4), tail.support
    (0.0135, (0.0, inf))
    """

    estimated: bool = field(default=False, kw_only=True)

    kind: ClassVar[str]
    #: Whether the assumption also makes sense for vectors, as a statement on the norm of the noise.
    bounds_norm: ClassVar[bool] = False

    @property
    def guaranteed(self) -> bool:
        """False if the assumption was estimated from data."""
        return not self.estimated

    @property
    def support(self) -> tuple[float, float]:
        """The floor and ceiling of X itself."""
        return -math.inf, math.inf

    @property
    def is_open(self) -> bool:
        """Whether it names known ends at most, and leaves the values free to be any distance out on some side."""
        return False

    @property
    def noise_radius(self) -> float:
        """A sure bound on |Y|, or infinity."""
        return self.support[1] - self.support[0]

    @property
    @abstractmethod
    def variance_bound(self) -> float:
        """At least E Y²; may be infinite."""

    @property
    def variance_proxy(self) -> float | None:
        """An s² with log E exp(λY) ≤ λ²s²/2, or None."""
        return None if math.isinf(self.noise_radius) else self.noise_radius * self.noise_radius

    @property
    def sub_gamma(self) -> tuple[float, float] | None:
        """A (v, c) with log E exp(λY) ≤ λ²v / (2(1 − c|λ|)), or None."""
        if math.isfinite(self.noise_radius):
            return self.variance_bound, self.noise_radius / 3
        return None if self.variance_proxy is None else (self.variance_proxy, 0.0)

    @property
    def sub_weibull(self) -> tuple[float, float, float] | None:
        """A (γ, σ, c) with P(|Y| ≥ t) ≤ c·exp(−(t/σ)^γ), or None."""
        return None if self.variance_proxy is None else (2.0, math.sqrt(2 * self.variance_proxy), 2.0)

    @cached_property
    def noise_scale(self) -> float:
        """A length in the data's units that anchors searches, so that they scale with the data."""
        return min(math.sqrt(self.variance_bound), checks.LARGEST)

    @cached_property
    def mirrored(self) -> Self:
        """The assumption on −X, whose lower side is this one's upper side."""
        return self.scaled(-1)

    @np.errstate(all="ignore")
    def log_survival(self, t: ArrayLike) -> Floats:
        """At least log P(|Y| ≥ t); never above 0, and never rising."""
        t = np.maximum(np.asarray(t, dtype=np.float64), 0)
        chebyshev = np.log(self.variance_bound) - 2 * np.log(t) + SLACK
        return np.where(t > self.noise_radius, -np.inf, np.fmin(np.fmin(self._log_survival(t), chebyshev), 0))

    def survival(self, t: ArrayLike) -> Floats:
        """At least P(|Y| ≥ t)."""
        return np.exp(self.log_survival(t))

    @np.errstate(all="ignore")
    def inverse_log_survival(self, log_p: ArrayLike) -> Floats:
        """A t with log P(|Y| > t) ≤ log_p."""
        log_p = np.asarray(log_p, dtype=np.float64)
        chebyshev = np.sqrt(self.variance_bound) * np.exp(-log_p / 2)
        return np.fmin(nudged_up(np.fmin(self._inverse_log_survival(log_p), chebyshev)), self.noise_radius)

    def inverse_survival(self, p: ArrayLike) -> Floats:
        """A t with P(|Y| > t) ≤ p."""
        return self.inverse_log_survival(np.log(p))

    @np.errstate(all="ignore")
    def log_survival_below(self, t: ArrayLike) -> Floats:
        """At least log P(Y ≤ −t) alone; below `log_survival` where the sides are told apart."""
        t = np.maximum(np.asarray(t, dtype=np.float64), 0)
        return np.fmin(self._log_survival_below(t), self.log_survival(t))

    def survival_below(self, t: ArrayLike) -> Floats:
        """At least the share of values that are t or more below the mean."""
        return np.exp(self.log_survival_below(t))

    def survival_above(self, t: ArrayLike) -> Floats:
        """At least the share of values that are t or more above the mean."""
        return self.mirrored.survival_below(t)

    @np.errstate(all="ignore")
    def distance_below(self, log_p: ArrayLike) -> Floats:
        """A t with log P(Y < −t) ≤ log_p. `mirrored` gives the distance above."""
        log_p = np.asarray(log_p, dtype=np.float64)
        return np.fmin(nudged_up(self._distance_below(log_p)), self.inverse_log_survival(log_p))

    @np.errstate(all="ignore")
    def log_overshoot(self, y: ArrayLike) -> Floats:
        """At least log E(|Y| − y)₊, for y ≥ 0."""
        y = np.asarray(y, dtype=np.float64)
        sd = np.sqrt(self.variance_bound)
        by_variance = np.where(2 * y > sd, 2 * np.log(sd) - np.log(4 * y), np.log(sd - y))
        by_radius = np.log(np.maximum(self.noise_radius - y, 0))
        return np.fmin(self._log_overshoot(y), np.fmin(by_variance, by_radius)) + SLACK

    @np.errstate(all="ignore")
    def excess(self, y: ArrayLike) -> Floats:
        """At least E(Y − y)₊ and E(−Y − y)₊, for y ≥ 0: the bias of clipping one side at y."""
        y = np.asarray(y, dtype=np.float64)
        one_side = np.fmin(self._excess_by_variance(y), self._excess(y))
        return np.fmin(np.exp(self.log_overshoot(y)), nudged_up(one_side))

    def _excess_by_variance(self, y: Floats) -> Floats:
        return self.variance_bound / (2 * (np.hypot(np.sqrt(self.variance_bound), y) + y))

    @np.errstate(all="ignore")
    def shortfall(self, y: ArrayLike) -> Floats:
        """At least E(−Y − y)₊ alone; below `excess` where the lower tail is known to be the lighter."""
        return self._shortfall(np.asarray(y, dtype=np.float64))

    @np.errstate(all="ignore")
    def log_mgf(self, lam: ArrayLike) -> Floats:
        """At least log E exp(λY), for either sign of λ; may be infinite."""
        lam = np.asarray(lam, dtype=np.float64)
        least = np.fmin(self._log_mgf(lam), np.abs(lam) * self.noise_radius)
        if self.variance_proxy is not None:
            least = np.fmin(least, lam * lam * self.variance_proxy / 2)
        if self.sub_gamma is not None:
            variance, scale = self.sub_gamma
            room = 1 - scale * np.abs(lam)
            least = np.fmin(least, np.where(room > 0, lam * lam * variance / (2 * room), np.inf))
        return np.where(lam == 0, 0.0, least)

    def least_mean(self, greatest: float) -> float:
        """A sure lower bound on the mean of a law that has given the value `greatest`, with room for rounding."""
        return max(self.support[0], greatest - nudged_up(self.noise_radius) - 4 * math.ulp(greatest))

    def clip_level(self, price: float) -> float:
        """The y that about minimises shortfall(y) + price·y. Any y is valid; this one is narrow."""
        level = self.noise_scale
        for grid in (_OCTAVES, _WITHIN_OCTAVE):
            levels = np.minimum(level * grid, self.noise_radius)
            level = float(levels[np.argmin(self.shortfall(levels) + price * levels)])
        return level

    def _log_survival(self, t: Floats) -> Floats:
        return np.zeros_like(t)

    def _inverse_log_survival(self, log_p: Floats) -> Floats:
        return least_where(lambda t: self._log_survival(t) <= log_p, log_p.shape)

    def _log_survival_below(self, t: Floats) -> Floats:
        return np.zeros_like(t)

    def _distance_below(self, log_p: Floats) -> Floats:
        return np.full_like(log_p, np.inf)

    def _shortfall(self, y: Floats) -> Floats:
        return self.excess(y)

    def _log_overshoot(self, y: Floats) -> Floats:
        return np.full_like(y, np.inf)

    def _excess(self, y: Floats) -> Floats:
        return np.full_like(y, np.inf)

    def _log_mgf(self, lam: Floats) -> Floats:
        return np.full_like(lam, np.inf)

    @abstractmethod
    def _scaled(self, factor: float) -> Self: ...

    @abstractmethod
    def describe(self) -> str:
        """The assumption in plain words, as a clause."""

    def scaled(self, k: float) -> Self:
        """The assumption on k·X. A negative k swaps the sides."""
        if checks.finite("k", k) == 0:
            checks.refuse("k", k, "a factor other than 0")
        return self._scaled(float(k))

    def within(self, low: float | None = None, high: float | None = None) -> "Tail":
        """The same assumption with a known floor or ceiling on X, as for latencies and costs."""
        from .within import Within

        floor, ceiling = self.support
        floor = floor if low is None else max(floor, checks.number("low", low))
        ceiling = ceiling if high is None else min(ceiling, checks.number("high", high))
        return self if (floor, ceiling) == self.support else Within.around(self, floor, ceiling)

    def minus(self, other: "Tail", times: float = 1.0) -> "Tail":
        """The assumption on X − times·Z, where `other` describes Z, however the two depend on each other."""
        from .difference import Difference

        return self if times == 0 else Difference(other.scaled(times), self)

    def as_estimate(self) -> Self:
        """The same assumption, marked as estimated from data."""
        return replace(self, estimated=True)

    def _parameters(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name != "estimated"}

    def to_dict(self) -> dict[str, Any]:
        """The kind and the parameters, as JSON."""
        return {"kind": self.kind, **self._parameters(), "estimated": self.estimated}

    @property
    def flags(self) -> str:
        """The command-line flags that state this assumption."""
        record = self.to_dict()
        kind, estimated = record.pop("kind"), record.pop("estimated")
        pairs = [f"{name}={exact(value) if isinstance(value, float) else value}" for name, value in record.items()]
        return f"--tail {kind}:" + ",".join(pairs + ["estimated=true"] * estimated)

    def __repr__(self) -> str:
        pairs = [f"{name}={value!r}" for name, value in self._parameters().items()]
        return f"{type(self).__name__}({', '.join(pairs + ['estimated=True'] * self.estimated)})"

    def _store(self, **checked: object) -> None:
        """Replaces the fields of a frozen instance by their checked values."""
        if not isinstance(self.estimated, bool):
            checks.refuse("estimated", self.estimated, "True or False")
        for name, value in checked.items():
            object.__setattr__(self, name, value)


def require_tail(tail: object, name: str = "tail", *, open_ends: bool = False) -> Tail:
    """`tail` itself, or an error that says what an assumption is. `open_ends` is for methods that give ceilings."""
    if hasattr(tail, "tail_for"):
        raise TailboundError(
            f"{name} cannot be Fitted here. Estimate it first, with fit_tail(x, low=, high=): on "
            "earlier data or, for a single look, on the same."
        )
    if not isinstance(tail, Tail):
        raise TailboundError(
            f"{name} must be an assumption, such as Bounded(0, 1) or SubWeibull(gamma=1, sigma=2), "
            f"but it is {tail!r:.60}. Without one, nothing can be guaranteed; fit_tail(x) estimates one."
        )
    if getattr(tail, "history", None) is not None:
        raise TailboundError(f"{name} has a table as its history, which only analyze reads. Pass a column of values.")
    if tail.is_open and not open_ends:
        raise TailboundError(
            f"{name} is {tail!r}, but only a mean or a comparison at one look can do without an end. "
            "State both ends, or how rare large values are."
        )
    return tail


def shown_tails(tails: Sequence[Tail]) -> Tail | tuple[Tail, ...]:
    """A result's `tail`: one assumption if all are the same, and otherwise each in its place."""
    return tails[0] if all(tail == tails[0] for tail in tails) else tuple(tails)
