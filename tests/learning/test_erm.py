import json
import math

import numpy as np
import pytest
from scipy import stats

from tailbound import AssumptionViolated, Bounded, BoundedNoise, FiniteVariance, SubGaussian, SubWeibull, TailboundError
from tailbound.learning.complexity import linear_rademacher, rademacher
from tailbound.learning.erm import erm_bound
from tailbound.reduction import reduction_floor

UNIT = Bounded(0, 1)
EXPONENTIAL = SubWeibull(gamma=1, sigma=1, c=1)


@pytest.mark.parametrize(
    ("c", "models", "n", "delta", "published", "sharper"),
    [
        (1, 2, 100, 0.05, 0.29604143746015965, 0.24477468306808164),
        (1, 100, 1000, 0.05, 0.12879479523724574, 0.10030930492374533),
        (5, 10**6, 10**5, 0.01, 0.09775946993645247, 0.07197788738033722),
        (1, 1000, 10**4, 1e-6, 0.06544679215592825, 0.0584713221941584),
    ],
)
def test_proposition_6_9(c, models, n, delta, published, sharper):
    tail = Bounded(-2, c - 2)
    assert erm_bound(tail, n, models, delta=delta, method="rebeschini").value == pytest.approx(published, rel=1e-12)
    assert 0.85 * sharper <= erm_bound(tail, n, models, delta=delta).value <= sharper * (1 + 1e-9)


@pytest.mark.parametrize(
    ("argument", "method", "values"),
    [
        ("expected_statistics", "rebeschini", (0.127404551204099, 0.30348542587702926, 0.1031129068134555)),
        ("expected_rademacher", "rebeschini", (0.277404551204099, 0.30348542587702926, 0.1631129068134555)),
        ("expected_rademacher", "rebeschini-remark", (0.28589388166934754, 0.32552472614374584, 0.1651723480318707)),
        ("expected_rademacher", "best", (0.17740455120409898, 0.30348542587702926, 0.12311290681345549)),
    ],
)
def test_theorem_6_13_and_remark_6_14(argument, method, values):
    settings = [(0.05, 1, 1000, 0.05), (0, 1, 100, 0.01), (0.02, 5, 10**5, 1e-6)]
    for (size, c, n, delta), value in zip(settings, values, strict=True):
        bound = erm_bound(Bounded(0, c), n, delta=delta, method=method, **{argument: size})
        assert bound.value == pytest.approx(value, rel=1e-10)


@pytest.mark.parametrize(("method", "value"), [("best", 0.254809102408198), ("rebeschini", 0.43221365361229697)])
def test_a_measured_complexity_pays_for_its_own_variation(method, value):
    measured = linear_rademacher(np.ones((1000, 1)), weight_norm=0.05 * math.sqrt(1000))
    assert erm_bound(UNIT, 1000, rademacher=measured, method=method).value == pytest.approx(value, rel=1e-10)


def test_the_simulation_error_enters_as_in_the_proof():
    measured = rademacher(np.tile([0, 1], (1000, 1)), draws=1, rng=0)
    # Here e = 1/(2√n), and λ = √(2yn)/2, so 2λe² is a quarter of √(2y/n).
    expected = 2 * measured.estimate + 2.25 * math.sqrt(2 * math.log(20) / 1000)
    assert erm_bound(UNIT, 1000, rademacher=measured).value == pytest.approx(expected)


def chance_of_a_wrong_pick(n, models, excess):
    """Exactly, for independent 0/1 losses where every rival is worse by `excess` and wins ties."""
    errors = np.arange(n + 1)
    low = np.linspace(0, 1 - excess, 41)[:, None]
    rivals_all_worse = stats.binom.sf(errors, n, low + excess) ** (models - 1)
    return (stats.binom.pmf(errors, n, low) * (1 - rivals_all_worse)).sum(axis=1).max()


@pytest.mark.parametrize(("n", "models"), [(20, 2), (100, 2), (100, 50), (1000, 10**4)])
def test_a_finite_class_fails_with_an_exact_chance_below_delta(n, models):
    bound = erm_bound(UNIT, n, models).value
    assert chance_of_a_wrong_pick(n, models, bound) <= 0.05 < chance_of_a_wrong_pick(n, models, 0.45 * bound)


@pytest.mark.parametrize("n", [30, 400])
def test_two_opposite_models_nearly_attain_the_bound(n):
    # The losses are Z and 1 − Z. The worse model is picked if at least half of the examples favour it.
    def chance(excess):
        return stats.binom.sf(math.ceil(n / 2) - 1, n, (1 - excess) / 2)

    bound = erm_bound(UNIT, n, 2).value
    assert chance(bound) <= 0.05 < chance(0.65 * bound)


@pytest.mark.parametrize("method", ["best", "rebeschini"])
def test_many_models_with_rare_huge_gains(method):
    # One loss far below its mean gets a rival picked. A bound that forgets M in the reduction misses that.
    tail, n, models = SubWeibull(gamma=0.25, sigma=1, c=1), 3, 10**9

    def chance_that_some_loss_is_that_low(excess):
        return -math.expm1(-n * (models - 1) * float(tail.survival(n * excess)) / 2)

    assert chance_that_some_loss_is_that_low(erm_bound(tail, n, models, method=method).value) <= 0.05
    assert chance_that_some_loss_is_that_low(erm_bound(tail, n, 2, method=method).value) > 0.9


@pytest.mark.parametrize("models", [2, 1000])
def test_normal_losses_against_their_exact_law(models):
    def chance(excess):
        z = np.linspace(-10, 10, 2001)
        return np.trapezoid(stats.norm.pdf(z) * (1 - stats.norm.sf(z - excess * 10) ** (models - 1)), z)

    bound = erm_bound(SubGaussian(1), 100, models).value
    assert chance(bound) <= 0.05 < chance(0.45 * bound)


def test_unbounded_losses_are_lifted_with_every_loss_counted():
    n, models = 1000, 10**6
    published = erm_bound(EXPONENTIAL, n, models, method="rebeschini").value
    least = 2 * reduction_floor(EXPONENTIAL, n * models, 0.05) * math.sqrt(2 * math.log(2 * models / 0.05) / n)
    assert least <= published <= 1.3 * least
    assert erm_bound(EXPONENTIAL, n, models).value < published / 10


def test_an_infinite_class_is_lifted_on_the_largest_noise():
    bound = erm_bound(EXPONENTIAL, 1000, expected_rademacher=0.1)
    least = 2 * math.log(1000 / 0.05) * math.sqrt(2 * math.log(20) / 1000)
    assert least <= bound.value - 0.2 <= 1.5 * least
    assert "largest noise over the class" in str(bound)
    bounded = erm_bound(BoundedNoise(0.5), 1000, expected_rademacher=0.05)
    assert bounded.value == pytest.approx(0.17740455120409898)


@pytest.mark.parametrize("tail", [UNIT, EXPONENTIAL])
def test_a_table_never_undercuts_the_bound_for_its_number_of_models(tail):
    # That bound is checked against exact laws above, and is proved in another way.
    losses = np.random.default_rng(0).random((500, 40)) < 0.5
    assert erm_bound(tail, 500, rademacher=rademacher(losses, rng=0)).value > erm_bound(tail, 500, 40).value


def test_limits():
    assert erm_bound(FiniteVariance(1), 10, 1).value == 0
    assert erm_bound(UNIT, 1, 100).value == 1
    assert erm_bound(UNIT, 1, 100, method="rebeschini").value > 1
    assert 0 < erm_bound(EXPONENTIAL, 10**15, 2**100, delta=1e-300).value < 0.01
    assert json.loads(json.dumps(erm_bound(UNIT.as_estimate(), 10, 2).to_dict()))["guaranteed"] is False


def test_a_table_is_checked_against_the_assumption():
    with pytest.raises(AssumptionViolated, match=r"column 1: row 2.* is 7"):
        erm_bound(UNIT, 3, rademacher=rademacher([[0, 1], [0, 1], [1, 7]], rng=0))
    wide = rademacher(np.random.default_rng(0).normal(scale=[1, 5], size=(500, 2)), rng=0)
    with pytest.raises(AssumptionViolated, match="column 1"):
        erm_bound(SubGaussian(1), 500, rademacher=wide)
    assert 2 * wide.estimate < erm_bound(SubGaussian(5), 500, rademacher=wide).value < math.inf


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "exactly one"),
        ({"class_size": 2, "expected_rademacher": 0.1}, "exactly one"),
        ({"class_size": 0}, "class_size"),
        ({"expected_rademacher": -1}, "expected_rademacher"),
        ({"rademacher": 0.1}, "a number goes in expected_rademacher"),
        ({"rademacher": rademacher([[0, 1]], rng=0)}, "number of examples"),
        ({"class_size": 2, "method": "rebeschini-remark"}, "expected_rademacher"),
        ({"class_size": 2, "delta": 1}, "delta"),
        ({"tail": SubGaussian(1), "expected_rademacher": 0.1}, "all models at once"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(TailboundError, match=message):
        erm_bound(**{"tail": UNIT, "n": 10} | arguments)


def test_a_trivial_bound_says_so():
    for method in ("best", "rebeschini"):
        assert "no more than the range" in erm_bound(Bounded(0, 1), 2, 1000, method=method).statement()
        assert "no more than the range" not in erm_bound(Bounded(0, 1), 2000, 1000, method=method).statement()


def test_the_premise_fixes_every_kind_of_class_before_the_examples():
    measured = linear_rademacher([[1.0], [2.0]], weight_norm=1)
    for described in ({"class_size": 3}, {"rademacher": measured}, {"expected_rademacher": 0.1}):
        assert "the class were fixed without a look" in erm_bound(Bounded(0, 1), 2, **described).premise()
