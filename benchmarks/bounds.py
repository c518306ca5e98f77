"""How narrow and how fast the bounds before data are."""

import math
import pathlib
from collections.abc import Callable

import numpy as np
from scipy import fft, optimize, special

import tailbound as tb

from .tools import duration, seconds, table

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


def _sum_row(gamma: float, n: int) -> list[str]:
    tail = tb.SubWeibull(gamma=gamma, sigma=1)
    best, published = (tb.sum_of(tail, n, method).radius(DELTA, "upper") for method in ("best", "attia-koren"))
    floor = true_quantile(gamma, n, DELTA)
    sizes = [f"{value:,.1f}" for value in (published, best, floor)]
    return [f"{gamma}", f"{n:,}", *sizes, f"{published / best:.1f}", f"{best / floor:.3f}"]


def _reduction_row(gamma: float, n: int) -> list[str]:
    tail = tb.SubWeibull(gamma=gamma, sigma=1)
    best, published = (tb.reduction_bound(tail, n, DELTA, method) for method in ("best", "attia-koren"))
    floor = tb.reduction_floor(tail, n, DELTA)
    ratios = [f"{published / best:.2f}", f"{best / floor:.3f}"]
    return [f"{gamma}", f"{n:,}", *(f"{value:,.2f}" for value in (published, best, floor)), *ratios]


def _median_time(call: Callable[[], object], repeats: int) -> str:
    return duration(seconds(call, repeats))


def _time_rows() -> list[list[str]]:
    bounded, heavy = tb.Bounded(0, 1), tb.SubWeibull(gamma=0.5, sigma=1)
    built = tb.sum_of(heavy, 10_000)
    closed_forms = dict.fromkeys(("hoeffding", "bennett", "bernstein", "chebyshev"), bounded)
    rows = [
        [f"`{name}`", _median_time(lambda name=name, tail=tail: tb.sum_of(tail, 10_000, name).radius(DELTA), 1000)]
        for name, tail in (closed_forms | {"attia-koren": heavy}).items()
    ]
    return [
        *rows,
        ["`best`, bounded", _median_time(lambda: tb.sum_of(bounded, 10_000).radius(DELTA), 25)],
        ["`best`, γ = 0.5", _median_time(lambda: tb.sum_of(heavy, 10_000).radius(DELTA), 25)],
        ["`best`, γ = 0.5, asked again", _median_time(lambda: built.radius(DELTA), 200)],
    ]


def report(data: pathlib.Path | None) -> str:
    sums = [_sum_row(gamma, n) for gamma in GAMMAS for n in (100, 10_000, 1_000_000)]
    reductions = [_reduction_row(gamma, n) for gamma in GAMMAS for n in (100, 1_000_000)]
    ratios = ["default", "floor", "published ÷ default", "default ÷ floor"]
    return "\n\n".join(
        [
            "# Bounds before there is data",
            f"The one-sided radius of a sum at δ = {DELTA}, for `SubWeibull(gamma=γ, sigma=1, c=2)`. The floor is the "
            "true quantile for the heaviest symmetric law that the assumption allows, found by convolution.",
            table(["γ", "n", "Theorem 3", *ratios], sums),
            "The reduction's noise bound B for the same tails, with `reduction_floor`.",
            table(["γ", "n", "Theorem 1", *ratios], reductions),
            "The median time to build a bound on a sum of 10,000 terms and get one radius.",
            table(["Method", "Time"], _time_rows()),
        ]
    )
