"""The upper tail of the norm of a centred normal vector. Proof: docs/proofs/reduction.md."""

import math

import numpy as np

from ..core.arrays import Floats

# The path of integration leaves the real axis at 60°. Along it, the trapezoid rule in log distance gives 12 digits.
_TURN = np.exp(1j * math.pi / 3)
_SPACING = 0.05
_DISTANCES = np.exp(np.arange(-30, 12, _SPACING))
_NEGLIGIBLE_SQUARE = 1e-40


class NormalNorm:
    """‖Y‖, for independent centred normal coordinates with these variances, of which some are above 0."""

    def __init__(self, variances: Floats) -> None:
        self._unit = math.sqrt(variances.max())
        self._variances, self._counts = np.unique(variances / variances.max(), return_counts=True)

    def log_beyond(self, radius: float) -> float:
        """log P(‖Y‖ > radius), by inverting the moment generating function of ‖Y‖² along a path from its saddle."""
        from scipy.optimize import brentq

        if radius > 1e4 * self._unit * math.sqrt(self._counts.sum()):
            return -math.inf
        square, variances, counts = (radius / self._unit) ** 2, self._variances, self._counts
        if square < _NEGLIGIBLE_SQUARE:
            return 0.0
        # Below the mean, the terms would cancel on any path that starts right of the pole at 0.
        is_below = square < counts @ variances
        ends = (-(counts.sum() + 2) / square, -0.5 / square) if is_below else (1e-30, 0.5 - 1e-16)
        saddle = brentq(lambda t: counts @ (variances / (1 - 2 * t * variances)) - square - 1 / t, *ends)
        tilted = variances / (1 - 2 * saddle * variances)
        offsets = _TURN * _DISTANCES / math.sqrt(2 * counts @ tilted**2 + 1 / saddle**2)
        log_at_saddle = -(counts @ np.log1p(-2 * saddle * variances)) / 2 - saddle * square
        relative = np.exp(-(np.log(1 - 2 * offsets[:, None] * tilted) @ counts) / 2 - offsets * square)
        integral = (relative * offsets / (saddle + offsets)).imag.sum() * _SPACING / math.pi
        if is_below:
            return math.log1p(math.exp(log_at_saddle) * integral)
        return float(log_at_saddle + math.log(integral))

    def reach(self, p: float) -> float:
        """The radius that is exceeded with probability p."""
        from scipy.optimize import brentq
        from scipy.special import chdtri

        # ‖Y‖ lies between its widest coordinate and a vector whose coordinates are all that wide.
        low, high = (self._unit * math.sqrt(chdtri(dimension, p)) for dimension in (1, self._counts.sum()))
        if len(self._counts) == 1:
            return high
        found = brentq(lambda radius: self.log_beyond(radius) - math.log(p), low * 0.99, high * 1.01, xtol=1e-13 * low)
        return float(found)
