"""The bounds before there is data, beside the published ones and the best possible."""

import math
from pathlib import Path

import numpy as np
from scipy import fft, optimize, special

import tailbound as tb

from ..tools import table

DELTA = 0.05
GAMMAS = (2, 1, 0.5)
SHAPES = ("symmetric", "right-skewed", "left-skewed")


def heaviest_cdf(gamma: float, shape: str, x: np.ndarray) -> np.ndarray:
    """A centred law whose size has survival min(1, 2·exp(−t^γ)). A skewed one has all its far values on one side."""
    if shape == "left-skewed":
        return 1 - heaviest_cdf(gamma, "right-skewed", -x)
    beyond = np.minimum(1, 2 * np.exp(-(np.abs(x) ** gamma)))
    if shape == "symmetric":
        return np.where(x >= 0, 1 - beyond / 2, beyond / 2)

    def top_total(p: float) -> float:
        return special.gammaincc(1 + 1 / gamma, math.log(2 / p))

    positive = optimize.brentq(lambda p: top_total(p) - top_total(1) / 2, 1e-9, 1, xtol=1e-15)
    return np.where(x >= 0, 1 - np.minimum(beyond, positive), np.maximum(beyond - positive, 0))


def true_quantile(gamma: float, n: int, delta: float, shape: str = "symmetric") -> float:
    """The upper delta-quantile of a sum of n draws of that law, by convolution on a lattice of 1/40 of its sd."""
    sd = math.sqrt(2 * special.gamma(1 + 2 / gamma) * special.gammaincc(1 + 2 / gamma, math.log(2)))
    step = sd / 40
    half = fft.next_fast_len(int((9 * sd * math.sqrt(n) + math.log(2e4 * n / delta) ** (1 / gamma)) / step))
    points = np.arange(-half, half) * step
    masses = np.diff(heaviest_cdf(gamma, shape, np.append(points, half * step) - step / 2))
    total = fft.fftshift(fft.irfft(fft.rfft(fft.ifftshift(masses)) ** n))
    beyond = np.cumsum(total[::-1])
    # Rounding to the lattice moves the mean a little, and n draws would add that up.
    return float(np.interp(delta, np.maximum.accumulate(beyond), points[::-1] - step / 2) - n * (masses @ points))


def row(gamma: float, n: int) -> list[str]:
    tail, methods = tb.SubWeibull(gamma=gamma, sigma=1), ("best", "attia-koren")
    sums = np.array([tb.sum_of(tail, n, method).radius(DELTA, "upper") for method in methods])
    noise = np.array([tb.reduction_bound(tail, n, DELTA, method) for method in methods])
    ratios = *sums / true_quantile(gamma, n, DELTA), *noise / tb.reduction_floor(tail, n, DELTA)
    return [str(gamma), *(f"{ratio:.3g}" for ratio in ratios)]


def report(data: Path) -> str:
    header = ["γ", "`sum_of`", "Theorem 3", "`reduction_bound`", "Theorem 1"]
    return f"""### Bounds, bandits and SGD

Ours and [the published bounds](source-results.md) for 10,000 sub-Weibull terms, ÷ a floor that no valid bound can beat.

{table(header, [row(gamma, 10_000) for gamma in GAMMAS])}
"""
