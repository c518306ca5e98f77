"""The default radius against the truth on the worst laws that each assumption allows."""

import itertools
import math

import numpy as np
import pytest
from scipy import optimize, stats

import tailbound as tb
from benchmarks.accuracy.bounds import SHAPES, true_quantile
from tailbound.bounds.bentkus import log_second_moments
from tailbound.bounds.dominating import DEPTHS, dominating_laws
from tailbound.bounds.terms import collect_terms


def weibull(gamma):
    return tb.SubWeibull(gamma=gamma, sigma=1)


@pytest.mark.parametrize("gamma", [2, 1, 0.5])
@pytest.mark.parametrize("n", [2, 10, 100, 10_000])
def test_never_below_the_exact_quantile_of_the_heaviest_laws(gamma, n):
    bound = tb.sum_of(weibull(gamma), n)
    for delta in (0.3, 0.05, 1e-6):
        truth = max(true_quantile(gamma, n, delta, shape) for shape in SHAPES)
        assert truth < bound.radius(delta, "upper") < 4 * truth


@pytest.mark.parametrize(("gamma", "gain", "floor"), [(2, 10, 214), (1, 20, 323), (0.5, 50, 1139)])
def test_gain_over_theorem_3_and_distance_from_the_floor(gamma, gain, floor):
    for n in (100, 300, 10**4, 10**8, 10**15):
        radii = tb.sum_of(weibull(gamma), n).radii(0.05, "upper")
        assert radii["attia-koren"] > gain * min(radii.values())
    assert true_quantile(gamma, 10**4, 0.05) == pytest.approx(floor, rel=2e-3)
    assert tb.sum_of(weibull(gamma), 10**4).radius(0.05, "upper") < 1.35 * floor


def two_point_laws(tail):
    """(p, up, down): `up` with probability p, else −down; centred, and as wide as the survival bound allows."""
    for p in np.geomspace(1e-7, 0.5, 25):
        far = min(float(tail.inverse_survival(p)), float(tail.inverse_survival(1.0)) * (1 - p) / p)
        yield p, far, far * p / (1 - p)
        yield 1 - p, far * p / (1 - p), far


RARITIES = np.geomspace(1e-7, 0.5, 25)
EITHER_WAY = [*RARITIES, *(1 - RARITIES)]
TWO_POINT = {
    weibull(0.5): list(two_point_laws(weibull(0.5))),
    weibull(2): list(two_point_laws(weibull(2))),
    tb.Bounded(0, 1): [(p, 1 - p, p) for p in EITHER_WAY],
    tb.SubGaussian(0.5): [(p, 1 - p, p) for p in EITHER_WAY],
    tb.FiniteVariance(1): [(p, math.sqrt((1 - p) / p), math.sqrt(p / (1 - p))) for p in EITHER_WAY],
}


@pytest.mark.parametrize("tail", TWO_POINT, ids=repr)
@pytest.mark.parametrize("n", [1, 2, 7, 60, 10**4, 10**7])
def test_every_method_covers_two_point_laws_exactly(tail, n):
    p, up, down = np.array(TWO_POINT[tail]).T
    bound = tb.sum_of(tail, n)
    for delta, side in itertools.product((0.5, 0.05, 1e-5), ("upper", "two-sided")):
        radius = bound.radius(delta, side)
        missed = stats.binom.sf(np.floor((n * down + radius) / (up + down)), n, p)
        if side == "two-sided":
            missed += stats.binom.cdf(np.ceil((n * down - radius) / (up + down)) - 1, n, p)
        assert missed.max() <= delta


def worst_crossing(n, radius, cells=6):
    """The most that any martingale with steps of at most 1, on a lattice, can make P(some partial sum ≥ radius)."""
    target = math.ceil(radius * cells)
    chance = (np.arange(-n * cells, target + cells) >= target).astype(float)
    for _ in range(n):
        padded = np.pad(chance, cells, mode="edge")
        for up, down in itertools.product(range(1, cells + 1), repeat=2):
            higher, lower = (padded[cells + shift :][: len(chance)] for shift in (up, -down))
            chance = np.maximum(chance, (down * higher + up * lower) / (up + down))
    return chance[n * cells]


@pytest.mark.parametrize("n", [5, 30, 200])
@pytest.mark.parametrize("delta", [0.3, 0.05, 0.001])
def test_no_adaptive_martingale_crosses_the_radius_at_any_earlier_time(n, delta):
    radius = tb.sum_of(tb.BoundedNoise(1), n).radius(delta, "upper")
    assert worst_crossing(n, radius) <= delta < worst_crossing(n, 0.75 * radius)


@pytest.mark.parametrize("gamma", [2, 0.5])
def test_simulated_running_maximum_of_unlike_weighted_terms(gamma):
    # A true rate of 0.05 is refuted with probability below 1e-6; half the radius must be refuted.
    weights = np.linspace(-1, 2, 60)
    radius = tb.sum_of(weibull(gamma), weights=weights).radius(0.05, "upper")
    peaks = np.cumsum(tb.ExtremalLaw(gamma, 1, 2).sample((10_000, 60), rng=1) * weights, axis=1).max(axis=1)
    limit = stats.binom.isf(1e-6, len(peaks), 0.05)
    assert np.sum(peaks > radius) <= limit < np.sum(peaks > radius / 2)


@pytest.mark.parametrize("tail", [weibull(2), weibull(0.5), tb.Bounded(0, 1), tb.FiniteVariance(3)], ids=repr)
@pytest.mark.parametrize("level", [3, 40])
def test_the_dominating_law_beats_the_worst_law_that_a_linear_program_finds(tail, level):
    (law,) = dominating_laws(collect_terms(tail, 1, None))
    level = min(level, len(law.atoms) - 1)
    atoms, masses = np.append(law.atoms, law.low_atom[level]), np.append(law.masses[level], law.low_mass[level])
    assert masses.min() >= 0
    assert [masses @ atoms**power for power in range(3)] == pytest.approx([1, 0, 1], abs=1e-8)

    # Candidate laws, in units of the sd, are held only to the mean, the variance and the upper tail.
    highs = np.unique(np.concatenate([law.atoms[: level + 5], np.linspace(0, law.atoms[level], 40)]))
    points = np.concatenate([-np.geomspace(30, 0.01, 80), law.low_atom[level : level + 1], highs])
    survival = tail.survival(highs * math.sqrt(tail.variance_bound) * (1 - 1e-9))
    limits = {"A_ub": np.vstack([points**2, points >= highs[:, None]]), "b_ub": np.append(1, survival)}
    ratios = []
    for shift in np.linspace(-2, 0.9 * law.atoms[level], 12):
        gain = np.maximum(np.minimum(points, law.atoms[level]) - shift, 0) ** 2
        worst = optimize.linprog(-gain, A_eq=[points**0, points], b_eq=[1, 0], **limits)
        ratios.append(-worst.fun / (masses @ np.maximum(atoms - shift, 0) ** 2))
    assert 0.8 < max(ratios) <= 1 + 1e-6


@pytest.mark.parametrize("lam", [0.3, 2, 8])
def test_the_quadrature_is_above_enumeration_and_close_at_a_good_tilt(lam):
    (law,) = dominating_laws(collect_terms(weibull(1), 3, None))
    level, shifts = 25, np.linspace(-1, 3, 9)
    atoms = np.append(law.atoms[: level + 1], law.low_atom[level])
    masses = np.append(law.masses[level, : level + 1], law.low_mass[level])
    sums = atoms[:, None, None] + atoms[:, None] + atoms
    chances = masses[:, None, None] * masses[:, None] * masses
    ratios = np.exp(log_second_moments([law], level, lam, shifts)) / [
        np.sum(chances * np.maximum(sums - shift, 0) ** 2) for shift in shifts
    ]
    assert ratios.min() >= 1
    assert lam != 2 or ratios.min() < 1.002


@pytest.mark.parametrize("delta", [0.05, 0.01, 1e-9])
def test_a_huge_sum_has_the_radius_of_the_normal_limit(delta):
    def through(h):
        return h + math.sqrt(((1 + h * h) * stats.norm.sf(h) - h * stats.norm.pdf(h)) / delta)

    limit = optimize.minimize_scalar(through, bounds=(0, 7), method="bounded").fun
    assert limit <= tb.sum_of(tb.SubGaussian(1), 10**15).radius(delta, "upper") / 10**7.5 < 1.002 * limit


def test_the_chance_of_clipping_is_paid_for():
    # One rare value alone exceeds any radius below its size, so the bound cannot be under that quantile.
    tail, n = weibull(0.3), 20
    for delta in np.exp(-DEPTHS[10:120:10]):
        assert tb.sum_of(tail, n, "bentkus").radius(delta, "upper") > tail.inverse_survival(delta / n)
