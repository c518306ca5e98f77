import json
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tailbound.inference.sequential import quantile_monitor, quantile_sketch
from tailbound.inference.sequential.quantile_ranks import least_count, least_count_once


@pytest.mark.parametrize(("share", "alpha"), [(0.5, 0.025), (0.99, 0.05), (0.01, 0.3)])
def test_the_exact_chance_of_ever_crossing_is_below_alpha(share, alpha):
    alive = np.ones(1)
    for n in range(1, 1500):
        alive = np.convolve(alive, [1 - share, share])
        alive[: least_count(n, share, math.log(alpha))] = 0
    assert alpha / 8 < 1 - alive.sum() <= alpha


@pytest.mark.parametrize(("n", "share"), [(50, 0.5), (10**6, 0.5), (10**5, 0.001), (10**4, 0.999)])
def test_the_quick_count_is_safe(n, share):
    assert stats.binom.cdf(least_count_once(n, share, -15) - 1, n, share) <= math.exp(-15)


@pytest.mark.parametrize("draw", [lambda rng: rng.standard_cauchy(40_000), lambda rng: rng.poisson(30, 40_000)])
def test_the_limits_are_the_order_statistics_of_the_rows(draw):
    x, monitor = draw(np.random.default_rng(0)), tb.QuantileMonitor(0.9)
    while (n := monitor.next_refresh) < len(x):
        monitor.update(x[monitor.n : n])
    n, log_alpha = monitor.n, math.log(0.025 * 0.999)
    ordered, result = np.sort(x[:n]), monitor.interval
    assert result.low == ordered[least_count(n, 0.9, log_alpha) - 1]
    assert result.high == ordered[-least_count(n, 0.1, log_alpha)]
    assert result.estimate == np.quantile(ordered, 0.9, method="inverted_cdf")


def test_the_shares_of_delta_add_up(monkeypatch):
    spent = {"least_count": [], "least_count_once": []}
    for name, levels in spent.items():
        monkeypatch.setattr(quantile_monitor, name, lambda n, q, log_alpha, seen=levels: seen.append(log_alpha) or 0)
    monitor = tb.QuantileMonitor(0.5, 1e-4)
    monitor.update(np.zeros(5000))
    assert monitor.interval.high == math.inf
    assert 0.9999e-4 < sum(np.exp(levels).sum() for levels in spent.values()) <= 1e-4


def test_thinning_bounds_the_memory_and_only_widens(monkeypatch):
    x, exact, thinned = np.random.default_rng(1).random(300_000), tb.QuantileMonitor(0.5), tb.QuantileMonitor(0.5)
    for part in np.split(x, 30):
        exact.update(part)
        with monkeypatch.context() as small:
            small.setattr(quantile_sketch, "CAPACITY", 512)
            thinned.update(part)
        assert thinned.interval.low <= exact.interval.low < exact.interval.high <= thinned.interval.high
        assert len(thinned._sketch.values) <= 512
    assert exact.interval.width < thinned.interval.width < 1.3 * exact.interval.width


def test_single_rows_batches_and_saved_state_agree():
    x, whole, cut = np.random.default_rng(2).normal(size=3000), tb.QuantileMonitor(0.2), tb.QuantileMonitor(0.2)
    whole.update(x)
    whole.metadata["column"] = cut.metadata["column"] = "ms"
    for value in x[:1000].tolist():
        cut.update(value)
    for part in np.split(x[1000:], 8):
        cut = tb.QuantileMonitor.from_state(json.loads(json.dumps(cut.to_state(), allow_nan=False)))
        cut.update(part)
    assert pickle.loads(pickle.dumps(cut)).to_state() == whole.to_state()


@pytest.mark.parametrize("refused", [math.nan, [1, math.inf], np.full(20_000, 2.0), np.full(20_000, -2.0)])
def test_a_refused_update_changes_nothing(refused):
    monitor = tb.QuantileMonitor(0.5)
    monitor.update(np.random.default_rng(3).random(2000))
    before = monitor.to_state()
    with pytest.raises(tb.TailboundError, match=r"row \d|No one 0.5 quantile"):
        monitor.update(refused)
    assert monitor.to_state() == before


def test_threads_lose_no_rows():
    monitor = tb.QuantileMonitor(0.5)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda rows: list(map(monitor.update, rows)), np.random.default_rng(4).random((4, 20_000))))
    assert monitor.n == 80_000
    assert monitor.interval.low < 0.5 < monitor.interval.high


def test_one_side_and_missing_rows():
    monitor = tb.QuantileMonitor(0.5, side="upper")
    assert "has no finite limit" in monitor.interval.statement()
    monitor.update([3, None] * 20, nan_policy="omit")
    assert "quantile is at most 3 (estimate 3, from 20 rows; 20 missing dropped), however" in repr(monitor)
    assert monitor.interval.low == -math.inf
