"""The classical inequalities for a sum of martingale differences. Proofs: docs/proofs/classical.md."""

import math
import sys
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ..assumptions import Tail
from ..core.checks import LARGEST, Side
from ..numerics.margins import nudged_down
from ..numerics.roots import least_where
from .inequality import DoesNotApply, Inequality, Symmetric
from .terms import Group, Terms

Answer = TypeVar("Answer")


def ask_each(terms: Terms, question: Callable[[Tail], Answer | None], need: str) -> list[tuple[Group, Answer]]:
    """Each group with its assumption's answer, which must be neither None nor infinite."""
    answers = []
    for group in terms.groups:
        answer = question(group.tail)
        if answer is None or answer == math.inf:
            raise DoesNotApply(need)
        answers.append((group, answer))
    return answers


def total_sd(terms: Terms) -> float:
    if math.isinf(variance := terms.variance):
        raise DoesNotApply("a finite variance")
    return math.sqrt(max(variance, sys.float_info.min))


def _exp(x: float) -> float:
    return math.exp(x) if x < 709 else math.inf


class Chebyshev(Inequality):
    """P(|sum| ≥ t) ≤ V/t²."""

    def __init__(self, terms: Terms) -> None:
        self._sd = total_sd(terms)

    def radius(self, log_delta: float, side: Side) -> float:
        return self._sd * _exp(-log_delta / 2)

    def log_probability(self, t: float, side: Side) -> float:
        return 2 * (math.log(self._sd) - math.log(t))


class Cantelli(Symmetric):
    """P(sum ≥ t) ≤ V/(V + t²)."""

    def __init__(self, terms: Terms) -> None:
        self._sd = total_sd(terms)

    def exponent(self, t: float) -> float:
        return float(np.logaddexp(0, 2 * (math.log(t) - math.log(self._sd))))

    def deviation(self, exponent: float) -> float:
        return self._sd * _exp(exponent / 2) * math.sqrt(-math.expm1(-exponent))


class SubGammaSum(Symmetric):
    """P(sum ≥ sd·√(2x) + scale·x) ≤ exp(−x): Bernstein's inequality, and Hoeffding's when the scale is 0."""

    def __init__(self, sd: float, scale: float = 0.0) -> None:
        self._sd, self._scale = sd, scale

    def exponent(self, t: float) -> float:
        root = t / (self._sd + math.hypot(self._sd, math.sqrt(2 * self._scale) * math.sqrt(t)))
        return 2 * root * root

    def deviation(self, exponent: float) -> float:
        return self._sd * math.sqrt(2 * exponent) + self._scale * exponent


def total_proxy(terms: Terms) -> float:
    proxies = ask_each(terms, lambda tail: tail.variance_proxy, "bounded or sub-Gaussian noise")
    return sum(group.sum_of_squares * proxy for group, proxy in proxies)


def hoeffding(terms: Terms) -> Inequality:
    return SubGammaSum(math.sqrt(total_proxy(terms)))


def bernstein(terms: Terms) -> Inequality:
    pairs = ask_each(terms, lambda tail: tail.sub_gamma, "a tail no heavier than an exponential one")
    variance = sum(group.sum_of_squares * each for group, (each, _) in pairs)
    return SubGammaSum(math.sqrt(variance), max(group.largest * scale for group, (_, scale) in pairs))


class Bennett(Symmetric):
    """P(sum ≥ t) ≤ exp(−(V/b²)·h(bt/V)), where h(u) = (1 + u)·log(1 + u) − u and no term exceeds b."""

    def __init__(self, terms: Terms) -> None:
        radii = ask_each(terms, lambda tail: tail.noise_radius, "bounded noise")
        self._step = max(group.largest * radius for group, radius in radii)
        # Raising the variance is safe, and keeps the ratios below in range.
        self._steps = max((total_sd(terms) / self._step) ** 2, 1e-200)

    def exponent(self, t: float) -> float:
        return self._steps * _bennett_h(min(t / self._step / self._steps, 1e300))

    def deviation(self, exponent: float) -> float:
        # Newton's steps on a convex function, from Bernstein's radius, stay above the root.
        target = exponent / self._steps
        u = math.sqrt(2 * target) + target / 3
        while (step := (_bennett_h(u) - target) / math.log1p(u)) > 1e-13 * u:
            u -= step
        return u * self._steps * self._step


def _bennett_h(u: float) -> float:
    if u < 0.01:
        # The closed form cancels here. The series alternates, and stops on the low side.
        return u * u * (1 / 2 - u * (1 / 6 - u * (1 / 12 - u * (1 / 20 - u * (1 / 30 - u * (1 / 42))))))
    return (1 + u) * math.log1p(u) - u


class Union(Inequality):
    """Unless some term is far out, the sum is at most the total of the terms' reaches. Exact for one term."""

    def __init__(self, terms: Terms) -> None:
        bounded = all(math.isfinite(group.tail.noise_radius) for group in terms.groups)
        units = [min(group.tail.noise_radius if bounded else group.tail.noise_scale, LARGEST) for group in terms.groups]
        total = sum(group.sum_of_sizes * unit for group, unit in zip(terms.groups, units, strict=True))
        self._shares = [(group.tail, unit / total) for group, unit in zip(terms.groups, units, strict=True)]
        self._log_n = math.log(terms.n)

    def radius(self, log_delta: float, side: Side) -> float:
        return max(_reach(tail, log_delta - self._log_n) / share for tail, share in self._shares)

    def log_probability(self, t: float, side: Side) -> float:
        return self._log_n + max(float(tail.log_survival(t * share)) for tail, share in self._shares)


def _reach(tail: Tail, log_p: float) -> float:
    """The least distance at which the survival bound falls to p. An assumption's own inverse may be looser."""
    reach = float(tail.inverse_log_survival(log_p))
    if math.isfinite(reach) and tail.log_survival(nudged_down(reach, 1e-9)) < log_p:
        return float(least_where(lambda t: tail.log_survival(t) <= log_p))
    return reach
