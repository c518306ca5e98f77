"""The noise of a difference of two variables that may depend on each other in any way."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..core.arrays import Floats
from ..numerics.roots import SLACK
from .base import Tail

Bound = Callable[[Floats], Floats]
# A distance is split in proportion to the two scales, times each of these odds. Every split is valid; the best counts.
_ODDS = 2.0 ** np.linspace(-6, 6, 25)


@dataclass(frozen=True, repr=False)
class Difference(Tail):
    """The assumption on B − A that follows from one on A and one on B. Proof: docs/proofs/assumptions.md.

    Its lower side pays for B's lower side and A's upper one only. `Tail.minus` makes one for B − k·A.

    Parameters
    ----------
    a, b : Tail
        The assumptions on A and on B, which may depend on each other in any way.

    Examples
    --------
    >>> import tailbound as tb
    >>> Difference(tb.Bounded(0, 1), tb.Bounded(0, 5)).support
    (-1.0, 5.0)
    """

    a: Tail
    b: Tail
    kind = "difference"

    def __post_init__(self) -> None:
        self._store(estimated=self.estimated or self.a.estimated or self.b.estimated)

    @property
    def support(self) -> tuple[float, float]:
        (a_low, a_high), (b_low, b_high) = self.a.support, self.b.support
        return b_low - a_high, b_high - a_low

    @property
    def is_open(self) -> bool:
        return self.a.is_open or self.b.is_open

    @property
    def noise_radius(self) -> float:
        return self.a.noise_radius + self.b.noise_radius

    @property
    def variance_bound(self) -> float:
        return _squared_sum_of_roots(self.a.variance_bound, self.b.variance_bound)

    @property
    def variance_proxy(self) -> float | None:
        a, b = self.a.variance_proxy, self.b.variance_proxy
        return None if a is None or b is None else _squared_sum_of_roots(a, b)

    @cached_property
    def _shares(self) -> tuple[Floats, Floats]:
        """Pairs of shares of a distance, for A and for B, that add up to just under 1."""
        odds = _ODDS * min(max(self.b.noise_scale / self.a.noise_scale, 1e-100), 1e100)
        return (1 - SLACK) / (1 + odds), (1 - SLACK) * odds / (1 + odds)

    def _best_split(self, of_a: Bound, of_b: Bound, t: Floats, add: np.ufunc) -> Floats:
        share_a, share_b = self._shares
        return np.asarray(add(of_a(t[..., None] * share_a), of_b(t[..., None] * share_b)).min(axis=-1))

    def clip_level(self, price: float) -> float:
        return self.a.mirrored.clip_level(price) + self.b.clip_level(price)

    def _log_survival(self, t: Floats) -> Floats:
        return self._best_split(self.a.log_survival, self.b.log_survival, t, np.logaddexp)

    def _inverse_log_survival(self, log_p: Floats) -> Floats:
        return self.a.inverse_log_survival(log_p - math.log(2)) + self.b.inverse_log_survival(log_p - math.log(2))

    def _log_survival_below(self, t: Floats) -> Floats:
        return self._best_split(self.a.mirrored.log_survival_below, self.b.log_survival_below, t, np.logaddexp)

    def _distance_below(self, log_p: Floats) -> Floats:
        return self.a.mirrored.distance_below(log_p - math.log(2)) + self.b.distance_below(log_p - math.log(2))

    def _log_overshoot(self, y: Floats) -> Floats:
        return self._best_split(self.a.log_overshoot, self.b.log_overshoot, y, np.logaddexp)

    def _shortfall(self, y: Floats) -> Floats:
        split = self._best_split(self.a.mirrored.shortfall, self.b.shortfall, y, np.add)
        return np.where(y >= self.noise_radius, 0.0, split)

    def _excess(self, y: Floats) -> Floats:
        return np.maximum(self.shortfall(y), self.mirrored.shortfall(y))

    def _log_mgf(self, lam: Floats) -> Floats:
        share_a, share_b = self._shares
        lam = lam[..., None]
        return (share_a * self.a.log_mgf(-lam / share_a) + share_b * self.b.log_mgf(lam / share_b)).min(axis=-1)

    def _scaled(self, factor: float) -> Self:
        return replace(self, a=self.a.scaled(factor), b=self.b.scaled(factor))

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "a": self.a.to_dict(), "b": self.b.to_dict(), "estimated": self.estimated}

    def describe(self) -> str:
        if self.a == self.b:
            return f"in each sample, {self.a.describe()}"
        return f"in the first sample, {self.a.describe()}; in the second, {self.b.describe()}"


def _squared_sum_of_roots(a: float, b: float) -> float:
    return a + b + 2 * math.sqrt(a) * math.sqrt(b)
