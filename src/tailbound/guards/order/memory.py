"""Estimates of how dependent rows hang together. They word a refusal and choose a block, and prove nothing."""

import math
from collections.abc import Iterable

import numpy as np

from ...core.arrays import Floats
from .bets import Ranks
from .scales import Evidence

LEAST_BLOCKS = 5
# Blocks of this many memories leave out about a tenth of the variance of the mean.
_MEMORIES_IN_A_BLOCK = 5
# Independent values show a memory of one value, so a scale counts only where its own bets have won this much.
_LOG_TELLING_WEALTH = math.log(100)


def autocorrelations(ranks: Ranks) -> Floats:
    spectrum = np.fft.rfft(ranks.astype(np.float64), 2 * len(ranks))
    products = np.fft.irfft(np.abs(spectrum) ** 2)[: len(ranks)]
    return np.asarray(products / products[0])


def correlation_time(ranks: Ranks) -> float:
    """The integrated autocorrelation time, by Geyer's initial positive sequence; at least 1."""
    correlations = autocorrelations(ranks)
    pairs = correlations[:-1:2] + correlations[1::2]
    return max(2 * float(pairs[np.logical_and.accumulate(pairs > 0)].sum()) - 1, 1.0)


def least_block(scales: Iterable[Evidence], fixed_n: int | None) -> int:
    """The least number of rows in a block that outlasts the memory at every scale that shows one."""
    times = [(scale.rows, correlation_time(scale.plainest)) for scale in scales if _shows_memory(scale)]
    # For an autoregressive series, rows·(τ − 1/τ) is about the same at every scale.
    memory = max((rows * (time - 1 / time) for rows, time in times), default=0.0)
    # An interval from many blocks at a fixed n has little width to spare for the variance that they leave out.
    for_many_blocks = 0.0 if fixed_n is None else math.cbrt(memory * memory * fixed_n) / 2
    return math.ceil(max(2, _MEMORIES_IN_A_BLOCK * memory, for_many_blocks))


def _shows_memory(scale: Evidence) -> bool:
    return scale.log_odds >= _LOG_TELLING_WEALTH


def in_sorted_runs(ranks: Ranks) -> bool:
    """Whether the values step one way ten times more rarely than they would in a random order."""
    steps, shares = np.diff(ranks), np.unique(ranks, return_counts=True)[1] / len(ranks)
    return bool(10 * min((steps > 0).sum(), (steps < 0).sum()) < len(ranks) * (1 - shares @ shares) / 2)
