import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import tailbound as tb
from tests.laws import at_most, worst_two_point

UNIT, EXPONENTIAL = tb.Bounded(0, 1), tb.SubWeibull(gamma=1, sigma=1)


def ones(k, n):
    return np.arange(n) < k


def test_agrees_with_a_fine_search_over_clopper_pearson_limits():
    r = optimize.brentq(lambda r: stats.chi2.sf(r * r, 1) / 2 + stats.chi2.sf(r * r, 2) / 4 - 0.025, 1, 5)
    angles = np.linspace(0, math.pi / 2, 4001)
    low_b = stats.beta.ppf(stats.norm.sf(r * np.cos(angles)), 90, 111)
    high_a = stats.beta.isf(stats.norm.sf(r * np.sin(angles)), 31, 70)
    result = tb.compare(ones(30, 100), ones(90, 200), UNIT)
    assert 0 <= (low_b - high_a).min() - result.low < 0.01 * result.width
    assert 0 <= (low_b / high_a - 1).min() - result.relative.low < 0.015


def test_exact_coverage_on_coins():
    n = 7
    results = {
        pair: tb.compare(ones(pair[0], n), ones(pair[1], n), UNIT, side="lower") for pair in np.ndindex(n + 1, n + 1)
    }

    def worst(slack):
        return max(
            sum(stats.binom.pmf(pair, n, (p, q)).prod() for pair, each in results.items() if each.low + slack > q - p)
            for p, q in itertools.product(np.linspace(0.02, 0.98, 7), repeat=2)
        )

    assert worst(0) <= 0.05 < worst(0.3)


def test_width_beside_welch():
    a, b = np.random.default_rng(0).exponential(size=(2, 10_000))
    welch = np.ptp(stats.ttest_ind(a, b, equal_var=False).confidence_interval())
    monitor = tb.ComparisonMonitor(EXPONENTIAL)
    monitor.update(a=a, b=b)
    assert 1.2 < tb.compare(a, b, EXPONENTIAL).width / welch <= 1.32
    assert 1.7 < monitor.interval.width / welch <= 2.2


def test_pairing_is_narrower_and_needs_equal_lengths():
    a, b = ones(60, 100), ones(68, 100)
    paired = tb.compare(a, b, UNIT, paired=True)
    assert paired.width < tb.compare(a, b, UNIT).width / 1.5
    assert paired.low == pytest.approx(tb.mean_interval(1.0 * b - a, tb.Bounded(-1, 1)).low)
    with pytest.raises(tb.TailboundError, match="equally long"):
        tb.compare(a, b[1:], UNIT, paired=True)


def test_a_difference_tail_narrows_and_is_checked():
    rng = np.random.default_rng(1)
    a = rng.exponential(size=300)
    b = a + rng.uniform(0, 0.02, 300)
    assert tb.compare(a, b, EXPONENTIAL, paired=True).verdict == "undecided"
    tight = tb.compare(a, b, EXPONENTIAL, paired=True, difference_tail=tb.BoundedNoise(0.01).as_estimate())
    assert (tight.verdict, tight.guaranteed) == ("higher", False)
    with pytest.raises(tb.AssumptionViolated, match="b - a"):
        tb.compare(a, b, EXPONENTIAL, paired=True, difference_tail=tb.BoundedNoise(0.001))


def test_a_missing_half_drops_the_pair():
    result = tb.compare([0, 1, math.nan, 1], [1, math.nan, 0, 1], UNIT, paired=True, nan_policy="omit")
    assert (result.n_a, result.omitted, result.estimate) == (2, 2, 0.5)


@pytest.mark.parametrize("paired", [False, True])
def test_relative_change_with_negative_means(paired):
    relative = tb.compare([-9, -7] * 50, [-3, -1] * 50, tb.SubGaussian(1), paired=paired).relative
    assert 0.6 < relative.low < relative.estimate == 0.75 < relative.high < 0.9
    unbounded = tb.compare([-1, 1] * 50, [1, 3] * 50, tb.SubGaussian(1), paired=paired)
    assert (unbounded.relative.low, unbounded.relative.high) == (-math.inf, math.inf)
    assert unbounded.to_dict()["relative"]["low"] is None


def test_one_row_and_one_assumption_for_each_side():
    result = tb.compare([0, 1] * 50, [7.0], (UNIT, tb.SubGaussian(2)))
    assert -math.inf < result.low < 6.5 - 2 * 1.96
    with pytest.raises(tb.AssumptionViolated, match=r"b: row 0"):
        tb.compare([0, 1] * 50, [7.0], (tb.SubGaussian(2), UNIT))


def test_a_monitor_is_rarely_ever_wrong_on_opposed_skewed_laws():
    rng, runs, tail = np.random.default_rng(2), 40, tb.SubWeibull(gamma=0.5, sigma=1)
    law, wrong, narrow = np.array(worst_two_point("subweibull", 0.03, 1)), 0, 0
    for _ in range(runs):
        monitor, looks = tb.ComparisonMonitor(tail), []
        for size in (20, 80, 400, 2000, 8000):
            monitor.update(a=rng.choice(law, size, p=[0.03, 0.97]), b=-rng.choice(law, 2 * size, p=[0.03, 0.97]))
            looks.append(monitor.interval)
        wrong += any(not each.low <= 0 <= each.high for each in looks)
        narrow += any(abs(each.estimate) > each.width / 12 for each in looks)
    assert wrong <= at_most(runs, 0.05) < narrow


def test_a_monitor_starts_wide_and_refuses_whole_updates():
    monitor = tb.ComparisonMonitor(UNIT)
    assert (monitor.interval.low, monitor.interval.high) == (-1, 1)
    for _ in range(150):
        monitor.update(a=0.2)
        monitor.update(b=0.8)
    before = monitor.interval
    with pytest.raises(tb.AssumptionViolated):
        monitor.update(a=[0.2] * 50, b=2)
    assert monitor.interval == before
    assert (before.verdict, before.n_a, before.n_b) == ("higher", 150, 150)


def test_pairs_whose_labels_are_in_another_order_are_refused():
    a = pd.Series([0, 1, 1], index=[1, 2, 3])
    with pytest.raises(tb.TailboundError, match="by position"):
        tb.compare(a, a[::-1], UNIT, paired=True)
    assert tb.compare(a, a.set_axis([7, 8, 9]), UNIT, paired=True).estimate == 0


def test_a_rate_cannot_fall_by_more_than_all_of_it():
    assert tb.compare(ones(40, 900), ones(2, 900), UNIT, paired=True).relative.low == -1
