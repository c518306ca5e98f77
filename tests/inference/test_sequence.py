import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

import tailbound as tb
from tailbound.inference.sequential import wealth
from tailbound.inference.summaries.bins import Bins, Layout
from tests.laws import ASSUMPTIONS, every_name, every_tail, t_width, worst_two_point

UNIT, EXPONENTIAL = tb.Bounded(0, 1), tb.SubWeibull(gamma=1, sigma=1)


def log_wealth_from_the_definition(x, tail, m):
    levels, biases, depths, log_weights, floor = wealth.ladder(tail, wealth.GENERAL)
    assert special.logsumexp(log_weights) <= 1e-12
    logs = []
    for level, bias, depth in zip(levels, biases, depths, strict=True):
        returns = x - m if m - floor <= depth else np.maximum(x - m, -level) - bias
        logs.append(np.log1p(0.9 * max(1, depths[0] / (m - floor)) / depth * returns).sum())
    return special.logsumexp(log_weights + logs)


@pytest.mark.parametrize("tail", [EXPONENTIAL, EXPONENTIAL.within(low=-9), tb.Bounded(-9, 9)])
@pytest.mark.parametrize(("capacity", "slack"), [(4, math.inf), (64, 0.2), (2048, 0.05)])
def test_bins_never_overstate_the_wealth(tail, capacity, slack):
    x = np.clip(np.random.default_rng(0).laplace(size=1500), -9, 9)
    binned = wealth.Wealth(wealth.Atoms.of(Bins.of(x, Layout(capacity))), tail)
    limit = binned.limit(math.log(0.025))
    assert math.log(40) <= log_wealth_from_the_definition(x, tail, limit) <= math.log(40) + slack


def chance_of_ever_missing(tail, rare, common, chance, rows, shrink=0.0):
    """Exactly, over all paths: the limits depend only on how many rare values came."""
    alive = np.array([1.0])
    for n in range(1, rows + 1):
        alive = np.append(alive * (1 - chance), 0) + np.append(0, alive * chance)
        for k in np.flatnonzero(alive > 1e-5):
            try:
                result = tb.mean_interval([rare] * k + [common] * (n - k), tail, method="betting")
                inset = shrink * result.width
                alive[k] *= result.low + inset <= 0 <= result.high - inset
            except tb.AssumptionViolated:
                alive[k] = 0
        alive[alive <= 1e-5] = 0
    return 1 - alive.sum()


@every_name
@pytest.mark.parametrize("sign", [1, -1])
def test_exact_chance_of_ever_missing_on_the_worst_laws(name, sign):
    assert chance_of_ever_missing(ASSUMPTIONS[name][0], *worst_two_point(name, 0.03, sign), 0.03, 40) <= 0.05


def test_that_check_fails_for_a_narrower_sequence():
    assert chance_of_ever_missing(tb.Bounded(-1, 1), 1, -1, 0.5, 40) <= 0.05
    assert chance_of_ever_missing(tb.Bounded(-1, 1), 1, -1, 0.5, 40, shrink=0.15) > 0.05


def test_a_monitor_uses_the_same_wealth():
    x = np.random.default_rng(0).exponential(size=50)
    path, fixed = tb.mean_sequence(x, EXPONENTIAL), tb.mean_interval(x, EXPONENTIAL, method="betting")
    assert (path.low[-1], path.high[-1]) == pytest.approx((fixed.low, fixed.high))


@pytest.mark.parametrize(("n", "ratio"), [(10_000, 1.9), (100_000, 1.9), (1_000_000, 2.0)])
def test_width_beside_student(n, ratio):
    rng = np.random.default_rng(1)
    for x, tail in [(rng.random(n), UNIT), (rng.random(n) < 0.05, UNIT), (rng.exponential(size=n), EXPONENTIAL)]:
        monitor = tb.Monitor(tail)
        monitor.update(x)
        assert 1.5 < monitor.interval.width / t_width(x) <= ratio
        assert len(pickle.dumps(monitor)) < 120_000


STREAM = np.random.default_rng(2).exponential(size=2500)
PATH = tb.mean_sequence(STREAM, EXPONENTIAL)


@given(st.lists(st.integers(1, 2500), max_size=8), st.booleans())
def test_batching_changes_nothing(cuts, singly):
    monitor = tb.Monitor(EXPONENTIAL)
    for batch in np.split(STREAM, sorted(cuts)):
        for piece in batch.tolist() if singly else [batch]:
            monitor.update(piece)
        singly, now = not singly, monitor.interval
        assert (now.low, now.high) == pytest.approx((PATH.low[now.n - 1], PATH.high[now.n - 1]), rel=1e-13, abs=1e-13)
        assert now.estimate == pytest.approx(STREAM[: now.n].mean())
    at_once = tb.Monitor(EXPONENTIAL)
    at_once.update(STREAM)
    assert (now.low, now.high) == (at_once.interval.low, at_once.interval.high)


@pytest.mark.parametrize("bad", [math.nan, -1.0, 1e6, [1.0] * 500 + [math.inf], [9.0] * 3000, "1"])
def test_a_refused_update_changes_nothing(bad):
    monitor, twin = tb.Monitor(EXPONENTIAL.within(low=0)), tb.Monitor(EXPONENTIAL.within(low=0))
    for each in (monitor, twin):
        each.update(STREAM[:1003])
    with pytest.raises(tb.TailboundError):
        monitor.update(bad)
    for each in (monitor, twin):
        each.update(STREAM[1003:])
    assert monitor.interval == twin.interval


def test_a_sorted_stream_is_refused():
    with pytest.raises(tb.AssumptionViolated, match="order"):
        tb.mean_sequence([0] * 300 + [1] * 3000, UNIT)
    monitor = tb.Monitor(UNIT)
    monitor.update([0.0] * 300)
    with pytest.raises(tb.AssumptionViolated):  # noqa: PT012
        for _ in range(3000):
            before = monitor.interval
            monitor.update(1.0)
    assert monitor.interval == before


@every_tail
def test_the_first_rows_stay_inside_the_support(tail):
    path = tb.mean_sequence([1, 0, 1], tail)
    assert np.all((tail.support[0] <= path.low) & (path.low < path.high) & (path.high <= tail.support[1]))


def test_omitted_rows_keep_their_place():
    path = tb.mean_sequence([math.nan, 1, math.nan, 0], UNIT, nan_policy="omit")
    assert (path.n, path.omitted, path.low[0], path.high[0]) == (2, 2, 0, 1)
    assert path.low[1] == path.low[2] > 0


def test_estimate_mean_stops_soon_after_the_margin():
    rng = np.random.default_rng(3)
    result = tb.estimate_mean(lambda count: rng.exponential(size=count), EXPONENTIAL, 0.02)
    assert 0.019 < result.width / 2 <= 0.02
    assert result.low < 1 < result.high
    with pytest.raises(tb.TailboundError, match="max_draws"):
        tb.estimate_mean(rng.random, UNIT, 1e-6, max_draws=500)
    with pytest.raises(tb.TailboundError, match="must return"):
        tb.estimate_mean(lambda count: [], UNIT, 0.1)
