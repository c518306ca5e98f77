"""Bets that each value resembles those just before it. Proof: docs/proofs/checks.md."""

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats

Ranks = NDArray[np.int64]

# These two only tune the power. A bet forecasts from so many earlier values, and risks such a share of its wealth.
SPANS = np.array([1, 5, 25])
BOLDNESS = np.array([0.06, 0.25, 0.75])
BETS = len(SPANS) * len(BOLDNESS)


def centred_ranks(values: Floats) -> Ranks:
    """For each value, how many lie below it less how many lie above it."""
    order = values.argsort()
    ordered = values[order]
    edges = np.concatenate(([True], ordered[1:] != ordered[:-1], [True])).nonzero()[0]
    ranks = np.empty(len(values), np.int64)
    ranks[order] = (edges[:-1] + edges[1:] - len(values)).repeat(edges[1:] - edges[:-1])
    return ranks


def log_gains(ranks: Ranks) -> Floats:
    """The log of what each bet multiplies its wealth by. In a random order, each multiple has mean 1."""
    n, scores = len(ranks), ranks.astype(np.float64)
    # The bettor knows which scores are left, so the next one has their mean and variance. These sums are exact.
    backward, left = scores[::-1], np.arange(n, 0.0, -1)
    mean = backward.cumsum()[::-1] / left
    variance = (backward * backward).cumsum()[::-1] / left - mean * mean
    stakes = (_forecasts(scores) - mean) / np.maximum(variance, 1e-9)
    # For validity, no score that is left may lose more than the whole stake.
    np.minimum(stakes, 1 / np.maximum(mean - scores.min(), 1e-9), out=stakes)
    np.maximum(stakes, -1 / np.maximum(scores.max() - mean, 1e-9), out=stakes)
    returns = stakes * (scores - mean)
    return np.log(1 + BOLDNESS[:, None, None] * returns).sum(axis=2).ravel()


def _forecasts(scores: Floats) -> Floats:
    """For each span, an average of the scores before each place, with weights that fall in a line to 0."""
    n, longest = len(scores), int(SPANS[-1])
    before = np.concatenate((np.zeros(longest + 1), scores[:-1])).cumsum()
    twice = before.cumsum()
    rows = [
        (span * before[longest:] - twice[longest - 1 : -1] + np.append(0, twice)[longest - span : longest - span + n])
        / (span * (span + 1) / 2)
        for span in SPANS.tolist()
    ]
    return np.array(rows)
