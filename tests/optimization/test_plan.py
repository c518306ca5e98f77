import json
import math

import numpy as np
import pytest
from scipy import stats

from tailbound import Bounded, BoundedNoise, SubGaussian, SubWeibull, TailboundError
from tailbound.optimization import sgd_bound
from tailbound.optimization.noise_sums import energy

GAUSSIAN, EXPONENTIAL = SubWeibull(gamma=2, sigma=1), SubWeibull(gamma=1, sigma=1)
LIGHT, HEAVY = SubWeibull(gamma=1, sigma=0.5), SubWeibull(gamma=0.5, sigma=2, c=1)
FAINT = SubWeibull(gamma=2, sigma=1e-4)


@pytest.mark.parametrize(
    ("tail", "n", "diameter", "lipschitz", "delta", "step", "value"),
    [
        (BoundedNoise(1), 100, 1, 1, 0.05, 0.05, 0.5276173955427007),
        (BoundedNoise(0.5), 10**4, 2, 3, 0.01, 0.004649905549752771, 0.15200379319366733),
        (BoundedNoise(5), 10**6, 10, 0.1, 1e-6, 0.0014139308044851598, 0.3628460864882465),
        (GAUSSIAN, 10**4, 2, 1, 0.05, 0.0009333813260160906, 1.4273572085981363),
        (LIGHT, 1000, 1, 3, 0.02, 0.0008609439418349446, 4.118521034770396),
        (HEAVY, 10**6, 10, 0.1, 2e-6, 1.1017439711793837e-06, 465.72850725736515),
    ],
)
def test_theorem_4_and_corollary_5(tail, n, diameter, lipschitz, delta, step, value):
    bound = sgd_bound(tail, n, diameter=diameter, lipschitz=lipschitz, delta=delta, method="attia-koren")
    assert (bound.step, bound.value) == pytest.approx((step, value), rel=1e-10)
    assert sgd_bound(tail, n, diameter=diameter, lipschitz=lipschitz, delta=delta).value < value


def test_affine_noise_is_taken_at_its_largest_scale():
    setting = {"diameter": 2, "lipschitz": 1}
    published = sgd_bound(GAUSSIAN, 10**4, growth=0.5, method="attia-koren", **setting)
    assert published.step == pytest.approx(0.0008352055326562787, rel=1e-10)
    affine, flat = sgd_bound(BoundedNoise(3), 10**4, growth=4, **setting), sgd_bound(BoundedNoise(5), 10**4, **setting)
    assert affine.value == pytest.approx(flat.value)


@pytest.mark.parametrize(("tail", "factor"), [(GAUSSIAN, 10), (EXPONENTIAL, 20)])
def test_the_default_is_far_below_corollary_5(tail, factor):
    best, published = (sgd_bound(tail, 10**4, diameter=2, lipschitz=1, method=m) for m in ("best", "attia-koren"))
    assert best.value * factor <= published.value


@pytest.mark.parametrize(("n", "looseness"), [(1, 2.5), (30, 2.5), (1000, 1.4), (10**6, 1.02)])
def test_energy_is_above_the_exact_quantile(n, looseness):
    # With gamma = 2 and c = 1 the heaviest squared norm is a unit exponential.
    exact = stats.gamma(n).isf(0.01)
    assert exact <= energy(SubWeibull(gamma=2, sigma=1, c=1), n, 0.01) <= looseness * exact


def heaviest(tail, rng, size):
    return rng.choice([-1, 1], size) * tail.inverse_survival(1 - rng.random(size))


def average_iterates(slope_at, tail, growth, step, n, runs=1000):
    """SGD on [-1, 1] from 1, written apart from the library."""
    noise = heaviest(tail, np.random.default_rng(1), (n, runs))
    base = tail.noise_radius if math.isfinite(tail.noise_radius) else tail.sigma
    x, total = np.ones(runs), np.zeros(runs)
    for each in noise:
        total += x
        slope = slope_at(x)
        x = np.clip(x - step * (slope + each * np.hypot(1, growth * slope / base)), -1, 1)
    return total / n


def assert_valid_and_within(factor, gaps, bound):
    # If the bound failed 5% of the time, more than 80 failures in 1,000 runs would have a chance below 1e-4.
    assert np.sum(gaps > bound) <= 80
    assert np.sum(gaps > bound / factor) > 80


@pytest.mark.parametrize("smoothness", [None, 0])
@pytest.mark.parametrize("tail", [BoundedNoise(1), GAUSSIAN, EXPONENTIAL, SubWeibull(gamma=0.5, sigma=1, c=1)])
def test_the_bound_holds_on_a_slope_that_noise_almost_hides(tail, smoothness):
    n = 1000
    slope = 5 * math.sqrt(tail.variance_bound / n)
    bound = sgd_bound(tail, n, diameter=2, lipschitz=slope, smoothness=smoothness)
    assert bound.value < 2 * slope
    gaps = slope * (average_iterates(lambda x: slope, tail, 0, bound.step, n) + 1)
    assert_valid_and_within(4, gaps, bound.value)


def test_smoothness_alone_stays_valid_with_affine_noise_and_a_minimiser_on_the_boundary():
    setting = {"diameter": 2, "lipschitz": 1, "growth": 5, "smoothness": 1e-3}
    bound = sgd_bound(FAINT, 1000, **setting)
    gaps = average_iterates(lambda x: 1, FAINT, 5, bound.step, 1000) + 1
    assert_valid_and_within(8, gaps, bound.value)
    false_claim = sgd_bound(FAINT, 1000, interior=True, **setting | {"smoothness": 1e-6})
    assert np.mean(average_iterates(lambda x: 1, FAINT, 5, false_claim.step, 1000) + 1 > false_claim.value) > 0.5


@pytest.mark.parametrize("tail", [FAINT, BoundedNoise(1e-4)])
def test_an_interior_minimiser_gives_a_valid_bound_that_falls_as_one_over_n(tail):
    setting = {"diameter": 2, "lipschitz": 2, "growth": 0.3, "smoothness": 1, "interior": True}
    bound = sgd_bound(tail, 2000, **setting)
    gaps = (average_iterates(lambda x: x + 1, tail, 0.3, bound.step, 2000) + 1) ** 2 / 2
    assert np.sum(gaps > bound.value) <= 80
    assert sgd_bound(tail, 200_000, **setting).value < bound.value / 50


def test_the_interior_bound_is_the_fixed_point_of_its_proof():
    # With no growth and faint noise, S = R·√(2βS), so S = 2βR² and the step is 1/(2β).
    bound = sgd_bound(BoundedNoise(1e-12), 1000, diameter=5, distance=3, lipschitz=100, smoothness=2, interior=True)
    assert (bound.value, bound.step) == pytest.approx((0.036, 0.25))
    # Growth adds √(2βS) times R·√(1 + σ₁²) + D·σ₁·√(2·log(1/δ)).
    grown = sgd_bound(BoundedNoise(1e-12), 10**6, diameter=5, lipschitz=100, smoothness=2, growth=0.75, interior=True)
    assert grown.value == pytest.approx(4 * (5 * 1.25 + 5 * 0.75 * math.sqrt(2 * math.log(20))) ** 2 / 10**6, rel=1e-3)


def test_the_interior_bound_improves_on_the_route_through_theorem_1():
    setting = {"diameter": 1, "lipschitz": 100, "delta": 2e-6, "growth": 1, "smoothness": 0.5, "interior": True}
    assert sgd_bound(SubWeibull(gamma=2, sigma=0.01, c=1), 10**8, **setting).value < 0.0006185088399175934 / 5


def test_more_knowledge_never_widens_the_bound():
    values = [
        sgd_bound(SubWeibull(gamma=2, sigma=0.01), 10**5, diameter=2, lipschitz=3, growth=0.5, **known).value
        for known in ({}, {"distance": 1}, {"distance": 1, "smoothness": 1}, {"smoothness": 1, "interior": True})
    ]
    assert np.all(np.diff(values) < 0)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_bound_scales_with_the_function(unit):
    plain = sgd_bound(EXPONENTIAL, 10**4, diameter=2, lipschitz=1)
    scaled = sgd_bound(EXPONENTIAL.scaled(unit), 10**4, diameter=2, lipschitz=unit)
    assert (scaled.value / unit, scaled.step * unit) == pytest.approx((plain.value, plain.step), rel=1e-6)


@pytest.mark.parametrize("known", [{}, {"smoothness": 1, "interior": True, "growth": 1}])
@pytest.mark.parametrize(
    ("gamma", "n", "delta"), [(2, 10**15, 1e-300), (0.05, 10**15, 0.05), (0.05, 1, 1e-300), (0.005, 10, 0.5)]
)
def test_extreme_settings_give_a_bound_no_worse_than_the_trivial_one(gamma, n, delta, known):
    bound = sgd_bound(SubWeibull(gamma=gamma, sigma=1), n, diameter=2, lipschitz=3, delta=delta, **known)
    assert 0 < bound.value <= 6
    assert 0 <= bound.step < math.inf


def test_the_result_says_what_it_assumes():
    bound = sgd_bound(GAUSSIAN.as_estimate(), 100, diameter=2, lipschitz=1, smoothness=1, interior=True)
    assert json.loads(json.dumps(bound.to_dict(), allow_nan=False))["guaranteed"] is False
    assert "unconstrained minimiser" in str(bound)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tail": Bounded(0, 1)}, "norm"),
        ({"tail": SubGaussian(1)}, "norm"),
        ({"tail": 1.0}, "assumption"),
        ({"n": 2.5}, "n must"),
        ({"delta": 95}, "delta"),
        ({"diameter": 0}, "diameter"),
        ({"lipschitz": None}, "lipschitz"),
        ({"growth": -1}, "growth"),
        ({"smoothness": math.nan}, "smoothness"),
        ({"interior": True}, "smoothness="),
        ({"method": "paper"}, "attia-koren"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(TailboundError, match=message):
        sgd_bound(**{"tail": GAUSSIAN, "n": 10, "diameter": 1, "lipschitz": 1} | change)


def test_the_bound_says_what_it_assumes_of_the_domain_and_the_start():
    assumes = sgd_bound(BoundedNoise(1), 100, diameter=2, lipschitz=1, distance=0.1).to_dict()["assumes"]
    assert "diameter of at most 2" in assumes
    assert "within 0.1 of a minimiser" in assumes
