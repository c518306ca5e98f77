"""The noise of a difference of two variables that may depend on each other in any way."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..core.arrays import Floats
from .base import Tail


@dataclass(frozen=True, repr=False)
class Difference(Tail):
    """The assumption on B − A that follows from one on A and one on B. Proof: docs/proofs/assumptions.md."""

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
    def noise_radius(self) -> float:
        return self.a.noise_radius + self.b.noise_radius

    @property
    def variance_bound(self) -> float:
        return _squared_sum_of_roots(self.a.variance_bound, self.b.variance_bound)

    @property
    def variance_proxy(self) -> float | None:
        a, b = self.a.variance_proxy, self.b.variance_proxy
        return None if a is None or b is None else _squared_sum_of_roots(a, b)

    def clip_level(self, price: float) -> float:
        return max(super().clip_level(price), self.a.clip_level(price) + self.b.clip_level(price))

    def _log_survival(self, t: Floats) -> Floats:
        return np.logaddexp(self.a.log_survival(t / 2), self.b.log_survival(t / 2))

    def _inverse_log_survival(self, log_p: Floats) -> Floats:
        return self.a.inverse_log_survival(log_p - math.log(2)) + self.b.inverse_log_survival(log_p - math.log(2))

    def _log_overshoot(self, y: Floats) -> Floats:
        return np.logaddexp(self.a.log_overshoot(y / 2), self.b.log_overshoot(y / 2))

    def _excess(self, y: Floats) -> Floats:
        return self.a.excess(y / 2) + self.b.excess(y / 2)

    def _log_mgf(self, lam: Floats) -> Floats:
        return (self.a.log_mgf(-2 * lam) + self.b.log_mgf(2 * lam)) / 2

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
