"""The lower tail of the Mann–Whitney statistic of two exchangeable samples. Proof: docs/proofs/shift.md."""

import math
from fractions import Fraction
from functools import lru_cache
from itertools import count

import numpy as np

# The exact count takes about m²n/2 additions of long integers.
_MOST_EXACT_WORK = 10_000_000


@lru_cache(maxsize=1024)
def least_wins(m: int, n: int, alpha: float) -> int:
    """Of the m·n pairs, one sample wins fewer than this many with probability at most α."""
    m, n = sorted((m, n))
    if m * m * n > _MOST_EXACT_WORK:
        variance = m * n * (m + n + 1) / 12
        return max(math.floor(m * n / 2 - math.sqrt(-2 * math.log(alpha) * variance)), 0)
    most_orders = math.floor(Fraction(alpha) * math.comb(m + n, m))
    return int(np.count_nonzero(_orders_by_wins(m, n).cumsum() <= most_orders))


def _orders_by_wins(m: int, n: int) -> np.ndarray:
    """How many orders give 0, 1, … wins, up to half: the coefficients of Π (1 − q^(n+i))/(1 − q^i) for i up to m."""
    size = m * n // 2 + 1
    orders = np.zeros(size, object)
    orders[0] = 1
    for i in range(1, m + 1):
        if n + i < size:
            orders[n + i :] = orders[n + i :] - orders[: size - n - i]
        for start in range(min(i, size)):
            orders[start::i] = orders[start::i].cumsum()
    return orders


def runs_for_limits(alpha: float) -> int:
    """The fewest values on each side that can give a limit."""
    return next(n for n in count(1) if Fraction(alpha) * math.comb(2 * n, n) >= 1)
