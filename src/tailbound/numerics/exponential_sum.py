"""P(Σ aᵢEᵢ ≤ 0) for independent unit exponentials, bounded from above. Proof: docs/proofs/contour.md.

The probability is a contour integral of M(z)/z, where M(z) = Π 1/(1 + z·aᵢ). The path leaves the saddle point along
a ray, in Gauss-Legendre panels of growing length, and every error is bounded and added.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats

_ORDER = 9
_MIDDLE = _ORDER // 2
_GAUSS_NODES, _GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(_ORDER)
# A panel's error is at most this, times its half-length, times the largest |f| within two half-lengths of its middle.
_RHO = 2 + math.sqrt(3)
_GAUSS_ERROR = 64 / 15 * _RHO ** (-2 * _ORDER) / (1 - _RHO**-2)
_EDGES = 2 * (1.3 ** np.arange(121) - 1)
_HALVES = np.diff(_EDGES) / 2
# A row for each panel: its nodes, then its far end.
_POINTS = (_EDGES[:-1] + _HALVES)[:, None] + _HALVES[:, None] * np.append(_GAUSS_NODES, 1)
_PANELS_AT_ONCE = 6
_RIGHT = complex(math.sin(math.pi / 8), math.cos(math.pi / 8))
_LEFT = -_RIGHT.conjugate()


class Coefficients(NamedTuple):
    """Groups of coefficients, all at least −1.

    A group has a count and a mean. Its members lie within `reaches` of that mean, and their squared distances from
    it add up to `scatters`. Some group is a single negative value. `moving` counts the members that the slope concerns.
    """

    counts: Floats
    means: Floats
    scatters: Floats
    reaches: Floats
    moving: Floats


class Probability(NamedTuple):
    """An upper bound in logs, the share of it that may be error, and its growth as the moving coefficients fall."""

    log: float
    error: float
    slope: float


class _Saddle(NamedTuple):
    point: float
    width: float
    log_height: float
    magnitude: float
    leans_right: bool


@np.errstate(all="ignore")
def probability_not_positive(terms: Coefficients, tolerance: float) -> Probability:
    """An upper bound that is usually within a relative `tolerance` of the truth."""
    saddle = _find_saddle(terms)
    best = Probability(0.0, math.inf, 0.0)
    for direction in (_RIGHT, _LEFT) if saddle.leans_right else (_LEFT, _RIGHT):
        found, converged = _integrate(terms, saddle, direction, tolerance)
        if found.log <= best.log:
            best = found
        if converged:
            break
    return best


def _find_saddle(terms: Coefficients) -> _Saddle:
    """Near the least value of M(τ)/τ on (0, 1). Any τ is valid; this one keeps the integrand from oscillating."""
    counts, means = terms.counts, terms.means
    capped = np.minimum(means, 1e3)
    drift, energy = float(counts @ capped), float(counts @ (capped * capped))
    tau = min(2 / (math.sqrt(drift * drift + 4 * energy) - drift + 1e-300), 0.8)
    low, high = 0.0, 1.0
    for attempt in range(80):
        pulls = means / (1 + tau * means)
        weighted = counts * pulls
        gradient, curvature = float(weighted.sum()) + 1 / tau, float(weighted @ pulls) + 1 / (tau * tau)
        if gradient * gradient < 0.01 * curvature or attempt == 79:
            break
        low, high = (tau, high) if gradient > 0 else (low, tau)
        tau += gradient / curvature
        if not low < tau < high:
            tau = high / 4 if low == 0 else min((low + high) / 2, 1 - 1e-15)
    log_height = -float(counts @ np.log1p(tau * means)) - math.log(tau)
    leans_right = float(weighted @ (pulls * pulls)) + tau**-3 < 0
    return _Saddle(tau, curvature**-0.5, log_height, float(np.abs(weighted).sum()), leans_right)


def _integrate(terms: Coefficients, saddle: _Saddle, direction: complex, tolerance: float) -> tuple[Probability, bool]:
    """The bound from one ray, and whether the ray reached a point past which the rest is negligible."""
    total = slope = error = 0.0
    best = Probability(0.0, math.inf, 0.0)
    for first in range(0, len(_HALVES), _PANELS_AT_ONCE):
        panels = slice(first, first + _PANELS_AT_ONCE)
        for value, change, slack, rest in zip(*_panels(terms, saddle, direction, panels), strict=True):
            total, slope, error = total + value, slope + change, error + slack
            if not error < saddle.width:
                return best, False
            upper = total + error + rest
            if upper > 0 and (log := math.log(upper / math.pi) + saddle.log_height + 1e-9) <= best.log:
                best = Probability(log, 2 * (error + rest) / upper, slope / upper)
            if rest <= tolerance * total / 8:
                return best, True
    return best, False


def _panels(terms: Coefficients, saddle: _Saddle, direction: complex, panels: slice) -> list[list[float]]:
    """For each panel: its integral, that of the slope, a bound on the error, and a bound on all that lies beyond."""
    counts, means, scatters, reaches, moving = terms
    halves = saddle.width * _HALVES[panels]
    points = saddle.point + (saddle.width * direction) * _POINTS[panels]
    z = points.ravel()
    size = np.abs(z)

    # 1 + z·a in real arithmetic, where NumPy's logarithm and arctangent are vectorised.
    real, imaginary = z.real[:, None] * means, z.imag[:, None] * means
    square = imaginary * imaginary
    log_modulus = np.log1p(real * (real + 2) + square) @ counts / 2
    real += 1
    inverse_square = 1 / (real * real + square)
    phase = np.arctan2(imaginary, real) @ counts
    real *= inverse_square
    imaginary *= inverse_square

    def reciprocal_sum(weights: Floats, rows: slice = slice(None)) -> NDArray[Any]:
        return real[rows] @ weights - 1j * (imaginary[rows] @ weights)

    log_f = -(log_modulus + 1j * phase) - np.log(z) - saddle.log_height
    doubt = 4e-15 * (size * saddle.magnitude + (size / saddle.width) ** 2) + 1e-13 * np.abs(log_modulus)
    middles, ends = slice(_MIDDLE, None, _ORDER + 1), slice(_ORDER, None, _ORDER + 1)

    # The largest |f| on the disc round each panel, from a Taylor bound at its middle.
    radius = 2 * halves
    pull_squares = inverse_square[middles] * (means * means)
    room = 1 - radius * np.maximum(np.sqrt(pull_squares.max(axis=1)), 1 / size[middles])
    first_order = radius * np.abs(reciprocal_sum(counts * means, middles) + 1 / z[middles])
    second_order = radius * radius * (pull_squares @ counts + size[middles] ** -2) / 2
    log_peak = log_f[middles].real + doubt[middles] + first_order + second_order / np.maximum(room, 0)

    if scatters.any():
        inverse = np.sqrt(inverse_square)
        log_f += z * z * ((real * real - imaginary * imaginary) @ scatters / 2 - 1j * ((real * imaginary) @ scatters))
        stretch = (inverse * reaches).max(axis=1) * size
        doubt += size**3 * ((inverse_square * inverse) @ (scatters * reaches)) / (3 * np.maximum(1 - stretch, 0))
        gain = (size[middles] + radius) / np.maximum(room, 0)
        disc_room = np.maximum(1 - stretch[middles] / size[middles] * gain, 0)
        log_peak += gain * gain * (inverse_square[middles] @ scatters) / (2 * disc_room)

    f = np.exp(log_f)
    # Straight up from a panel's end, |M| falls at least like a power of the height; exact groups give that power.
    power = z[ends].imag ** 2 * (inverse_square[ends] @ (counts * means * means * (reaches == 0)))
    rest = np.abs(f[ends]) * np.exp(doubt[ends]) * size[ends] / power

    def integral(values: NDArray[Any]) -> NDArray[Any]:
        return values.reshape(points.shape)[:, :_ORDER] @ _GAUSS_WEIGHTS * halves

    errors = integral(np.abs(f) * np.expm1(doubt)) + _GAUSS_ERROR * halves * np.exp(log_peak)
    f *= direction
    return [
        integral(f.imag).tolist(),
        integral((f * z * reciprocal_sum(moving)).imag).tolist(),
        errors.tolist(),
        rest.tolist(),
    ]
