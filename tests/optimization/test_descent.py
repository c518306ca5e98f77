import json

import numpy as np
import pytest
from scipy import optimize

from tailbound import AssumptionViolated, BoundedNoise, SubWeibull, TailboundError
from tailbound.optimization import Ball, Box, ConvexSet, GapCertificate, Simplex, sgd, sgd_bound

TAIL = SubWeibull(gamma=2, sigma=1)
BALL = Ball(np.zeros(3), 1)
AIM = np.array([1.0, 0.8, -0.5])


def noisy(slope_at, tail=TAIL, n=20_000, dimension=3, seed=0):
    """An oracle with the heaviest noise that the tail allows, in a random direction."""
    rng = np.random.default_rng(seed)
    directions = rng.normal(size=(n, dimension))
    sizes = tail.inverse_survival(1 - rng.random(n)) / np.linalg.norm(directions, axis=1)
    noise = iter(directions * sizes[:, None])
    return lambda x: slope_at(x) + next(noise)


def toward_aim(x):
    return x - AIM


def half_squared_distance(x):
    return np.sum((x - AIM) ** 2) / 2


@pytest.mark.parametrize(
    ("domain", "constraints"),
    [
        (BALL, {"constraints": {"type": "ineq", "fun": lambda x: 1 - x @ x}}),
        (Box([0, 0, 0], 0.5), {"bounds": [(0, 0.5)] * 3}),
        (Simplex(3), {"bounds": [(0, 1)] * 3, "constraints": {"type": "eq", "fun": lambda x: x.sum() - 1}}),
        (ConvexSet(lambda x: np.clip(x, 0, 0.5), diameter=0.87, center=[0, 0, 0]), {"bounds": [(0, 0.5)] * 3}),
    ],
)
def test_the_gap_covers_the_distance_to_scipys_optimum(domain, constraints):
    least = optimize.minimize(half_squared_distance, np.zeros(3), method="SLSQP", tol=1e-12, **constraints).fun
    result = sgd(noisy(toward_aim), domain, 5000, TAIL, lipschitz=2.4)
    assert -1e-9 <= half_squared_distance(result.x) - least <= result.gap
    assert result.gap <= sgd_bound(TAIL, 5000, diameter=domain.diameter, lipschitz=2.4).value


def test_the_run_is_adagrad_and_its_history_is_the_certificate():
    result = sgd(noisy(toward_aim), BALL, 1000, TAIL, lipschitz=2.4, start=[0, 0.5, 0])
    oracle, x, gaps, squares = noisy(toward_aim), np.array([0, 0.5, 0]), [], 0
    certificate = GapCertificate(BALL, TAIL, horizon=1000, lipschitz=2.4)
    for _ in range(1000):
        g = oracle(x)
        certificate.update(x, g)
        gaps.append(certificate.gap)
        squares += g @ g
        step = 1.5 / np.sqrt(2 * squares)
        x = x - step * g
        x = x / max(1, np.linalg.norm(x))
    assert result.step == pytest.approx(step)
    assert result.x == pytest.approx(certificate.x)
    assert result.gaps == pytest.approx(np.array(gaps)[result.steps - 1])
    assert (result.steps[-1], result.gaps[-1]) == (1000, result.gap)


def test_the_published_method_reports_its_own_step_and_bound():
    result = sgd(noisy(lambda x: x), BALL, 10_000, TAIL, lipschitz=1, method="attia-koren")
    assert (result.step, result.gap) == pytest.approx((0.0009333813260160906, 1.4273572085981363))
    assert result.steps.tolist() == [10_000]


def test_the_certificate_is_14_times_below_corollary_5():
    def slope(x):
        offset = x - 0.2
        return offset / np.sqrt(offset @ offset + 0.01)

    result = sgd(noisy(slope, dimension=5), Ball(np.zeros(5), 1), 10_000, TAIL, lipschitz=1)
    assert result.gap * 14 <= 1.4273572085981363


def test_a_target_stops_the_run_long_before_a_generous_limit():
    result = sgd(noisy(toward_aim), BALL, 10**9, TAIL, lipschitz=2.4, target=0.2)
    assert result.reached
    assert result.n < 10_000
    assert half_squared_distance(result.x) - half_squared_distance(BALL.project(AIM)) <= result.gap <= 0.2
    assert np.all(result.gaps[:-1] > 0.2)


def test_a_target_that_is_out_of_reach_is_reported():
    result = sgd(noisy(toward_aim), BALL, 100, TAIL, lipschitz=2.4, target=1e-200)
    assert (result.reached, result.n) == (False, 100)
    assert "short of the target" in json.loads(json.dumps(result.to_dict(), allow_nan=False))["statement"]


def test_noise_that_fades_near_an_interior_minimiser_earns_the_planned_bound():
    rng = np.random.default_rng(1)
    setting = {"lipschitz": 4, "growth": 0.5, "smoothness": 1}

    def run(interior):
        def oracle(x):
            return toward_aim(x) * rng.choice([0.5, 1.5])

        return sgd(oracle, Ball([0, 0, 0], 2), 5000, BoundedNoise(1e-9), interior=interior, **setting)

    fading, plain = run(interior=True), run(interior=False)
    assert half_squared_distance(fading.x) <= fading.gap < plain.gap
    assert fading.steps.tolist() == [5000]


def test_the_gradient_may_overwrite_its_argument_or_return_a_list():
    def in_place(x):
        x -= AIM
        return x

    oracles = (toward_aim, in_place, lambda x: toward_aim(x).tolist(), lambda x: toward_aim(x)[:, None])
    first, *others = (sgd(oracle, BALL, 100, TAIL, lipschitz=2.4).to_dict() for oracle in oracles)
    assert all(other == first for other in others)
    assert not BALL.center.any()


@pytest.mark.parametrize("bad", [np.array([0, np.nan, 0]), np.full(3, np.inf), np.full(3, 1e200), np.ones(2), None])
def test_a_bad_gradient_stops_the_run_at_once(bad):
    answers = iter([AIM] * 6 + [bad])
    with pytest.raises(TailboundError, match="gradient of step 7"):
        sgd(lambda x: next(answers), BALL, 100, TAIL, lipschitz=2)


def test_gradients_that_contradict_the_assumption_are_refused():
    with pytest.raises(AssumptionViolated, match="step 1 has norm"):
        sgd(toward_aim, BALL, 100, BoundedNoise(0.1), lipschitz=1)
    with pytest.raises(AssumptionViolated, match="had a norm above"):
        sgd(noisy(toward_aim, TAIL.scaled(5)), BALL, 1000, TAIL, lipschitz=2.4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gradient": AIM}, "function"),
        ({"domain": 1}, "Ball"),
        ({"start": [2, 0, 0]}, "start lies 1 outside"),
        ({"target": 0}, "target"),
        ({"target": 1, "method": "attia-koren"}, "only after all n steps"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(TailboundError, match=message):
        sgd(**{"gradient": toward_aim, "domain": BALL, "n": 10, "tail": TAIL, "lipschitz": 3} | change)


def test_a_domain_in_which_rounding_would_swallow_the_steps_is_refused():
    with pytest.raises(TailboundError, match="Shift the variables"):
        sgd(np.ones_like, Ball([1e15], 1), 10_000, BoundedNoise(0.01), lipschitz=1, method="attia-koren")
