import json
import math
from pathlib import Path

import pytest

import tailbound as tb

ENTRIES = json.loads(Path(__file__).with_name("published_values.json").read_text())
UNIT = tb.Bounded(0, 1)


def index_after(pulls, reward, tail, delta, horizon):
    policy = tb.UCB(1, tail, delta, horizon, "attia-koren")
    policy.update(0, [reward] * pulls)
    return policy._indices[0]


def tail_of(given):
    return tb.SubWeibull(gamma=given["gamma"], sigma=given["sigma"], c=given["c"])


CALLS = {
    "paper.ucb.radius": lambda p: index_after(p["pulls"], 0, UNIT, p["delta"], p["n"]),
    "derived.theorem6.regret": lambda p: tb.regret_bound(p["gaps"], UNIT, p["n"], p["delta"]).value,
    "derived.theorem6.regret_gap_free": lambda p: tb.regret_bound(p["K"], UNIT, p["n"], p["delta"]).value,
    "derived.theorem7.regret": lambda p: tb.regret_bound(p["gaps"], tail_of(p), p["n"], 2 * p["delta"]).value,
    "derived.corollary8.expected_regret": lambda p: tb.regret_bound(p["gaps"], tail_of(p), p["n"], expected=True).value,
}


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["result"])
def test_published_values(entry):
    assert CALLS[entry["result"]](entry["params"]) == pytest.approx(entry["value"], rel=1e-9)


def test_the_tailed_index_is_ucb_on_scaled_rewards():
    bound = 4 * math.log(2 * 2 * 1000 / 0.025)
    scaled = (0.5 + bound) / (2 * bound + 1) + math.sqrt(math.log(2 * 1000**2 / 0.025) / (2 * 7))
    index = index_after(7, 0.5, tb.SubWeibull(gamma=1, sigma=1), 0.05, 1000)
    assert (index + bound) / (2 * bound + 1) == pytest.approx(scaled, rel=1e-9)


def test_the_published_policy_stays_below_its_bound():
    result = tb.simulate_bandit([[0, 1], [0, 1, 1, 1, 1]], UNIT, 4000, runs=3, method="attia-koren", rng=0)
    assert 10 < result.regret.max() <= tb.regret_bound([0, 0.3], UNIT, 4000).value


def test_the_published_policy_needs_a_horizon():
    with pytest.raises(tb.TailboundError, match="horizon"):
        tb.UCB(2, UNIT, method="attia-koren")


def test_a_bound_above_the_worst_arms_regret_says_so():
    short, long = (tb.regret_bound([0, 0.1], UNIT, horizon) for horizon in (1000, 100_000))
    assert (short.trivial, long.trivial) == (True, False)
    assert "says nothing" in short.statement()
    assert "says nothing" not in long.statement()
    assert "before the next choice" in long.premise()
