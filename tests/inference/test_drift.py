import json
import math

import numpy as np
import pytest
from scipy import integrate, special

import tailbound as tb
from tailbound.inference.comparison.paired.drift import compare_drifting_pairs
from tailbound.inference.sequential.drift import bets, grid, limits, reach
from tailbound.inference.sequential.drift.mean import period_interval
from tests.laws import at_most, every_tail, t_width

UNIT, EXPONENTIAL = tb.Bounded(0, 1), tb.SubWeibull(gamma=1, sigma=1)
CYCLING, HEAVY = tb.SubWeibull(gamma=1, sigma=1.5), tb.SubWeibull(gamma=0.5, sigma=1)
LOPSIDED = tb.TwoSided(below=0.1, below_scale=0.01, above=1, above_scale=1)
EVEN = {"a": 0.5, "b": 0.5}


def cycle(n):
    return 1 + 0.5 * np.sin(np.arange(n) * 2 * np.pi / 1000)


def test_the_grid_keeps_means_and_errs_the_safe_way():
    rng = np.random.default_rng(0)
    values = np.concatenate([rng.normal(size=500) * 10.0 ** rng.integers(-9, 3, 500), [0, 1, -1, -0.0]])
    groups = rng.integers(0, 3, len(values))
    for group, weights in enumerate(grid.spread(values, groups, 3)):
        own = values[groups == group]
        assert (weights.sum(), weights @ grid.POINTS) == pytest.approx((len(own), own.sum()))
        assert own @ own <= weights @ grid.POINTS**2 <= 1.02 * (own @ own)
        assert weights[::-1] == pytest.approx(grid.spread(-own)[0])


@pytest.mark.parametrize("tail", [EXPONENTIAL, HEAVY, LOPSIDED, LOPSIDED.mirrored, tb.FiniteVariance(4)])
def test_reach_is_just_above_the_integral_of_the_survival(tail):
    unit = tail.noise_scale
    for depth in (-2, 0, 0.3, 3):
        exact = integrate.quad(tail.survival_below, max(depth, 0) * unit, np.inf, limit=200)[0] / unit - min(depth, 0)
        assert exact - 1e-6 <= reach.reaches(tail)[1].shortfall(depth) <= 1.1 * exact + 1e-3


def test_between_two_ends_the_centre_may_be_at_one_of_them():
    assert reach.reaches(UNIT)[1].shortfall(1.5) * UNIT.noise_scale == pytest.approx(0.25)


def log_wealth_from_the_definition(x, arms, shares, tail, terms, total, log_weights):
    """Formula (3) of the proof, row by row, for a tail of 2·exp(−t/sigma) about the true centre, 1."""
    guesses = np.array([x[max(0, row - 128) : row].mean() for row in range(1, len(x))])
    x, arms, shares, levels = x[1:], arms[1:], shares[1:], bets.LEVELS[:, None] * tail.noise_scale
    scores = sum(sign * (arms == arm) * (x - guesses) / shares[:, arm] for arm, sign in terms)
    knee = tail.sigma * math.log(2)
    depths = np.array([levels * shares[:, arm] + sign * (1 - guesses) for arm, sign in terms])
    biases = np.where(depths < knee, knee - depths + tail.sigma, 2 * tail.sigma * np.exp(-abs(depths) / tail.sigma))
    if len(terms) == 1:
        total -= terms[0][1] * guesses.sum()
    stakes = 0.9 / levels
    gains = (np.log1p(stakes * np.maximum(scores, -levels)) - stakes * biases.sum(axis=0)).sum(axis=1)
    assert special.logsumexp(log_weights) <= 1e-12
    return special.logsumexp(log_weights + gains - stakes[:, 0] * total)


@pytest.mark.parametrize("horizon", [None, 3000])
@pytest.mark.parametrize("ramp", [None, (0.07, 0.5), (0.6, 0.3)])
def test_each_limit_is_where_the_wealth_of_the_proof_has_won(ramp, horizon, monkeypatch):
    rng, n, priors = np.random.default_rng(1), 3000, []
    monkeypatch.setattr(limits, "prior", lambda *levels: priors.append(bets.prior(*levels)) or priors[-1])
    x, chances = rng.exponential(size=n) * cycle(n), np.repeat(ramp or (0, 0), n // 2)
    arms, shares = (rng.random(n) < chances).astype(int), np.column_stack([1 - chances, chances])
    if ramp is None:
        monitor, alpha = tb.Monitor(CYCLING, drift=True, horizon=horizon), 0.025 * 0.99
        monitor.update(x)
        result, sides = monitor.interval, {1: [(0, 1)], -1: [(0, -1)]}
    else:
        monitor = tb.ExperimentMonitor(CYCLING, {"a": 1 - ramp[0], "b": ramp[0]}, horizon=horizon)
        for half, share in zip(np.split(np.arange(n), 2), ramp, strict=True):
            monitor.update_indexed(x[half], arms[half], split={"b": share, "a": 1 - share})
        result, alpha = monitor.comparisons["b"], 0.025 * 0.99 * 0.95
        sides = {1: [(1, 1), (0, -1)], -1: [(1, -1), (0, 1)]}
    furthest_mean = 1.5 * (1 + math.log(2))
    for sign, limit in ((1, result.low), (-1, -result.high)):
        first_row = sign - furthest_mean if ramp is None else -2 * furthest_mean
        won = log_wealth_from_the_definition(x, arms, shares, CYCLING, sides[sign], n * limit - first_row, priors[-1])
        assert -math.log(alpha) <= won <= -math.log(alpha) + 3


@pytest.mark.parametrize("tail", [HEAVY, LOPSIDED, tb.FiniteVariance(1), EXPONENTIAL.within(low=-1), tb.Bounded(-1, 9)])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("n", [1, 30, 1000, 100_000])
def test_a_far_value_that_has_not_come_yet_is_allowed_for(tail, sign, n):
    """With more than δ's chance no row is the rare one, so the interval for the common value must reach the mean."""
    chance, side = min(-math.expm1(math.log(0.06) / n), 0.4), tail.scaled(sign)
    grid_of_distances = np.append(0, np.geomspace(1e-3, 1e4, 3000))
    allowed = np.where(grid_of_distances <= side.support[1], side.survival_above(grid_of_distances), 0)
    far, near = grid_of_distances[allowed >= chance].max(), grid_of_distances[allowed >= 1].max()
    # The common value is as far below the centre, 0, as every row may be, and a's rows are never the rare one.
    common = -min(near, grid_of_distances[side.survival_below(grid_of_distances) >= 1].max(), -side.support[0])
    mean = common + chance * (far - common)
    assert period_interval(np.full(n, common), side, side="upper").high >= mean
    assert period_interval(np.full(n, -common), side.mirrored, side="lower").low <= -mean
    monitor = tb.ExperimentMonitor(side, EVEN, side="upper")
    monitor.update_indexed(np.full(2 * n, common), np.arange(2 * n) % 2)
    assert monitor.comparisons["b"].high >= mean - common


@pytest.mark.parametrize("sign", [1, -1])
def test_the_centre_is_never_ruled_out_though_the_mean_is_as_far_from_it_as_allowed(sign):
    x, tail = sign * (1 + np.random.default_rng(10).exponential(size=20_000)) ** 2, LOPSIDED.scaled(sign)
    monitor = tb.Monitor(tail, drift=True)
    monitor.update(x)
    tally = monitor._engine._rows.everything()
    reading = monitor._engine._rows.limits(tally, 0.05, None)
    reading.mean(0, math.log(0.025), "two-sided")
    assert -0.7 < sign * tally.origin + tally.unit * reading._centres[sign] <= 0


def test_the_bias_of_clipping_is_never_understated_for_any_share():
    for share in np.linspace(0.1, 0.9, 7):
        monitor = tb.ExperimentMonitor(EXPONENTIAL, {"a": 1 - share, "b": share})
        monitor.update([0.0, 0.0, 0.0], ["a", "b", "a"])
        reading, levels = monitor._rows.limits(monitor._rows.everything(), 0.05, None), np.array([3.0, 8.0])
        reading._centres = {1: 0.0, -1: 0.0}
        exact = 2 * sum(reach.reaches(EXPONENTIAL)[1].shortfall(levels * each) for each in (share, 1 - share))
        assert np.all(reading._biases([(1, 1), (0, -1)], levels) >= exact * (1 - 1e-12))


def adversary(x, means):
    """Is noisiest while the rows are ahead of their means, and otherwise jumps between the extremes."""
    return 0.5 if sum(x) > sum(means) else (0.05, 0.95)[len(x) // 7 % 2]


@pytest.mark.parametrize("randomised", [False, True])
def test_rarely_ever_wrong_after_any_row_against_an_adversary(randomised):
    rng, runs, delta, wrong, narrow = np.random.default_rng(2), 20, 0.1, 0, 0
    for _ in range(runs):
        x, means, targets, misses = [], [], [], []
        monitor = tb.ComparisonMonitor(UNIT, delta, split=EVEN) if randomised else tb.Monitor(UNIT, delta, drift=True)
        for row in range(60):
            mean, share = adversary(x, means), 0.3 if row < 20 else 0.5
            got_a = randomised and rng.random() > share
            means.append(0.5 if got_a else mean)
            x.append(float(rng.random() < means[-1]))
            if randomised:
                monitor.update(**{"a" if got_a else "b": x[-1]}, split={"a": 1 - share, "b": share})
            else:
                monitor.update(x[-1])
            targets.append(mean - 0.5 * randomised)
            now, target = monitor.interval, np.mean(targets)
            misses.append(max(now.low - target, target - now.high) / now.width)
        wrong, narrow = wrong + (max(misses) > 0), narrow + (max(misses) > -0.35)
    assert wrong <= at_most(runs, delta) < narrow


@pytest.mark.parametrize(
    "means",
    [cycle(20_000), np.repeat([0.5, 1.5, 0.7, 1.2], 5000), np.linspace(0.5, 1.5, 20_000)],
    ids=["cycle", "steps", "trend"],
)
def test_the_average_effect_is_found_under_drift_a_ramp_and_a_changing_effect(means):
    rng, n = np.random.default_rng(3), len(means)
    effects = np.linspace(0.3, -0.1, n)
    monitor, single = (
        tb.ExperimentMonitor(CYCLING, {"new": 1, "old": 8, "same": 1}, baseline="old"),
        tb.Monitor(CYCLING, drift=True),
    )
    for rows in np.split(np.arange(n), 20):
        split = {"new": 0.1, "old": 0.8, "same": 0.1} if rows[0] < n / 4 else {"new": 0.4, "old": 0.3, "same": 0.3}
        arms = rng.choice(list(split), len(rows), p=list(split.values()))
        x = means[rows] * rng.exponential(size=len(rows))
        monitor.update(x + effects[rows] * (arms == "new"), arms, split=split)
        single.update(x)
        new, same = monitor.comparisons.values()
        effect, baseline = effects[: rows[-1] + 1].mean(), means[: rows[-1] + 1].mean()
        assert new.low < effect < new.high
        assert new.relative.low < effect / baseline < new.relative.high
        assert same.low < 0 < same.high
        assert single.interval.low < baseline < single.interval.high
    assert new.width < 0.2
    assert (new.labels, new.n_b) == (("old", "new"), monitor.counts["new"])
    assert "over the period observed" in new.statement()


@pytest.mark.parametrize(
    ("tail", "first_batch", "start"),
    [
        (UNIT, [0.0], 1),
        (UNIT, [0.0, 1.0] * 5, 0.7),
        (UNIT, [1.0] * 10, 0.15),
        (UNIT, [0.5] * 10, 0.15),
        (EXPONENTIAL.within(low=0), [0.0, 1.0] * 5, 0.7),
        (EXPONENTIAL.within(low=0), [1.0] * 10, 0.3),
        (EXPONENTIAL, [0.0, 1.0] * 5, 1),
    ],
)
@pytest.mark.parametrize(("side", "sides"), [("two-sided", 2), ("lower", 1)])
def test_the_shares_of_delta_add_up(tail, first_batch, start, side, sides, monkeypatch):
    spent, centre = [], []
    for name in ("_least_mean", "_least_effect"):
        monkeypatch.setattr(limits.PeriodLimits, name, lambda *given: spent.append(math.exp(given[-1])) or -1.0)
    monitor = tb.ExperimentMonitor(tail, {"a": 1, "b": 1, "c": 1}, side=side)
    monitor.update_unordered({"a": first_batch, "b": [], "c": []})
    monitor.update(1.0, "b")
    monkeypatch.setattr(type(tail), "distance_below", lambda _, log_p: centre.append(math.exp(log_p)) or 9.0)
    assert len(monitor.comparisons) == 2
    assert len(spent) == 2 + 2 * sides
    assert sum(spent) / start + len(first_batch) * sum(centre) == pytest.approx(0.05)
    spent.clear()
    period_interval([0], tail, side=side)
    assert (len(spent), sum(spent)) == (sides, pytest.approx(0.05 * 0.99))


@pytest.mark.parametrize(("n", "one", "two"), [(1000, 2.1, 2.1), (10_000, 1.9, 1.87), (100_000, 1.83, 1.74)])
def test_width_beside_student_and_welch(n, one, two):
    rng = np.random.default_rng(4)
    for x, tail in [(rng.exponential(size=n), EXPONENTIAL), (rng.random(n), UNIT), (rng.random(n) < 0.2, UNIT)]:
        assert 1.5 < period_interval(x, tail).width / t_width(x) <= min(one, 2 if tail is UNIT else one)
    x, arms, widths = rng.exponential(size=2 * n) * cycle(2 * n), rng.integers(0, 2, 2 * n), []
    for horizon in (None, 2 * n):
        monitor = tb.ExperimentMonitor(CYCLING, EVEN, horizon=horizon)
        monitor.update_indexed(x, arms)
        widths.append(monitor.comparisons["b"].width / (2 * t_width(x)))
    assert 1.4 < widths[1] < 0.96 * widths[0] <= 0.96 * two


@pytest.mark.parametrize("seed", range(3))
def test_no_cut_into_batches_and_no_saving_changes_a_result(seed):
    rng, n = np.random.default_rng(seed), 50_000
    x, arms = rng.exponential(size=n) * cycle(n), rng.integers(0, 2, n)
    whole, cut, single = (
        tb.ExperimentMonitor(CYCLING, EVEN),
        tb.ExperimentMonitor(CYCLING, EVEN),
        tb.Monitor(CYCLING, drift=True),
    )
    whole.update_indexed(x, arms)
    for rows in np.split(np.arange(n), np.sort(np.geomspace(1, n, 12) * rng.random(12)).astype(int)):
        if len(rows) < 2000 and rng.random() < 0.6:
            for row in rows:
                cut.update(x[row], "ab"[arms[row]])
                single.update(x[row])
        else:
            cut.update(x[rows], np.array(["a", "b"])[arms[rows]])
            single.update(x[rows])
        cut, single = (
            type(each).from_state(json.loads(json.dumps(each.to_state(), allow_nan=False))) for each in (cut, single)
        )
    assert cut.comparisons == whole.comparisons
    assert single.interval == period_interval(x, CYCLING)
    assert len(json.dumps(cut.to_state())) < 350_000


def test_a_batch_that_lost_its_order_gives_the_same_in_any_order():
    rng, results = np.random.default_rng(5), []
    batches = [rng.exponential(size=(2, size)) for size in (1, 3, 1, 1, 200, 1, 3000, 1, 40)]
    for step in (1, -1):
        monitor = tb.ExperimentMonitor(EXPONENTIAL, EVEN)
        for a, b in batches:
            a, b = (float(each[0]) if len(each) == 1 else each[::step] for each in (a, b))
            monitor.update_unordered(dict([("a", a), ("b", b)][:: step if monitor.n else 1]))
        results.append((monitor.comparisons["b"].low, monitor.comparisons["b"].high))
    assert results[0] == pytest.approx(results[1], rel=1e-9)


def test_a_first_batch_near_zero_is_measured_against_it_at_a_share_of_delta():
    monitor, rng = tb.ComparisonMonitor(tb.SubGaussian(1), split=EVEN), np.random.default_rng(6)
    monitor.update(a=rng.normal(size=2000), b=rng.normal(0.3, size=2000))
    assert 0.1 < monitor.interval.low < 0.3 < monitor.interval.high < 0.5
    assert "'delta_share': 0.7" in str(monitor.to_state())
    far = tb.ComparisonMonitor(tb.SubGaussian(1), split=EVEN)
    far.update(a=rng.normal(9, size=2000), b=rng.normal(9, size=2000))
    assert far.interval.left_out == 4000
    assert "'delta_share': 0.3" in str(far.to_state())


def test_a_first_batch_with_nothing_to_measure_it_against_is_left_out_and_said_to_be():
    monitor, rng = tb.ComparisonMonitor(EXPONENTIAL, split=EVEN), np.random.default_rng(6)
    monitor.update(a=9 + rng.exponential(size=100), b=9 + rng.exponential(size=110))
    assert (monitor.interval.low, monitor.interval.high) == (-math.inf, math.inf)
    monitor.update(a=9 + rng.exponential(size=500), b=9 + rng.exponential(size=520))
    result = monitor.interval
    assert (result.n_a, result.n_b, result.left_out, monitor.n) == (500, 520, 210, 1230)
    assert result.width < 0.8
    assert "after the first batch, of 210 rows" in result.statement()
    assert tb.ComparisonMonitor.from_state(monitor.to_state()).interval == result


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"a": [0.5] * 400, "b": []}, "contradict the split"),
        ({"a": [0.5, 0.5]}, "nothing for 'b'"),
        ({"b": [0.5, 0.5]}, "nothing for 'a'"),
        ({"a": [0.5] * 200, "b": [0.5] * 200, "split": {"a": 99, "b": 1}}, "contradict the split"),
        ({"a": [0.5], "b": [0.5, 2]}, "b: row 1"),
        ({"a": 0.5, "b": math.nan}, "b: row 0"),
        ({"a": 0.5, "split": {"a": 1, "c": 1}}, "a share for each of"),
        ({"a": 0.5, "split": {"a": 1, "b": 0}}, "above 0"),
    ],
)
def test_a_refused_update_changes_nothing(bad, message):
    monitor = tb.ComparisonMonitor(UNIT, split=EVEN)
    for _ in range(9):
        monitor.update(a=[0, 1, 1], b=[1, 0, 0])
    before = monitor.to_state()
    with pytest.raises(tb.TailboundError, match=message):
        monitor.update(**bad)
    assert monitor.to_state() == before


def test_rows_sorted_by_arm_and_a_small_loss_of_units_are_refused():
    with pytest.raises(tb.AssumptionViolated, match="time order"):
        tb.ExperimentMonitor(UNIT, EVEN).update([0] * 1000, ["a"] * 500 + ["b"] * 500)
    with pytest.raises(tb.AssumptionViolated, match="split"):
        tb.ExperimentMonitor(UNIT, EVEN).update_indexed(
            np.zeros(200_000), np.random.default_rng(7).random(200_000) < 0.49
        )


@pytest.mark.parametrize("step", [1, -1])
def test_rows_sorted_by_value_are_refused_but_a_warm_up_is_not(step):
    rng = np.random.default_rng(11)
    arms = rng.integers(0, 2, 2000)
    x = rng.random(2000) * (0.8 + 0.2 * arms)
    order = x.argsort()[::step]
    for values in (x, x > 0.7):
        with pytest.raises(tb.AssumptionViolated, match="sorted"):
            tb.ExperimentMonitor(UNIT, EVEN).update_indexed(values[order], arms[order])
    with pytest.raises(tb.AssumptionViolated, match="sorted"):
        period_interval(x[order], UNIT)
    assert period_interval(([1] * 10 + [0] * 1990)[::step], UNIT).high < 0.03


@pytest.mark.parametrize(("mean", "deviation"), [(60, 5), (85, 8), (50, 25)])
def test_a_large_first_batch_costs_little_in_the_end_wherever_it_lies_in_the_range(mean, deviation):
    rng, tail = np.random.default_rng(12), tb.Bounded(0, 100)
    x, arms = rng.normal(mean, deviation, 28_000).clip(0, 100), rng.integers(0, 2, 28_000)
    in_order, daily = tb.ExperimentMonitor(tail, EVEN), tb.ComparisonMonitor(tail, split=EVEN)
    in_order.update_indexed(x, arms)
    for values, got in zip(np.split(x, 14), np.split(arms, 14), strict=True):
        daily.update(a=values[got == 0], b=values[got == 1])
    assert daily.interval.width < 1.35 * in_order.comparisons["b"].width


def test_the_premise_speaks_of_a_centre_unless_a_range_is_all_that_is_assumed():
    x = np.random.default_rng(13).random(100)
    for tail in (UNIT, tb.SubGaussian(1)):
        monitor = tb.ComparisonMonitor(tail, split=EVEN)
        paired = compare_drifting_pairs(x, x[::-1], (tail, tail), 0.05)
        for result in (period_interval(x, tail), monitor.interval):
            assert ("one fixed centre" in result.premise()) == (tail is not UNIT)
        assert "order in which they got their arms" in monitor.interval.premise()
        assert "over the period observed" in paired.statement()
        assert paired.premise().startswith("the pairs come in time order")


def test_a_step_that_the_assumption_does_not_allow_is_refused_even_late():
    x = np.random.default_rng(8).normal(size=1000) + np.repeat([0, 7], [700, 300])
    with pytest.raises(tb.AssumptionViolated, match="contradict"):
        period_interval(x, tb.SubGaussian(1))
    assert period_interval(x, tb.SubGaussian(5)).width < 1.5


@every_tail
@pytest.mark.parametrize("delta", [0.9, 0.05, 1e-300])
def test_the_first_rows_give_ordered_limits_inside_the_support(tail, delta):
    monitor, pair = tb.Monitor(tail, delta, drift=True), tb.ComparisonMonitor(tail, delta, split=EVEN)
    for value, arm in zip([1, 0, 1, 1], "abba", strict=True):
        monitor.update(value)
        pair.update(**{arm: value})
        now = monitor.interval
        assert tail.support[0] <= now.low <= now.estimate <= now.high <= tail.support[1]
        assert pair.interval.low < 0 < pair.interval.high


def test_a_change_of_unit_and_origin_moves_the_limits_alike():
    x = np.random.default_rng(9).exponential(size=3000)
    plain, moved = period_interval(x, EXPONENTIAL), period_interval(1e12 - 1e3 * x, EXPONENTIAL.scaled(-1e3))
    assert ((1e12 - moved.high) / 1e3, (1e12 - moved.low) / 1e3) == pytest.approx((plain.low, plain.high), abs=1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: period_interval(tb.summarize([1]), UNIT), "lost the order"),
        (lambda: period_interval([math.nan], UNIT, nan_policy="omit"), "no values"),
        (lambda: tb.ComparisonMonitor((UNIT, HEAVY), split=EVEN), "one assumption"),
        (lambda: tb.ComparisonMonitor(UNIT, split={"x": 1, "y": 1}), "ExperimentMonitor"),
        (lambda: tb.ComparisonMonitor(UNIT).update(a=1, split=EVEN), "began without"),
        (lambda: tb.ExperimentMonitor(UNIT, EVEN, baseline="c"), "baseline is 'c'"),
        (lambda: tb.ExperimentMonitor(UNIT, EVEN).update([0, 1], ["a", "c"]), "arm: row 1"),
        (lambda: tb.ExperimentMonitor(UNIT, EVEN).update([0, 1], ["a"]), "2 values and 1 arm"),
        (lambda: tb.ExperimentMonitor(UNIT, EVEN).update([0, 1], "a"), "all arms mixed"),
        (lambda: tb.ExperimentMonitor(UNIT, EVEN).update_indexed([0, 1], [0, -1]), "from 0 to 1"),
        (lambda: tb.Monitor(UNIT, drift=True, population=9), "population"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(tb.TailboundError, match=message):
        call()


@pytest.mark.filterwarnings("error")
def test_a_vast_bias_at_a_tiny_delta_does_not_overflow():
    rng = np.random.default_rng(0)
    for n in range(100, 2100, 100):
        result = period_interval(rng.exponential(size=n), tb.FiniteVariance(1), 1e-300)
        assert result.low < 1 < result.high
