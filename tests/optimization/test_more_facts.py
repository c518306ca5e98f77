"""Strong convexity, exact gradients, a point that was fitted elsewhere, and what the results say."""

import math

import numpy as np
import pytest

import tailbound as tb
from benchmarks.accuracy import sgd as benchmark
from tailbound.optimization.noise_sums import curved_allowance
from tailbound.optimization.oracle import Oracle

EXACT, TAIL, BALL = tb.BoundedNoise(0), tb.SubWeibull(gamma=2, sigma=1), tb.Ball([0, 0, 0], 1)
AIM = np.array([0.3, 0.2, 0.0])


def noisy_bowl(n, seed=0):
    noise = iter(benchmark.heaviest_noise(TAIL, np.random.default_rng(seed), n, 3))
    return lambda x: x - AIM + next(noise)


def test_strong_convexity_gives_the_faster_rate():
    short, long = (tb.sgd(noisy_bowl(n), BALL, n, TAIL, strong_convexity=1) for n in (1000, 16_000))
    assert np.sum((long.x - AIM) ** 2) / 2 <= long.gap < short.gap / 10
    assert "1-strongly convex" in repr(long)


@pytest.mark.parametrize("aim", [AIM, np.array([3.0, -1, 0])])
@pytest.mark.parametrize("domain", [BALL, tb.Box([0, 0, 0], 1), tb.Simplex(3), tb.Ball([500, 0, 0], 1)])
def test_on_a_quadratic_the_exact_certificate_is_the_mean_gap(domain, aim):
    def f(x):
        return np.sum((x - aim) ** 2)

    certificate = tb.GapCertificate(domain, EXACT, strong_convexity=2)
    points = [domain.project(domain.center + x) for x in np.random.default_rng(1).normal(size=(20, 3))]
    for x in points:
        certificate.update(x, 2 * (x - aim))
    truth = np.mean([f(x) for x in points]) - f(domain.project(aim))
    assert truth <= certificate.gap <= truth + 1e-6


def test_the_curved_allowance_covers_the_moment_generating_function():
    allowance, bound = curved_allowance(Oracle(TAIL, strong_convexity=0.5), 2, 1000, 0.05)
    assert bound == tb.reduction_bound(TAIL, 1000, 0.05 * 0.2)
    stake, variance = -math.log(0.04) / allowance.size, TAIL.variance_bound
    chance = variance / (variance + bound**2)
    for distance in (0.01, 1, 2):
        far, near = stake * distance * bound, stake * distance * variance / bound
        log_mgf = math.log(chance * math.exp(far) + (1 - chance) * math.exp(-near))
        assert 0.6 < log_mgf / (stake * (0.5 - allowance.curvature) * distance**2 / 2) <= 1


def test_the_planned_step_for_a_strongly_convex_function_decays():
    plain, plan = (tb.sgd_bound(TAIL, 10_000, diameter=2, lipschitz=1.4, strong_convexity=mu) for mu in (0, 1))
    assert (plain.decays, plan.decays, plan.step) == (False, True, 2)
    assert "2/t" in repr(plan)
    gradient, x, gaps = noisy_bowl(10_000), np.array([-1.0, 0, 0]), 0
    for t in range(1, 10_001):
        gaps += np.sum((x - AIM) ** 2) / 2
        x = BALL.project(x - plan.step / t * gradient(x))
    assert gaps / 10_000 <= plan.value < plain.value / 2


def test_a_false_strong_convexity_is_caught():
    with pytest.raises(tb.AssumptionViolated, match="as strongly convex as stated"):
        tb.sgd(lambda x: x - AIM, BALL, 100, EXACT, strong_convexity=30, smoothness=30, start=[-1, 0, 0])


def test_exact_gradients_give_a_sure_gap_that_falls_as_one_over_n():
    result = tb.sgd(lambda x: x - AIM, BALL, 10_000, EXACT)
    assert np.sum((result.x - AIM) ** 2) / 2 <= result.gap < 1e-4
    assert repr(result).startswith("Surely")
    assert tb.sgd(np.zeros_like, BALL, 10, EXACT).gap < 1e-100


def test_noise_that_only_grows_with_the_gradient_is_not_taken_for_none():
    none, tiny = (tb.BoundedNoise(radius) for radius in (0, 1e-12))
    for options in ({}, {"smoothness": 1, "interior": True}):
        values = [tb.sgd_bound(tail, 10_000, diameter=2, lipschitz=1, growth=1, **options) for tail in (none, tiny)]
        assert values[0].value == pytest.approx(values[1].value)
        assert repr(values[0]).startswith("With probability")


def test_other_methods_take_no_noise():
    interval = tb.mean_interval([2.0] * 5, EXACT)
    assert interval.low <= 2 <= interval.high < interval.low + 1e-9
    assert "within 0 of" in repr(tb.sum_of(EXACT, 5))
    assert tb.parse_tail(EXACT.flags.split()[1]) == EXACT.scaled(3) == EXACT
    with pytest.raises(tb.AssumptionViolated):
        tb.mean_interval([2.0, 2.1], EXACT)


def test_scikit_learns_optimum_is_certified():
    plain, curved = benchmark.fitted_gaps()
    assert 0 < curved < plain < 1e-3


def test_certify_is_nearly_tight_on_a_line():
    # The true gap is 1.5. At a true rate of 30%, more than 150 failures in 400 runs would have a chance below 1e-3.
    rng, noise = np.random.default_rng(0), tb.BoundedNoise(1)
    gaps = [tb.certify(0.5, lambda x: 1 + rng.choice([-1, 1]), tb.Box(-1, 1), 20, noise, 0.3).gap for _ in range(400)]
    assert 20 < np.sum(np.array(gaps) < 1.5) <= 150


def test_certify_refuses_what_it_can_see_is_false():
    with pytest.raises(tb.AssumptionViolated, match="only for exact gradients"):
        tb.certify(AIM, noisy_bowl(2), BALL, 2, EXACT)
    with pytest.raises(tb.TailboundError, match="outside the domain"):
        tb.certify([2, 0, 0], np.ones_like, BALL, 1, EXACT)


def test_statements_carry_the_whole_premise_and_admit_a_trivial_bound():
    run = tb.sgd(noisy_bowl(2), BALL, 2, TAIL, lipschitz=1.4)
    for result in (run, tb.sgd_bound(TAIL, 2, diameter=2, lipschitz=1.4)):
        assert "within 2.8 of" in repr(result)
        assert "says no more than" in result.statement()
        assert "all of the past each gradient is unbiased and the norm of its noise meets" in result.premise()
    assert "says no more" not in repr(tb.sgd_bound(TAIL, 2000, diameter=2, lipschitz=1.4))
    own = tb.ConvexSet(BALL.project, diameter=2, center=AIM)
    assert "project is exact" in repr(tb.sgd(noisy_bowl(2), own, 2, TAIL))


def test_extreme_arguments_get_a_clear_error_or_an_answer():
    with pytest.raises(tb.TailboundError, match="delta must be at least 1e-300, but it is 5e-324"):
        tb.sgd_bound(TAIL, 100, diameter=1, lipschitz=1, delta=5e-324)
    with pytest.raises(tb.TailboundError, match="dimension must be at most"):
        tb.Simplex(1e15)
    assert 0 < tb.sgd_bound(TAIL, 10**9, diameter=1, lipschitz=1, delta=1e-300).value < 0.01
    for tail in (TAIL, TAIL.scaled(1e100), tb.SubWeibull(gamma=0.02, sigma=1), tb.SubWeibull(gamma=0.001, sigma=1)):
        for options in ({}, {"lipschitz": 2, "strong_convexity": 1}):
            assert tb.sgd(lambda x: x - AIM, BALL, 300, tail, delta=1e-300, **options).gap > 0.01


def test_no_noise_gives_zero_where_zero_is_true():
    import sympy

    B, delta = sympy.symbols("B delta", positive=True)
    for method in ("best", "attia-koren"):
        lifted = tb.lift(lambda bound, delta: bound, EXACT, 10, method=method)
        assert lifted.value == lifted.variance_bound == tb.reduction_bound(EXACT, 10, method=method) == 0
        assert tb.lift(lambda bounds, delta: bounds.sum(), EXACT, method=method).value_at(9) == 0
        assert tb.lift_formula(B, bound=B, delta=delta, n=10, tail=EXACT, method=method).expression == 0
    mixed = tb.lift(lambda bounds, delta: bounds.sum(), [EXACT, TAIL]).noise_bound
    assert mixed[0] == 0 < mixed[1]
    total = tb.sum_of(EXACT, 10)
    assert total.radius() == total.variance_proxy == total.probability(1e-200) == 0
    assert total.probability(0) == 1
    assert tb.sum_of([EXACT, TAIL]).radius() > 1
    assert tb.max_of(EXACT, 10).radius() == tb.moment_bound(EXACT, 10) == 0
    assert tb.certify(AIM, lambda x: x - AIM, BALL, 1, EXACT).gap == tb.sgd(lambda x: x, BALL, 10, EXACT).gap == 0


def test_a_gradient_whose_square_underflows_is_not_taken_for_zero():
    assert tb.certify([0, 0, 0], lambda x: [1e-170, 0, 0], BALL, 1, EXACT).gap >= 1e-170


def test_an_optimum_that_rounding_put_just_outside_is_certified():
    x = np.float32([0.6, 0.8, 0])
    assert np.linalg.norm(x.astype(float)) > 1
    assert tb.certify(x, lambda x: x - [6, 8, 0], BALL, 1, EXACT).gap == 0
