"""Laws that dominate every clipped term that an assumption allows. Proof: docs/proofs/bentkus.md."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ..core.arrays import Floats
from ..numerics.margins import nudged_up
from ..numerics.roots import SLACK
from .classical import total_sd
from .inequality import DoesNotApply
from .terms import Terms

Complexes = NDArray[np.complex128]

#: Clipping level j is a distance that a term exceeds with probability at most exp(−DEPTHS[j]).
DEPTHS = np.concatenate([np.arange(1, 40) / 5, np.geomspace(8, 1000, 150)])
# These keep every product of a mass and an exponential, and every square, inside the range of a float.
LARGEST_EXPONENT = 600.0
_LEAST_MASS = 1e-280
_FARTHEST = 1e100
_MOST_EXACT_LAWS = 16
_BUCKETS_PER_OCTAVE = 8


@dataclass(frozen=True)
class DominatingLaws:
    """For each clipping level j, a centred law that stands in for `count` terms.

    It puts `masses[j, i]` on `atoms[i]` for i ≤ j, and the remaining `low_mass[j]` on `low_atom[j]` < 0.
    """

    count: float
    atoms: Floats
    masses: Floats
    low_atom: Floats
    low_mass: Floats

    @classmethod
    def build(cls, count: float, atoms: Floats, variance: float) -> "DominatingLaws":
        beyond = np.maximum(np.exp(-DEPTHS[: len(atoms)]), _LEAST_MASS)
        between = np.maximum(-np.diff(beyond, prepend=1.0), _LEAST_MASS)
        available = np.tril(np.tile(between, (len(atoms), 1))) + np.diag(beyond)
        # Mass is taken from the top down, until the law with its balancing low atom has the whole variance.
        taken, first, second = (_sums_to_the_right(available * atoms**power) for power in range(3))
        room, left = nudged_up(variance, 1e-9) - second, 1 - taken
        missing = room * left - first**2
        with np.errstate(all="ignore"):
            needed = missing / (atoms**2 * left + 2 * first * atoms + room)
        masses = np.where(missing > 0, np.minimum(needed, available), 0)
        low_mass = 1 - masses.sum(axis=1)
        return cls(count, atoms, masses, -(masses @ atoms) / low_mass, low_mass)

    def log_mgf_table(self, lams: Floats) -> Floats:
        """The log-MGF of the sum of `count` copies, by level and λ; infinite where it might overflow."""
        exponents = self.atoms[:, None] * lams
        above = self.masses @ _exp_remainder(np.minimum(exponents, LARGEST_EXPONENT))
        below = self.low_mass[:, None] * _exp_remainder(self.low_atom[:, None] * lams)
        return np.where(exponents > LARGEST_EXPONENT, np.inf, self.count * np.log1p(above + below))

    def log_mgf(self, level: int, z: Complexes) -> Complexes:
        """The same at one level, for complex arguments."""
        present = self.masses[level] > 0
        atoms = np.append(self.atoms[present], self.low_atom[level])
        masses = np.append(self.masses[level, present], self.low_mass[level])
        # NumPy's complex log1p loses the real part of a tiny argument.
        return self.count * special.log1p((_exp_remainder(z[:, None] * atoms) * masses).sum(axis=1))


def dominating_laws(terms: Terms) -> list[DominatingLaws]:
    """Laws for all the terms, in units of the sum's standard deviation, with the same clipping levels."""
    unit = total_sd(terms)
    sizes = [np.abs(group.weights) / unit for group in terms.groups]
    sds = [size * math.sqrt(group.tail.variance_bound) for size, group in zip(sizes, terms.groups, strict=True)]
    labels = _bucket_labels(sds, terms.n)
    buckets: dict[int, tuple[float, Floats, float]] = {}
    for group, size, sd, label in zip(terms.groups, sizes, sds, labels, strict=True):
        quantiles = np.maximum.accumulate(group.tail.inverse_log_survival(-DEPTHS))
        for each in np.unique(label).tolist():
            members = label == each
            count, atoms, widest = buckets.get(each, (0.0, np.zeros_like(DEPTHS), 0.0))
            with np.errstate(over="ignore"):
                atoms = np.maximum(atoms, size[members].max() * quantiles)
            buckets[each] = (count + group.counts[members].sum(), atoms, max(widest, sd[members].max()))
    levels = min(int(np.sum(atoms < _FARTHEST)) for _, atoms, _ in buckets.values())
    if levels == 0:
        raise DoesNotApply("finite quantiles")
    # Levels past the first that clips nothing would only repeat it.
    levels = min(levels, 1 + int(np.isfinite(log_spills(terms)).sum()))
    # Raising an atom is safe, and one that is not tiny leaves the low atom a mass well above rounding error.
    return [
        DominatingLaws.build(count, np.maximum(atoms[:levels], sd / 100), sd * sd)
        for count, atoms, sd in ((count, atoms, max(sd, 1 / _FARTHEST)) for count, atoms, sd in buckets.values())
    ]


def log_spills(terms: Terms) -> Floats:
    """At least the log of the chance that any term is farther out than each level."""
    exposed = np.zeros_like(DEPTHS)
    for group in terms.groups:
        radius = group.tail.noise_radius
        exposed += group.counts.sum() * (math.isinf(radius) | (group.tail.inverse_log_survival(-DEPTHS) < radius))
    with np.errstate(divide="ignore"):
        return np.log(exposed) - DEPTHS + SLACK


def _bucket_labels(sds: list[Floats], n: int) -> list[NDArray[np.int64]]:
    """Many unlike terms share laws by size, each law covering the widest of its members."""
    flat = np.concatenate(sds)
    if len(flat) <= _MOST_EXACT_LAWS:
        labels = np.arange(len(flat))
    else:
        negligible = 0.05 / math.sqrt(n)
        # The offset keeps weights in a ratio of 2 off the buckets' edges, where rounding would decide.
        octaves = np.log2(max(flat.max(), negligible) / np.maximum(flat, negligible))
        labels = np.floor(_BUCKETS_PER_OCTAVE * octaves + 1e-6).astype(np.int64)
    return np.split(labels, np.cumsum([len(each) for each in sds])[:-1])


def _sums_to_the_right(table: Floats) -> Floats:
    sums = np.zeros_like(table)
    sums[:, :-1] = np.cumsum(table[:, :0:-1], axis=1)[:, ::-1]
    return sums


def _exp_remainder(u: NDArray[np.inexact]) -> NDArray[np.inexact]:
    """exp(u) − 1 − u, to about 13 digits however small u is."""
    small = np.abs(u) < 0.1
    remainder = np.empty_like(u)
    near, far = u[small], u[~small]
    series = np.ones_like(near)
    for order in range(10, 2, -1):
        series = 1 + series * near * (1 / order)
    remainder[small] = series * near * near / 2
    remainder[~small] = np.exp(far) - 1 - far
    return remainder
