"""The coupling on continuous vector noise."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

import tailbound as tb
from tailbound.reduction import Radial
from tailbound.reduction.bounded_law import by_averaging, by_rejection
from tailbound.reduction.normal_norm import NormalNorm
from tailbound.reduction.vector_laws import NormalLaw, RadialLaw

TAIL = tb.SubWeibull(gamma=1, sigma=2)


def mostly_east(rng):
    return [1, 0] if rng.random() < 0.8 else [0, 1]


LAWS = {
    "normal": NormalLaw(stats.multivariate_normal([1, 2], [[4, 1], [1, 0.5]])),
    "flat normal": NormalLaw(stats.multivariate_normal([1, 2], [[1, 1], [1, 1]], allow_singular=True)),
    "radial": RadialLaw(Radial([1, 2], stats.expon())),
    "skewed": RadialLaw(Radial([1, 2], stats.expon(), direction=mostly_east, direction_mean=[0.8, 0.2])),
}


@pytest.mark.parametrize("p", [0.9, 0.1, 1e-6, 1e-14])
def test_the_tail_of_a_normal_norm_against_closed_forms(p):
    for dimension in (1, 2, 7, 1000):
        radius = 3 * stats.chi(dimension).isf(p)
        assert NormalNorm(np.full(dimension, 9.0)).log_beyond(radius) == pytest.approx(math.log(p), abs=1e-9)
    # In polar coordinates, the squared radius of a standard normal pair is exponential.
    square = NormalNorm(np.array([4.0, 0.01])).reach(p) ** 2
    along = integrate.quad(
        lambda angle: math.exp(-square / (8 * math.cos(angle) ** 2 + 0.02 * math.sin(angle) ** 2)) / p, 0, math.pi / 2
    )
    assert along[0] * 2 / math.pi == pytest.approx(1, rel=1e-7)


@pytest.mark.parametrize("name", LAWS)
def test_the_mean_is_kept_the_noise_bounded_and_few_draws_changed(name):
    # The margins are over 4 standard errors, so a right coupling fails about once in 10^4 seeds.
    law, rng = LAWS[name], np.random.default_rng(0)
    bounded, seeds = by_averaging(law, None, 1, 0.2), rng.random(3000)
    real = np.array([law.at(u) for u in seeds])
    replacements = [bounded.replace(u, rng) for u in seeds]
    draws = np.array([kept if new is None else new for kept, new in zip(real, replacements, strict=True)])
    assert np.mean((draws != real).any(axis=1)) == pytest.approx(0.2, abs=0.03)
    for sample in (real, draws):
        assert np.all(np.abs(sample.mean(axis=0) - law.mean) < 4.5 * sample.std(axis=0) / math.sqrt(3000))
    sizes = np.linalg.norm(draws - law.mean, axis=1)
    assert 0.6 * bounded.noise_bound < sizes.max() <= bounded.noise_bound
    assert np.all(draws.var(axis=0) < real.var(axis=0))


def test_the_published_sampler_takes_symmetric_vectors():
    for name in ("normal", "radial"):
        assert by_rejection(LAWS[name], TAIL, 1, 0.2).noise_bound == tb.reduction_bound(TAIL, 1, 0.2, "attia-koren")
        with pytest.raises(tb.AssumptionViolated):
            by_rejection(LAWS[name], TAIL.scaled(0.1), 1, 0.2)
    with pytest.raises(tb.TailboundError, match="direction of mean 0"):
        by_rejection(LAWS["skewed"], TAIL, 1, 0.2)


def test_sgd_differs_in_some_runs_but_no_more_than_delta():
    def descend(ask):
        x = np.ones(3)
        for _ in range(5):
            x = x - 0.3 * ask(x)
        return x

    rng, lengths = np.random.default_rng(0), stats.weibull_min(1, scale=2)
    for oracle in (lambda x: stats.multivariate_normal(x, [1, 0.5, 0.1]), lambda x: Radial(x, lengths)):
        runs = [tb.couple(descend, oracle, 5, 0.4, rng=rng, tail=TAIL) for _ in range(100)]
        # Each run differs with probability 1 - 0.92^5 = 0.34, so these limits fail once in 10^4 seeds.
        assert 15 < sum(not run.identical for run in runs) < 54


@pytest.mark.parametrize(
    ("radius", "options", "message"),
    [
        (stats.norm(), {}, "negative"),
        (2, {}, "SciPy distribution"),
        (stats.expon(), {"direction": mostly_east}, "direction_mean"),
        (stats.expon(), {"direction": lambda rng: [2, 0], "direction_mean": 0}, "norm of the direction"),
        (stats.expon(), {"direction": mostly_east, "direction_mean": [1, 0, 0]}, "2 coordinates"),
    ],
)
def test_a_bad_radial_distribution_is_refused(radius, options, message):
    with pytest.raises(tb.TailboundError, match=message):
        tb.couple(lambda ask: ask(), lambda query: Radial([0, 0], radius, **options), 1)


@pytest.mark.parametrize("p", [0.999, 0.5, 1e-6])
@pytest.mark.parametrize("dimension", [2, 3000])
def test_the_reach_of_a_normal_with_unlike_variances_in_any_dimension(dimension, p):
    variances = np.append(1, np.full(dimension - 1, 1 - 1e-9))
    assert NormalNorm(variances).reach(p) == pytest.approx(stats.chi(dimension).isf(p), rel=1e-8)


def test_a_discrete_radius_with_a_lopsided_direction():
    law = RadialLaw(Radial([0, 0], stats.bernoulli(0.01), direction=mostly_east, direction_mean=[0.8, 0.2]))
    # A fifth of the top 5% has the radius 1.
    assert law.top(0.05).noise == pytest.approx((0.2 - 0.01) * np.array([0.8, 0.2]))
