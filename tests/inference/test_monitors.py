import copy
import json
import math
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from scipy import signal

import tailbound as tb

UNIT, EXPONENTIAL = tb.Bounded(0, 1), tb.SubWeibull(gamma=1, sigma=1)
MONITORS = {
    "steady": partial(tb.Monitor, UNIT),
    "horizon": partial(tb.Monitor, UNIT, horizon=9000),
    "drift": partial(tb.Monitor, UNIT, drift=True),
    "two": partial(tb.ComparisonMonitor, UNIT),
    "two with a horizon": partial(tb.ComparisonMonitor, UNIT, horizon=9000),
    "split": partial(tb.ComparisonMonitor, UNIT, split={"a": 1, "b": 1}),
}


def feed(monitor, seed, count):
    rng = np.random.default_rng(seed)
    for value, coin in rng.random((count, 2)).tolist():
        monitor.update(**{"x" if isinstance(monitor, tb.Monitor) else "ab"[coin < 0.5]: value})


@pytest.mark.parametrize("name", MONITORS)
def test_threads_lose_no_update(name):
    monitor, interval = MONITORS[name](), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(partial(feed, monitor, count=3000), range(4), timeout=60))
    finally:
        sys.setswitchinterval(interval)
    assert monitor.n == 12_000
    assert monitor.interval.width < 0.07


def through_json(monitor):
    return type(monitor).from_state(json.loads(json.dumps(monitor.to_state(), allow_nan=False)))


@pytest.mark.parametrize("name", MONITORS)
def test_a_copy_goes_on_as_the_original_does(name):
    monitor = MONITORS[name]()
    monitor.metadata["who"] = "me"
    twins = [through_json(monitor)]
    for seed, count in enumerate((700, 7800, 600)):
        for each in (monitor, *twins):
            feed(each, seed, count)
        twins = [through_json(twins[0]), copy.copy(monitor), pickle.loads(pickle.dumps(monitor))]
        assert all((twin.interval, twin.metadata) == (monitor.interval, {"who": "me"}) for twin in twins)


def test_a_population_closes_to_its_mean_and_can_be_saved():
    monitor = tb.Monitor(UNIT, population=6)
    monitor.update([1, 0, 1])
    monitor = through_json(monitor)
    monitor.update([0, 1, 0])
    assert (monitor.population, monitor.interval.low, monitor.interval.high) == (6, 0.5, 0.5)


def test_an_estimate_stays_inside_its_interval():
    x = np.append(np.random.default_rng(0).normal(size=1001), 3000)
    monitor = tb.Monitor(tb.FiniteVariance(1))
    monitor.update(x)
    now, path = monitor.interval, tb.mean_sequence(x, tb.FiniteVariance(1))
    assert now.low < 0 < 2.9 < now.estimate == now.high
    assert np.all((path.low <= path.estimate) & (path.estimate <= path.high))


def test_the_premises_are_those_of_the_proofs():
    for result in (tb.Monitor(UNIT).interval, tb.mean_sequence([1], UNIT), tb.ComparisonMonitor(UNIT).interval):
        assert "given" in result.premise().partition("meets the assumption")[0]
        assert "meets the assumption" in result.premise()
    assert "groups are independent" in tb.ComparisonMonitor(UNIT).interval.premise()
    for name in ("horizon", "two with a horizon"):
        assert "rows are independent" in MONITORS[name]().interval.premise()


ALIKE = signal.lfilter([0.6], [1, -0.8], np.random.default_rng(1).normal(size=600))


def test_a_sequence_refuses_rows_that_are_alike_unless_vouched_for():
    with pytest.raises(tb.AssumptionViolated, match="alike"):
        tb.mean_sequence(ALIKE, tb.SubGaussian(1))
    assert tb.mean_sequence(ALIKE, tb.SubGaussian(1), independent=True).n == 600


def test_a_last_look_refuses_rows_that_are_alike_and_changes_nothing():
    monitor, pair = tb.Monitor(tb.SubGaussian(1), horizon=600), tb.ComparisonMonitor(tb.SubGaussian(1), horizon=700)
    monitor.update(ALIKE[:-1])
    with pytest.raises(tb.AssumptionViolated, match=r"(?s)alike.*drift=True"):
        monitor.update(ALIKE[-1])
    with pytest.raises(tb.AssumptionViolated, match=r"(?s)alike.*split="):
        pair.update(a=np.zeros(100), b=ALIKE)
    assert (monitor.n, pair.n) == (599, 0)


@pytest.mark.parametrize("side", ["two-sided", "upper"])
@pytest.mark.parametrize("horizon", [200, 20_000])
def test_a_horizon_spends_a_fifth_on_looking_and_the_rest_once(horizon, side):
    x = np.random.default_rng(2).exponential(size=horizon + 50)
    monitor, at_once = (tb.Monitor(EXPONENTIAL, side=side, horizon=horizon) for _ in range(2))
    looking = tb.Monitor(EXPONENTIAL, 0.01, side=side)
    for each in (monitor, looking):
        each.update(x[: horizon - 1])
    assert monitor.interval.high == pytest.approx(looking.interval.high, rel=1e-9)
    assert monitor.next_refresh == horizon
    monitor.update(x[horizon - 1])
    at_once.update(x)
    last, free = (tb.mean_interval(x[:horizon], EXPONENTIAL, delta, side=side) for delta in (0.04, 0.05))
    assert monitor.interval.high == at_once.interval.high == pytest.approx(last.high, rel=1e-5)
    assert last.high - last.estimate <= 1.07 * (free.high - free.estimate)


def test_a_comparison_takes_exactly_its_horizon_in_proportion():
    a, b = np.random.default_rng(3).exponential(size=(2, 3000))
    monitor, looking = tb.ComparisonMonitor(EXPONENTIAL, horizon=3000), tb.ComparisonMonitor(EXPONENTIAL, 0.01)
    for each in (monitor, looking):
        each.update(a=a[:1000], b=b[:1000])
    assert monitor.interval.width == pytest.approx(looking.interval.width, rel=1e-6)
    monitor.update(a=a[1000:1900], b=b[1000:1300])
    now, last = monitor.interval, tb.compare(a[:1750], b[:1250], EXPONENTIAL, 0.04)
    assert (now.low, now.high, now.relative.low) == pytest.approx((last.low, last.high, last.relative.low), rel=1e-3)
    assert now.width <= 1.07 * tb.compare(a[:1750], b[:1250], EXPONENTIAL).width


def test_an_arm_with_no_rows_at_the_horizon_gets_no_last_look():
    monitor = tb.ComparisonMonitor(UNIT, horizon=3)
    monitor.update(a=[0, 1, math.nan, 0, 1], nan_policy="omit")
    monitor.update(b=[1, 1, 1, 0] * 100)
    assert monitor.interval.low < 0 < monitor.interval.high
