import copy
import math
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tailbound as tb

UNIT, NORMAL = tb.Bounded(0, 1), tb.SubGaussian(1)


def test_the_certificate_holds_when_only_failures_are_late():
    for seed in range(5):
        rng, policy = np.random.default_rng(seed), tb.UCB(2, UNIT)
        policy.update(1, rng.random(60) < 0.7)
        for _ in range(200):
            arm = policy.select()
            if rng.random() < (0.3, 0.7)[arm]:
                policy.update(arm, 1)
        certificate = policy.certificate()
        assert certificate.regret >= 0.4 * policy.pulls[0]
        assert "with no reward yet" in certificate.statement()


@pytest.mark.parametrize("tail", [UNIT, NORMAL], ids=["floor", "no floor"])
@pytest.mark.parametrize("pulls", [40, 400])
def test_a_limit_without_numbers_is_no_narrower_than_that_of_all_the_pulls(tail, pulls):
    rewards = np.sort(np.random.default_rng(0).random(pulls))
    whole, part = tb.UCB(1, tail), tb.UCB(1, tail)
    whole.update(0, np.random.default_rng(1).permutation(rewards))
    for _ in rewards:
        part.select()
    # The smallest tenth is late.
    part.update(0, np.random.default_rng(1).permutation(rewards[pulls // 10 :]))
    assert -math.inf < part._arms[0].pessimistic(-3, "max") <= whole._arms[0].pessimistic(-3, "max")


def test_waves_of_pulls_still_find_the_best_arm():
    rng, policy = np.random.default_rng(0), tb.UCB(2, NORMAL)
    for _ in range(60):
        for arm in [policy.select() for _ in range(100)]:
            policy.update(arm, rng.normal(0.5 * arm))
    assert policy.pulls[0] <= 300


def test_a_number_is_refused_while_it_may_already_have_a_reward():
    policy = tb.UCB(1, UNIT)
    assert [policy.select_numbered() for _ in range(2)] == [(0, 1), (0, 2)]
    policy.update(0, 0.5)
    with pytest.raises(tb.TailboundError, match="may already"):
        policy.update(0, 0.5, pull=2)
    policy.update(0, 0.5)
    policy.update(0, 0.5, pull=policy.select_numbered()[1])
    assert policy.pulls == {0: 3}


def test_threads_lose_no_update():
    policy = tb.UCB(3, UNIT)

    def work(seed):
        for draw in np.random.default_rng(seed).random(4000).tolist():
            arm = policy.select()
            policy.update(arm, draw < 0.3 + 0.1 * arm)

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
    finally:
        sys.setswitchinterval(usual)
    certificate = policy.certificate()
    assert (sum(certificate.pulls.values()), certificate.awaited) == (16_000, 0)


@pytest.mark.parametrize(
    "twin", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x)), lambda x: x.from_state(x.to_state())]
)
def test_a_copy_made_while_rewards_are_awaited_makes_the_same_choices(twin):
    def play(policy, seed):
        rng, choices = np.random.default_rng(seed), []
        for _ in range(500):
            choices.append(policy.select())
            if rng.random() < 0.98:
                policy.update(choices[-1], float(rng.random() < 0.2 * choices[-1]))
        return choices

    policy = tb.UCB(5, UNIT)
    play(policy, 0)
    assert play(twin(policy), 1) == play(policy, 1)


def test_a_state_of_the_first_release_is_cautious_until_a_numbered_reward_comes():
    policy = tb.UCB(2, UNIT)
    for arm in range(2):
        policy.update(arm, np.random.default_rng(arm).random(200) < 0.3 + 0.4 * arm)
    pulls = [policy.select_numbered() for _ in range(50)]
    record = policy.to_state()
    for arm in record["arms"]:
        del arm["unordered"]
    resumed = tb.UCB.from_state(tb.UCB.from_state(record).to_state())
    assert resumed.certificate().regret > policy.certificate().regret
    for each in (policy, resumed):
        each.update(1, 1, pull=pulls[-1][1])
    assert resumed.certificate().regret == policy.certificate().regret


@pytest.mark.parametrize("options", [{}, {"method": "attia-koren", "horizon": 3000}])
def test_a_plain_number_has_the_effect_of_a_list_of_one(options):
    rng = np.random.default_rng(0)
    plain, listed = (tb.UCB(3, tb.SubGaussian(1), **options) for _ in range(2))
    for _ in range(2500):
        # Now and then two pulls are awaited at once.
        arms = [plain.select() for _ in range(2 if rng.random() < 0.1 else 1)]
        assert arms == [listed.select() for _ in arms]
        for arm in arms:
            reward = rng.normal(arm / 10)
            plain.update(arm, reward)
            listed.update(arm, [reward])
    assert plain.to_state() == listed.to_state()
