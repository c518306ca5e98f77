"""The part of the certificate that follows the observed noise, against exact expectations and simulation."""

import math

import numpy as np
import pytest
from scipy import optimize, special

import tailbound as tb
from benchmarks.accuracy import sgd as benchmark
from tailbound.optimization.ledger import Ledger
from tailbound.optimization.noise_sums import Epochs, swapped_bound
from tailbound.optimization.observed_noise import ClippedBets, ObservedNoise, SwappedBets
from tailbound.optimization.oracle import Oracle

EXPONENTIAL = tb.SubWeibull(gamma=1, sigma=1)


def growth(bets, values, chances, miss):
    """E exp(λY − charge) for each stake, when the guess misses the mean by `miss`."""
    return sum(
        chance * np.exp(bets.stakes * value - bets.charges(np.array([abs(value + miss)]), 1))
        for value, chance in zip(values, chances, strict=True)
    )


def two_points(far, chance):
    return (far, -far * chance / (1 - chance)), (chance, 1 - chance)


@pytest.mark.parametrize("tail", [tb.BoundedNoise(1), EXPONENTIAL])
def test_no_swapped_bet_grows_whatever_the_guess(tail):
    bets = SwappedBets(Oracle(tail), 0.05, 1000)
    bound = swapped_bound(tail, 1000, 0.05 - bets.delta)
    most = tail.variance_bound / (tail.variance_bound + bound**2)
    worst = max(
        growth(bets, *two_points(sign * bound, chance), miss).max()
        for sign in (1, -1)
        for chance in (most, most / 10, 1e-4)
        for miss in bound * np.linspace(-5, 5, 101)
    )
    assert 1 - 1e-9 <= worst <= 1 + 1e-12


def test_no_clipped_bet_grows_on_rare_far_noise():
    bets = ClippedBets(Oracle(EXPONENTIAL, lipschitz=0.5), 0.05, 100)
    laws = [two_points(sign * far, 2 * math.exp(-far)) for far in np.arange(1.5, 30, 0.5) for sign in (1, -1)]

    def worst():
        return max(growth(bets, *law, miss).max() for law in laws for miss in (-1, 0, 1))

    assert worst() <= 1
    bets._bias_charges *= 0
    assert worst() > 1


def test_a_stake_is_lost_for_good_once_the_bound_outgrows_it():
    bets = SwappedBets(Oracle(EXPONENTIAL), 0.05, None)
    assert np.isinf(bets.charges(np.zeros(1), 10**7)).tolist()[:2] == [True, False]


@pytest.mark.parametrize("lipschitz", [math.inf, 0.5])
def test_the_allowance_matches_a_plain_reading_of_the_proof(lipschitz):
    rng, oracle = np.random.default_rng(0), Oracle(EXPONENTIAL, lipschitz)
    bets = (SwappedBets if math.isinf(lipschitz) else ClippedBets)(oracle, 0.05, 10_000)
    gradients, distances = rng.normal(0.5, 0.5, (700, 3)), rng.uniform(0.5, 1, 700)
    observed, guess, charges, start = ObservedNoise(bets, 3), np.zeros(3), 0, 0
    for size in (1, 2, 4, 8, 16, 32, 64, 128, 256, 189):
        period, far = gradients[start : start + size], distances[start : start + size]
        observed.add(period, period.sum(axis=0), np.sum(period**2, axis=1), far)
        charges = charges + bets.charges(np.linalg.norm(period - guess, axis=1) * far, 1)
        guess, start = period.mean(axis=0), start + size
        guess *= min(1, lipschitz / np.linalg.norm(guess))
    exact = optimize.brentq(
        lambda total: special.logsumexp(bets.stakes * total - charges, b=bets.weights) + math.log(bets.delta), 0, 1e5
    )
    assert bets.weights.sum() == pytest.approx(1)
    assert exact <= observed.allowance() <= exact * 1.001


def test_the_shares_of_delta_add_up():
    ledger = Ledger(tb.Box(-1, 1), Oracle(EXPONENTIAL), 0.05, Epochs(10_000, endless=False), 10_000, 2)
    bets = ledger._observed._bets
    coupling_delta = 0.05 - ledger._stated_delta - bets.delta
    assert bets._level(1) >= (2 * tb.reduction_bound(EXPONENTIAL, 10_000, coupling_delta) + 2.1) * (1 - 1e-9)
    epochs, shares = Epochs(32, endless=True), {}
    for power in range(400):
        end, shares[end] = epochs.at(int(1.1**power))
    assert 0.9 < sum(shares.values()) <= 1


def test_a_rare_large_noise_that_has_not_yet_come_fools_the_certificate_rarely():
    # While the large value stays away, every gradient is the same, so one run gives the exact chance.
    chance, slope = 0.005, 0.01
    certificate = tb.GapCertificate(tb.Box(-1, 1), tb.BoundedNoise(1), horizon=2000, lipschitz=slope)
    while certificate.gap >= 2 * slope:
        certificate.update(1, slope - chance / (1 - chance))
    assert 0.005 < (1 - chance) ** certificate.n <= 0.05 * 0.45


@pytest.mark.parametrize("noise", ["±1", "±0.05", "1 once in 100"])
def test_stopping_at_the_worst_time_is_rarely_wrong(noise):
    # At a true rate of 30%, more than 50 failures in 100 runs would have a chance below 1e-5.
    rate = benchmark.failure_rate(*benchmark.TIGHT[noise], 600, np.random.default_rng(0), runs=100, n=600, delta=0.3)
    assert rate <= 0.5
    assert rate > 0 or noise == "±0.05"


@pytest.mark.parametrize(
    ("build", "limits"), [(lambda: benchmark.logistic()[0], (0.209, 0.105)), (benchmark.least_squares, (0.107, 0.047))]
)
def test_a_generous_assumption_costs_little_on_real_problems(build, limits):
    problem, rng = build(), np.random.default_rng(0)
    assert problem.certified(rng) <= limits[0]
    assert problem.certified(rng, lipschitz=problem.lipschitz) <= limits[1]
