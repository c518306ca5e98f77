"""The cautious sub-Weibull tail that covers a sample."""

import math

import numpy as np

from ...assumptions import SubWeibull, Tail
from ...core.arrays import Floats
from ...core.checks import LARGEST
from ...core.text import round_up
from ..summaries.bins import Bins

GAMMA = 0.5
CAUTION = 1.5


def observed_tail(bins: Bins) -> tuple[Floats, Floats]:
    """Falling distances from the sample mean, each with about the share of values at least that far out."""
    n, mean, _ = bins.moments()
    distances = np.maximum(mean - bins.lows, bins.highs - mean)
    order = np.argsort(-distances, kind="stable")
    return distances[order], bins.counts[order].cumsum() / n


def least_sigma(bins: Bins) -> float:
    """The least sigma with which the tail of shape GAMMA, and c = 2, lies above the observed one."""
    distances, shares = observed_tail(bins)
    return float(np.max(distances / (math.log(2) - np.log(shares)) ** (1 / GAMMA)))


def estimated_tail(sigma: float) -> Tail | None:
    """With sigma rounded up for pasting; None if the sample showed no spread."""
    if not 1 / LARGEST < sigma < LARGEST / 2:
        return None
    return SubWeibull(gamma=GAMMA, sigma=float(round_up(sigma, 3)), estimated=True)


def covering_tail(bins: Bins) -> Tail | None:
    return estimated_tail(CAUTION * least_sigma(bins))
