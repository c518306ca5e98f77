"""The test of the order of rows, and the rule for blocks."""

import itertools
import json
import math

import numpy as np
import pytest
from scipy import signal, stats

import tailbound as tb
from tailbound.guards.order import bets as order_bets
from tailbound.guards.order import scales as order_scales
from tailbound.guards.order.blocks import check_block, check_rows_or_blocks
from tailbound.guards.order.scales import Evidence
from tailbound.guards.order.trace import (
    OrderTrace,
    RowsDependent,
    check_order,
    check_order_around,
    rows_to_refuse_sorted,
)

NORMAL = tb.SubGaussian(1)


def autoregressive(rng, n, phi):
    noise = rng.normal(size=n)
    noise[1:] *= math.sqrt(1 - phi * phi)
    return signal.lfilter([1], [1, -phi], noise)


def sd_of_mean(rows, phi):
    lags = np.arange(1, rows)
    return math.sqrt(rows + 2 * (rows - lags) @ phi**lags) / rows


def refusal(check, *arguments, **options):
    try:
        check(*arguments, **options)
    except RowsDependent as error:
        return error
    return None


def trace_of(*batches):
    trace = OrderTrace()
    for batch in batches:
        trace.add(batch)
    return trace


@pytest.mark.parametrize("values", [[0, 1, 2, 3, 4, 5], [0, 0, 0, 0, 1, 1, 9], [0] * 16 + [1] * 2])
def test_every_bet_is_fair_over_all_orders(values):
    if len(values) < 10:
        orders = set(itertools.permutations(values))
    else:
        orders = [np.isin(np.arange(18), ones) for ones in itertools.combinations(range(18), 2)]
    wealths = np.exp([order_bets.log_gains(order_bets.centred_ranks(np.array(order, float))) for order in orders])
    assert wealths.mean(axis=0) == pytest.approx(1, abs=1e-12)
    assert wealths.max() > 1.5


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.standard_cauchy(n),
        lambda rng, n: 1.0 * (rng.random(n) < 0.003),
        lambda rng, n: 0.1 * rng.integers(3, size=n),
    ],
)
def test_false_alarms_stay_below_the_level(draw):
    # At a true rate of 0.2, more than 60 of 200 has a chance of 3 in 10,000.
    rng = np.random.default_rng(0)
    assert sum(bool(refusal(check_order, draw(rng, 2500), "x", false_alarm=0.2)) for _ in range(200)) <= 60


def test_the_level_is_divided_among_bets_windows_and_scales(monkeypatch):
    monkeypatch.setattr(order_scales, "looks_unremarkable", lambda ranks: False)
    window = np.random.default_rng(0).normal(size=1024)
    assert Evidence(1).after(np.zeros(1024)).log_odds == pytest.approx(0, abs=1e-12)
    assert Evidence(1).after(np.zeros(1024)).after(np.zeros(1024)).log_odds == pytest.approx(0, abs=1e-12)
    trace = trace_of(np.append(window[:300].repeat(2), window[600:]))
    chance = math.exp(-max(scale.log_odds for scale in trace._evidence()))
    assert not refusal(trace.check, "x", false_alarm=1.99 * chance)
    assert refusal(trace.check, "x", false_alarm=2.01 * chance)
    assert not refusal(trace.check, "x", false_alarm=3.99 * chance, sorted_ok=False)


def test_a_window_that_is_skipped_forfeits_the_wealth():
    skipped = Evidence(1, windows=1, log_wealth=np.ones(order_bets.BETS)).after(np.arange(1024.0) % 2)
    assert (skipped.windows, skipped.log_wealth.max()) == (2, -math.inf)


def test_ten_days_with_a_small_day_effect_are_refused():
    rng = np.random.default_rng(1)
    days = (rng.normal(size=(10, 1000)) * 0.98**0.5 + rng.normal(size=(10, 1)) * 0.02**0.5 for _ in range(60))
    assert sum(bool(refusal(tb.mean_interval, rows.ravel(), NORMAL)) for rows in days) >= 51


@pytest.mark.parametrize("late", [lambda x: x[::2].repeat(2), lambda x: x + 0.1])
def test_dependence_that_starts_late_is_seen(late):
    x = np.random.default_rng(2).normal(size=400_000)
    assert not refusal(check_order, x, "x")
    assert refusal(check_order, np.append(x[:250_000], late(x[250_000:])), "x")


@pytest.mark.parametrize("start", [9_300, 17_500, 140_000, 333_333])
def test_a_short_dependent_stretch_is_seen_wherever_it_lies(start):
    rng = np.random.default_rng(2)
    x = rng.normal(size=400_000)
    x[start : start + 2000] = autoregressive(rng, 2000, 0.5)
    assert refusal(check_order, x, "x")


def test_every_window_counts_toward_the_level_whether_or_not_it_is_ranked():
    x = np.random.default_rng(2).normal(size=100 * 1024)
    for rows in (x, x[::2].repeat(2)):
        assert trace_of(rows)._evidence()[0].windows == 100


def test_a_burst_of_rare_events_is_refused_but_one_chance_meeting_is_not():
    x = np.zeros(1000)
    x[[10, 11, 400]], x[[200, 600, 800]] = 1, -1
    assert not refusal(check_order, x, "x")
    assert refusal(check_order, 1.0 * (abs(np.arange(1000) - 500) < 6), "x")


def test_a_quantile_sees_that_only_the_slow_rows_come_together():
    x = np.random.default_rng(3).random(3000)
    x[1500:1520] += 1
    assert not refusal(check_order, x, "x")
    assert refusal(tb.quantile_interval, x, 0.99)
    assert tb.quantile_interval(x, 0.99, independent=True).n == 3000


@pytest.mark.parametrize("place", [slice(None, 15), slice(-15, None)])
def test_a_quantile_sees_slow_rows_that_are_just_the_first_or_the_last(place):
    x = np.random.default_rng(3).random(1500)
    x[place] += 1
    assert not refusal(check_order, x, "x")
    assert refusal(tb.quantile_interval, x, 0.99)
    assert refusal(tb.analyze, {"ms": x}, tb.Quantile("ms", 0.99))


def test_a_quantile_gives_half_of_the_level_to_each_check(monkeypatch):
    levels = []
    monkeypatch.setattr(OrderTrace, "check", lambda self, name, *, false_alarm, **_: levels.append(false_alarm))
    check_order_around(np.array([1.0, 3, 2]), 2, "x")
    tb.compare_quantiles([1, 3, 2], [1, 3, 2], 0.5)
    assert levels == [5e-7] * 2 + [2.5e-7] * 4


def test_the_trace_is_small_and_the_same_however_the_rows_are_cut_or_saved():
    rng = np.random.default_rng(4)
    x = rng.exponential(size=300_000)
    x[50_000:60_000] = autoregressive(rng, 10_000, 0.15)
    x[200_000:220_000] = autoregressive(rng, 20_000, 0.9)
    whole, cut = trace_of(x), OrderTrace()
    for part in np.split(x, np.sort([0, 1, 1024, *rng.integers(len(x), size=30)])):
        cut.add(part)
        refusal(cut.check, "x")
        cut = OrderTrace.from_state(json.loads(json.dumps(cut.to_state(), allow_nan=False)))
    states = [trace.to_state() for trace in (whole, cut)]
    assert states[0]["scales"] == states[1]["scales"]
    assert len(json.dumps(states[0])) < 60_000


@pytest.mark.parametrize("x", [np.arange(11.0), -np.arange(5000.0), np.repeat([0.0, 1], [997, 3])])
def test_sorted_rows_pass_only_at_a_fixed_n(x):
    check_order(x, "x")
    with pytest.raises(RowsDependent, match="sorted"):
        trace_of(*np.array_split(x, 7)).check("x", sorted_ok=False)


def test_rows_that_are_sorted_by_a_fair_chance_pass():
    for x in (np.arange(rows_to_refuse_sorted(1e-6) - 1.0), np.zeros(5000), np.repeat([0.0, 1], [998, 2]), np.zeros(0)):
        assert not refusal(trace_of(*np.array_split(x, 7)).check, "x", sorted_ok=False)


def test_the_mean_refuses_dependent_rows_unless_told_or_unable_to_see_them():
    x = autoregressive(np.random.default_rng(5), 1000, 0.4)
    x[7] = np.nan
    error = refusal(tb.mean_interval, x, NORMAL, nan_policy="omit")
    assert [remedy.options for remedy in error.remedies] == [{"drift": True}, {"independent": True}]
    told = tb.mean_interval(x, NORMAL, nan_policy="omit", independent=True)
    for unseen in (np.sort(x), tb.summarize(x, nan_policy="omit")):
        assert tb.mean_interval(unseen, NORMAL, nan_policy="omit").low == pytest.approx(told.low)


def test_drift_answers_for_the_period_what_is_otherwise_refused():
    x, tail = np.sin(np.arange(5000) / 300) + np.random.default_rng(5).uniform(-1, 1, 5000), tb.Bounded(-2, 2)
    result = tb.mean_interval(x, tail, 0.01, side="upper", drift=True)
    assert (result.side, result.delta) == ("upper", 0.01)
    assert "over the period observed" in result.statement()
    assert refusal(tb.mean_interval, x, tail)
    with pytest.raises(tb.TailboundError, match="Ask for one"):
        tb.mean_interval(x, tail, drift=True, independent=True)


def test_rows_sorted_within_subjects_are_told_first_that_they_may_be_independent():
    x = np.sort(np.random.default_rng(6).normal(size=(20, 100))).ravel()
    assert refusal(tb.mean_interval, x, NORMAL).remedies[0].options == {"independent": True}


@pytest.mark.parametrize("phi", [0.9, 0.99])
def test_lengthening_the_block_until_it_is_accepted_is_rarely_wrong(phi):
    rng, wrong = np.random.default_rng(7), np.zeros(2)
    for _ in range(150):
        x = autoregressive(rng, 1000, phi)
        if block := refusal(check_block, trace_of(x), 2, "x").least_block:
            blocks = x[: 1000 // block * block].reshape(-1, block)
            tightest = tb.SubGaussian(sd_of_mean(block, phi))
            median = tb.quantile_interval(rng.permuted(blocks, axis=1)[:, 0], 0.5)
            results = tb.mean_interval(blocks.mean(axis=1), tightest), median
            wrong += [not result.low <= 0 <= result.high for result in results]
    assert wrong.max() <= 7


@pytest.mark.parametrize("cycle", [-30 * np.cos(np.arange(24) * np.pi / 12), [0, 50]])
def test_blocks_in_step_with_a_cycle_give_the_quantile_of_all_the_rows(cycle):
    x = np.resize(cycle, 168 * 100) + np.random.default_rng(7).normal(0, 10, 168 * 100)
    result = tb.analyze(tb.read({"ms": x}, block=168), tb.Quantile("ms", 0.9), delta=1e-3).get()
    assert result.low < np.quantile(x, 0.9) < result.high


def test_many_blocks_of_the_least_length_still_give_the_level():
    phi, x = 0.5, autoregressive(np.random.default_rng(7), 500_000, 0.5)
    rows = trace_of(x)
    block = refusal(check_block, rows, 2, "x").least_block
    blocks = x[: len(x) // block * block].reshape(-1, block)
    result = tb.mean_interval(blocks.mean(axis=1), tb.SubGaussian(sd_of_mean(block, phi)))
    assert 2 * stats.norm.sf((result.high - result.low) / 2 / sd_of_mean(blocks.size, phi)) < 0.05
    assert refusal(check_order, x, "x").least_block == block
    assert not refusal(check_block, rows, block // 2, "x", live=True)


def test_the_named_block_is_the_least_that_is_accepted():
    rows = trace_of(autoregressive(np.random.default_rng(8), 100_000, 0.9))
    least = refusal(check_block, rows, 2, "x").least_block
    assert 60 < least < 400
    assert f"the least that would do is {least}" in refusal(check_block, rows, least - 1, "x").problem
    assert not refusal(check_block, rows, least, "x")
    assert "at least 5 blocks" in refusal(check_block, rows, 20_001, "x").problem


def test_rows_that_are_barely_refused_do_not_pass_in_blocks_of_two():
    rng = np.random.default_rng(8)
    for x in (autoregressive(rng, 200, 0.5) for _ in range(30)):
        alone, in_blocks = (
            refusal(tb.analyze, tb.read({"x": x}, block=block), tb.Mean("x", tail=NORMAL)) for block in (None, 2)
        )
        assert bool(in_blocks) == bool(alone)


def test_the_checks_of_blocks_share_the_level(monkeypatch):
    levels = []
    monkeypatch.setattr(OrderTrace, "check", lambda self, name, *, false_alarm, **_: levels.append(false_alarm))
    mixed = trace_of(np.array([1.0, 3, 2]))
    check_rows_or_blocks(mixed, mixed, 2, "x", 0.01)
    check_block(trace_of(np.arange(3.0)), 2, "x", false_alarm=0.01)
    assert sum(levels) == pytest.approx(0.01)


def test_independent_rows_take_any_block_and_sorted_rows_none():
    x = np.random.default_rng(9).normal(size=1000)
    assert not any(refusal(check_block, trace_of(x), block, "x") for block in (2, 500))
    assert refusal(check_block, trace_of(np.sort(x)), 100, "x").least_block is None
