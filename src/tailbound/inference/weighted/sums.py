"""Limits for a weighted sum of the means of independent samples. Proof: docs/proofs/weighted.md."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.checks import Side
from ..comparison.pooled.limits import Levels
from ..comparison.pooled.region import Range
from ..fixed.mean import mean_of_summary
from .bets import BetTest
from .box import Box, Term
from .gaffke import SumTest
from .plan import share_for_bets, share_for_box


class Test(NamedTuple):
    """One or two tests of "the sum is at most `total`", each with the log of its share of the level."""

    parts: list[tuple[SumTest | BetTest, float]]
    log_alpha: float

    def log_p(self, total: float) -> float:
        return min(test.log_p(total) - log_share for test, log_share in self.parts)

    def rejects(self, total: float) -> bool:
        return self.log_p(total) <= self.log_alpha

    def limit(self) -> float:
        """Every smaller sum is rejected."""
        return max(test.limit() for test, _ in self.parts)


class WeightedSum:
    """The tests of some terms, none with a weight of 0, and the box that they share if they need one."""

    def __init__(self, terms: Sequence[Term], log_delta: float, side: Side) -> None:
        self._terms, self._weights = terms, np.array([term.weight for term in terms])
        sizes = np.array([term.summary.n for term in terms], dtype=float)
        log_level = log_delta - math.log(2 if side == "two-sided" else 1)
        self._for_bets = share_for_bets([term.tail for term in terms], sizes, self._weights, log_level)
        self._boxes: tuple[Box, Box] | None = None
        if self._for_bets == 1:
            self.log_box_misses, self._levels = -math.inf, Levels(-math.inf, log_level)
            return
        share = share_for_box(sizes, self._weights, log_level)
        # The edges of the box take that share of delta between them, and the one or two sides take the rest.
        self.log_box_misses = log_delta + math.log(share)
        self._levels = Levels(self.log_box_misses - math.log(2 * len(terms)), log_level + math.log1p(-share))
        self._boxes = Box.both_ways(terms, self._levels.log_edge)

    def test(self, sign: int, factors: Floats | float = 1.0) -> Test:
        """The test that sign·(the sum) is not low, with the weights multiplied by positive `factors`."""
        weights, (log_edge, log_alpha) = sign * self._weights * factors, self._levels
        parts: list[tuple[SumTest | BetTest, float]] = []
        if self._boxes is not None:
            box, log_share = self._boxes[0 if sign > 0 else 1], math.log1p(-self._for_bets)
            parts.append((SumTest(box, np.abs(weights), log_edge, log_alpha + log_share), log_share))
        if self._for_bets:
            terms = [term._replace(weight=weight) for term, weight in zip(self._terms, weights.tolist(), strict=True)]
            log_share = math.log(self._for_bets)
            parts.append((BetTest(terms, log_alpha + log_share), log_share))
        return Test(parts, log_alpha)


class SumAbove:
    """Valid p-values of "the sum is at most m", rising with m, and narrowest near the level exp(log_alpha)."""

    def __init__(self, terms: Sequence[Term], log_alpha: float) -> None:
        tests = WeightedSum(terms, log_alpha, "lower")
        self._test, self._log_box_misses = tests.test(1), tests.log_box_misses

    def log_p(self, m: float) -> float:
        return float(np.logaddexp(self._test.log_p(m), self._log_box_misses))

    def limit(self) -> float:
        return self._test.limit()


def estimate_of(terms: Sequence[Term], support: Range) -> float:
    return min(max(math.fsum(term.weight * term.summary.mean for term in terms), support[0]), support[1])


def support_of(terms: Sequence[Term]) -> Range:
    """What the known ends alone say of the sum."""
    ends = [sorted(term.weight * end for end in term.tail.support) for term in terms if term.weight]
    return math.fsum(low for low, _ in ends), math.fsum(high for _, high in ends)


def limits_of_sum(terms: Sequence[Term], support: Range, delta: float, side: Side) -> Range:
    """Limits that hold the estimate, within the `support` in which the sum must lie. Some weight is not 0."""
    terms = [term for term in terms if term.weight]
    (low, high), estimate = support, estimate_of(terms, support)
    if delta == 0:
        # A share of a tiny delta has underflowed.
        return support
    if len(terms) == 1:
        least, greatest = _limits_of_one(terms[0], delta, side)
    else:
        tests = WeightedSum(terms, math.log(delta), side)
        least = tests.test(1).limit() if side != "upper" else low
        greatest = 0.0 - tests.test(-1).limit() if side != "lower" else high
    return min(max(low, least), estimate), max(min(high, greatest), estimate)


def _limits_of_one(term: Term, delta: float, side: Side) -> Range:
    mirrored: dict[Side, Side] = {"lower": "upper", "upper": "lower", "two-sided": "two-sided"}
    interval = mean_of_summary(term.summary, term.tail, delta, side=side if term.weight > 0 else mirrored[side])
    low, high = sorted((term.weight * interval.low, term.weight * interval.high))
    if abs(term.weight) == 1:
        return low, high
    return math.nextafter(low, -math.inf), math.nextafter(high, math.inf)
