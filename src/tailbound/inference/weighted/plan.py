"""The choices that go before the test of a weighted sum. Proof: docs/proofs/weighted.md.

All come from the sizes, the weights, the assumptions and the level. One that came from the values would void the test.
Any such choice is valid, so the formulas here concern only the width.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ...assumptions import Tail
from ...core.arrays import Floats
from ...numerics.roots import in_leading_bits
from ..comparison.pooled.clipping import needs_no_clipping
from ..fixed.dirichlet import Clipping, clipping_for

# Sizes that agree in this many bits share a clipping level, which is slow to find.
_SIZE_BITS = 3
_LEAST_BOX_SHARE, _GREATEST_BOX_SHARE = 0.005, 0.3
# Rows for each unit of log(1/α): the most in a typical sample at which bets get all of the level, or a spare share of
# it, and the least in all at which they get any.
_ROWS_FOR_BETS, _ROWS_FOR_SPARE_BETS, _LEAST_ROWS_IN_ALL = 2.2, 20.0, 1.5
_SPARE_SHARE, _LEAST_SAMPLES_FOR_SPARE_BETS = 0.08, 25
_UNCLIPPED = Clipping(level=math.inf, bias=0.0, reach=math.inf)


def share_for_bets(tails: Sequence[Tail], sizes: Floats, weights: Floats, log_alpha: float) -> float:
    """The share of the level for bets, which need known ends and many rows in all.

    They get all of it where each sample has so few rows that a box would say little. With somewhat more, the box is
    narrower unless the values are mostly zero, which must not be looked at. So both are used.
    """
    log_edge = log_alpha + math.log(_GREATEST_BOX_SHARE / len(sizes))
    ranges = np.array([tail.support[1] - tail.support[0] for tail in tails])
    if not np.isfinite(ranges).all():
        return 0.0
    ranges *= np.abs(weights)
    most_rows = _ROWS_FOR_SPARE_BETS if len(sizes) >= _LEAST_SAMPLES_FOR_SPARE_BETS else _ROWS_FOR_BETS
    rows, parts = _typical_size(sizes, ranges) / -log_edge, ranges / sizes
    if rows > most_rows or sizes @ (parts / parts.max()) ** 2 < -_LEAST_ROWS_IN_ALL * log_edge:
        return 0.0
    if not all(needs_no_clipping(tail, n, log_alpha) for tail, n in zip(tails, sizes, strict=True)):
        return 0.0
    return 1.0 if rows <= _ROWS_FOR_BETS else _SPARE_SHARE


def _typical_size(sizes: Floats, scales: Floats) -> float:
    """The harmonic mean of the sizes, with each counted by its part of the variance."""
    variances = (scales / np.abs(scales).max()) ** 2 / sizes
    return float(variances.sum() / (variances / sizes).sum())


def share_for_box(sizes: Floats, weights: Floats, log_alpha: float) -> float:
    """The share of delta for the samples' own limits. With more rows, the box matters less to the width."""
    return min(max((1 - log_alpha) / _typical_size(sizes, weights), _LEAST_BOX_SHARE), _GREATEST_BOX_SHARE)


@lru_cache(maxsize=64)
def clipping_levels(tails: tuple[Tail, ...], sizes: tuple[float, ...], log_alpha: float) -> tuple[Floats, Floats]:
    """Each sample's level and bias, as for one mean of so many rows."""
    rounded = (in_leading_bits(min(n, 1e30), _SIZE_BITS, round) for n in sizes)
    rules = [_UNCLIPPED if t.is_open else clipping_for(t, n, log_alpha) for t, n in zip(tails, rounded, strict=True)]
    levels, biases, _ = np.array(rules).T
    return levels, biases


def pooled_clipping_levels(
    tails: tuple[Tail, ...], sizes: Floats, weights: Floats, log_alpha: float
) -> tuple[Floats, Floats]:
    """The samples share one E₀, so each pays only its weight's share of the price of a level."""
    return clipping_levels(tails, tuple((sizes * weights.sum() / weights).tolist()), log_alpha)


def worth_pooling(
    tails: Sequence[Tail], sizes: Floats, weights: Floats, levels: Floats, log_edge: float, log_alpha: float
) -> NDArray[np.bool_]:
    """Which samples go into the test. The others, whose few rows would set the depth for all, count by their edges."""
    # Where nothing is known of the noise, the samples are taken to be alike.
    known = np.isfinite(levels)
    sds = weights * np.where(known, [tail.noise_scale for tail in tails], 1.0)
    ranges = weights * np.where(known, [tail.noise_radius for tail in tails], 4.0)
    depths = weights * np.where(known, levels, 2.0) / sizes
    by_edge = np.minimum(np.hypot(sds * np.sqrt(-2 * log_edge / sizes), log_edge * depths / 2), ranges / 2)
    variances = sds**2 / sizes * (1 + np.minimum(-2 * log_edge / sizes, 1.5 * (ranges / sds / 2) ** 2))

    # Entry j is the width if the j deepest samples are left out.
    order, z = np.argsort(-depths, kind="stable"), max(-float(special.ndtri_exp(log_alpha)), 0.0)
    depths, variances = np.append(depths[order], 0.0), np.append(variances[order][::-1].cumsum()[::-1], 0.0)
    of_test = depths + np.hypot(z * np.sqrt(variances), min(log_alpha + 1, 0) * depths)
    widths = np.append(0.0, by_edge[order].cumsum()) + of_test
    pooled = np.ones(len(order), dtype=bool)
    pooled[order[: int(np.argmin(np.fmin(widths, math.inf)))]] = False
    return pooled
