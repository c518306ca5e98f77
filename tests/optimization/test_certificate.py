"""The certificate is tightest where f(x) = slope·x on [-1, 1] and the optimiser sits at 1: only noise is slack."""

import math
import pickle

import numpy as np
import pytest

from tailbound import AssumptionViolated, BoundedNoise, SubGaussian, SubWeibull, TailboundError
from tailbound.optimization import Ball, Box, GapCertificate, Simplex
from tailbound.optimization.noise_sums import Epochs, drift

SEGMENT = Box(-1, 1)
TAILS = [SubWeibull(gamma=2, sigma=1), SubWeibull(gamma=1, sigma=1), SubWeibull(gamma=0.5, sigma=1, c=1)]


def gaps_at_one(tail, gradients, **options):
    certificate, gaps = GapCertificate(SEGMENT, tail, **options), []
    for gradient in gradients:
        certificate.update([1], [gradient])
        gaps.append(certificate.gap)
    return np.array(gaps)


def failure_line(tail, n, horizon=None):
    """For each t, the sum of noise below which the bound from the stated noise is wrong, if it has all of delta."""
    epochs = Epochs(horizon or 32, endless=horizon is None)
    return -np.array([drift(tail, end, 0.05 * share) for end, share in map(epochs.at, range(1, n + 1))])


def chance_of_crossing(line, down):
    """Exactly, for noise that is -1 with probability `down`, and otherwise just positive enough to have mean 0."""
    alive = np.ones(1)
    for t, level in enumerate(line, start=1):
        alive = np.convolve(alive, [1 - down, down])
        falls = np.arange(t + 1)
        alive[(t - falls) * down / (1 - down) - falls < level] = 0
    return 1 - alive.sum()


@pytest.mark.parametrize(("n", "delta"), [(10, 0.05), (2000, 0.05 * 0.55)])
def test_on_noise_as_heavy_as_stated_the_gap_moves_with_its_sum_alone(n, delta):
    # A short run cannot gain from the observed noise, so it gives that no share of delta.
    noise = np.random.default_rng(0).choice([-1, 1], n)
    expected = 200 + 2 * (noise.sum() + drift(BoundedNoise(1), n, delta)) / n
    assert gaps_at_one(BoundedNoise(1), 100 + noise, horizon=n)[-1] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("horizon", [400, None])
def test_stopping_at_the_worst_time_fails_with_an_exact_chance_below_delta(horizon):
    line = failure_line(BoundedNoise(1), 400, horizon=horizon)
    assert all(chance_of_crossing(line, down) <= 0.05 for down in (0.5, 0.3, 0.05))
    assert chance_of_crossing(line * (0.85 if horizon else 0.7), 0.5) > 0.05


@pytest.mark.parametrize("horizon", [300, None])
@pytest.mark.parametrize("tail", TAILS)
def test_stopping_at_the_worst_time_on_the_heaviest_noise(tail, horizon):
    rng = np.random.default_rng(2)
    sums = (rng.choice([-1, 1], (4000, 300)) * tail.inverse_survival(1 - rng.random((4000, 300)))).cumsum(axis=1)
    line = failure_line(tail, 300, horizon=horizon)
    # At a true rate of 5%, more than 255 failures in 4,000 runs would have a chance below 1e-4.
    assert (sums < line).any(axis=1).sum() <= 255
    assert (sums < line * (0.6 if horizon else 0.35)).any(axis=1).sum() > 255


@pytest.mark.parametrize(
    ("domain", "least"), [(Ball([1, 1, 1], 2), 5 - 2 * 3), (Box([0, 0, 0], 1), 0), (Simplex(3), 1)]
)
def test_without_noise_a_linear_gap_is_exact(domain, least):
    slope, certificate = np.array([1.0, 2, 2]), GapCertificate(domain, BoundedNoise(1e-12))
    points = [domain.project(x) for x in np.random.default_rng(3).normal(size=(20, 3))]
    for x in points:
        certificate.update(x, slope)
    truth = slope @ np.mean(points, axis=0) - least
    assert certificate.x == pytest.approx(np.mean(points, axis=0))
    assert truth <= certificate.gap <= truth + 1e-9


def test_a_domain_far_from_zero_loses_no_precision():
    near, far = (GapCertificate(Ball([center, 0], 1), BoundedNoise(1), horizon=200) for center in (0, 1e9))
    for gradient in np.random.default_rng(4).uniform(size=(200, 2)):
        near.update([0.5, 0], gradient)
        far.update([1e9 + 0.5, 0], gradient)
    assert near.gap <= far.gap <= near.gap + 1e-5


@pytest.mark.parametrize(
    ("x", "g", "message"),
    [
        ([0, 0], [0, math.nan], "gradient of step 2: coordinate 1"),
        ([0, 0], [math.inf, 0], "gradient of step 2"),
        ([0, 0], [1e200, 0], "at most 1e"),
        ([0, 0], [None, 0], "coordinate 0"),
        ([0, 0], 1, "1 coordinates"),
        ([math.nan, 0], [0, 0], "point of step 2"),
        ([2, 0], [0, 0], "outside the domain"),
        ([0, 0], [3, 0], "allow at most 2"),
    ],
)
def test_a_refused_update_changes_nothing(x, g, message):
    certificate = GapCertificate(Ball([0, 0], 1), BoundedNoise(1), lipschitz=1)
    certificate.update([0.5, 0], [1, 0])
    twin = pickle.loads(pickle.dumps(certificate))
    with pytest.raises(TailboundError, match=message):
        certificate.update(x, g)
    for each in (certificate, twin):
        for _ in range(200):
            each.update([0.5, 0], [0.5, 0])
    assert certificate.gap < 2
    assert certificate.result.to_dict() == twin.result.to_dict()


def test_a_float32_point_on_the_boundary_is_accepted():
    certificate = GapCertificate(Ball([0, 0], 1), BoundedNoise(1))
    certificate.update(np.array([0.6, 0.8], dtype=np.float32), np.ones(2, dtype=np.float32))
    assert certificate.n == 1


@pytest.mark.parametrize("tail", TAILS)
def test_norms_refute_five_times_the_stated_noise_but_not_the_heaviest_allowed(tail):
    # A true assumption is refused with a chance below 1e-6.
    noise = tail.inverse_survival(1 - np.random.default_rng(5).random(1000))
    noise *= np.resize([1, -1], 1000)
    assert gaps_at_one(tail, 0.01 + noise, lipschitz=0.01, horizon=1000)[-1] == pytest.approx(0.02)
    with pytest.raises(AssumptionViolated, match="had a norm above"):
        gaps_at_one(tail, 0.01 + 5 * noise, lipschitz=0.01, horizon=1000)


def test_a_point_that_was_chosen_after_its_gradient_is_caught():
    certificate = GapCertificate(SEGMENT, BoundedNoise(1), horizon=1000)
    for noise in np.random.default_rng(6).choice([-1, 1], 1000):
        certificate.update([-noise], [noise])
    with pytest.raises(AssumptionViolated, match="after its point is chosen"):
        _ = certificate.gap


def test_before_the_first_update_and_past_the_horizon():
    certificate = GapCertificate(SEGMENT, BoundedNoise(1), horizon=1)
    assert certificate.gap == math.inf
    with pytest.raises(TailboundError, match="update"):
        _ = certificate.x
    certificate.update(0, 1)
    assert certificate.result.to_dict()["gap"] == certificate.gap
    with pytest.raises(TailboundError, match="horizon"):
        certificate.update(0, 1)


def test_bad_settings_are_refused():
    with pytest.raises(TailboundError, match="norm"):
        GapCertificate(SEGMENT, SubGaussian(1))
    with pytest.raises(TailboundError, match="lipschitz="):
        GapCertificate(SEGMENT, BoundedNoise(1), growth=1)
    with pytest.raises(TailboundError, match="ConvexSet"):
        GapCertificate((-1, 1), BoundedNoise(1))
