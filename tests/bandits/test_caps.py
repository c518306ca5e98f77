"""Bandits whose rewards are capped."""

import numpy as np
import pytest
from scipy import stats

import tailbound as tb

CAP, RANGE = tb.Capped(2, low=0), tb.Bounded(0, 2)
# The first arm has the higher mean, and the second the higher mean under the cap.
ARMS = [np.array([0.5] * 9 + [100.0]), np.array([0.5, 1.5, 2.5])]


@pytest.mark.parametrize("numbered", [False, True])
def test_a_policy_plays_as_it_would_on_capped_rewards(numbered):
    rng, capping, plain = np.random.default_rng(0), tb.UCB(2, CAP), tb.UCB(2, RANGE)
    for step in range(600):
        arm, pull = capping.select_numbered()
        assert plain.select() == arm
        reward = float(rng.choice(ARMS[arm]))
        capping.update(arm, reward, pull=pull if numbered else None)
        plain.update(arm, min(reward, 2), pull=pull if numbered else None)
        if step == 300:
            capping = tb.UCB.from_state(capping.to_state())
    assert "capped at 2" in str(capping.certificate())
    with pytest.raises(tb.AssumptionViolated):
        capping.update(0, -1.0)


def test_the_best_arm_is_that_of_the_capped_rewards():
    rng = np.random.default_rng(0)
    found = tb.best_arm(lambda arm: rng.choice(ARMS[arm]), 2, CAP)
    assert found.best == 1
    assert "capped at 2" in str(found)


def test_a_simulation_says_what_was_cut():
    result = tb.simulate_bandit(ARMS, CAP, 500, runs=2, rng=0)
    plain = tb.simulate_bandit([np.minimum(each, 2) for each in ARMS], RANGE, 500, runs=2, rng=0)
    assert (result.means, list(result.regret)) == (plain.means, list(plain.regret))
    assert "capped at 2, which cut 1 value (94% of the total) of arm 0" in result.statement()
    with pytest.raises(tb.TailboundError, match="mean under a cap"):
        tb.simulate_bandit([stats.expon(), stats.expon(1)], CAP, 500)
