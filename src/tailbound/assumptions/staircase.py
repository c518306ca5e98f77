"""A SciPy distribution's distance from its mean, tabulated from above. Proof: docs/proofs/assumptions.md."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..core import checks
from ..core.arrays import Floats
from ..core.errors import TailboundError
from ..numerics.margins import nudged_down, nudged_up

_STEPS_PER_OCTAVE = 512
# How far SciPy's distribution functions and moments are trusted, as a relative error.
_TRUST = 1e-9
# The gap between floats just below 1, and so the unit of any tail that SciPy computes as 1 − cdf.
_GAP_BELOW_ONE = 2.0**-53

#: P(D ≤ x) + P(D ≥ y), for arrays x < y.
MassOutside = Callable[[Floats, Floats], Floats]


class SurvivalTable(NamedTuple):
    """P(|D − ED| ≥ t) ≤ survival[k] for t ≥ points[k], and integral[k] bounds its integral from there on."""

    points: Floats
    survival: Floats
    integral: Floats
    variance: float
    radius: float

    def scaled(self, k: float) -> "SurvivalTable":
        return SurvivalTable(self.points * k, self.survival, self.integral * k, self.variance * k * k, self.radius * k)


def given_parameters(distribution: Any) -> dict[str, Any]:
    """The parameters of a frozen distribution of the old style, by name."""
    names = [*(distribution.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    return dict(zip(names, distribution.args, strict=False)) | distribution.kwds


@np.errstate(all="ignore")
def tabulate(distribution: Any) -> SurvivalTable:
    """Reads the distribution once, in full, so that nothing done to it later can matter."""
    law = _unshifted(distribution)
    try:
        mean, variance = float(law.mean()), float(law.var() if hasattr(law, "var") else law.variance())
    except (TypeError, ValueError) as error:
        raise TailboundError("distribution must be one distribution with all of its parameters given.") from error
    if not (math.isfinite(mean) and 0 < variance < math.inf):
        checks.refuse("the distribution's variance", variance, "finite and above 0")
    low, high = map(float, law.support())
    radius = nudged_up(max(mean - low, high - mean), _TRUST)
    outside, last_octave = _reader(law)
    points, survival = [np.zeros(1)], [np.ones(1)]
    for octave in range(-8, last_octave):
        t = math.sqrt(variance) * 2 ** (octave + np.arange(_STEPS_PER_OCTAVE) / _STEPS_PER_OCTAVE)
        # Looking slightly inward counts the atoms at distance t.
        inward = nudged_down(t, _TRUST) - 4 * math.ulp(mean)
        mass = outside(mean - inward, mean + inward)
        # A zero may be underflow or cancellation, so the last positive value stands from there on.
        known = np.logical_and.accumulate(mass > 0)
        points.append(t[known])
        survival.append(nudged_up(mass[known], _TRUST))
        if not known.all():
            break
    grid, steps = np.concatenate(points), np.minimum.accumulate(np.concatenate(survival))
    beyond = min(math.sqrt(variance * steps[-1]), steps[-1] * (radius - grid[-1]))
    areas = np.append(steps[:-1] * np.diff(grid), max(beyond, 0))
    return SurvivalTable(grid, steps, np.cumsum(areas[::-1])[::-1], nudged_up(variance, _TRUST), radius)


def _unshifted(distribution: Any) -> Any:
    """A shift does not change the noise, and after one rounding would decide what is an atom."""
    if not hasattr(getattr(distribution, "dist", None), "pmf"):
        return distribution
    shapes = given_parameters(distribution)
    checks.finite("the distribution's loc", shapes.pop("loc", 0))
    return distribution.dist(**shapes) if shapes else distribution.dist


def _reader(law: Any) -> tuple[MassOutside, int]:
    """How to ask for the mass in the tails, and up to how many doublings of the standard deviation."""

    def above(y: Floats) -> Floats:
        mass = law.sf(y) if hasattr(law, "sf") else law.ccdf(y)
        return np.where((mass > 0) & (mass % _GAP_BELOW_ONE == 0), mass + 8 * _GAP_BELOW_ONE, mass)

    if hasattr(law, "xk"):
        return _listed_atoms(np.asarray(law.xk, dtype=float), np.asarray(law.pk, dtype=float)), 40
    if hasattr(law, "pmf") and (not hasattr(law, "pdf") or law.pmf(law.median()) > 0):
        # Some discrete distributions sum their mass point by point, so they are not asked about huge values.
        return _whole_numbers(law, above), 12
    return lambda x, y: law.cdf(x) + above(y), 40


def _listed_atoms(atoms: Floats, masses: Floats) -> MassOutside:
    at_most, at_least = np.append(0, masses.cumsum()), np.append(masses[::-1].cumsum()[::-1], 0)
    return lambda x, y: at_most[atoms.searchsorted(x, "right")] + at_least[atoms.searchsorted(y)]


def _whole_numbers(law: Any, above: Callable[[Floats], Floats]) -> MassOutside:
    """Between atoms SciPy may interpolate its distribution functions, so they are asked at atoms alone."""
    if not float(law.median()).is_integer():
        raise TailboundError("A discrete distribution must take whole numbers, or list its values with rv_discrete.")

    def at(function: Callable[[Floats], Floats], atoms: Floats) -> Floats:
        distinct, places = np.unique(atoms, return_inverse=True)
        return np.asarray(function(distinct))[places]

    return lambda x, y: at(law.cdf, np.floor(x)) + at(above, np.ceil(y) - 1)
