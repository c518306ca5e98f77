"""Bets that each value resembles those just before it. Proof: docs/proofs/checks.md."""

import math

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats

Ranks = NDArray[np.signedinteger]

# These two only tune the power. A bet forecasts from so many earlier values, and risks such a share of its wealth.
SPANS = np.array([1, 5, 25])
BOLDNESS = np.array([0.06, 0.25, 0.75])
BETS = len(SPANS) * len(BOLDNESS)
# The wealth is read after so many values, which saves most of the logarithms.
_STRIDE = 16
# These trade power for speed: which sums are glanced at, and how many standard errors earn a closer look.
_GLANCED_LENGTHS, _REMARKABLE = (2, 8, 40), 2.5
# The same before ranking. The excess of 4 is two chance meetings of rare values.
_REMARKABLE_UNRANKED, _CHANCE_EXCESS = 3.5, 4


def centred_ranks(values: Floats) -> Ranks:
    """For each value, how many lie below it less how many lie above it."""
    order = values.argsort()
    ordered = values[order]
    edges = np.concatenate(([True], ordered[1:] != ordered[:-1], [True])).nonzero()[0]
    ranks = np.empty(len(values), np.int64)
    ranks[order] = (edges[:-1] + edges[1:] - len(values)).repeat(edges[1:] - edges[:-1])
    return ranks


def remarkable_windows(windows: Floats, means: Floats) -> list[int]:
    """A very quick guess at which windows are worth ranking: the values above the mean bunch in some runs of 8."""
    counts = np.bitwise_count(np.packbits(windows > means[:, None], axis=1)).astype(np.int32)
    runs, totals = counts.shape[1], counts.sum(axis=1)
    scatter = np.einsum("ij,ij->i", counts, counts) - totals * totals / runs
    usual = totals * (1 - totals / windows.shape[1])
    standard_error = math.sqrt(2 * (7 / 8) / runs)
    remarkable = scatter > usual * (1 + _REMARKABLE_UNRANKED * standard_error) + _CHANCE_EXCESS
    return [int(place) for place in remarkable.nonzero()[0]]


def looks_unremarkable(ranks: Ranks) -> bool:
    """A quick guess that no bet would win much: sums of neighbours vary no more than they do in a random order."""
    n, totals = len(ranks), ranks.cumsum()
    variance = int(ranks @ ranks) / n
    for length in _GLANCED_LENGTHS:
        if 4 * length <= n:
            sums = totals[length:] - totals[:-length]
            standard_error = math.sqrt(2 * (2 * length - 1) * (length - 1) / (3 * length * n))
            if int(sums @ sums) / len(sums) > length * variance * (1 + _REMARKABLE * standard_error):
                return False
    return True


def log_gains(ranks: Ranks) -> Floats:
    """The log of each bet's wealth (rows) as it goes (columns). In a random order, it is a martingale from 1."""
    n, scores = len(ranks), ranks.astype(np.float64)
    # The bettor knows which scores are left, so the next one has their mean and variance. These sums are exact.
    backward, left = scores[::-1], np.arange(n, 0.0, -1)
    mean = backward.cumsum()[::-1] / left
    variance = (backward * backward).cumsum()[::-1] / left - mean * mean
    stakes = (_forecasts(scores) - mean) / np.maximum(variance, 1e-9)
    # For validity, no score that is left may lose more than the whole stake.
    np.minimum(stakes, 1 / np.maximum(mean - scores.min(), 1e-9), out=stakes)
    np.maximum(stakes, -1 / np.maximum(scores.max() - mean, 1e-9), out=stakes)
    returns = np.zeros((len(SPANS), n + -n % _STRIDE))
    returns[:, :n] = stakes * (scores - mean)
    # With each stride in a column, the product runs over whole rows, which is much the faster way.
    multiples = BOLDNESS[:, None, None] * returns.reshape(-1, _STRIDE).T.copy()
    multiples += 1
    return np.log(multiples.prod(axis=1)).reshape(BETS, -1).cumsum(axis=1)


def _forecasts(scores: Floats) -> Floats:
    """For each span, an average of the scores before each place, with weights that fall in a line to 0."""
    n, longest = len(scores), int(SPANS[-1])
    # Each entry of `totals` adds up the scores before its place, and each of `twice` the totals before its place.
    totals = np.concatenate((np.zeros(longest + 1), scores[:-1])).cumsum()
    twice = np.concatenate(([0.0], totals[:-1])).cumsum()
    forecasts = np.empty((len(SPANS), n))
    for row, span in enumerate(SPANS.tolist()):
        weighted = span * totals[longest:] - (twice[longest:] - twice[longest - span : -span])
        forecasts[row] = weighted / (span * (span + 1) / 2)
    return forecasts
