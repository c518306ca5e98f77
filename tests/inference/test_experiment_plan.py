"""Plans of experiments, against simulation of the comparison that they plan for."""

import json

import numpy as np
import pytest

import tailbound as tb
from tailbound.inference.summaries.bins import Bins

UNIT = tb.Bounded(0, 1)
CONVERTED = np.repeat([0.0, 1.0], [970, 30])
FITTED = tb.Fitted(low=0)


def conversions(rng, n, rate):
    k = rng.binomial(n, rate)
    return tb.Summary(Bins.of_points(np.array([0.0, 1.0]), np.array([n - k, k], dtype=float)))


@pytest.mark.parametrize(("effect", "power", "arms"), [(0.2, 0.8, 2), (-0.3, 0.5, 4)])
def test_the_power_comes_true_on_conversions(effect, power, arms):
    """The margin is three standard errors of the simulation."""
    plan = tb.plan_experiment(CONVERTED, UNIT, effect, relative=True, power=power, arms=arms)
    rng, runs, verdict = np.random.default_rng(0), 200, "higher" if effect > 0 else "lower"
    pairs = [(conversions(rng, plan.n, 0.03), conversions(rng, plan.n, 0.03 * (1 + effect))) for _ in range(runs)]
    shown = np.mean([tb.compare(a, b, UNIT, 0.05 / (arms - 1)).verdict == verdict for a, b in pairs])
    assert shown == pytest.approx(power, abs=3 * np.sqrt(power * (1 - power) / runs))


@pytest.mark.parametrize("tail", [FITTED, tb.SubWeibull(gamma=1, sigma=3)], ids=["fitted", "stated"])
def test_size_and_effect_are_inverse(tail):
    history = np.random.default_rng(1).exponential(2, 5000)
    plan = tb.plan_experiment(history, tail, effect=0.1)
    assert 1 < plan.n / (2 * (2.8 * 2 / 0.1) ** 2) < 1.9
    assert tb.plan_experiment(tb.summarize(history), tail, n=plan.n).effect == pytest.approx(0.1, rel=0.02)


def test_more_arms_and_a_heavier_assumption_need_more_units():
    def size(tail=UNIT, **options):
        return tb.plan_experiment(CONVERTED, tail, effect=0.01, **options).n

    assert size(side="lower") < size() < size(arms=3) == size(delta=0.025)
    assert size(tb.Bounded(0, 20)) > 1.3 * size()


def test_a_plan_says_that_it_is_an_expectation():
    plan = tb.plan_experiment(CONVERTED, UNIT, n=10_000, side="upper")
    record = json.loads(json.dumps(plan.to_dict(), allow_nan=False))
    assert (record["expected"], record["guaranteed"], record["n"]) == (True, False, 10_000)
    assert f"a fall of {-plan.effect:.4g} ({-plan.effect / 0.0003:.3g}%)" in record["statement"]
    assert "not guaranteed" in record["statement"]


@pytest.mark.parametrize(
    ("history", "options", "message"),
    [
        (CONVERTED, {}, "either an effect or a number"),
        (CONVERTED, {"effect": 0.1, "n": 10}, "either an effect or a number"),
        (CONVERTED, {"effect": 0}, "other than 0"),
        (CONVERTED, {"effect": 2}, "cannot have a mean of 2.03"),
        (CONVERTED, {"effect": 1e-12}, "more than 1e"),
        (CONVERTED, {"effect": 0.01, "side": "upper"}, "side='lower'"),
        (CONVERTED, {"effect": 0.01, "power": 80}, "power must be"),
        (CONVERTED, {"effect": 0.01, "arms": 1}, "arms must be"),
        (CONVERTED, {"n": 2}, "too few"),
        (CONVERTED, {"n": 100, "tail": "fit"}, "must be an assumption"),
        ([0, 0], {"n": 100}, "all equal"),
        ([], {"n": 100}, "no values"),
        ([-1, 1], {"n": 100, "relative": True, "tail": tb.Bounded(-1, 1)}, "mean is 0"),
        ([0, 2], {"n": 100}, "above the stated ceiling"),
    ],
)
def test_bad_plans_are_named(history, options, message):
    with pytest.raises(tb.TailboundError, match=message):
        tb.plan_experiment(history, **{"tail": UNIT} | options)
