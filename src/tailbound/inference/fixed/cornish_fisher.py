"""An approximate quantile of Σ aᵢEᵢ. It only guides a search, so no result rests on it."""

import math

import numpy as np

from ...numerics.exponential_sum import Coefficients

_POWERS = np.arange(6)
# Larger coefficients would overflow in their fifth power.
_LARGEST = 1e30


def expanded_quantile(terms: Coefficients, z: float) -> float:
    """The Cornish-Fisher expansion to five cumulants, at the normal quantile z; 0 where it is of no use."""
    if terms.means.max() > _LARGEST:
        return 0.0
    powers = terms.means[:, None] ** _POWERS
    plain, scattered = (terms.counts @ powers).tolist(), (terms.scatters @ powers).tolist()
    sd = math.sqrt(plain[2] + scattered[0])
    # The k-th cumulant is (k − 1)!·Σ aᵏ, and a group's scatter adds to that sum through the second derivative.
    skew, kurtosis, fifth = (
        math.factorial(k - 1) * (plain[k] + math.comb(k, 2) * scattered[k - 2]) / sd**k for k in (3, 4, 5)
    )
    if not abs(skew * z) < 1:
        return 0.0
    first = (z**2 - 1) * skew / 6
    second = (z**3 - 3 * z) * kurtosis / 24 - (2 * z**3 - 5 * z) * skew**2 / 36
    third = (
        (z**4 - 6 * z**2 + 3) * fifth / 120
        - (z**4 - 5 * z**2 + 2) * skew * kurtosis / 24
        + (12 * z**4 - 53 * z**2 + 17) * skew**3 / 324
    )
    return plain[1] + sd * (z + first + second + third)
