import math

import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tests.laws import at_most, worst_two_point

UNIT, NORMAL = tb.Bounded(0, 1), tb.SubWeibull(gamma=2, sigma=math.sqrt(2), c=1)


def play(policy, rewards, rounds):
    """`rewards[arm]` lists that arm's rewards in pull order."""
    supplies, choices = [iter(row.tolist()) for row in rewards], []
    for _ in range(rounds):
        choices.append(arm := policy.select())
        policy.update(arm, next(supplies[arm]))
    return choices


def table(seed, means=(0, 0.3, 0.6), rounds=1500):
    return np.random.default_rng(seed).normal(np.array(means)[:, None], 1, (len(means), rounds))


def test_untried_arms_come_first_even_with_no_rewards_yet():
    policy = tb.UCB(["a", "b", "c"], UNIT)
    assert [policy.select() for _ in range(6)] == ["a", "b", "c"] * 2
    policy.update("a", 1)
    policy.update("c", [1, 1])
    assert policy.select() == "b"


@pytest.mark.parametrize("coins", [False, True])
def test_the_unit_and_the_goal_do_not_change_the_choices(coins):
    rewards, tail = (1.0 * (table(0) > 0.5), UNIT) if coins else (table(0), NORMAL)
    choices = play(tb.UCB(3, tail), rewards, 1500)
    assert choices == play(tb.UCB(3, tail.scaled(100)), 100 * rewards, 1500)
    assert choices == play(tb.UCB(3, tail.scaled(-1), goal="min"), -rewards, 1500)
    assert choices.count(2) > 1000


@pytest.mark.parametrize(("reward", "pull"), [(math.nan, None), ([0.5, math.nan], None), (2, None), (2, 999), (0.5, 1)])
def test_a_refused_reward_changes_nothing(reward, pull, tmp_path):
    policy = tb.UCB(3, UNIT)
    play(policy, np.random.default_rng(0).random((3, 99)), 99)
    tb.save(policy, tmp_path / "before")
    with pytest.raises(tb.TailboundError):
        policy.update(0, reward, pull=pull)
    tb.save(policy, tmp_path / "after")
    assert (tmp_path / "before").read_text() == (tmp_path / "after").read_text()


def test_late_rewards_count_in_pull_order():
    latencies = np.random.default_rng(1).exponential(size=2000)
    prompt, late = (tb.UCB(["only"], tb.SubWeibull(gamma=1, sigma=1), goal="min") for _ in range(2))
    prompt.update("only", latencies)
    for place in np.argsort(latencies):
        late.update("only", latencies[place], pull=place + 1)
    assert late._arms[0].optimistic(-3, "min") == prompt._arms[0].optimistic(-3, "min")
    assert not late._arms[0].held


def test_one_assumption_for_each_arm():
    policy = tb.UCB(["coin", "wide"], {"coin": UNIT, "wide": NORMAL})
    policy.update("wide", -3)
    with pytest.raises(tb.AssumptionViolated, match="coin"):
        policy.update("coin", -3)
    with pytest.raises(tb.TailboundError, match="no arm 'other'"):
        policy.update("other", 0)
    with pytest.raises(tb.TailboundError, match="1 assumptions for 2 arms"):
        tb.UCB(2, [UNIT])


def test_the_certificate_covers_the_regret_and_is_of_use():
    means = np.array([0, 0.3, 0.6])
    for seed in range(8):
        policy = tb.UCB(3, NORMAL)
        regret = (0.6 - means)[play(policy, table(seed, rounds=6000), 6000)].sum()
        assert regret <= policy.certificate().regret < 1000


def test_the_best_arm_is_rarely_lost_when_its_mean_hides_in_a_rare_value():
    rare, common = worst_two_point("subweibull", 0.01, 1)
    arms = [[rare] + [common] * 99, [common / 2]]

    def runs_lost(tail):
        regret = tb.simulate_bandit(arms, tail, 3000, runs=200, rng=0).regret
        return np.sum(regret > 0.8 * 3000 * -common / 2)

    assert runs_lost(tb.SubWeibull(gamma=0.5, sigma=1)) <= at_most(200, 0.05)
    assert runs_lost([tb.FiniteVariance(0.05), UNIT.scaled(-1)]) > at_most(200, 0.05)


def test_regret_on_ten_normal_arms():
    regret = tb.simulate_bandit(
        [stats.norm(mean) for mean in np.linspace(0, 1, 10)], NORMAL, 20_000, runs=60, rng=0
    ).regret
    assert 100 < np.median(regret) < 250


@pytest.mark.parametrize("method", ["best", "attia-koren"])
def test_a_simulation_makes_the_live_policys_choices(method):
    laws, horizon = [stats.uniform(0, top) for top in (0.8, 0.9, 1)], 3000
    rewards = [
        law.rvs(2000 + 4096, random_state=rng)[2000:]
        for law, rng in zip(laws, np.random.default_rng(np.random.default_rng(5).integers(2**63)).spawn(3), strict=True)
    ]
    policy = tb.UCB(3, UNIT, horizon=horizon, method=method)
    play(policy, rewards, horizon)
    result = tb.simulate_bandit(laws, UNIT, horizon, runs=1, method=method, rng=5)
    assert result.pulls == policy.pulls
    assert result.regret[0] == pytest.approx(0.1 * policy.pulls[0] + 0.05 * policy.pulls[1])


def test_best_arm_is_rarely_wrong():
    rng, runs = np.random.default_rng(6), 25
    results = [tb.best_arm(lambda arm: rng.normal(arm), [0, 0.4, 0.8], NORMAL) for _ in range(runs)]
    assert sum(each.best != 0.8 for each in results) <= at_most(runs, 0.05)
    assert all(each.certain and each.gap == 0 for each in results)


def test_best_arm_with_ties_needs_a_margin():
    rng = np.random.default_rng(7)
    assert tb.best_arm(lambda arm: rng.random(), 2, UNIT, margin=0.1, goal="min").certain
    stopped = tb.best_arm(lambda arm: rng.random(), 2, UNIT, max_pulls=500)
    assert (stopped.certain, sum(stopped.pulls.values())) == (False, 500)


def test_rewards_from_a_log_count_as_pulls():
    policy = tb.UCB(1, UNIT)
    for _ in range(3):
        policy.update(0, 0.5)
    arm = policy.select()
    assert policy.pulls == {0: 4}
    policy.update(arm, 0.5, pull=4)
    assert policy.pulls == {0: 4}


@pytest.mark.parametrize(
    ("reward", "pull", "message"), [(9999.0, 5, "more than twice"), (0.1, 10**9, "ahead of pull 4")]
)
def test_a_wild_late_reward_is_refused_on_arrival(reward, pull, message):
    policy = tb.UCB(1, NORMAL)
    policy.update(0, [0.1, -0.2, 0.3])
    with pytest.raises(tb.TailboundError, match=message):
        policy.update(0, reward, pull=pull)
    policy.update(0, 0.1, pull=4)
    assert policy.pulls == {0: 4}
