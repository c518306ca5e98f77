"""How many rows lie on one side of a quantile, at every time at once. Proof: docs/proofs/quantile.md."""

import bisect
import math

import numpy as np

# These only tune the width. A steep tilt wins early, and a gentle one after many rows.
_TILTS = 3 / 1.5 ** np.arange(40)
_WEIGHTS = (np.arange(40) + 4.0) ** -1.5
_LOG_WEIGHTS = np.log(_WEIGHTS / _WEIGHTS.sum())
# For validity: room for rounding in the log of the wealth.
_MARGIN = 1e-6


def least_count(n: int, share: float, log_alpha: float) -> int:
    """Events that each have at least this chance never number fewer than this, except with probability α."""
    log_wealths_at_none = _LOG_WEIGHTS - n * np.log1p(share * np.expm1(-_TILTS))

    def survives(count: int) -> bool:
        return bool(np.logaddexp.reduce(log_wealths_at_none - _TILTS * count) < _MARGIN - log_alpha)

    return bisect.bisect_left(range(n), True, key=survives)


def least_count_once(n: int, share: float, log_alpha: float) -> int:
    """The same for one n alone, by Bernstein's inequality, which is wider and much quicker."""
    shortfall = math.sqrt(-2 * log_alpha * n * share * (1 - share)) - 2 * log_alpha / 3
    return max(math.floor(n * share - shortfall), 0)
