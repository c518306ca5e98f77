"""Special functions in logs, bounded from above where the library's would underflow."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..core.arrays import Floats


def log_upper_gamma(s: float, x: ArrayLike) -> Floats:
    """An upper bound on log Γ(s, x), tight to rounding until the regularised function underflows."""
    x = np.asarray(x, dtype=np.float64)
    share = special.gammaincc(s, x)
    with np.errstate(all="ignore"):
        # For t >= x, t^(s-1) <= x^(s-1) exp((s-1)(t-x)/x); the share only underflows where x is far above s.
        far = np.where(np.isinf(x), -np.inf, (s - 1) * np.log(x) - x - np.log1p(-max(s - 1, 0) / x))
        return np.where(share > 1e-290, np.log(share) + special.gammaln(s), far) + 1e-12
