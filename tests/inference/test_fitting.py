"""The fit of each side, its reuse on later data, and the check that uses both sides."""

import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tailbound.inference.fitting import contradiction
from tailbound.inference.fitting.fit import fit_arms, fit_for_stream
from tailbound.inference.fitting.outlier import outlier_remark
from tests.laws import at_most, t_width, worst_two_point


def revenue(rng, n, factor=1.0):
    return rng.lognormal(2.5, 0.8, n) * (rng.random(n) < 0.3 * factor)


REVENUE_MEAN = 0.3 * np.exp(2.5 + 0.8**2 / 2)
SAMPLES = {
    "revenue": revenue,
    "negated": lambda rng, n: -revenue(rng, n),
    "counts": lambda rng, n: rng.poisson(0.5, n).astype(float),
    "coin": lambda rng, n: (rng.random(n) < 0.4).astype(float),
    "offset": lambda rng, n: 1e9 + rng.standard_t(4, n),
    "tiny": lambda rng, n: 1e-100 * rng.exponential(size=n),
}


@pytest.mark.parametrize("n", [200, 20_000])
@pytest.mark.parametrize("name", SAMPLES)
def test_a_fit_covers_each_side_of_its_sample(name, n):
    x = SAMPLES[name](np.random.default_rng(0), n)
    report, noise = tb.tail_report(x), np.sort(x - x.mean())
    ranks = np.arange(1, n + 1) / n
    assert np.all(ranks <= report.tail.survival_below(-noise))
    assert np.all(ranks <= report.tail.survival_above(noise[::-1]))
    for side, sign in ((report.below, -1), (report.above, 1)):
        assert np.all(side.observed <= side.allowed)
        seen = [np.mean(sign * noise >= t * (1 - 1e-6)) for t in side.distances]
        assert side.observed == pytest.approx(seen, rel=0.05)
    assert report.to_dict()["above"]["distances"] == report.above.distances.tolist()


def test_the_light_side_does_not_pay_for_the_heavy_one():
    x = revenue(np.random.default_rng(1), 10_000)
    tail = tb.fit_tail(x)
    assert tail.shortfall(3 * x.mean()) < 1e-6 < 1 < tail.mirrored.shortfall(3 * x.mean())
    assert tb.mean_interval(x, tail).width < 1.15 * t_width(x)
    assert tb.fit_tail(-x) == tail.mirrored


def test_a_fit_is_rounded_and_can_be_pasted():
    tail = tb.fit_tail(revenue(np.random.default_rng(2), 5000), low=0)
    assert all(float(f"{value:.3g}") == value for value in tail.to_dict().values() if type(value) is float)
    assert eval(f"tb.{tail!r}") == tb.parse_tail(tail.flags.split()[1]).within(low=0) == tail
    assert "estimated, not guaranteed" in tb.mean_interval([0.0, 3.0] * 50, tail).statement()


@pytest.mark.parametrize("factor", [1, 1.5])
def test_a_reused_fit_allows_for_a_mean_that_moves(factor):
    """A light side that ended at the history's zeros would miss nearly always at 1.5."""
    rng, runs, wrong = np.random.default_rng(3), 60, 0
    for _ in range(runs):
        tail = tb.fit_tail(revenue(rng, 10_000), low=0)
        result = tb.mean_interval(tb.summarize(revenue(rng, 30_000, factor)), tail)
        wrong += not result.low <= factor * REVENUE_MEAN <= result.high
    assert wrong <= at_most(runs, 0.05)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_pile_too_far_from_the_mean_is_refused(sign):
    x = revenue(np.random.default_rng(4), 20_000)
    tail = tb.TwoSided(below=0.6 * REVENUE_MEAN, below_scale=1e-4, above=50, above_scale=20)
    with pytest.raises(tb.AssumptionViolated, match=f"too far {'below' if sign > 0 else 'above'} their mean"):
        tb.mean_interval(sign * x, tail.scaled(sign))


def test_a_heavy_side_where_the_light_one_was_stated_is_refused():
    x = np.random.default_rng(5).exponential(size=5000)
    tail = tb.TwoSided(below=1, below_scale=0.01, above=0, above_scale=1, gamma=1)
    tb.mean_interval(x, tail)
    with pytest.raises(tb.AssumptionViolated, match="high values need a mean of at least"):
        tb.mean_interval(-x, tail)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("chance", [0.25, 1 / 64])
def test_the_check_of_the_sides_keeps_its_level(sign, chance):
    rng, runs, level, alarms = np.random.default_rng(6), 200, 0.2, 0
    tail = tb.TwoSided(below=1, below_scale=0.01, above=0.6, above_scale=0.8)
    rare, common = worst_two_point("twosided", chance, sign)
    for _ in range(runs):
        x = np.where(rng.random(300) < chance, rare, common)
        try:
            contradiction.checked_summary(x, tail, "x", false_alarm=level)
        except tb.AssumptionViolated:
            alarms += 1
    assert alarms <= at_most(runs, level)


@pytest.mark.parametrize("n", [1, 2, 63, 64, 10**9])
def test_the_allowed_counts_are_binomial_quantiles(n):
    shares, counts = np.exp(contradiction._LOG_SHARES), contradiction._most_outside(n, 1e-8)
    assert np.all(stats.binom.sf(counts, n, shares) <= 1e-8)
    assert np.all(stats.binom.sf(counts - 1, n, shares) > 1e-8)


def test_rare_ones_among_zeros_are_not_taken_for_a_heavy_tail():
    x = np.random.default_rng(7).permutation(np.repeat([0.0, 1.0], [975, 25]))
    assert tb.mean_interval(x, tb.fit_tail(x)).width < 1.3 * t_width(x)


def test_the_long_side_allows_for_outliers_that_the_history_did_not_show():
    rng = np.random.default_rng(8)
    history, later = (np.where(rng.random(n) < 0.15, 17, 8) + rng.random(n) for n in (10_000, 100_000))
    later[::40_000] = 100
    result = tb.mean_interval(tb.summarize(later), tb.fit_tail(history))
    assert result.low < 8.5 + 0.15 * 9 < result.high


@pytest.mark.parametrize("sign", [1, -1])
def test_a_pilot_plans_for_a_side_that_is_shorter_than_the_standard_deviation(sign):
    rng = np.random.default_rng(9)
    history = sign * rng.lognormal(0, 1, 20_000) * (rng.random(20_000) < 0.1)
    tail = tb.fit_tail(history)
    n = tb.sample_size(tail, 0.01, sd=history.std())
    assert tb.mean_interval(rng.choice(history, n), tail).width / 2 == pytest.approx(0.01, rel=0.1)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("n", "slow_share"), [(100, 0.01), (1000, 0.0015)])
def test_a_sample_that_holds_none_of_a_slow_path_allows_for_one(n, slow_share, sign):
    """Over a fifth of such samples hold no slow request. A fit of what they show misses on a third of those or more."""
    rng, runs, wrong = np.random.default_rng(10), 60, 0
    mean = np.exp(3 + 0.3**2 / 2) + 200 * slow_share
    for fast in sign * rng.lognormal(3, 0.3, (runs, n)):
        result = tb.mean_interval(fast, tb.fit_tail(fast), independent=True)
        wrong += not result.low <= sign * mean <= result.high
    assert wrong <= at_most(runs, 0.05)


def buyers(rng, n, share):
    orders = (rng.random(n) < share).astype(float)
    return orders * rng.lognormal(4.4, 0.8, n), orders


def test_a_column_of_mostly_zeros_and_its_ratio_are_nearly_as_narrow_as_the_normal_interval():
    rng, means, ratios = np.random.default_rng(11), [], []
    metrics = {"usd": tb.Mean("usd", tb.Fitted(low=0)), "basket": tb.Ratio("usd", "orders", tb.Fitted(low=0))}
    for _ in range(9):
        (a, of_a), (b, of_b) = buyers(rng, 20_000, 0.006), buyers(rng, 20_000, 0.012)
        table = {"arm": np.repeat(["a", "b"], 20_000), "usd": np.append(a, b), "orders": np.append(of_a, of_b)}
        mean, ratio = (tb.analyze(table, each, by="arm", baseline="a").get() for each in metrics.values())
        means.append(mean.width / np.hypot(t_width(a), t_width(b)))
        ratios.append(ratio.width / np.hypot(t_width(a[a > 0]), t_width(b[b > 0])))
    assert np.median(means) < 1.5
    assert np.median(ratios) < 1.85


def test_one_fit_lets_an_outlier_fall_in_either_arm_and_covers_a_small_wide_one():
    rng = np.random.default_rng(12)
    a, b = np.append(rng.exponential(size=5000), 150), 1000 + rng.exponential(size=5000)
    small = rng.normal(scale=30, size=40)
    assert fit_arms([tb.summarize(a), tb.summarize(b)]).survival_above(148) >= 1 / 5000
    assert fit_arms([tb.summarize(b), tb.summarize(b - 1000)]).survival_above(148) < 1e-6
    tail = fit_arms([tb.summarize(b), tb.summarize(small)])
    assert np.all(tail.survival_above(np.sort(small - small.mean())[::-1]) >= np.arange(1, 41) / 40)


def test_a_ruling_outlier_is_named():
    x = np.random.default_rng(13).exponential(size=5000)
    assert outlier_remark([tb.summarize(x)]) is None
    readout = tb.analyze({"x": np.append(x, 90)}, tb.Mean("x", tb.Fitted(low=0)))
    assert any("one outlier, 90," in remark and "cap" in remark for remark in readout.remarks)


def test_an_error_suggests_the_fit():
    x = revenue(np.random.default_rng(14), 5000)
    with pytest.raises(tb.AssumptionViolated) as refusal:
        tb.mean_interval(x, tb.SubGaussian(1).within(low=0))
    assert refusal.value.suggestion == tb.fit_tail(x, low=0)


def test_the_answers_of_a_side_with_a_share_are_those_of_its_own_law():
    """A share of 2% is exponential above the mean. The rest is a point just below it."""
    tail = tb.TwoSided(below=0.11, below_scale=1e-3, above=0, above_scale=5, above_share=0.02, gamma=1)
    t = np.array([1e-9, 1, 30])
    assert tail.survival_above(t) == pytest.approx(0.02 * np.exp(-t / 5))
    assert tail.survival_above(0) == 1
    assert tail.mirrored.shortfall(t) == pytest.approx(0.1 * np.exp(-t / 5))
    assert tail.mirrored.distance_below(np.log([0.5, 0.002])) == pytest.approx([0, 5 * np.log(10)])
    assert tail.variance_bound == pytest.approx(0.02 * 2 * 25 + 0.11**2, rel=1e-3)
    assert tb.parse_tail(tail.flags.split()[1]) == tail == tail.mirrored.mirrored


@pytest.mark.parametrize("share", [0.5, 0.13, 0.05, 0.005])
def test_a_monitor_keeps_narrowing_under_a_side_that_is_mostly_empty(share):
    rng = np.random.default_rng(0)
    x = (rng.random(200_000) < share / 2) * rng.exponential(10, 200_000)
    tail = tb.TwoSided(below=10, below_scale=0.001, above=0, above_scale=10, above_share=share).within(0, None)
    monitor = tb.Monitor(tail)
    monitor.update(x)
    assert monitor.interval.width < 2.5 * tb.mean_interval(x, tail).width


def test_a_long_stream_seldom_refutes_the_fit_on_a_short_history():
    rng = np.random.default_rng(1)
    later = tb.summarize(rng.lognormal(1.5, 1.4, 1_000_000))
    histories = [tb.summarize(rng.lognormal(1.5, 1.4, 3000)) for _ in range(40)]

    def refuted(fit):
        count = 0
        for history in histories:
            try:
                tb.mean_interval(later, fit(history, 0))
            except tb.AssumptionViolated:
                count += 1
        return count

    assert refuted(fit_for_stream) <= 2 < refuted(tb.fit_tail)
