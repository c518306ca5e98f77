import itertools
import math

import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tailbound.inference.comparison.shift import ranks
from tailbound.inference.comparison.shift.interval import compare_shift
from tailbound.inference.comparison.shift.rounding import half_steps, half_tick


def limits(a, b, delta=0.05, side="two-sided", **options):
    change = compare_shift(np.array(a, float), np.array(b, float), delta, side, **options).relative
    return change.low, change.high


@pytest.mark.parametrize(("m", "n"), [(1, 1), (1, 50), (4, 4), (10, 10), (30, 7)])
@pytest.mark.parametrize("alpha", [0.025, 1e-4])
def test_the_rank_is_the_greatest_that_the_exact_distribution_allows(m, n, alpha):
    def chance_of_at_most(wins):
        # Each value of the first sample beats as many of the second's as its own size.
        first = np.diff(np.minimum(np.arange(m + 1) * n, wins)) - 0.5 + np.arange(m) / (4 * m)
        return stats.mannwhitneyu(first, np.arange(n), alternative="less", method="exact").pvalue

    wins = ranks.least_wins(m, n, alpha)
    assert alpha < chance_of_at_most(wins)
    assert wins == 0 or chance_of_at_most(wins - 1) <= alpha


def test_the_bound_for_large_samples_is_safe_and_not_much_wider(monkeypatch):
    sizes = [(60, 60, 0.025), (3, 900, 0.025), (40, 90, 1e-5)]
    exact = [ranks.least_wins(*each) for each in sizes]
    monkeypatch.setattr(ranks, "_MOST_EXACT_WORK", 0)
    for (m, n, alpha), wins in zip(sizes, exact, strict=True):
        assert m * n / 2 - 1.45 * (m * n / 2 - wins) < ranks.least_wins.__wrapped__(m, n, alpha) <= wins


@pytest.mark.parametrize("values", [[1, 2, 3, 5, 8, 13, 21, 999, 1e6], [0, 0, 0, 1, 1, 1, 1, 2, 2], [1] * 8 + [2]])
def test_every_way_of_dealing_the_runs_misses_each_side_no_more_than_half_of_delta(values):
    deals = list(itertools.combinations(range(9), 4))
    found = np.array([limits(np.delete(values, deal), 1.5 * np.take(values, deal), 0.1) for deal in deals])
    assert max((found[:, 0] > 0.5).mean(), (found[:, 1] < 0.5).mean()) <= 0.05


def test_the_limits_are_ratios_of_pairs_and_one_side_gets_all_of_delta():
    rng = np.random.default_rng(0)
    a, b = rng.lognormal(size=10), rng.lognormal(size=10)
    changes = np.sort(np.divide.outer(b, a), axis=None) - 1
    # The tables' critical values for ten a side are 23 at 0.025, and 27 at 0.05.
    assert limits(a, b) == pytest.approx((changes[23], changes[-24]))
    assert limits(a, b, side="upper") == pytest.approx((-math.inf, changes[-28]))


def test_rounded_runs_are_widened():
    def misses(seed, widened):
        rng = np.random.default_rng(seed)
        a, b = np.round(rng.normal(14.2, 0.03, (2, 10)) * [[1], [1.002]], 1)
        low, high = limits(a, b, slack=half_steps(np.append(a, b), 3) if widened else None)
        return not low <= 0.002 <= high

    assert sum(misses(seed, widened=False) for seed in range(40)) > 10
    assert not any(misses(seed, widened=True) for seed in range(40))


@pytest.mark.parametrize(
    ("values", "least_digits", "steps"),
    [
        ([1.42e-8, 1.4e-8], 3, [1e-10, 1e-10]),
        ([99.5, 100, 101], 3, [0.1, 1, 1]),
        ([9.5, 10.5, 0], None, [0.1, 0.1, 0.1]),
        ([2e-9, 2e-9], 3, [1e-11, 1e-11]),
        ([100, 200], None, [1, 1]),
        ([1 / 3, 2], None, [0, 0]),
    ],
)
def test_the_last_printed_digit_is_found_from_the_values(values, least_digits, steps):
    assert (2 * half_steps(np.array(values, float), least_digits)).tolist() == pytest.approx(steps, abs=0)


@pytest.mark.parametrize(
    ("a", "b", "half"),
    [
        ([20] * 6, [20, 20, 20, 30], 5),
        ([15.6, 15.6, 31.2, 31.2], [31.2, 46.9, 46.9, 46.9], 7.825),
        ([20] * 6, [30] * 6, 0),
        ([20] * 6, [20, 20, 20, 35], 0),
        ([10, 20], [30, 40], 0),
    ],
)
def test_the_tick_of_a_coarse_clock_is_found_from_repeated_values(a, b, half):
    assert half_tick(np.array(a, float), np.array(b, float)) == pytest.approx(half)


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [([20] * 40, [20, 20, 20, 30, 20] * 8, 0.1), ([14] * 40, np.linspace(14.31, 14.49, 40).round(2), 0)],
    ids=["ticks of 10", "fewer digits on one side"],
)
def test_coarse_values_do_not_narrow_the_interval(old, new, change):
    runs = {"build": ["old"] * 40 + ["new"] * 40, "ms": [*old, *np.random.default_rng(0).permutation(new)]}
    found = tb.analyze(runs, tb.Shift("ms"), by="build", baseline="old").entries[0].result.relative
    assert found.low < change < found.high


def test_zero_against_zero_is_no_change_and_against_more_an_infinite_one():
    assert limits([0] * 5, [0] * 5) == (0, 0)
    assert limits([0] * 5, [3] * 5, slack=np.full(10, 0.5))[0] > 1e100
    assert limits([3] * 5, [0] * 5) == (-1, -1)


def test_too_few_runs_give_the_estimate_and_the_number_needed():
    result = compare_shift(np.array([1.0, 2, 3]), np.array([4.0, 5, 6]), 0.05)
    assert (result.relative.estimate, result.relative.high, result.rows_needed) == (1.5, math.inf, 4)
