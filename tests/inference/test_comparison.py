import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tailbound as tb
from tailbound.inference.sequential.drift.difference import about_a_centre
from tests.laws import at_most, race, worst_two_point

UNIT, EXPONENTIAL = tb.Bounded(0, 1), tb.SubWeibull(gamma=1, sigma=1)


def ones(k, n):
    return np.arange(n) < k


def test_width_beside_welch():
    a, b = np.random.default_rng(0).exponential(size=(2, 10_000))
    welch = np.ptp(stats.ttest_ind(a, b, equal_var=False).confidence_interval())
    monitor = tb.ComparisonMonitor(EXPONENTIAL)
    monitor.update(a=a, b=b)
    assert 1.0 < tb.compare(a, b, EXPONENTIAL).width / welch <= 1.08
    assert 1.7 < monitor.interval.width / welch <= 2.2


def test_pairing_is_narrower_and_needs_equal_lengths():
    a, b = ones(60, 100), ones(68, 100)
    paired = tb.compare(a, b, UNIT, paired=True, independent=True)
    assert paired.width < tb.compare(a, b, UNIT).width / 1.5
    assert paired.low == pytest.approx(tb.mean_interval(np.sort(1.0 * b - a), tb.Bounded(-1, 1), 0.049).low)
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
    assert 1 < unbounded.relative.low < unbounded.relative.high == math.inf
    assert unbounded.to_dict()["relative"]["high"] is None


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
    assert tb.compare(ones(40, 900), ones(2, 900), UNIT, paired=True, independent=True).relative.low == -1


def test_the_claim_names_the_groups_the_quantity_and_the_rows():
    result = tb.compare(ones(200, 400), ones(300, 400), UNIT)
    claim = replace(result, labels=("old", "{new}"), quantity="the mean of 'won'", row="user").claim()
    assert "the mean of 'won' for {new} minus that for old is between 0.18" in claim
    assert "from 400 and 400 users): {new} is higher." in claim
    assert claim.endswith("Observed: 0.5 for old, 0.75 for {new}.")
    assert "fixed in advance" in result.premise()
    assert replace(result, row="user").premise().startswith("all users are independent")
    paired = tb.compare(ones(200, 400), ones(300, 400), UNIT, paired=True, independent=True)
    assert replace(paired, row="user").premise().startswith("the paired users are independent")


@pytest.mark.parametrize("scale", ["absolute", "relative"])
@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("n", [8, 400])
def test_a_one_sided_relative_limit_is_finite_and_printed(scale, paired, n):
    a, b = np.random.default_rng(0).normal([[20], [60]], 1, (2, n))
    both = tb.compare(a, b, tb.SubGaussian(1).within(low=0), scale=scale, paired=paired).relative
    for side, words in (("lower", "at least"), ("upper", "at most")):
        result = tb.compare(a, b, tb.SubGaussian(1).within(low=0), side=side, scale=scale, paired=paired)
        limit = result.relative.low if side == "lower" else result.relative.high
        assert both.low - 0.05 < limit < both.high + 0.05
        assert re.search(rf"relative change.* is {words} [\d.]+%", result.claim())


@pytest.mark.parametrize("paired", [False, True])
def test_dependent_rows_are_refused_unless_vouched_for(paired):
    rng = np.random.default_rng(0)
    a, b = rng.random(2000), rng.random(2000) / 2 + rng.random(20).repeat(100) / 2
    with pytest.raises(tb.AssumptionViolated, match="rows of b"):
        tb.compare(a, b, UNIT, paired=paired)
    vouched = tb.compare(a, b, UNIT, paired=paired, independent=True)
    order = (b - a if paired else b).argsort()
    assert tb.compare(a[order], b[order], UNIT, paired=paired).low == pytest.approx(vouched.low)
    assert paired or tb.compare(tb.summarize(a), tb.summarize(b), UNIT) == vouched


def test_pairs_divide_delta_between_the_change_and_the_baseline():
    a, b = ones(60, 200), ones(90, 200)
    result = tb.compare(a, b, UNIT, paired=True, independent=True)
    assert result.relative.low == pytest.approx(result.low / stats.beta.isf(0.0005, 61, 140), rel=1e-5)
    result = tb.compare(a, b, UNIT, paired=True, independent=True, scale="relative")
    assert result.low == pytest.approx(result.relative.low * stats.beta.ppf(0.0005, 60, 141), rel=1e-5)
    for delta in (0.05, 0.3, 0.6):
        r = 1 + tb.compare(a, b, UNIT, delta, paired=True, independent=True, scale="relative").relative.low
        assert 0.94 < race(np.append(b - r * a, -r)) / (delta / 2) <= 0.98


@pytest.mark.parametrize("scale", ["absolute", "relative"])
def test_both_scales_of_pairs_hold_at_once(scale):
    n, kinds, delta = 9, np.array([[1, 0], [1, 1], [0, 1]]), 0.3
    counts = [each for each in np.ndindex(n + 1, n + 1, n + 1) if sum(each) == n]
    samples = [kinds.repeat(each, axis=0).T for each in counts]
    results = [tb.compare(*each, UNIT, delta, paired=True, scale=scale, independent=True) for each in samples]
    worst = 0
    for chances in np.random.default_rng(0).dirichlet([1, 1, 1], 100):
        a, b = chances @ kinds
        missed = [not (r.low <= b - a <= r.high and r.relative.low <= b / a - 1 <= r.relative.high) for r in results]
        worst = max(worst, stats.multinomial.pmf(counts, n, chances) @ missed)
    assert delta / 4 < worst <= delta


def drifting_times(slowdown):
    rng = np.random.default_rng(0)
    return (10 + 3 * np.sin(np.arange(600) / 40)) * rng.normal(1, 0.01, (2, 600)) * [[1], [slowdown]]


def test_a_shared_factor_cancels_on_the_relative_scale():
    tail = tb.SubGaussian(3).within(low=0)
    with pytest.raises(tb.AssumptionViolated, match="scale='relative'"):
        tb.compare(*drifting_times(1.15), tail, paired=True)
    result = tb.compare(*drifting_times(1.15), tail, paired=True, scale="relative")
    assert 0.1 < result.relative.low < 0.15 < result.relative.high < 0.2
    assert (result.low, result.high, result.verdict) == (-math.inf, math.inf, "higher")
    assert "mean is positive" in result.premise()


def test_a_shared_addition_cancels_on_the_absolute_scale():
    a, b = drifting_times(1) + np.array([[0], [5]])
    with pytest.raises(tb.AssumptionViolated, match="not independent"):
        tb.compare(a, b, tb.SubGaussian(3), paired=True, scale="relative")
    result = tb.compare(a, b, tb.SubGaussian(3), paired=True)
    assert 4 < result.low < 5 < result.high < 6
    assert (result.relative.low, result.relative.high) == (-math.inf, math.inf)


def test_a_difference_tail_also_narrows_the_direct_test():
    rng = np.random.default_rng(1)
    a = rng.exponential(size=1000)
    b = a + rng.uniform(0, 0.02, 1000)
    options = {"paired": True, "scale": "relative"}
    assert tb.compare(a, b, EXPONENTIAL, **options).verdict == "undecided"
    tight = tb.compare(a, b, EXPONENTIAL, difference_tail=tb.BoundedNoise(0.01), **options).relative
    assert 0.008 < tight.low < 0.01 < tight.high < 0.012


@pytest.mark.parametrize("sign", [1, -1])
def test_pairs_whose_baseline_is_all_zeros_still_show_a_relative_change(sign):
    a, b = np.zeros(40), sign * ones(25, 40)
    result = tb.compare(a, b, UNIT.scaled(sign), paired=True, scale="relative")
    assert result.verdict == ("higher" if sign > 0 else "lower")
    r = 1 + min(sign * result.relative.low, sign * result.relative.high)
    assert 0.94 < race(np.append(sign * b, -r)) / 0.025 <= 0.98


def test_a_drifting_difference_adds_the_chances_of_its_columns():
    # Each column may be t/2 from its centre with chance 4/t², and never in the same pair as the other.
    tail = tb.FiniteVariance(1)
    assert about_a_centre(tail.minus(tail)).survival_below(10) == pytest.approx(2 * 4 / 10**2)
    widths = [tb.mean_interval(np.zeros(500), each, drift=True).width for each in (tail.minus(tail), tail.scaled(2))]
    assert widths[0] > 1.3 * widths[1]
    # The same holds inside known ends, and inside another difference.
    assert about_a_centre(tail.minus(tail).within(-99, 99)).survival_below(10) == pytest.approx(2 * 4 / 10**2)
    assert about_a_centre(tail.minus(tail).minus(tail, 1e-9)).survival_below(10) >= 2 * 4 / 10**2
    # Every row of b may be at its floor, far below the centre, whatever a does.
    narrow, wide = tb.SubGaussian(0.001).within(0, 1), tb.SubGaussian(1).within(0, 1)
    assert about_a_centre(wide.minus(narrow)).survival_below(0.9) == 1


def test_one_assumption_on_several_things_names_them_all():
    result = tb.compare([0, 1], [1, 1], UNIT, paired=True, difference_tail=UNIT)
    assert result.assumptions()[1] == f"for a, b and b - a alike, {UNIT.describe()}"
    ratio = tb.analyze({"n": [0, 1], "d": [1, 1]}, tb.Ratio("n", "d", UNIT, denominator_tail=UNIT)).get()
    assert "for the numerator and the denominator alike" in ratio.assumptions()[1]


@pytest.mark.parametrize("scale", ["absolute", "relative"])
def test_a_sorted_column_does_not_excuse_autocorrelated_differences(scale):
    rng = np.random.default_rng(0)
    a = np.sort(rng.uniform(0.3, 0.5, 2000))
    with pytest.raises(tb.AssumptionViolated, match="rows of b - "):
        tb.compare(a, a + rng.uniform(0, 0.4, 40).repeat(50), UNIT, paired=True, scale=scale)
    assert tb.compare(a, a + rng.uniform(0, 0.4, 2000), UNIT, paired=True).verdict == "higher"
