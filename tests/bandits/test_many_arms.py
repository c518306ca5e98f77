import math

import numpy as np
import pytest

import tailbound as tb
from tailbound.bandits.arm import SHORT_STREAMS
from tailbound.bandits.certificate import worst_regret
from tailbound.bandits.short_wealth import short_wealth
from tailbound.bandits.tournament import Tournament
from tailbound.inference.sequential.tally import Tally
from tailbound.inference.sequential.wealth import GENERAL

UNIT = tb.Bounded(0, 1)
CASES = {
    "coins": (UNIT, lambda rng, n: 1.0 * (rng.random(n) < 0.6)),
    "normal": (tb.SubGaussian(1), lambda rng, n: rng.normal(1e6, 1, n)),
    "floor": (tb.SubWeibull(gamma=1, sigma=1).within(low=0), lambda rng, n: rng.exponential(size=n)),
    "heavy": (tb.SubWeibull(gamma=0.5, sigma=0.3), lambda rng, n: -0.3 * rng.exponential(size=n) ** 2),
}


@pytest.mark.parametrize("prior", [SHORT_STREAMS, GENERAL])
@pytest.mark.parametrize("case", CASES)
def test_the_short_wealth_is_the_streams_wealth(case, prior):
    (tail, draw), rng = CASES[case], np.random.default_rng(0)
    for n in (1, 2, 5, 20, 63) * 5:
        rows, short = draw(rng, n), short_wealth(tail, prior)
        wealth = Tally.empty(tail).extended(rows).wealth_above(tail, prior)
        wealth._bets = 80
        limit = short.limit(rows.tolist(), -3, 0.01)
        assert limit == tail.least_mean(rows.max()) or wealth.log_wealth(limit) >= 3 - 1e-6
        assert rows.mean() - limit <= 1.05 * (rows.mean() - wealth.limit(-3))


@pytest.mark.parametrize("players", [2, 3, 7, 16])
def test_a_tournament_keeps_its_winners(players):
    rng = np.random.default_rng(players)
    keys = [(0.0, 0, place) for place in range(players)]
    tournament = Tournament(keys)
    for place in rng.integers(players, size=200).tolist():
        keys[place] = (float(rng.integers(5)), int(rng.integers(2)), place)
        tournament.enter(keys[place])
        first, second = (key[-1] for key in sorted(keys)[:2])
        assert (tournament.winner, tournament.winner_without(first)) == (first, second)


def test_the_certificates_sum_is_the_one_in_the_proof():
    rng = np.random.default_rng(0)
    for arms in (1, 2, 3, 30) * 50:
        pulls, lows = 1.0 * rng.integers(4, size=arms) ** 5, 1e9 + rng.integers(5, size=arms)
        highs = lows + 3 * rng.random(arms)
        lows[rng.random(arms) < 0.05], highs[rng.random(arms) < 0.05] = -math.inf, math.inf
        exact = max(
            sum(pulls[k] * max(highs[j] - lows[k], 0) for k in range(arms) if k != j and pulls[k]) for j in range(arms)
        )
        assert exact <= worst_regret(pulls, lows, highs) <= exact + 1e-5


def test_the_certificate_divides_delta_among_its_limits():
    policy = tb.UCB(3, UNIT, 0.1)
    for arm, ones in enumerate((100, 100, 700)):
        policy.update(arm, np.random.default_rng(0).permutation(1000) < ones)
    low = policy._arms[0].pessimistic(math.log(0.005 / 2), "max")
    high = policy._arms[2].optimistic(math.log(0.095), "max")
    assert policy.certificate().regret == pytest.approx(2000 * (high - low), rel=1e-6)


def test_a_certificate_that_the_range_alone_gives_says_so():
    policy = tb.UCB(2, UNIT, goal="min")
    policy.update(0, 1)
    policy.update(1, 0)
    policy.update(0, 0)
    policy.update(1, 1)
    assert not policy.certificate().trivial
    fresh = tb.UCB(2, UNIT)
    fresh.select()
    assert fresh.certificate().trivial
    assert "says no more than the range" in fresh.certificate().statement()


def test_few_rewards_are_checked_too():
    policy = tb.UCB(1, tb.SubGaussian(1))
    policy.update(0, 0.0)
    with pytest.raises(tb.AssumptionViolated, match="apart"):
        policy.update(0, 100.0)
    assert policy.pulls == {0: 1}


def test_best_arm_among_many():
    rng = np.random.default_rng(0)
    assert tb.best_arm(lambda arm: rng.random() < (0.9 if arm == 123 else 0.1), 300, UNIT).best == 123
