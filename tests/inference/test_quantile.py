import math

import numpy as np
import pytest
from scipy import stats

import tailbound as tb


@pytest.mark.parametrize(("n", "q"), [(20, 0.5), (400, 0.99), (1000, 0.07), (5000, 0.9)])
def test_the_ranks_are_the_tightest_that_hold(n, q):
    result = tb.quantile_interval(np.random.default_rng(0).permutation(n) + 1, q)
    assert stats.binom.cdf(result.low - 1, n, q) <= 0.025 < stats.binom.cdf(result.low, n, q)
    assert stats.binom.sf(result.high - 1, n, q) <= 0.025 < stats.binom.sf(result.high - 2, n, q)
    assert result.estimate == np.quantile(np.arange(1, n + 1), q, method="inverted_cdf")


@pytest.mark.parametrize("chance", [0.05, 0.1, 0.11, 0.3])
def test_exact_coverage_with_ties(chance):
    truth = stats.bernoulli.ppf(0.9, chance)
    results = [tb.quantile_interval(np.arange(60) < k, 0.9) for k in range(61)]
    assert stats.binom.pmf(np.arange(61), 60, chance) @ [each.low <= truth <= each.high for each in results] >= 0.95


def test_too_few_rows_say_how_many_are_needed():
    assert "needs 368 rows" in str(tb.quantile_interval(range(367), 0.99))
    assert tb.quantile_interval(range(367), 0.99).high == math.inf
    assert tb.quantile_interval(range(368), 0.99).high == 367


def test_the_callers_array_is_left_alone():
    x = np.arange(50.0)[::-1].copy()
    assert tb.quantile_interval(x, 0.5, side="upper").low == -math.inf
    assert x[0] == 49
